package dev.runfold.engine.exec.fold;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Buckets;

/**
 * The order in which a fold's buckets come, and how many of the first rows can matter. Every partial and merge may end
 * with the bucket that brings it to that many: a merge has all its inputs' groups, so it gets there no later than they.
 */
public record BucketOrder(boolean descending, long rows) {
    public static final BucketOrder ALL_ASCENDING = new BucketOrder(false, Long.MAX_VALUE);

    /** Whether the bucket that starts at {@code start} comes before the other. */
    public boolean precedes(long start, long otherStart) {
        return descending ? start > otherStart : start < otherStart;
    }

    /** The times of the bucket that starts at {@code start}, and of all that follow it. */
    public TimeRange from(Buckets buckets, long start) {
        return descending
                ? new TimeRange(Long.MIN_VALUE, buckets.last(buckets.ordinal(start)))
                : new TimeRange(start, Long.MAX_VALUE);
    }

    /** The times of the buckets that follow the one that starts at {@code start}. */
    public TimeRange after(Buckets buckets, long start) {
        if (descending) {
            return start == Long.MIN_VALUE ? TimeRange.NONE : new TimeRange(Long.MIN_VALUE, start - 1);
        }
        long last = buckets.last(buckets.ordinal(start));
        return last == Long.MAX_VALUE ? TimeRange.NONE : new TimeRange(last + 1, Long.MAX_VALUE);
    }
}
