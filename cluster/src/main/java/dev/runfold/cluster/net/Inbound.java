package dev.runfold.cluster.net;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The replies of a streaming call. The node may send only as far as they are taken. One thread at a time. */
public final class Inbound<R> implements AutoCloseable {

    private static final long CHECK_MILLIS = 50;

    private final String node;
    private final ClientCall<?, R> call;

    /** Replies, and then one empty value for the end. */
    private final BlockingQueue<Optional<R>> arrived = new LinkedBlockingQueue<>();

    private volatile @Nullable Throwable failure;

    <Q> Inbound(String node, ClientCall<Q, R> call, Q request) {
        this.node = node;
        this.call = call;
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(R reply) {
                        arrived.add(Optional.of(reply));
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        failure = status.isOk() ? null : status.asRuntimeException(trailers);
                        arrived.add(Optional.empty());
                    }
                },
                new Metadata());
        call.request(2);
        call.sendMessage(request);
        call.halfClose();
    }

    /** The next reply, or null at a clean end. {@code check} is run while waiting, and may throw to give up. */
    public @Nullable R next(Runnable check) {
        Optional<R> reply = arrived.poll();
        try {
            while (reply == null) {
                check.run();
                reply = arrived.poll(CHECK_MILLIS, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RunfoldException(ErrorCode.CANCELLED, "the thread was interrupted", e);
        }
        if (reply.isPresent()) {
            call.request(1);
            return reply.get();
        }
        arrived.add(reply);
        Throwable thrown = failure;
        if (thrown != null) {
            throw Calls.failure(node, thrown);
        }
        return null;
    }

    public boolean hasFailed() {
        return failure != null;
    }

    @Override
    public void close() {
        call.cancel("no longer needed", null);
        // Once the connection is gone, gRPC loses the cancellation, and frees the replies only as they are taken.
        call.request(Integer.MAX_VALUE);
    }
}
