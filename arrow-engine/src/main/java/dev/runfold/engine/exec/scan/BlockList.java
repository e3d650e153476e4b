package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.memory.Account;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The next blocks of a scan, in its order, and what their headers say. A block is known by its place in the list. */
public final class BlockList {
    private static final int BYTES_PER_BLOCK = 6 * Integer.BYTES + 2 * Long.BYTES + 1;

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
    private int count;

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
    }

    public int count() {
        return count;
    }

    public int capacity() {
        return part.length;
    }

    /** The size of the whole block, in the scan's range or not; so too its first and last time. */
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

    /** All blocks of a series come one after another. */
    public int series(int at) {
        return series[at];
    }

    /** Null for a series tag, and for a column that is newer than the block. Index them by {@link #block}. */
    public @Nullable ColumnHeaders headers(int at, int column) {
        return seriesTag[column] >= 0 ? null : parts[part[at]].column(column);
    }

    /** The block's number in its part. */
    public int block(int at) {
        return block[at];
    }

    /** False promises that the operand is constant in every block. */
    public boolean mayVary(Operand operand) {
        for (int column : operand.columns()) {
            if (seriesTag[column] < 0) {
                return true;
            }
        }
        return false;
    }

    /** Whether the operand is known to have one value in all of the block's points. */
    public boolean isConstant(int at, Operand operand) {
        return areConstant(at, operand.columns());
    }

    /** Clears the flag of each block in which the operand may have more than one value. */
    public void requireConstant(Operand operand, boolean[] flags) {
        for (int at = mayVary(operand) ? 0 : count; at < count; at++) {
            flags[at] &= isConstant(at, operand);
        }
    }

    boolean areConstant(int at, int[] columns) {
        for (int column : columns) {
            ColumnHeaders headers = headers(at, column);
            if (headers != null && !headers.isConstant(block[at])) {
                return false;
            }
        }
        return true;
    }

    /** The number of columns that a scan offers. */
    int columns() {
        return seriesTag.length;
    }

    int seriesTag(int column) {
        return seriesTag[column];
    }

    /** The block's part, as the cursor numbers them. */
    int part(int at) {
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

    void begin(Blocks[] scanned) {
        parts = scanned;
    }

    void clear() {
        count = 0;
    }

    /** Adds a block that is not whole and has no rival, and returns its place. */
    int add(int partNumber, int blockNumber, int seriesId) {
        Blocks blocks = parts[partNumber];
        part[count] = partNumber;
        block[count] = blockNumber;
        series[count] = seriesId;
        rows[count] = blocks.rows(blockNumber);
        firstTime[count] = blocks.firstTime(blockNumber);
        lastTime[count] = blocks.lastTime(blockNumber);
        whole[count] = false;
        endRival[count] = firstRival[count];
        return count++;
    }

    void setWhole(int at, boolean isWhole) {
        whole[at] = isWhole;
    }

    void setRivals(int at, int first, int end) {
        firstRival[at] = first;
        endRival[at] = end;
    }

    /** Keeps only the blocks at {@code kept[0..keptCount)}, which ascend. */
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
            setRivals(to, firstRival[from], endRival[from]);
        }
        count = keptCount;
    }
}
