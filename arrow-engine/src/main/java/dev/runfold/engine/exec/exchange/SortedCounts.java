package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.exec.sort.SortBuffer;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.function.aggregate.ValueCollector;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The collected values of one table's groups, once they outgrow the memory: an external sort by group and value for each state. */
final class SortedCounts implements AutoCloseable {
    private static final SortKey BY_GROUP = new SortKey(new Expr.ColumnRef(0, DataType.INT), false, false);

    private final MemoryShare share;
    private final String consumer;
    private final QueryContext context;
    private final Runnable checkpoint;

    /** By the number of the state. */
    private final Map<Integer, SortBuffer> sorts = new TreeMap<>();

    SortedCounts(MemoryShare share, String consumer, QueryContext context, Runnable checkpoint) {
        this.share = share;
        this.consumer = consumer;
        this.context = context;
        this.checkpoint = checkpoint;
    }

    boolean isEmpty() {
        return sorts.isEmpty();
    }

    /** Takes the values out of a table. */
    void take(CellStates states) {
        states.collectors().forEach((state, collector) -> {
            List<DataType> types = types(collector);
            List<SortKey> keys = List.of(BY_GROUP, BY_GROUP.with(new Expr.ColumnRef(1, collector.valueType())));
            SortBuffer sort = sorts.computeIfAbsent(
                    state,
                    first -> new SortBuffer(
                            types,
                            keys,
                            Long.MAX_VALUE,
                            share.spillBytes() / states.collectors().size(),
                            consumer,
                            context,
                            checkpoint));
            try (Account scratch = context.budget().account(consumer)) {
                Batch rows = Batch.empty(types, scratch);
                collector.takeCounts(rows, share.frameRows(types.size()), () -> sort.add(rows, 0, rows.rows()));
            }
        });
    }

    /** Takes the rest of the table's values, and has its states work out their answers from all of them. It is then empty. */
    void answer(CellStates states, StateLayout layout) {
        take(states);
        states.collectors().forEach((state, collector) -> {
            try (SortBuffer sort = Objects.requireNonNull(sorts.remove(state));
                    Account scratch = context.budget().account(consumer)) {
                sort.sort();
                Batch rows = Batch.empty(types(collector), scratch);
                collector.answerFrom(
                        IntStream.of(layout.readersOf(state))
                                .mapToObj(layout.answers()::get)
                                .toList(),
                        () -> {
                            checkpoint.run();
                            rows.clear();
                            return sort.take(rows, share.frameRows(rows.columns().length)) ? rows : null;
                        });
            }
        });
    }

    @Override
    public void close() {
        sorts.values().forEach(SortBuffer::close);
        sorts.clear();
    }

    private static List<DataType> types(ValueCollector collector) {
        return List.of(DataType.INT, collector.valueType(), DataType.INT);
    }
}
