package dev.runfold.banyandb.write;

import dev.runfold.engine.Engine;
import dev.runfold.server.limit.GuardedCall;
import dev.runfold.server.ops.QueryLog;
import dev.runfold.server.wire.Failures;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;

/**
 * One write call. Points queue while earlier ones go to disk, and are then stored together, so a lone point waits for
 * no timer and a busy stream shares its fsyncs.
 */
public final class WriteStream extends ServerCall.Listener<byte[]> {
    /** Messages asked for at a time. Asking for each would cost two thread switches a point. */
    private static final int READ_AHEAD = 64;

    private static final long MAX_WAITING_BYTES = 2 << 20;
    /** Generous, because BanyanDB answers only after the last point, so a client may not read before then. */
    private static final long MAX_UNREAD_BYTES = 64 << 20;

    private final ServerCall<byte[], byte[]> call;
    private final GuardedCall<?, ?> guarded = GuardedCall.current();
    private final Executor executor;
    private final PointWriter writer;
    private final Messages waiting = new Messages();
    private final Messages unread = new Messages();
    private int delivered;
    private boolean storing;
    private boolean halfClosed;

    private WriteStream(Engine engine, QueryLog log, Executor executor, ServerCall<byte[], byte[]> call) {
        this.call = call;
        this.executor = Context.current().fixedContextExecutor(executor);
        writer = new PointWriter(engine, log, guarded.caller());
    }

    public static WriteStream start(Engine engine, QueryLog log, Executor executor, ServerCall<byte[], byte[]> call) {
        WriteStream stream = new WriteStream(engine, log, executor, call);
        stream.guarded.keepMessages();
        call.request(2 * READ_AHEAD);
        return stream;
    }

    @Override
    public void onMessage(byte[] request) {
        boolean idle;
        synchronized (this) {
            waiting.add(request);
            delivered++;
            idle = !storing;
            storing = true;
            readMore();
        }
        if (idle) {
            executor.execute(this::storeWaiting);
        }
    }

    @Override
    public synchronized void onHalfClose() {
        halfClosed = true;
        answer();
    }

    @Override
    public synchronized void onReady() {
        answer();
    }

    private void storeWaiting() {
        try {
            do {
                Queue<byte[]> requests = takeWaiting();
                long bytes =
                        requests.stream().mapToLong(request -> request.length).sum();
                while (!requests.isEmpty()) {
                    guarded.write(() -> writer.storeRound(requests, this::reply));
                    guarded.noteWritten("the points that were answered with STATUS_SUCCEED are stored");
                }
                guarded.hold(-bytes);
            } while (answerAndContinue());
        } catch (RuntimeException | Error e) {
            synchronized (this) {
                unread.takeAll().forEach(call::sendMessage);
            }
            guarded.fail(Failures.explain(e));
        }
    }

    private synchronized Queue<byte[]> takeWaiting() {
        Queue<byte[]> requests = waiting.takeAll();
        readMore();
        return requests;
    }

    private void reply(List<byte[]> replies) {
        guarded.hold(replies.stream()
                .mapToLong(reply -> reply.length + Messages.OVERHEAD)
                .sum());
        synchronized (this) {
            replies.forEach(unread::add);
        }
    }

    private synchronized boolean answerAndContinue() {
        storing = !waiting.queue.isEmpty();
        guarded.inOneWrite(this::onReady);
        return storing;
    }

    private void answer() {
        long before = unread.bytes;
        while (!unread.queue.isEmpty() && call.isReady()) {
            call.sendMessage(unread.remove());
        }
        guarded.hold(unread.bytes - before);
        if (halfClosed && !storing && unread.queue.isEmpty()) {
            call.close(Status.OK, new Metadata());
        } else {
            readMore();
        }
    }

    private void readMore() {
        if (delivered >= READ_AHEAD && waiting.bytes < MAX_WAITING_BYTES && unread.bytes < MAX_UNREAD_BYTES) {
            int more = delivered;
            // On the event loop, the messages may come before the request returns.
            delivered = 0;
            call.request(more);
        }
    }

    /** A queue that knows the heap it takes. */
    private static final class Messages {
        static final int OVERHEAD = 24;

        final Queue<byte[]> queue = new ArrayDeque<>();
        long bytes;

        void add(byte[] message) {
            queue.add(message);
            bytes += message.length + OVERHEAD;
        }

        byte[] remove() {
            byte[] message = queue.remove();
            bytes -= message.length + OVERHEAD;
            return message;
        }

        Queue<byte[]> takeAll() {
            Queue<byte[]> all = new ArrayDeque<>(queue);
            queue.clear();
            bytes = 0;
            return all;
        }
    }
}
