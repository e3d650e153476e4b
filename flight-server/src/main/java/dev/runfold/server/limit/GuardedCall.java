package dev.runfold.server.limit;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.auth.Caller;
import dev.runfold.server.wire.Failures;
import io.grpc.Context;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.Objects;

/**
 * An authenticated call that any thread may end. Its gRPC {@link Context} is cancelled when it ends for any reason,
 * which is a handler's sign to free what it holds. Whatever is sent after the end is dropped.
 */
public final class GuardedCall<Q, R> extends SimpleForwardingServerCall<Q, R> implements OpenCall {
    private static final Context.Key<GuardedCall<?, ?>> KEY = Context.key("runfold-call");

    private final Caller caller;
    private final CallMeter meter;
    private final Context.CancellableContext context;
    private volatile String written = "";
    private volatile boolean writing;
    private volatile long lastHeard = System.nanoTime();
    private volatile boolean working;
    private volatile long closedAt;
    private volatile boolean failing;
    private volatile boolean closed;
    private Status.Code outcome = Status.Code.CANCELLED;
    private boolean headersSent;

    GuardedCall(ServerCall<Q, R> call, Caller caller, CallMeter meter) {
        super(call);
        this.caller = caller;
        this.meter = meter;
        context = Context.current().withValue(KEY, this).withCancellation();
    }

    /** The call that this thread is handling. */
    public static GuardedCall<?, ?> current() {
        return Objects.requireNonNull(KEY.get(), "not within a guarded call");
    }

    public Caller caller() {
        return caller;
    }

    /** Runs a change of stored data, unless the call has ended. A failure meanwhile reports an unknown outcome. */
    public void write(Runnable change) {
        boolean nested = writing;
        writing = true;
        try {
            if (hasEnded()) {
                throw new RunfoldException(ErrorCode.CANCELLED, "the call has ended");
            }
            change.run();
        } finally {
            writing = nested;
        }
    }

    /** For a handler that reads ahead: each message counts as in transit until it is given back with {@link #hold}. */
    public void keepMessages() {
        meter.keepMessages();
    }

    /** Counts more of the handler's own bytes as in transit, or fewer if negative. Too many end the call. */
    public void hold(long bytes) {
        meter.hold(bytes);
    }

    /** Sets what a later failure says of the writes before it. */
    public void noteWritten(String note) {
        written = note.isEmpty() ? "" : "; " + note;
    }

    /**
     * Has the connection's own thread make some sends, which then leave together; from any other thread each is written
     * alone. They must be small, must not block, and must close the call unless its listener runs on that thread too.
     */
    public void inOneWrite(Runnable sends) {
        meter.eventLoop().execute(() -> handle(sends));
    }

    @Override
    public void fail(RunfoldException failure) {
        // Set before "writing" is read, as write() does the reverse: one of the two sees the other.
        failing = true;
        String message = failure.getMessage() + written;
        // During a write the code is OUTCOME_UNKNOWN, since clients and proxies send all again at UNAVAILABLE.
        Failures.close(
                this,
                writing
                        ? new RunfoldException(
                                ErrorCode.OUTCOME_UNKNOWN,
                                message + "; the outcome of the write that was under way is unknown")
                        : new RunfoldException(failure.code(), message));
        context.cancel(failure);
    }

    @Override
    public synchronized void sendHeaders(Metadata headers) {
        if (!closed && !headersSent) {
            headersSent = true;
            super.sendHeaders(headers);
        }
    }

    /** Sends empty headers first if none were sent. */
    @Override
    public synchronized void sendMessage(R message) {
        if (!closed) {
            sendHeaders(new Metadata());
            super.sendMessage(message);
        }
    }

    @Override
    public synchronized void close(Status status, Metadata trailers) {
        if (!closed) {
            closedAt = System.nanoTime();
            closed = true;
            outcome = status.getCode();
            super.close(status, trailers);
        }
    }

    @Override
    public boolean isReady() {
        return !hasEnded() && super.isReady();
    }

    private boolean hasEnded() {
        return failing || closed || context.isCancelled();
    }

    Context context() {
        return context;
    }

    synchronized Status.Code outcome() {
        return outcome;
    }

    /** Runs one of the handler's callbacks. What it throws ends the call. */
    void handle(Runnable callback) {
        if (hasEnded() || meter.refused()) {
            return;
        }
        working = true;
        Context previous = context.attach();
        try {
            callback.run();
        } catch (RuntimeException | Error e) {
            fail(Failures.explain(e));
        } finally {
            context.detach(previous);
            working = false;
        }
    }

    /** Starts the time limit for the client again. */
    public void heardFromClient() {
        lastHeard = System.nanoTime();
    }

    @Override
    public void check(long now, long timeoutNanos, long lingerNanos) {
        boolean overdue = !working && now - lastHeard > timeoutNanos;
        if (closed) {
            if (overdue && now - closedAt > lingerNanos) {
                meter.reset();
            }
            return;
        }
        try {
            caller.requireUnrevoked();
        } catch (RunfoldException revoked) {
            fail(revoked);
        }
        if (overdue) {
            String what = getMethodDescriptor().getType().clientSendsOneMessage()
                    ? "the client did not read the whole result"
                    : "the client sent nothing";
            fail(new RunfoldException(ErrorCode.DEADLINE_EXCEEDED, what + " within the time limit (--query-timeout)"));
        }
    }
}
