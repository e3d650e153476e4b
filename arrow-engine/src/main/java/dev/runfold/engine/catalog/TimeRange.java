package dev.runfold.engine.catalog;

import java.util.List;

/** The times from {@code first} to {@code last}, both included. */
public record TimeRange(long first, long last) {
    public static final TimeRange ALL = new TimeRange(Long.MIN_VALUE, Long.MAX_VALUE);
    public static final TimeRange NONE = new TimeRange(Long.MAX_VALUE, Long.MIN_VALUE);

    public boolean isEmpty() {
        return first > last;
    }

    public TimeRange intersect(TimeRange other) {
        return new TimeRange(Math.max(first, other.first), Math.min(last, other.last));
    }

    public boolean overlaps(TimeRange other) {
        return Math.max(first, other.first) <= Math.min(last, other.last);
    }

    /** The times before a range that is not empty, and those after it. */
    public List<TimeRange> complement() {
        return List.of(
                first == Long.MIN_VALUE ? NONE : new TimeRange(Long.MIN_VALUE, first - 1),
                last == Long.MAX_VALUE ? NONE : new TimeRange(last + 1, Long.MAX_VALUE));
    }

    /** The smallest range that holds both. */
    public TimeRange hull(TimeRange other) {
        return new TimeRange(Math.min(first, other.first), Math.max(last, other.last));
    }
}
