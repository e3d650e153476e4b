package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;

/**
 * Makes spans of a key that varies but mostly has one value, as a status does. Within each bucket of a block, the other
 * rows trade places with rows at its end, which leaves one long span and a few single rows. What happens in a bucket
 * depends on the keys of its own rows alone.
 */
final class CommonKeys {
    private static final int FEWEST_ROWS = 16;

    private final Account account;
    private final Kernels kernels;
    private int[] others = {};
    private int[] swaps = {};
    private int swapCount;

    /** For each span, the bucket that it lies in. */
    private int[] bucketOfSpan = {};

    CommonKeys(Account account, Kernels kernels) {
        this.account = account;
        this.kernels = kernels;
    }

    /** Whether some bucket may have a common group. */
    static boolean mayFind(int[] rowGroups, Spans buckets) {
        for (int span = 0, from = 0; span < buckets.count; from = buckets.ends[span++]) {
            int to = buckets.ends[span];
            if (to - from >= FEWEST_ROWS
                    && likelyCommon(rowGroups[from], rowGroups[(from + to) >>> 1], rowGroups[to - 1]) >= 0) {
                return true;
            }
        }
        return false;
    }

    /**
     * Plans the spans within those of {@code buckets}, where rows of equal words have one key. In place of its group, each span of {@code
     * out} gets a row that has its key. False if no bucket has a common key.
     */
    boolean find(long[] words, Spans buckets, Spans out) {
        int rows = buckets.ends[buckets.count - 1];
        others = account.grow(others, rows);
        swaps = account.grow(swaps, rows);
        bucketOfSpan = account.grow(bucketOfSpan, rows);
        swapCount = 0;
        out.begin(rows);
        int done = 0;
        for (int span = 0, from = 0; span < buckets.count; from = buckets.ends[span++]) {
            int to = buckets.ends[span];
            int middle = (from + to) >>> 1;
            int which = to - from < FEWEST_ROWS ? -1 : likelyCommon(words[from], words[middle], words[to - 1]);
            int common = which == 0 ? from : middle;
            int count = which < 0 ? to : listOthers(words, from, to, words[common]);
            if (count * 3 <= to - from) {
                addSingleRows(buckets, done, span, out);
                done = span + 1;
                moveOthersToEnd(common, count, to, buckets.groups[span], out);
            }
        }
        if (done > 0) {
            addSingleRows(buckets, done, buckets.count, out);
        }
        return done > 0;
    }

    /** Reorders the run as planned, and turns the groups that the spans now have into cells. */
    void finish(BlockRun run, SliceCells cells, Spans spans) {
        run.swap(swaps, swapCount);
        cells.assign(spans.groups, bucketOfSpan, spans.count);
    }

    /** 0 or 1 if the first or the middle one of three words equals another, else -1. */
    private static int likelyCommon(long first, long middle, long last) {
        return first == last || first == middle ? 0 : middle == last ? 1 : -1;
    }

    private int listOthers(long[] words, int from, int to, long common) {
        int count = 0;
        for (int at = from; at < to; at += Long.SIZE) {
            int rows = Math.min(Long.SIZE, to - at);
            long equal = kernels.within(words, at, rows, common, common);
            count = Kernels.listBits(~equal & (-1L >>> -rows), at, others, count);
        }
        return count;
    }

    private void moveOthersToEnd(int common, int count, int to, int bucket, Spans out) {
        bucketOfSpan[out.count] = bucket;
        out.add(common, to - count);
        int first = out.count;
        int swapped = swapCount;
        // From the last, so that the place that each moves to holds a common row, or the row itself.
        for (int i = count - 1; i >= 0; i--) {
            swaps[swapped++] = others[i];
            swaps[swapped++] = to - count + i;
            out.groups[first + i] = others[i];
            out.ends[first + i] = to - count + i + 1;
            bucketOfSpan[first + i] = bucket;
        }
        swapCount = swapped;
        out.count += count;
    }

    /** Adds a span for each row of the buckets [first, end). */
    private void addSingleRows(Spans buckets, int first, int end, Spans out) {
        for (int span = first; span < end; span++) {
            for (int row = span == 0 ? 0 : buckets.ends[span - 1]; row < buckets.ends[span]; row++) {
                bucketOfSpan[out.count] = buckets.groups[span];
                out.add(row, row + 1);
            }
        }
    }
}
