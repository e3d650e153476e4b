package dev.runfold.cluster.replica;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Keeps a leader's log for copies that fetch its files. Without the entries written meanwhile such a copy would have to
 * fetch again, and under steady writes for ever. Thread-safe.
 */
final class LogHold {
    private static final Duration MIN_CATCH_UP = Duration.ofSeconds(5);
    /** The longer a fetch takes, the more entries the copy has to catch up on. */
    private static final int CATCH_UP_PER_FETCH_TIME = 3;

    private final LongSupplier nanoClock;
    private int fetches;
    private long heldUntil;

    LogHold(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        heldUntil = nanoClock.getAsLong();
    }

    /** Returns the time to pass to {@link #end}. */
    synchronized long begin() {
        fetches++;
        return nanoClock.getAsLong();
    }

    /** A fetch that was not {@code complete} has nothing to catch up on. */
    synchronized void end(long began, boolean complete) {
        fetches--;
        long now = nanoClock.getAsLong();
        long until = now + MIN_CATCH_UP.toNanos() + CATCH_UP_PER_FETCH_TIME * (now - began);
        if (complete && until - heldUntil > 0) {
            heldUntil = until;
        }
    }

    synchronized boolean isHeld() {
        return fetches > 0 || heldUntil - nanoClock.getAsLong() > 0;
    }
}
