package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.function.aggregate.BlockHeaders;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.PartColumn;
import dev.runfold.engine.storage.part.RowMask;
import dev.runfold.engine.storage.part.Statistic;
import dev.runfold.memory.Account;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The next blocks of a scan, in its order, and what their headers say. A block is known by its place in the list. */
public final class BlockList implements BlockHeaders {
    private static final int BYTES_PER_BLOCK = 6 * Integer.BYTES + 3 * Long.BYTES + 1;

    /** For each column that a scan offers, its place among the series tags, or -1. */
    private final int[] seriesTag;

    private final int[] part;
    private final int[] block;
    private final int[] series;
    private final int[] rows;
    private final long[] firstTime;
    private final long[] lastTime;
    private final boolean[] whole;

    /** Where {@link Overlaps} keeps the block's rivals. */
    private final int[] firstRival;

    private final int[] endRival;
    private Blocks[] parts = {};
    private @Nullable RowMask[] masks = {};
    private int count;
    private boolean partsAscend;
    private final long[] scratch;

    BlockList(Measure measure, int capacity, Account account) {
        List<Integer> tags = measure.seriesTags();
        int columns = measure.columns().size();
        seriesTag = new int[columns + tags.size()];
        Arrays.fill(seriesTag, -1);
        for (int tag = 0; tag < tags.size(); tag++) {
            seriesTag[tags.get(tag)] = tag;
            seriesTag[columns + tag] = tag;
        }
        account.charge((long) capacity * BYTES_PER_BLOCK);
        part = new int[capacity];
        block = new int[capacity];
        series = new int[capacity];
        rows = new int[capacity];
        firstTime = new long[capacity];
        lastTime = new long[capacity];
        whole = new boolean[capacity];
        firstRival = new int[capacity];
        endRival = new int[capacity];
        scratch = new long[capacity];
    }

    @Override
    public int count() {
        return count;
    }

    public int capacity() {
        return part.length;
    }

    /** The rows of the whole block, in the scan's range or not. Its first and last time are the whole block's too. */
    @Override
    public int rows(int at) {
        return rows[at];
    }

    public long firstTime(int at) {
        return firstTime[at];
    }

    public long lastTime(int at) {
        return lastTime[at];
    }

    /** Whether every point of the block is in the range, live and matching, so that its header speaks for them. */
    public boolean isWhole(int at) {
        return whole[at];
    }

    public int series(int at) {
        return series[at];
    }

    /** Null for a series tag, and for a column that is newer than the block. */
    public @Nullable PartColumn headers(int at, int column) {
        return isStored(column) ? parts[part[at]].column(column) : null;
    }

    /** The block's number in its part. */
    int block(int at) {
        return block[at];
    }

    /** False promises that the operand is constant in every block. */
    public boolean mayVary(Operand operand) {
        for (int column : operand.columns()) {
            if (isStored(column)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void requireConstant(Operand operand, boolean[] flags) {
        requireConstant(operand.columns(), flags);
    }

    void requireConstant(int[] columns, boolean[] flags) {
        for (int column : columns) {
            if (isStored(column)) {
                read(column, Statistic.CHUNK, 0, count, scratch);
                for (int at = 0; at < count; at++) {
                    flags[at] &= scratch[at] == 0;
                }
            }
        }
    }

    @Override
    public boolean isStored(int column) {
        return column >= 0 && seriesTag[column] < 0;
    }

    /** Sets {@code out[at]} to a statistic of a stored column, for the blocks [from, to). */
    public void read(int column, Statistic statistic, int from, int to, long[] out) {
        for (int start = from, end; start < to; start = end) {
            end = endOfPart(start, to);
            PartColumn headers = parts[part[start]].column(column);
            if (headers != null) {
                headers.gather(statistic, block, start, end, out);
                continue;
            }
            // The column is newer than the part, so all its rows are null.
            for (int at = start; at < end; at++) {
                out[at] = statistic == Statistic.NULLS ? rows[at] : 0;
            }
        }
    }

    @Override
    public long[] read(int column, Statistic statistic) {
        return read(column, statistic, 0, count);
    }

    /** A statistic of blocks [from, to), by place in the list, in an array that the next call overwrites. */
    long[] read(int column, Statistic statistic, int from, int to) {
        read(column, statistic, from, to, scratch);
        return scratch;
    }

    /** The number of columns that a scan offers. */
    int columns() {
        return seriesTag.length;
    }

    int seriesTag(int column) {
        return seriesTag[column];
    }

    /** The block's part, by its place among those that are scanned. */
    public int part(int at) {
        return part[at];
    }

    Blocks blocks(int at) {
        return parts[part[at]];
    }

    int firstRival(int at) {
        return firstRival[at];
    }

    int endRival(int at) {
        return endRival[at];
    }

    /** The mask of the block's part, if that has any row of the block. */
    @Nullable
    RowMask mask(int at) {
        RowMask mask = masks[part[at]];
        return mask != null && mask.hasAny(block[at]) ? mask : null;
    }

    void begin(Blocks[] scanned, @Nullable RowMask[] theirMasks) {
        parts = scanned;
        masks = theirMasks;
    }

    void clear() {
        count = 0;
    }

    /** Adds blocks [from, to) of a part. They are known only by number until {@link #describe} is called. */
    void add(int partNumber, int from, int to) {
        partsAscend = count == 0 || (partsAscend && partNumber >= part[count - 1]);
        for (int number = from; number < to; number++) {
            part[count] = partNumber;
            block[count++] = number;
        }
    }

    /** Reads the headers of the blocks that were added. Those within the range are whole, and none has a rival. */
    void describe(TimeRange range) {
        read(Measure.TIME, Statistic.MIN, 0, count, firstTime);
        read(Measure.TIME, Statistic.MAX, 0, count, lastTime);
        for (int start = 0, end; start < count; start = end) {
            end = endOfPart(start, count);
            parts[part[start]].gather(block, start, end, series, rows, scratch);
        }
        for (int at = 0; at < count; at++) {
            whole[at] = firstTime[at] >= range.first() && lastTime[at] <= range.last();
        }
        Arrays.fill(firstRival, 0, count, 0);
        Arrays.fill(endRival, 0, count, 0);
    }

    /** The end of the blocks from {@code start} on that are of one part; at most {@code to}. */
    private int endOfPart(int start, int to) {
        int end = partsAscend && part[to - 1] == part[start] ? to : start + 1;
        while (end < to && part[end] == part[start]) {
            end++;
        }
        return end;
    }

    /** Ends the {@linkplain #isWhole whole} status of each block whose flag is clear. */
    void requireForWhole(boolean[] flags) {
        for (int at = 0; at < count; at++) {
            whole[at] &= flags[at];
        }
    }

    void setCut(int at) {
        whole[at] = false;
    }

    void setRivals(int at, int first, int end) {
        firstRival[at] = first;
        endRival[at] = end;
    }

    /** Keeps only the blocks at {@code kept[0..keptCount)}, which ascend. Rivals are set afterwards. */
    void keep(int[] kept, int keptCount) {
        for (int to = 0; to < keptCount && keptCount < count; to++) {
            int from = kept[to];
            part[to] = part[from];
            block[to] = block[from];
            series[to] = series[from];
            rows[to] = rows[from];
            firstTime[to] = firstTime[from];
            lastTime[to] = lastTime[from];
            whole[to] = whole[from];
        }
        count = keptCount;
    }
}
