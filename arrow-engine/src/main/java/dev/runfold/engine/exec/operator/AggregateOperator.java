package dev.runfold.engine.exec.operator;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.exec.fold.Groups;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.aggregate.Counting;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Aggregates rows of which nothing is known, such as a subquery's, by hashing each. */
final class AggregateOperator implements Operator {
    private final Operator input;
    private final int keyCount;
    private final StateLayout layout;
    private final Account account;
    private final Groups groups;
    private final CellStates states;
    private final Batch out;
    private int[] cells = {};
    private int emitted = -1;

    AggregateOperator(Operator input, List<Expr> keys, StateLayout layout, List<DataType> types, QueryContext context) {
        this.input = input;
        this.layout = layout;
        keyCount = keys.size();
        account = context.budget().account("the aggregation");
        groups = new Groups(keys, account);
        states = new CellStates(
                layout.states(),
                target -> Counting.VALUES,
                account,
                Kernels.create(context.tuning().simd()));
        out = Batch.empty(types, account);
    }

    @Override
    public @Nullable Batch next() {
        if (emitted < 0) {
            foldInput();
            emitted = 0;
        }
        int count = Math.min(Batch.MAX_ROWS / 2, states.size() - emitted);
        if (count == 0) {
            return null;
        }
        cells = account.grow(cells, count);
        for (int row = 0; row < count; row++) {
            cells[row] = emitted++;
        }
        for (int key = 0; key < keyCount; key++) {
            out.column(key).gather(groups.keys()[key], cells, 0, count);
        }
        states.finish(layout, cells, count, out.columns(), keyCount);
        out.setRows(count);
        return out;
    }

    private void foldInput() {
        Spans spans = new Spans(account);
        states.resize(keyCount == 0 ? 1 : 0);
        for (Batch batch = input.next(); batch != null; batch = input.next()) {
            Batch rows = batch;
            if (keyCount == 0) {
                spans.ofOne(0, rows.rows());
            } else {
                groups.ofRows(operand -> operand.evaluate(rows), rows.rows(), spans.ofRows(rows.rows()));
                states.resize(groups.size());
            }
            states.fold(operand -> operand.evaluate(rows), spans);
        }
    }
}
