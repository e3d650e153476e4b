package dev.runfold.engine.exec.fold;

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
}
