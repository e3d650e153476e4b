package dev.runfold.engine.exec.window;

import com.google.common.math.LongMath;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.Locale;

/** The ordinals of the first and the last bucket of a gap fill. */
record FilledBuckets(long first, long last) {
    private static final long MAX_ADDED_ROWS = 100_000_000;

    /** The ends that the range leaves open are those of the times that were {@code seen}. Refuses too large a fill. */
    static FilledBuckets of(Buckets buckets, TimeRange range, TimeRange seen, long groups, long rows) {
        long first = buckets.ordinal(range.first() == Long.MIN_VALUE ? seen.first() : range.first());
        long last = buckets.ordinal(range.last() == Long.MAX_VALUE ? seen.last() : range.last());
        double each = (double) LongMath.saturatedSubtract(last, first) + 1;
        if (each * (double) groups - (double) rows > MAX_ADDED_ROWS) {
            throw new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED,
                    String.format(
                            Locale.ROOT,
                            "the gap fill would give %,d %s %,.0f buckets, and may add at most %,d rows; widen the buckets, or narrow the range of time",
                            groups,
                            groups == 1 ? "group" : "groups",
                            each,
                            MAX_ADDED_ROWS));
        }
        return new FilledBuckets(first, last);
    }
}
