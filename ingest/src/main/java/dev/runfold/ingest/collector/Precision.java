package dev.runfold.ingest.collector;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The unit of line protocol's timestamps. */
public enum Precision {
    NANOSECONDS(1),
    MICROSECONDS(1_000),
    MILLISECONDS(1_000_000),
    SECONDS(1_000_000_000),
    MINUTES(60_000_000_000L),
    HOURS(3_600_000_000_000L),
    /** As in InfluxDB 3: for each timestamp, the longest unit up to seconds that keeps it before June 2128. */
    AUTO(0);

    private static final long AUTO_SECONDS = 5_000_000_000L;

    private final long nanos;

    Precision(long nanos) {
        this.nanos = nanos;
    }

    /** The precision that any version of InfluxDB's API calls so, or null. */
    public static @Nullable Precision named(String name) {
        return switch (name) {
            case "n", "ns", "nanosecond" -> NANOSECONDS;
            case "u", "us", "\u00b5", "\u00b5s", "microsecond" -> MICROSECONDS;
            case "ms", "millisecond" -> MILLISECONDS;
            case "s", "second" -> SECONDS;
            case "m" -> MINUTES;
            case "h" -> HOURS;
            case "auto" -> AUTO;
            default -> null;
        };
    }

    long toNanos(long timestamp) throws BadPoint {
        long factor = this == AUTO ? guessNanos(timestamp) : nanos;
        long product = timestamp * factor;
        if (Math.multiplyHigh(timestamp, factor) != product >> 63) {
            throw new BadPoint("the timestamp " + timestamp + " is outside the years 1677 to 2262, if it counts "
                    + name().toLowerCase(Locale.ROOT));
        }
        return product;
    }

    private static long guessNanos(long timestamp) {
        long factor = SECONDS.nanos;
        for (long bound = AUTO_SECONDS; factor > 1 && (timestamp >= bound || timestamp <= -bound); bound *= 1000) {
            factor /= 1000;
        }
        return factor;
    }
}
