package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.expr.Selection;
import dev.runfold.engine.expr.TimeSteps;
import dev.runfold.engine.function.aggregate.BlockRows;
import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.Strides;
import dev.runfold.engine.storage.index.TagReader;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.PartColumn;
import dev.runfold.engine.storage.part.Statistic;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.Permutations;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Some neighbours in a {@link BlockList} that are worked on together, so that short blocks share the cost of each step.
 * It offers their selected rows end to end, and decodes a column when it is first asked for. Blocks with no selected row
 * are left out, and the others are counted from 0.
 */
public final class BlockRun implements BlockRows {
    /** Blocks up to this long share their chunks, and are decoded together for less than a look at each. */
    private static final int SHORT_BLOCK_ROWS = 64;

    private final Measure measure;
    private final TagReader tags;
    private final BlockList list;
    private final BlockReader reader;
    private final Account account;
    private final Kernels scanKernels;
    private final RunRows selected;
    private final @Nullable Column[] columns;
    private final Batch rows;
    private final Batch perBlock;
    private final ColumnVector firstTimes;
    private final long[] byPlace;
    private int[] ids = {};
    private int[] swaps = {};
    private int swapCount;
    private boolean decodedValues;

    /** A column's vector is current when its stamp equals the counter. */
    private long runStamp;

    private long selectionStamp;

    private final class Column {
        final ColumnVector decoded;
        final ColumnVector narrowed;
        final ColumnVector ofBlocks;
        long decodedAt;
        long loadedAt;
        long swappedAt;
        long ofBlocksAt;
        long windowedAt;

        /** Whether the column has had several readers in one run, so that one vector beats decoding for each. */
        boolean shared;

        Column(DataType type) {
            decoded = new ColumnVector(type, account);
            narrowed = new ColumnVector(type, account);
            ofBlocks = new ColumnVector(type, account);
        }
    }

    BlockRun(ScanPlan plan, BlockList list, BlockReader reader, Account account, Kernels kernels) {
        scanKernels = kernels;
        this.list = list;
        this.reader = reader;
        this.account = account;
        measure = plan.measure();
        tags = plan.newTagReader();
        selected = new RunRows(list, account);
        columns = new Column[list.columns()];
        rows = new Batch(new ColumnVector[columns.length], 0);
        perBlock = new Batch(new ColumnVector[columns.length], 0);
        firstTimes = new ColumnVector(DataType.TIMESTAMP, account);
        byPlace = account.grow(new long[0], list.capacity());
    }

    public BlockList list() {
        return list;
    }

    DataType type(int column) {
        return measure.columns().get(column).type();
    }

    /** The number of selected rows. */
    public int rows() {
        return selected.count;
    }

    @Override
    public int blocks() {
        return selected.blocks;
    }

    /** A block's place in the list. */
    public int place(int nth) {
        return selected.places[nth];
    }

    @Override
    public int end(int nth) {
        return selected.ends[nth];
    }

    @Override
    public int storedRows(int nth) {
        return list.rows(place(nth));
    }

    @Override
    public int series(int nth) {
        return list.series(place(nth));
    }

    @Override
    public boolean isStored(int column) {
        return list.isStored(column);
    }

    /** Where a selected row of the {@code nth} block lies among all the rows of that block. */
    int rowInBlock(int nth, int row) {
        return selected.rowInBlock(place(nth), row);
    }

    /** The selected rows' times. */
    public LongArray times() {
        return load(Measure.TIME).words();
    }

    /** A block's times as they are stored; null if they are no strides, or if {@link #times()} is the cheaper way. */
    public @Nullable Strides strides(int nth) {
        Column times = columns[Measure.TIME];
        return times != null && times.decodedAt == runStamp ? null : stridesAt(place(nth));
    }

    @Nullable
    Strides stridesAt(int at) {
        return list.rows(at) <= SHORT_BLOCK_ROWS ? null : reader.strides(list.blocks(at), list.block(at));
    }

    /** Where a block's rows in the range of time start in its chunks. */
    public int firstStoredRow(int nth) {
        return selected.firstRow(place(nth));
    }

    /** The rows in the range of time, selected or not. */
    public int rowsInRange() {
        return selected.added();
    }

    /** One block's rows in the range of time, selected or not. */
    public int rowsInRange(int nth) {
        return selected.added(place(nth));
    }

    /**
     * Takes {@code ends[first..count)}, which cut a block's rows in the range into spans, counting from where its selected
     * rows start, and makes them cut the selected rows.
     */
    public void narrowSpans(int nth, int[] ends, int first, int count) {
        selected.narrowSpans(nth, ends, first, count);
    }

    /** Whether any column but the time has been decoded. */
    public boolean decodedValues() {
        return decodedValues;
    }

    @Override
    public ColumnVector values(Operand operand) {
        return operand.evaluate(load(operand.columns()));
    }

    @Override
    public long @Nullable [] words(int number, Kernels kernels) {
        if (!list.isStored(number)) {
            return null;
        }
        Column column = column(number);
        column.shared |= column.windowedAt == runStamp;
        if (column.shared
                || column.decodedAt == runStamp
                || column.decoded.type().isBytes()
                || !selected.holdsInParts(number, PartColumn::hasNoNulls)) {
            return null;
        }
        column.windowedAt = runStamp;
        return decodeWords(number, 0, kernels);
    }

    @Override
    public @Nullable ValueMemo newMemo(int column, Account memory) {
        DataType type = list.isStored(column) ? measure.columns().get(column).type() : DataType.INT;
        return type.isBytes() ? new CodeMemo(this, column, type, memory, scanKernels) : null;
    }

    @Override
    public @Nullable ValueMemo newMemo(List<Expr> exprs, Account memory) {
        BitSet read = new BitSet();
        exprs.forEach(expr -> read.or(expr.columns()));
        int column = read.nextSetBit(0);
        if (read.cardinality() != 1 || !list.isStored(column)) {
            return null;
        } else if (column == Measure.TIME) {
            TimeSteps steps = TimeSteps.of(exprs);
            return steps == null ? null : new StepMemo(this, steps, memory, scanKernels);
        }
        DataType type = type(column);
        return type.isBytes() ? newMemo(column, memory) : new NumberMemo(this, column, type, memory, scanKernels);
    }

    /** A column's selected words in the kernels' window; null if any may be null. */
    long @Nullable [] wordsWithoutNulls(int column, Kernels kernels) {
        long[] words = words(column, kernels);
        return words != null ? words : kernels.loadWithoutNulls(load(column), rows());
    }

    boolean isInAllParts(int column) {
        return selected.holdsInParts(column, headers -> true);
    }

    /** The headers of a column in a block's part, which has it. */
    PartColumn headers(int nth, int column) {
        return Objects.requireNonNull(list.headers(place(nth), column));
    }

    /** The end of the blocks from the nth on that are of its part. */
    int endOfPart(int nth) {
        int end = nth + 1;
        while (end < blocks() && list.part(place(end)) == list.part(place(nth))) {
            end++;
        }
        return end;
    }

    /** Makes {@code out} the values that some of a part's codes stand for. */
    void readValues(PartColumn headers, int[] codes, int count, ColumnVector out) {
        reader.readValues(headers, codes, count, out);
    }

    /** The selected words, or the part's codes, of a stored column in the kernels' window. A null is {@code nullWord}. */
    long[] decodeWords(int number, long nullWord, Kernels kernels) {
        long[] words = kernels.window(selected.added());
        decodedValues |= selected.decode(reader, number, nullWord, words) && number != Measure.TIME;
        for (int i = 0; i < swapCount; i += 2) {
            long word = words[swaps[i]];
            words[swaps[i]] = words[swaps[i + 1]];
            words[swaps[i + 1]] = word;
        }
        return words;
    }

    @Override
    public BlockRun asBlocks() {
        return this;
    }

    @Override
    public boolean isConstant(Operand operand) {
        for (int column : operand.columns()) {
            long[] chunks = list.isStored(column) ? byPlace(column, Statistic.CHUNK) : null;
            for (int nth = 0; chunks != null && nth < blocks(); nth++) {
                if (chunks[place(nth)] != 0) {
                    return false;
                }
            }
        }
        return true;
    }

    @Override
    public LongArray statistic(int column, Statistic statistic, LongArray out) {
        byPlace(column, statistic);
        for (int nth = 0; nth < blocks(); nth++) {
            out.set(nth, byPlace[place(nth)]);
        }
        return out;
    }

    @Override
    public boolean holdsInParts(Operand operand, Predicate<PartColumn> test) {
        return selected.holdsInParts(operand.column(), test);
    }

    @Override
    public ColumnVector perBlock(Operand operand) {
        return operand.evaluate(loadPerBlock(operand.columns()));
    }

    @Override
    public ColumnVector firstTimes() {
        statistic(Measure.TIME, Statistic.MIN, firstTimes.reset(blocks()));
        return firstTimes;
    }

    @Override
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
    void open(int from, int to) {
        begin(from, to);
        for (int at = from; at < to; at++) {
            selected.add(at, 0, 0);
        }
    }

    /** Starts on the list's blocks [from, to), each of which is then to be added to what this returns. */
    RunRows begin(int from, int to) {
        selected.begin(from, to);
        swapCount = 0;
        decodedValues = false;
        runStamp++;
        selectionStamp++;
        return selected;
    }

    /** As {@link RunRows#narrow}. */
    void narrow(Selection kept) {
        if (!kept.isAll()) {
            selectionStamp++;
            selected.narrow(kept);
        }
    }

    /** The selected rows, with at least these columns. */
    Batch load(int[] wanted) {
        for (int column : wanted) {
            load(column);
        }
        rows.setRows(rows());
        return rows;
    }

    ColumnVector load(int number) {
        Column column = column(number);
        if (column.loadedAt != selectionStamp) {
            column.loadedAt = selectionStamp;
            rows.columns()[number] = list.isStored(number) ? decode(number, column) : repeatSeriesTag(number);
        }
        if (swapCount > 0 && column.swappedAt != runStamp) {
            column.swappedAt = runStamp;
            Permutations.swap(rows.column(number), swaps, swapCount);
        }
        return rows.column(number);
    }

    /** A row for each block, with at least these columns, as {@link #perBlock} has them. */
    Batch loadPerBlock(int[] wanted) {
        for (int column : wanted) {
            loadPerBlock(column);
        }
        perBlock.setRows(blocks());
        return perBlock;
    }

    /** A statistic of the run's blocks, indexed by their place in the list. */
    private long[] byPlace(int column, Statistic statistic) {
        list.read(column, statistic, place(0), place(blocks() - 1) + 1, byPlace);
        return byPlace;
    }

    private ColumnVector decode(int number, Column column) {
        if (column.decodedAt != runStamp) {
            column.decodedAt = runStamp;
            column.shared |= column.windowedAt == runStamp;
            decodedValues |= selected.decode(reader, number, column.decoded) && number != Measure.TIME;
        }
        return selected.select(column.decoded, column.narrowed, scanKernels);
    }

    private ColumnVector loadPerBlock(int number) {
        Column column = column(number);
        if (column.ofBlocksAt != selectionStamp) {
            column.ofBlocksAt = selectionStamp;
            perBlock.columns()[number] = column.ofBlocks;
            if (list.isStored(number)) {
                readLasts(number, column.ofBlocks);
            } else {
                readSeriesTag(number, column.ofBlocks);
            }
        }
        return column.ofBlocks;
    }

    private void readLasts(int number, ColumnVector out) {
        if (out.type().isBytes()) {
            out.clear();
            for (int nth = 0; nth < blocks(); nth++) {
                reader.appendLast(list.headers(place(nth), number), list.block(place(nth)), 1, out);
            }
            return;
        }
        statistic(number, Statistic.LAST, out.reset(blocks()));
        long[] nulls = byPlace(number, Statistic.NULLS);
        for (int nth = 0; nth < blocks(); nth++) {
            if (nulls[place(nth)] == storedRows(nth)) {
                out.setNull(nth);
            }
        }
    }

    /** The tag's values or, for a column after the measure's own, its codes. */
    private void readSeriesTag(int number, ColumnVector out) {
        ids = account.grow(ids, list.capacity());
        for (int nth = 0; nth < blocks(); nth++) {
            ids[nth] = series(nth);
        }
        if (number < measure.columns().size()) {
            tags.readValues(list.seriesTag(number), ids, blocks(), out);
        } else {
            tags.readCodes(list.seriesTag(number), ids, blocks(), out);
        }
    }

    private ColumnVector repeatSeriesTag(int number) {
        ColumnVector values = loadPerBlock(number);
        ColumnVector out = column(number).decoded;
        LongArray words = out.reset(rows());
        out.shareDictionary(values);
        for (int nth = 0, start = 0; nth < blocks(); start = end(nth++)) {
            words.fill(start, end(nth), values.word(nth));
            if (values.isNull(nth)) {
                out.validity().fill(start, end(nth), true);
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
