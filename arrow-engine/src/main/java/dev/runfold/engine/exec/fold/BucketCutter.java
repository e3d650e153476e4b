package dev.runfold.engine.exec.fold;

import dev.runfold.engine.expr.Buckets;
import java.util.Arrays;

/** Cuts ascending times into spans of one bucket. A span's cell is set to its bucket's offset within the slice. */
final class BucketCutter {
    private final Buckets buckets;
    private final long width;
    private long firstOrdinal;
    private int sliceBuckets;
    /** The bucket that was found last, and the times known to lie in it. */
    private int offset;

    private long known;
    private long last;
    private int spanLength = 1;

    BucketCutter(Buckets buckets) {
        this.buckets = buckets;
        width = buckets.width();
    }

    void begin(long ordinal, int count) {
        firstOrdinal = ordinal;
        sliceBuckets = count;
        known = Long.MAX_VALUE;
        last = Long.MIN_VALUE;
    }

    /** The offset of the one bucket that holds both times of the slice, or -1. */
    int offsetOfBoth(long first, long second) {
        if (first < known || first > last) {
            jumpTo(first);
        }
        return second <= last ? offset : -1;
    }

    /** Whether a block has fewer rows than buckets, so that looking for spans would not pay. */
    boolean isThin(long firstTime, long lastTime, int rows) {
        return width > 0 && (double) lastTime - (double) firstTime >= (double) width * (rows - 1) * 0.75;
    }

    void cutIntoRows(long[] times, int rows, Spans spans) {
        int[] cells = spans.ofRows(rows);
        jumpTo(times[0]);
        for (int row = 0; row < rows; row++) {
            if (times[row] > last) {
                advanceTo(times[row]);
            }
            cells[row] = offset;
        }
    }

    void cutIntoSpans(long[] times, int rows, Spans spans) {
        spans.reserve(Math.min(rows, sliceBuckets));
        spans.byRow = false;
        int count = 0;
        jumpTo(times[0]);
        for (int from = 0; ; advanceTo(times[from])) {
            // Times are mostly regular, so a span is mostly as long as the one before.
            int end = Math.min(rows, from + spanLength);
            if (times[end - 1] > last || (end < rows && times[end] <= last)) {
                int found = Arrays.binarySearch(times, from, rows, last);
                end = found >= 0 ? found + 1 : -found - 1;
                spanLength = end - from;
            }
            spans.cells[count] = offset;
            spans.ends[count++] = end;
            from = end;
            if (from == rows) {
                break;
            }
        }
        spans.count = count;
    }

    private void advanceTo(long time) {
        long nextLast = last + width;
        // Fails for calendar buckets, whose width is 0, and where the sum wraps.
        if (time <= nextLast && nextLast > last) {
            offset++;
            known = time;
            last = nextLast;
        } else {
            jumpTo(time);
        }
    }

    private void jumpTo(long time) {
        long ordinal = buckets.ordinal(time);
        offset = (int) (ordinal - firstOrdinal);
        known = time;
        last = buckets.last(ordinal);
    }
}
