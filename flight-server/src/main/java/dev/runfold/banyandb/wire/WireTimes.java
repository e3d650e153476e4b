package dev.runfold.banyandb.wire;

import com.google.common.math.LongMath;
import com.google.protobuf.Timestamp;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;

/** Protobuf timestamps as nanoseconds since the epoch. */
public final class WireTimes {
    private static final long SECOND = 1_000_000_000L;

    private WireTimes() {}

    public static Timestamp of(long nanos) {
        return Timestamp.newBuilder()
                .setSeconds(Math.floorDiv(nanos, SECOND))
                .setNanos((int) Math.floorMod(nanos, SECOND))
                .build();
    }

    /** The nearest time that 64 bits hold. Negative nanos are valid, since the Java client sends them before 1970. */
    public static long nearest(Timestamp time) {
        long seconds = time.getSeconds();
        long nanos = time.getNanos();
        if (Math.abs(nanos) >= SECOND) {
            throw new RunfoldException(ErrorCode.INVALID_DATA, "a timestamp has " + nanos + " nanos, a second or more");
        }
        // With one sign for both parts, a product that overflows means that the sum does.
        int carry = Long.signum(seconds) == -Long.signum(nanos) ? Long.signum(nanos) : 0;
        return LongMath.saturatedAdd(LongMath.saturatedMultiply(seconds + carry, SECOND), nanos - carry * SECOND);
    }

    public static long exact(Timestamp time) {
        long nanos = nearest(time);
        if ((nanos == Long.MIN_VALUE || nanos == Long.MAX_VALUE) && !of(nanos).equals(time)) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "the timestamp of " + time.getSeconds() + " seconds is outside the years 1677 to 2262");
        }
        return nanos;
    }
}
