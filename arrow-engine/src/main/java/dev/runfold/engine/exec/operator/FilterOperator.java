package dev.runfold.engine.exec.operator;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Selector;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.List;
import org.jspecify.annotations.Nullable;

final class FilterOperator implements Operator {
    private final Operator input;
    private final Selector selector;
    private final Account account;
    private final Batch out;
    private int[] selected = {};

    FilterOperator(Operator input, List<DataType> types, Expr condition, Account account) {
        this.input = input;
        this.account = account;
        selector = Selector.of(condition, account);
        out = Batch.empty(types, account);
    }

    @Override
    public @Nullable Batch next() {
        for (Batch batch = input.next(); batch != null; batch = input.next()) {
            selected = account.grow(selected, batch.rows());
            int count = selector.select(batch, selected);
            if (count > 0) {
                out.gather(batch, selected, 0, count);
                return out;
            }
        }
        return null;
    }
}
