package dev.runfold.cluster.net;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Paces the attempts at something that an election or a restart may be holding up. */
public final class Backoff {

    /** Long enough to notice a silent node and then hold two elections. */
    public static final Duration DEFAULT_LIMIT = Duration.ofSeconds(15);

    private static final long MAX_PAUSE_MILLIS = 200;

    private final long started = System.nanoTime();
    private final Duration limit;
    private long pauseMillis = 5;

    public Backoff(Duration limit) {
        this.limit = limit;
    }

    /** Pauses, and returns whether there is time for another attempt. */
    public boolean again() {
        if (System.nanoTime() - started > TimeUnit.NANOSECONDS.convert(limit)) {
            return false;
        }
        Uninterruptibles.sleepUninterruptibly(pauseMillis, TimeUnit.MILLISECONDS);
        pauseMillis = Math.min(MAX_PAUSE_MILLIS, pauseMillis * 3 / 2);
        return true;
    }
}
