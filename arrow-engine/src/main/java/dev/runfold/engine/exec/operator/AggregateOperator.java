package dev.runfold.engine.exec.operator;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.exec.exchange.PartitionedGrouping;
import dev.runfold.engine.exec.fold.BucketOrder;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.exec.fold.FinerGroups;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.aggregate.DistinctStrategy;
import dev.runfold.engine.function.aggregate.Groups;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongRuns;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates rows of which nothing is known, such as a subquery's, by hashing each. Whenever its table is full, it moves
 * the groups to a {@link PartitionedGrouping} and goes on with an empty one.
 */
final class AggregateOperator implements Operator {
    private static final String CONSUMER = "the aggregation";

    private final List<Input> inputs;
    private final List<Expr> keys;
    private final StateLayout layout;
    private final List<DataType> types;
    private final QueryContext context;
    private final Account account;
    private final Batch out;
    private Account table;
    private Groups groups;
    private CellStates states;
    private @Nullable PartitionedGrouping partitions;
    private int[] cells = {};
    private int emitted = -1;

    /** Plain rows, or with {@code finer} the unfinished groups of a finer grouping. */
    record Input(RowStream rows, @Nullable FinerGroups finer) {}

    AggregateOperator(
            List<Input> inputs, List<Expr> keys, StateLayout layout, List<DataType> types, QueryContext context) {
        this.inputs = inputs;
        this.keys = keys;
        this.layout = layout;
        this.types = types;
        this.context = context;
        account = context.budget().account(CONSUMER);
        out = Batch.empty(types, account);
        openTable();
    }

    @Override
    public @Nullable Batch next() {
        if (emitted < 0) {
            inputs.forEach(this::fold);
            if (partitions != null) {
                spill();
            } else if (keys.isEmpty()) {
                // With no key there is one row, even for no input.
                states.resize(1);
            }
            emitted = 0;
        }
        if (partitions != null) {
            Batch rows = partitions.next(layout, types);
            if (rows == null) {
                partitions.close();
            }
            return rows;
        }
        int count = Math.min(Math.min(Batch.MAX_ROWS / 2, context.outputRows(types.size())), states.size() - emitted);
        if (count <= 0) {
            freeTable();
            return null;
        }
        cells = account.grow(cells, count);
        for (int row = 0; row < count; row++) {
            cells[row] = emitted++;
        }
        PartitionedGrouping.gathering(groups.keys()).write(cells, count, out.columns());
        states.finish(layout, cells, count, out.columns(), keys.size());
        out.setRows(count);
        return out;
    }

    private void fold(Input input) {
        FinerGroups finer = input.finer();
        Spans spans = new Spans(account);
        LongRuns runs = new LongRuns(account);
        for (Batch batch = input.rows().next();
                batch != null;
                batch = input.rows().next()) {
            Batch rows = batch;
            if (keys.isEmpty() && finer == null) {
                spans.ofOne(0, rows.rows());
            } else if (finer == null) {
                groups.intoSpans(operand -> operand.evaluate(rows), rows.rows(), runs, spans);
            } else {
                groups.ofRows(operand -> operand.evaluate(rows), rows.rows(), spans.ofRows(rows.rows()));
            }
            states.resize(keys.isEmpty() ? 1 : groups.size());
            if (finer == null) {
                states.fold(operand -> operand.evaluate(rows), spans);
            } else {
                states.regroup(rows, finer, spans);
            }
            if (table.mustSpill(context.operatorShare()) && states.isWorthSpilling(context.operatorShare())) {
                spill();
            }
        }
    }

    /** Distinct calls need sets only if a value may come to a group twice. */
    private DistinctStrategy strategy() {
        return inputs.stream()
                        .map(Input::finer)
                        .anyMatch(finer -> finer == null || finer.parts().contains(FinerGroups.Part.VALUES))
                ? DistinctStrategy.VALUES
                : DistinctStrategy.UNIQUE;
    }

    private void spill() {
        if (partitions == null) {
            List<DataType> partial =
                    new Fold(null, keys, layout.states(), BucketOrder.ALL_ASCENDING, false).partialTypes();
            partitions = new PartitionedGrouping(partial, keys.size(), layout.states(), CONSUMER, context);
            context.onClose(partitions::close);
        }
        PartitionedGrouping.Keys byCell = PartitionedGrouping.gathering(groups.keys());
        partitions.takeMembers(states, byCell);
        partitions.addCells(states, 0, byCell);
        freeTable();
    }

    private void freeTable() {
        table.close();
        openTable();
    }

    private void openTable() {
        table = context.budget().account(CONSUMER);
        groups = new Groups(keys, table);
        states = new CellStates(
                layout.states(),
                set -> strategy(),
                table,
                Kernels.create(context.tuning().simd()));
    }
}
