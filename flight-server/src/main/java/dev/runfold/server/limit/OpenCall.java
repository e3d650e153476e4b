package dev.runfold.server.limit;

import dev.runfold.error.RunfoldException;

/** A gRPC call or an HTTP request, as the {@link CallGuard} watches it. */
public interface OpenCall {
    /** Ends the call if it was revoked, or waits for a client that is out of time. The engine times its own work. */
    void check(long now, long timeoutNanos, long lingerNanos);

    /** Ends the call with an error, unless it has ended. Any thread may call this. */
    void fail(RunfoldException failure);
}
