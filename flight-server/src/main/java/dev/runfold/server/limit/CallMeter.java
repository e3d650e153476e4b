package dev.runfold.server.limit;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import io.grpc.Context;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.netty.util.internal.ThreadExecutorMap;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Counts the bytes that gRPC may be holding for one call, which no Arrow allocator sees. It also enforces the limit on
 * a message as the bytes arrive: gRPC's own check cannot say what to do instead.
 */
final class CallMeter extends ServerStreamTracer {
    static final Context.Key<CallMeter> KEY = Context.key("runfold-meter");

    /** The limit on a message that no guard watches, such as a health check, which anyone may send. */
    private static final long MAX_UNGUARDED_BYTES = 64 << 10;

    /** gRPC makes a call's tracers on the thread that serves its connection. */
    private final Executor eventLoop = Objects.requireNonNull(ThreadExecutorMap.currentExecutor());

    private final Reservation reservation;
    private Context.@Nullable CancellableContext stream;
    private @Nullable Consumer<RunfoldException> onExcess;
    private long arriving;
    private long arrived;
    private long queued;
    private long held;
    private long kept;
    private boolean keepsMessages;
    private boolean refused;
    private boolean closed;

    CallMeter(Reservation reservation) {
        this.reservation = reservation;
    }

    Executor eventLoop() {
        return eventLoop;
    }

    /** The consumer is called at most once, on a transport thread or in the middle of a send. */
    synchronized void onExcess(Consumer<RunfoldException> consumer) {
        onExcess = consumer;
    }

    synchronized void keepMessages() {
        keepsMessages = true;
    }

    synchronized void hold(long bytes) {
        kept += bytes;
        recount();
    }

    /** Drops whatever is still queued for the client. An expired context is gRPC's only public way to do so. */
    void reset() {
        Context.CancellableContext context;
        synchronized (this) {
            context = stream;
        }
        if (context != null) {
            context.cancel(new TimeoutException("the client stopped reading"));
        }
    }

    @Override
    public synchronized Context filterContext(Context context) {
        stream = context.withValue(KEY, this).withCancellation();
        return stream;
    }

    @Override
    public synchronized void inboundMessage(int sequence) {
        arrived = (keepsMessages ? arrived : 0) + arriving;
        arriving = 0;
    }

    @Override
    public synchronized void inboundWireSize(long bytes) {
        arriving += bytes;
        if (arriving > (onExcess == null ? MAX_UNGUARDED_BYTES : 2L * CallGuard.MAX_INBOUND_BYTES)) {
            // A refusal has not stopped the sender, or there is nobody to send one.
            throw Status.INVALID_ARGUMENT
                    .withDescription("the message is too large")
                    .asRuntimeException();
        }
        if (arriving > CallGuard.MAX_INBOUND_BYTES) {
            refuse(new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED,
                    "a message is over the limit of 64 MiB, and nothing of it was stored; send smaller batches"
                            + " (in pyarrow: write_table(table, max_chunksize=100_000))"));
        }
        recount();
    }

    /** A sender that waits for readiness has at most the threshold and one message queued. */
    @Override
    public synchronized void outboundMessageSent(int sequence, long wireBytes, long uncompressedBytes) {
        queued = Math.min(queued, CallGuard.READY_BYTES) + Math.max(wireBytes, 0);
        recount();
    }

    @Override
    public synchronized void streamClosed(Status status) {
        closed = true;
        recount();
    }

    /** Whether a limit was passed. A message that arrives after that must not be acted on. */
    synchronized boolean refused() {
        return refused;
    }

    private void recount() {
        long growth = (closed ? 0 : arriving + arrived + queued + kept) - held;
        held += growth;
        if (!reservation.add(growth)) {
            refuse(Reservation.usedUp());
        }
    }

    private void refuse(RunfoldException failure) {
        if (!refused && onExcess != null) {
            refused = true;
            onExcess.accept(failure);
        }
    }
}
