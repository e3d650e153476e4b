package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.SeriesIndex;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Some neighbours in a {@link BlockList} that are worked on together, so that short blocks share the cost of each step.
 * It offers their selected rows end to end, and decodes a column when it is first asked for. Blocks with no selected row
 * are left out, and the others are counted from 0.
 */
public final class BlockRun implements RowSource {
    private final Measure measure;
    private final SeriesIndex.View index;
    private final BlockList list;
    private final BlockReader reader;
    private final Account account;
    private final @Nullable Column[] columns;
    private final Batch rows;
    private final Batch perBlock;
    private final Vec firstTimes;

    /** The blocks that are decoded, and by place in the list the rows of each that are. */
    private int from;

    private int to;
    private final int[] firstRow;
    private final int[] endRow;

    /** For each block with selected rows: its place in the list, and the end of those rows. */
    private final int[] places;

    private final int[] ends;
    private int blocks;

    private int[] selection = {};
    private boolean allSelected;
    private int[] swaps = {};
    private int swapCount;

    /** A column's vector is current when its stamp equals the counter. */
    private long runStamp;

    private long selectionStamp;

    private final class Column {
        final Vec decoded;
        final Vec narrowed;
        final Vec ofBlocks;
        long decodedAt;
        long loadedAt;
        long swappedAt;
        long ofBlocksAt;

        Column(DataType type) {
            decoded = new Vec(type, account);
            narrowed = new Vec(type, account);
            ofBlocks = new Vec(type, account);
        }
    }

    BlockRun(ScanPlan plan, BlockList list, BlockReader reader, Account account) {
        this.list = list;
        this.reader = reader;
        this.account = account;
        measure = plan.measure();
        index = plan.index();
        columns = new Column[list.columns()];
        rows = new Batch(new Vec[columns.length], 0);
        perBlock = new Batch(new Vec[columns.length], 0);
        firstTimes = new Vec(DataType.TIMESTAMP, account);
        account.charge(4L * Integer.BYTES * list.capacity());
        firstRow = new int[list.capacity()];
        endRow = new int[list.capacity()];
        places = new int[list.capacity()];
        ends = new int[list.capacity()];
    }

    public BlockList list() {
        return list;
    }

    /** The number of selected rows. */
    public int rows() {
        return rows.rows();
    }

    public int blocks() {
        return blocks;
    }

    /** A block's place in the list. */
    public int place(int nth) {
        return places[nth];
    }

    /** The end of a block's selected rows. */
    public int end(int nth) {
        return ends[nth];
    }

    /** The selected rows' times. */
    public long[] times() {
        return load(Measure.TIME).words();
    }

    @Override
    public Vec values(Operand operand) {
        return operand.evaluate(load(operand.columns()));
    }

    @Override
    public BlockRun asBlocks() {
        return this;
    }

    /** Whether the operand is known to have one value in each block. */
    public boolean isConstant(Operand operand) {
        for (int nth = list.mayVary(operand) ? 0 : blocks; nth < blocks; nth++) {
            if (!list.isConstant(places[nth], operand)) {
                return false;
            }
        }
        return true;
    }

    /** Whether the operand is a stored column for which a test holds in the part of each block. */
    public boolean holdsInParts(Operand operand, Predicate<ColumnHeaders> test) {
        for (int nth = 0, tested = -1; nth < blocks; nth++) {
            if (list.part(places[nth]) != tested) {
                tested = list.part(places[nth]);
                ColumnHeaders headers = operand.column() < 0 ? null : list.headers(places[nth], operand.column());
                if (headers == null || !test.test(headers)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The operand at each block's last point. Its columns are constant, the time, or without nulls. */
    public Vec perBlock(Operand operand) {
        return operand.evaluate(loadPerBlock(operand.columns()));
    }

    /** The time of each block's first point. */
    public Vec firstTimes() {
        long[] words = firstTimes.reset(blocks);
        for (int nth = 0; nth < blocks; nth++) {
            words[nth] = list.firstTime(places[nth]);
        }
        return firstTimes;
    }

    /** Whether times still ascend within each block. */
    public boolean isInTimeOrder() {
        return swapCount == 0;
    }

    /**
     * Exchanges the selected rows of each pair in {@code pairs[0..count)}, which lie in one block, in every column that
     * is asked for from now on. It is the last change to a run.
     */
    public void swap(int[] pairs, int count) {
        swaps = pairs;
        swapCount = count;
    }

    /** Becomes the list's blocks [from, to), with all their rows selected. */
    void open(int first, int end) {
        begin(first, end);
        for (int at = first; at < end; at++) {
            add(at, 0, list.rows(at));
        }
    }

    /** Starts on the list's blocks [first, end), each of which is then to be added. */
    void begin(int first, int end) {
        from = first;
        to = end;
        blocks = 0;
        swapCount = 0;
        allSelected = true;
        rows.setRows(0);
        runStamp++;
        selectionStamp++;
    }

    /** Selects rows [first, end) of the next block. */
    void add(int at, int first, int end) {
        firstRow[at] = first;
        endRow[at] = end;
        rows.setRows(rows.rows() + end - first);
        places[blocks] = at;
        ends[blocks] = rows.rows();
        blocks += first < end ? 1 : 0;
    }

    /** An empty vector, to which the caller appends the times of the rows as it adds them. */
    Vec timesToFill() {
        Column times = column(Measure.TIME);
        times.decodedAt = runStamp;
        times.decoded.clear();
        return times.decoded;
    }

    /** Of the selected rows keeps {@code kept[0..count)}. Takes that array, and returns another for the next call. */
    int[] narrow(int[] kept, int count) {
        if (count == rows.rows()) {
            return kept;
        }
        narrowBlocks(kept, count);
        for (int i = 0; i < count && !allSelected; i++) {
            kept[i] = selection[kept[i]];
        }
        int[] spare = selection;
        selection = kept;
        allSelected = false;
        rows.setRows(count);
        selectionStamp++;
        return spare;
    }

    /** The selected rows, with at least these columns. */
    Batch load(int[] wanted) {
        for (int column : wanted) {
            load(column);
        }
        return rows;
    }

    Vec load(int number) {
        Column column = column(number);
        if (column.loadedAt != selectionStamp) {
            column.loadedAt = selectionStamp;
            rows.columns()[number] = list.seriesTag(number) >= 0 ? repeatSeriesTag(number) : select(number, column);
        }
        if (swapCount > 0 && column.swappedAt != runStamp) {
            column.swappedAt = runStamp;
            rows.column(number).swap(swaps, swapCount);
        }
        return rows.column(number);
    }

    /** A row for each block, with at least these columns, as {@link #perBlock} has them. */
    Batch loadPerBlock(int[] wanted) {
        for (int column : wanted) {
            loadPerBlock(column);
        }
        perBlock.setRows(blocks);
        return perBlock;
    }

    private Vec loadPerBlock(int number) {
        Column column = column(number);
        Vec out = column.ofBlocks;
        if (column.ofBlocksAt == selectionStamp) {
            return out;
        }
        column.ofBlocksAt = selectionStamp;
        perBlock.columns()[number] = out;
        if (list.seriesTag(number) >= 0) {
            readSeriesTag(number, out);
            return out;
        }
        out.clear();
        out.reserve(blocks);
        for (int nth = 0; nth < blocks; nth++) {
            reader.moveTo(list.blocks(places[nth]), list.block(places[nth]), 0, 0);
            reader.appendLast(number, out);
        }
        return out;
    }

    private Vec select(int number, Column column) {
        if (column.decodedAt != runStamp) {
            column.decodedAt = runStamp;
            column.decoded.clear();
            // All blocks, with selected rows or not: the selection counts the rows of all.
            for (int at = from; at < to; at++) {
                if (firstRow[at] < endRow[at]) {
                    reader.moveTo(list.blocks(at), list.block(at), firstRow[at], endRow[at]);
                    reader.append(number, column.decoded);
                }
            }
        }
        if (allSelected) {
            return column.decoded;
        }
        column.narrowed.gather(column.decoded, selection, 0, rows.rows());
        return column.narrowed;
    }

    private void narrowBlocks(int[] kept, int count) {
        int left = 0;
        for (int nth = 0, end = 0; nth < blocks; nth++) {
            int start = end;
            int limit = ends[nth];
            if (nth == blocks - 1) {
                end = count;
            }
            while (end < count && kept[end] < limit) {
                end++;
            }
            places[left] = places[nth];
            ends[left] = end;
            left += end > start ? 1 : 0;
        }
        blocks = left;
    }

    /** The tag's values or, for a column after the measure's own, its codes. */
    private void readSeriesTag(int number, Vec out) {
        int tag = list.seriesTag(number);
        Vec values = index.values()[tag];
        long[] codes = index.codes()[tag].words();
        long[] words = out.reset(blocks);
        for (int nth = 0; nth < blocks; nth++) {
            words[nth] = codes[list.series(places[nth])];
        }
        for (int nth = 0; nth < blocks && values.hasNulls(); nth++) {
            if (values.isNull((int) words[nth])) {
                out.setNull(nth);
            }
        }
        if (number < measure.columns().size()) {
            out.shareHeap(values);
            for (int nth = 0; nth < blocks; nth++) {
                words[nth] = out.isNull(nth) ? 0 : values.word((int) words[nth]);
            }
        }
    }

    private Vec repeatSeriesTag(int number) {
        Vec values = loadPerBlock(number);
        Vec out = column(number).decoded;
        long[] words = out.reset(rows.rows());
        out.shareHeap(values);
        for (int nth = 0, start = 0; nth < blocks; start = ends[nth++]) {
            Arrays.fill(words, start, ends[nth], values.word(nth));
            if (values.isNull(nth)) {
                Arrays.fill(out.nulls(), start, ends[nth], true);
            }
        }
        return out;
    }

    private Column column(int number) {
        Column column = columns[number];
        if (column == null) {
            boolean isCode = number >= measure.columns().size();
            column = new Column(
                    isCode ? DataType.INT : measure.columns().get(number).type());
            columns[number] = column;
        }
        return column;
    }
}
