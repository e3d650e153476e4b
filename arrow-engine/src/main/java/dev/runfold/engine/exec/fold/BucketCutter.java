package dev.runfold.engine.exec.fold;

import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Divisor;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.Strides;
import dev.runfold.memory.LongArray;
import java.util.Arrays;

/** Cuts ascending times into spans of one bucket. A span's cell is set to its bucket's offset within the slice. */
final class BucketCutter {
    private static final int THIN_ROWS = 3;
    /** A search for a bucket's end costs about as much as finding the buckets of so many rows. */
    private static final int ROWS_PER_SEARCH = 6;

    private final Buckets buckets;
    private final long width;
    private final Divisor divisor;
    private long firstOrdinal;

    /** The bucket that was found last, and the times known to lie in it. */
    private int offset;

    private long known;
    private long last;

    BucketCutter(Buckets buckets) {
        this.buckets = buckets;
        width = buckets.width();
        divisor = new Divisor(Math.max(1, width));
    }

    void begin(long ordinal) {
        firstOrdinal = ordinal;

        known = Long.MAX_VALUE;
        last = Long.MIN_VALUE;
    }

    /** The offset of the one bucket that holds both times of the slice, or -1. */
    int offsetOfBoth(long first, long second) {
        jumpTo(first);
        return second <= last ? offset : -1;
    }

    /** Whether a block has so few rows to a bucket that looking for spans would not pay. */
    boolean isThin(long firstTime, long lastTime, int rows) {
        return width > 0 && ((double) lastTime - (double) firstTime) * THIN_ROWS >= (double) width * (rows - 1);
    }

    /** Whether regular times have enough rows to a bucket for spans, however many buckets lie empty in their gaps. */
    boolean fillsBuckets(long stride) {
        return stride > 0 && stride <= width / THIN_ROWS;
    }

    /** Sets the cell of each of a block's rows [from, to). */
    void cutIntoRows(LongArray times, int from, int to, int[] cells) {
        long first = times.get(from);
        jumpTo(first);
        long start = last - width + 1;
        if (width == 0 || last == Long.MAX_VALUE || start > first || !Divisor.takes(times.get(to - 1) - start)) {
            for (int row = from; row < to; row++) {
                jumpTo(times.get(row));
                cells[row] = offset;
            }
            return;
        }
        Divisor buckets = divisor;
        for (int row = from, at = offset; row < to; row++) {
            cells[row] = at + (int) buckets.quotient(times.get(row) - start);
        }
    }

    /** The width of a bucket, or 0 for calendar buckets. */
    long width() {
        return width;
    }

    /** Sets the cells of rows [from, to) if the stride is a bucket's width. Row {@code from} is time {@code first}. */
    void cutIntoRows(Strides times, int first, int from, int to, int[] cells) {
        int shift = from - first;
        for (int run = times.runOf(first), row = from; row < to; run++) {
            jumpTo(times.value(run, row - shift));
            for (int end = Math.min(to, times.runEnd(run) + shift), base = offset - row; row < end; row++) {
                cells[row] = base + row;
            }
        }
    }

    /** Adds the spans of a block's rows [from, to) by arithmetic alone. Row {@code from} is index {@code first} of the times. */
    void cutIntoSpans(Strides times, int first, int from, int to, Spans spans) {
        int[] cells = spans.groups;
        int[] ends = spans.ends;
        int count = spans.count;
        int shift = from - first;
        int run = times.runOf(first);
        long stride = times.stride();
        jumpTo(times.value(run, first));
        int at = offset;
        long end = last;
        long knownRoom = 0;
        int knownLength = 1;
        for (int row = from; row < to; run++) {
            long time = times.value(run, row - shift);
            for (int runEnd = Math.min(to, times.runEnd(run) + shift); row < runEnd; ) {
                if (time > end) {
                    cells[count] = at;
                    ends[count++] = row;
                    if (isInNext(time, end)) {
                        at++;
                        end += width;
                    } else {
                        jumpTo(time);
                        at = offset;
                        end = last;
                    }
                }
                // Most buckets are entered at the same place as the one before, which spares the division.
                if (end - time != knownRoom) {
                    knownRoom = end - time;
                    knownLength = knownRoom < 0 ? to : 1 + (int) Math.min(to, knownRoom / stride);
                }
                int length = Math.min(knownLength, runEnd - row);
                row += length;
                time += length * stride;
            }
        }
        cells[count] = at;
        ends[count] = to;
        spans.count = count + 1;
    }

    /** Adds the spans of a block's rows [from, to). */
    void cutIntoSpans(LongArray times, int from, int to, Spans spans) {
        jumpTo(times.get(to - 1));
        int lastOffset = offset;
        jumpTo(times.get(from));
        if (width == 0) {
            cutInTurn(times, from, to, spans);
        } else if ((long) (lastOffset - offset) * ROWS_PER_SEARCH > to - from) {
            cutEachRow(times, from, to, spans);
        } else {
            cutSideBySide(times, from, to, lastOffset - offset, spans);
        }
    }

    private void cutInTurn(LongArray times, int from, int to, Spans spans) {
        for (int start = from; start < to; start = spans.ends[spans.count - 1]) {
            jumpTo(times.get(start));
            spans.add(offset, firstAfter(times, start, to, last));
        }
    }

    /** Finds each row's cell, and then joins equal ones to spans in place: a span never overtakes its rows. */
    private void cutEachRow(LongArray times, int from, int to, Spans spans) {
        int[] cells = spans.groups;
        int[] ends = spans.ends;
        cutIntoRows(times, from, to, cells);
        int span = spans.count;
        for (int row = from, before = cells[from]; row < to; row++) {
            int cell = cells[row];
            span += (before - cell) >>> 31;
            cells[span] = cell;
            ends[span] = row + 1;
            before = cell;
        }
        spans.count = span + 1;
    }

    /** Searches for the ends of so many buckets from the current one on, a level of all at a time, so that no step waits for the last. */
    private void cutSideBySide(LongArray times, int from, int to, int bucketCount, Spans spans) {
        int[] lows = spans.ends;
        int first = spans.count;
        Arrays.fill(lows, first, first + bucketCount, from);
        for (int size = to - from; size > 1; size -= size >>> 1) {
            int half = size >>> 1;
            long limit = last;
            for (int span = first; span < first + bucketCount; span++, limit += width) {
                lows[span] += half & ((int) Kernels.lessThan(limit, times.get(lows[span] + half)) - 1);
            }
        }
        for (int nth = 0; nth < bucketCount; nth++) {
            spans.add(offset + nth, lows[first + nth] + 1);
        }
        spans.add(offset + bucketCount, to);
        spans.dropEmpty(first, from);
    }

    /** Whether a time after {@code end} is in the next bucket. False for calendar buckets, and on overflow. */
    private boolean isInNext(long time, long end) {
        return time <= end + width;
    }

    /** A binary search whose steps depend on no comparison, so that none is mispredicted. */
    private static int firstAfter(LongArray times, int from, int to, long limit) {
        int low = from;
        for (int size = to - from; size > 1; size -= size >>> 1) {
            low = times.get(low + (size >>> 1)) <= limit ? low + (size >>> 1) : low;
        }
        return low + 1;
    }

    private void jumpTo(long time) {
        if (time >= known && time <= last) {
            return;
        }
        long ordinal = buckets.ordinal(time);
        offset = (int) (ordinal - firstOrdinal);
        known = time;
        last = buckets.last(ordinal);
    }
}
