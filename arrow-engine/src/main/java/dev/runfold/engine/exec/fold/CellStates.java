package dev.runfold.engine.exec.fold;

import com.google.common.collect.Iterables;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.scan.BlockList;
import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.function.aggregate.Accumulator;
import dev.runfold.engine.function.aggregate.DistinctStrategy;
import dev.runfold.engine.function.aggregate.GroupArray;
import dev.runfold.engine.function.aggregate.RowSource;
import dev.runfold.engine.function.aggregate.SetAccumulator;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.function.aggregate.StateSpec;
import dev.runfold.engine.function.aggregate.StepAccumulator;
import dev.runfold.engine.function.aggregate.ValueCollector;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The row count and every aggregate state of some cells, numbered from 0. One thread at a time. */
public final class CellStates {
    private static final int MIN_PIECE_BYTES = 256;
    private static final int FEW_CELLS = 16;
    private static final int SHARE_PER_FEW_CELLS = 256;

    private final GroupArray rowCounts;
    private final Accumulator[] accumulators;
    /** Where each state's columns start in a partial, counted from the row count's. */
    private final int[] offsets;

    /** By the number of the state. */
    private final Map<Integer, ValueCollector> collectors = new TreeMap<>();

    /** While one cell is written in pieces, each collector's cursor by the number of its state; else null. */
    private int @Nullable [] cursors;

    private final ColumnVector gatheredRows;
    private int cells;

    /** {@code strategy} is asked about each state that is a set. */
    public CellStates(
            List<StateSpec> specs, Function<StateSpec, DistinctStrategy> strategy, Account account, Kernels kernels) {
        rowCounts = new GroupArray(account, 0);
        gatheredRows = new ColumnVector(DataType.INT, account);
        accumulators = new Accumulator[specs.size()];
        offsets = new int[specs.size() + 1];
        offsets[0] = 1;
        for (int state = 0; state < accumulators.length; state++) {
            StateSpec spec = specs.get(state);
            DistinctStrategy known =
                    spec.function().needsPartitionedValues() ? strategy.apply(spec) : DistinctStrategy.VALUES;
            accumulators[state] = spec.accumulator(new Accumulator.Context(account, kernels, known));
            ValueCollector collector = accumulators[state].collector();
            if (collector != null) {
                collectors.put(state, collector);
            }
            offsets[state + 1] = offsets[state] + spec.partialFields().size();
        }
    }

    /** For cells that take partial rows, and no input rows. */
    public static CellStates forMerging(List<StateSpec> specs, Account account, QueryContext context) {
        return new CellStates(
                specs,
                spec -> DistinctStrategy.VALUES,
                account,
                Kernels.create(context.tuning().simd()));
    }

    /** The states that are sets of values, by their number. */
    public Map<Integer, SetAccumulator> sets() {
        Map<Integer, SetAccumulator> sets = new TreeMap<>();
        for (int state = 0; state < accumulators.length; state++) {
            if (accumulators[state] instanceof SetAccumulator set) {
                sets.put(state, set);
            }
        }
        return sets;
    }

    /** The size of all sets. */
    long members() {
        long members = 0;
        for (Accumulator accumulator : accumulators) {
            members += accumulator instanceof SetAccumulator set ? set.size() : 0;
        }
        return members;
    }

    /** Whether spilling would free memory. Without sets or collected values, a few cells take next to none. */
    public boolean isWorthSpilling(long share) {
        return cells > Math.max(1, Math.min(FEW_CELLS, share / SHARE_PER_FEW_CELLS))
                || !sets().isEmpty()
                || collectedBytes() > 0;
    }

    /** The states that keep their values, by their number. */
    public Map<Integer, ValueCollector> collectors() {
        return collectors;
    }

    boolean areCollectorsCounting() {
        return Iterables.all(collectors.values(), ValueCollector::isCounting);
    }

    public long collectedBytes() {
        long bytes = 0;
        for (ValueCollector collector : collectors.values()) {
            bytes += collector.bytes();
        }
        return bytes;
    }

    StepAccumulator counter(int state) {
        return (StepAccumulator) accumulators[state];
    }

    public int size() {
        return cells;
    }

    /** Adds empty cells, or with 0 forgets all and keeps the capacity. */
    public void resize(int count) {
        if (count != cells) {
            cells = count;
            rowCounts.resize(count);
            for (Accumulator accumulator : accumulators) {
                accumulator.resize(count);
            }
        }
    }

    /** Each cell's number of rows. */
    LongArray rowCounts() {
        return rowCounts.words();
    }

    /** Folds at least one span. */
    public void fold(RowSource rows, Spans spans) {
        LongArray counts = rowCounts.words();
        Spans counted = spans.fastest();
        int[] targets = counted.groups;
        int[] ends = counted.ends;
        int count = counted.count;
        if (counted.byRow) {
            counts.increment(targets, count);
        } else {
            for (int span = 0, from = 0; span < count; from = ends[span++]) {
                counts.add(targets[span], ends[span] - from);
            }
        }
        for (Accumulator accumulator : accumulators) {
            accumulator.fold(rows, spans);
        }
    }

    /** Clears the flag of each listed block that cannot be folded without decoding it. */
    void ruleOutHeaders(BlockList list, boolean[] possible) {
        for (Accumulator accumulator : accumulators) {
            accumulator.ruleOutHeaders(list, possible);
        }
    }

    /** Folds whole blocks, each into its cell. */
    void foldHeaders(BlockRun run, int[] targets) {
        LongArray counts = rowCounts.words();
        for (int nth = 0, from = 0; nth < run.blocks(); from = run.end(nth++)) {
            counts.add(targets[nth], run.end(nth) - from);
        }
        for (Accumulator accumulator : accumulators) {
            accumulator.foldHeaders(run, targets);
        }
    }

    /** Makes the columns from {@code at} on the row counts and states of the named cells. */
    public void writePartial(int[] selected, int count, ColumnVector[] out, int at) {
        rowCounts.gather(selected, count, out[at]);
        for (int state = 0; state < accumulators.length; state++) {
            accumulators[state].writePartial(selected, out[at], out, at + offsets[state]);
        }
    }

    /** How many of the named cells, at least one, have about {@code maxBytes} of collected values between them. */
    public int fit(int[] selected, int count, int maxBytes) {
        int end = count;
        for (ValueCollector collector : collectors.values()) {
            long bytes = 0;
            for (int i = 0; i < end; i++) {
                bytes += collector.partialBytes(selected[i]);
                end = bytes > Math.max(MIN_PIECE_BYTES, maxBytes) ? Math.max(1, i) : end;
            }
        }
        return end;
    }

    /**
     * As {@link #writePartial}, for cells that {@link #fit}. A cell that is too large alone gives a piece of its values, and
     * must then be written again, until this returns true.
     */
    public boolean writeFitting(int[] selected, int count, int maxBytes, ColumnVector[] out, int at) {
        int pieceBytes = Math.max(MIN_PIECE_BYTES, maxBytes);
        if (collectors.values().stream().allMatch(collector -> collector.partialBytes(selected[0]) <= pieceBytes)) {
            writePartial(selected, count, out, at);
            return true;
        }
        // The other states go with the first piece. Later pieces take them from a spare, empty cell.
        int[] empty = {cells};
        int[] others = cursors == null ? selected : empty;
        int[] next = cursors == null ? new int[accumulators.length] : cursors;
        rowCounts.resize(cells + 1);
        rowCounts.gather(others, 1, out[at]);
        boolean whole = true;
        for (int state = 0; state < accumulators.length; state++) {
            ValueCollector collector = collectors.get(state);
            accumulators[state].resize(cells + 1);
            accumulators[state].writePartial(collector == null ? others : empty, out[at], out, at + offsets[state]);
            if (collector != null && next[state] >= 0) {
                next[state] =
                        collector.writePiece(selected[0], next[state], pieceBytes, out[at + offsets[state + 1] - 1]);
                whole &= next[state] < 0;
            }
        }
        cursors = whole ? null : next;
        return whole;
    }

    /** Merges rows [from, to) of what {@link #writePartial} wrote, row {@code from + i} into {@code targets[i]}. */
    public void merge(ColumnVector[] partial, int at, int from, int to, int[] targets) {
        LongArray counts = rowCounts.words();
        LongArray rows = partial[at].words();
        for (int row = from; row < to; row++) {
            counts.add(targets[row - from], rows.get(row));
        }
        for (int state = 0; state < accumulators.length; state++) {
            accumulators[state].merge(partial, at + offsets[state], partial[at], from, to, targets);
        }
    }

    /** Takes the rows of a finer grouping, each into its cell. */
    public void regroup(Batch partial, FinerGroups finer, Spans byRow) {
        LongArray counts = rowCounts.words();
        ColumnVector rows = partial.column(finer.rowCountColumn());
        for (int row = 0; row < byRow.count && finer.countsRows(); row++) {
            counts.add(byRow.groups[row], rows.word(row));
        }
        for (int state = 0, column = finer.rowCountColumn() + 1; state < accumulators.length; state++) {
            FinerGroups.Part part = finer.parts().get(state);
            if (part == FinerGroups.Part.STATE) {
                accumulators[state].merge(partial.columns(), column, rows, 0, byRow.count, byRow.groups);
                column += offsets[state + 1] - offsets[state];
            } else if (part != FinerGroups.Part.NOTHING) {
                accumulators[state].fold(operand -> operand.evaluate(partial), byRow);
            }
        }
    }

    /** As {@link #finish} if there is a layout, else as {@link #writePartial}. */
    public void write(@Nullable StateLayout layout, int[] selected, int count, ColumnVector[] out, int at) {
        if (layout == null) {
            writePartial(selected, count, out, at);
        } else {
            finish(layout, selected, count, out, at);
        }
    }

    /** Makes the columns from {@code at} on the answers of the named cells. They are valid until a cell changes. */
    public void finish(StateLayout layout, int[] selected, int count, ColumnVector[] out, int at) {
        rowCounts.gather(selected, count, gatheredRows);
        int column = at;
        for (StateLayout.Answer answer : layout.answers()) {
            if (answer.state() == StateLayout.ROW_COUNT) {
                rowCounts.gather(selected, count, out[column++]);
            } else if (collectors.containsKey(answer.state())) {
                column++;
            } else {
                accumulators[answer.state()].finish(answer, selected, gatheredRows, out[column++]);
            }
        }
        collectors.forEach((state, collector) -> {
            int[] readers = layout.readersOf(state);
            collector.finish(
                    IntStream.of(readers).mapToObj(layout.answers()::get).toList(),
                    selected,
                    count,
                    IntStream.of(readers).mapToObj(nth -> out[at + nth]).toArray(ColumnVector[]::new));
        });
    }
}
