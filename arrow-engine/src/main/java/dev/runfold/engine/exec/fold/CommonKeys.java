package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import java.util.Arrays;

/**
 * Makes spans of a key that varies but mostly has one value, as a status does. Within each bucket of a block, the other
 * rows trade places with rows at its end, which leaves one long span and a few short ones. Failing that it looks for long runs, as a
 * state or the hour of the day has. What happens in a bucket depends on the keys of its own rows alone.
 */
final class CommonKeys {
    private static final int MIN_ROWS = 24;
    private static final int SHORTEST_MEAN_RUN = 6;

    /** Short buckets need a larger majority by this margin, since one found by chance would slow the whole run. */
    private static final int MARGIN_ROWS = 12;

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

    /** Whether some bucket may have a common group, or runs. */
    static boolean mayFind(int[] rowGroups, Spans buckets) {
        for (int span = 0, from = 0; span < buckets.count; from = buckets.ends[span++]) {
            int to = buckets.ends[span];
            int middle = (from + to) >>> 1;
            if (to - from >= MIN_ROWS
                    && (rowGroups[middle] == rowGroups[middle + 1]
                            || likelyCommon(rowGroups[from], rowGroups[middle], rowGroups[to - 1]) >= 0)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Plans the spans within those of {@code buckets}, where rows of equal words have one key. In place of its group, each span of {@code
     * out} gets a row that has its key. False if no bucket has a common key or runs.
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
            int which = to - from < MIN_ROWS ? -1 : likelyCommon(words[from], words[middle], words[to - 1]);
            int common = which == 0 ? from : middle;
            int count = which < 0 ? to : listOthers(words, from, to, words[common]);
            if (count * 3 <= to - from - MARGIN_ROWS) {
                addSingleRows(buckets, done, span, out);
                done = span + 1;
                moveOthersToEnd(words, common, count, to, buckets.groups[span], out);
            } else if (to - from >= MIN_ROWS && isInRun(words, middle)) {
                int runs = listRuns(words, from, to);
                if (runs > 0) {
                    addSingleRows(buckets, done, span, out);
                    done = span + 1;
                    addRuns(from, runs, buckets.groups[span], out);
                }
            }
        }
        if (done > 0) {
            addSingleRows(buckets, done, buckets.count, out);
        }
        return done > 0;
    }

    /** Reorders the run as planned, and turns the groups that the spans now have into cells. */
    void finish(BlockRun run, SliceCells cells, int groupCount, Spans spans) {
        run.swap(swaps, swapCount);
        cells.assign(spans.groups, bucketOfSpan, spans.count, groupCount);
    }

    /** 0 or 1 if the first or the middle one of three words equals another, else -1. */
    private static int likelyCommon(long first, long middle, long last) {
        return first == last || first == middle ? 0 : middle == last ? 1 : -1;
    }

    private static boolean isInRun(long[] words, int row) {
        return ((words[row - 1] ^ words[row]) | (words[row] ^ words[row + 1]) | (words[row + 1] ^ words[row + 2])) == 0;
    }

    private int listOthers(long[] words, int from, int to, long common) {
        int count = 0;
        for (int at = from; at < to; at += Long.SIZE) {
            int rows = Math.min(Long.SIZE, to - at);
            long equal = kernels.within(words, at, common, common);
            count = Kernels.listBits(~equal & (-1L >>> -rows), at, others, count);
        }
        return count;
    }

    private void moveOthersToEnd(long[] words, int common, int count, int to, int bucket, Spans out) {
        int span = out.count;
        out.groups[span] = common;
        out.ends[span] = to - count;
        bucketOfSpan[span] = bucket;
        long before = words[common];
        for (int i = 0, last = swapCount + 2 * count - 2; i < count; i++) {
            int row = others[i];
            // Swaps go from the last row back, so that each target holds a common row, or the row itself.
            swaps[last - 2 * i] = row;
            swaps[last - 2 * i + 1] = to - count + i;
            span += (int) (((words[row] - before) | (before - words[row])) >>> 63);
            before = words[row];
            out.groups[span] = row;
            out.ends[span] = to - count + i + 1;
            bucketOfSpan[span] = bucket;
        }
        swapCount += 2 * count;
        out.count = span + 1;
    }

    /** Lists the ends of the runs of equal words in {@link #others}, and counts them; 0 as soon as they prove short. */
    private int listRuns(long[] words, int from, int to) {
        int runs = 0;
        for (int row = from; row < to; others[runs++] = row) {
            if (runs * SHORTEST_MEAN_RUN > row - from + MIN_ROWS) {
                return 0;
            }
            int last = Arrays.mismatch(words, row, to - 1, words, row + 1, to);
            row = last < 0 ? to : row + last + 1;
        }
        return runs * SHORTEST_MEAN_RUN <= to - from ? runs : 0;
    }

    private void addRuns(int from, int runs, int bucket, Spans out) {
        for (int run = 0, start = from; run < runs; start = others[run++]) {
            bucketOfSpan[out.count] = bucket;
            out.add(start, others[run]);
        }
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
