package dev.runfold.engine.exec.exchange;

import com.google.common.collect.Lists;
import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.GroupPartitions.Shape;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.function.aggregate.SetAccumulator;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.function.aggregate.StateSpec;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.SpillFile;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A grouping that is too large for one table. It takes partial rows, in which a group may recur, partitions them by
 * hash, in memory or spilled, and then merges each partition on its own. The members of distinct sets are partitioned
 * apart, by group and value, so that a value counts once however many tables held it. One thread at a time.
 */
public final class PartitionedGrouping implements AutoCloseable {
    /** Less memory than this for each thread would only make it split its partitions again. */
    private static final long MIN_THREAD_BYTES = 4 << 20;

    private final Shape shape;
    private final MemoryShare share;
    private final boolean parallel;
    private final QueryContext context;
    private final Runnable checkpoint;
    private final Account account;
    private final GroupPartitions groups;
    /** By the number of the state. */
    private final Map<Integer, GroupPartitions> members = new TreeMap<>();

    private final Deque<FrameDriver> mergers = new ArrayDeque<>();
    private final Batch partial;
    private final int batchRows;
    private int[] cells = {};
    private boolean merging;

    /** Gives the keys of a table's cells. */
    public interface Keys {
        /** Makes the first columns of {@code out} the keys of {@code cells[0..count)}. */
        void write(int[] cells, int count, ColumnVector[] out);
    }

    /** For the query's own thread. The rows have {@code types}: the keys, the row count, then each state's columns. */
    public PartitionedGrouping(
            List<DataType> types, int keyCount, List<StateSpec> states, String consumer, QueryContext context) {
        this(
                new Shape(types, keyCount, states, consumer, Counter.SPILLED_GROUP_BYTES),
                MemoryShare.of(context, 1),
                true,
                context,
                context::check);
    }

    /** Only a thread that is not a worker may ask for {@code parallel}, since it waits for the workers. */
    PartitionedGrouping(Shape shape, MemoryShare share, boolean parallel, QueryContext context, Runnable checkpoint) {
        this.shape = shape;
        this.share = share;
        this.parallel = parallel;
        this.context = context;
        this.checkpoint = checkpoint;
        account = context.budget().account(shape.consumer());
        partial = Batch.empty(shape.types(), account);
        batchRows = share.frameRows(shape.types().size());
        groups = partitions(shape);
    }

    void add(Batch rows, int from, int to) {
        groups.add(rows, from, to);
    }

    /** Adds the cells of a table from {@code first} on, as they are. */
    public void addCells(CellStates states, int first, Keys keys) {
        groups.addCells(states, first, keys, partial, share);
    }

    /** Takes the members out of a table's sets. Its cells must be added afterwards. */
    public void takeMembers(CellStates states, Keys keys) {
        states.sets()
                .forEach((state, set) -> set.takeMembers(
                        batchRows, (owners, values, count) -> addMembers(state, keys, owners, values, count)));
    }

    /**
     * Ends the adding, and returns the next groups, valid until the next call; null at the end. They are keys and answers
     * if there is a layout, else partial rows.
     */
    public @Nullable Batch next(@Nullable StateLayout layout, List<DataType> types) {
        if (!merging) {
            merging = true;
            members.forEach(this::addDistinctMembers);
            startMergers(groups, layout, types);
        }
        return LocalExchange.nextInTurn(mergers);
    }

    /** Stops the workers, and frees the memory and the spill files. Safe to repeat. */
    @Override
    public void close() {
        mergers.forEach(FrameDriver::close);
        mergers.clear();
        members.values().forEach(GroupPartitions::close);
        groups.close();
        account.close();
    }

    private GroupPartitions partitions(Shape rows) {
        long sets = shape.states().stream()
                .filter(state -> state.function().needsPartitionedValues())
                .count();
        return new GroupPartitions(
                rows, 0, Math.min(share.bytes(), share.spillBytes()) / 2 / (1 + sets), context, checkpoint);
    }

    /** A member becomes a group with no state, whose keys are those of its cell and then its values. */
    private void addMembers(int state, Keys keys, int[] owners, ColumnVector[] values, int count) {
        int keyCount = shape.keyCount();
        List<DataType> types = new ArrayList<>(shape.types().subList(0, keyCount));
        Arrays.stream(values).forEach(column -> types.add(column.type()));
        types.add(DataType.INT);
        GroupPartitions target = members.computeIfAbsent(
                state,
                first -> partitions(new Shape(
                        types, types.size() - 1, List.of(), shape.consumer(), Counter.SPILLED_DISTINCT_BYTES)));
        try (Account scratch = context.budget().account(shape.consumer())) {
            Batch rows = Batch.empty(types, scratch);
            keys.write(owners, count, rows.columns());
            System.arraycopy(values, 0, rows.columns(), keyCount, values.length);
            rows.column(types.size() - 1).resize(count);
            target.add(rows, 0, count);
        }
    }

    /** Merging the partitions leaves each member once, so the counts of separate batches of members add up. */
    private void addDistinctMembers(int state, GroupPartitions partitions) {
        int keyCount = shape.keyCount();
        startMergers(partitions, null, partitions.shape().types());
        try (Account scratch = context.budget().account(shape.consumer())) {
            KeyTable keys = new KeyTable(shape.types().subList(0, keyCount), scratch);
            CellStates states = CellStates.forMerging(shape.states(), scratch, context);
            SetAccumulator set = Objects.requireNonNull(states.sets().get(state));
            for (Batch rows = LocalExchange.nextInTurn(mergers);
                    rows != null;
                    rows = LocalExchange.nextInTurn(mergers)) {
                cells = account.grow(cells, rows.rows());
                keys.internAll(rows.columns(), 0, rows.rows(), cells);
                states.resize(keys.size());
                set.addMembers(rows.columns(), keyCount, rows.rows(), cells);
                addCells(states, 0, gathering(keys.keys()));
                keys.clear();
                states.resize(0);
            }
        }
        partitions.close();
    }

    /** The keys of a table that has them by cell. */
    public static Keys gathering(ColumnVector[] byCell) {
        return (cells, count, out) -> {
            for (int key = 0; key < byCell.length; key++) {
                out[key].gather(byCell[key], cells, 0, count);
            }
        };
    }

    private void startMergers(GroupPartitions partitions, @Nullable StateLayout layout, List<DataType> types) {
        List<SpillFile.Stream> streams = partitions.finish();
        int threads = parallel
                ? (int) Math.min(context.tuning().threads(), Math.max(2, share.bytes() / MIN_THREAD_BYTES))
                : 1;
        MemoryShare each = new MemoryShare(share.bytes() / threads, share.spillBytes() / threads);
        for (List<SpillFile.Stream> some : Lists.partition(streams, (streams.size() + threads - 1) / threads)) {
            mergers.add(new FrameDriver(
                            types,
                            shape.consumer(),
                            context,
                            threads > 1,
                            own -> new PartitionMerger(
                                    partitions.shape(), some, layout, each, context, threads > 1 ? own : checkpoint))
                    .start());
        }
    }
}
