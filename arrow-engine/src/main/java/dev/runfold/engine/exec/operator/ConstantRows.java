package dev.runfold.engine.exec.operator;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Values;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows of expressions that read no column. */
final class ConstantRows implements Operator {
    private final Iterator<List<Expr>> rows;
    private final QueryInputs inputs;
    private final Batch out;

    ConstantRows(List<DataType> types, Iterator<List<Expr>> rows, QueryInputs inputs, Account account) {
        this.rows = rows;
        this.inputs = inputs;
        out = Batch.empty(types, account);
    }

    @Override
    public @Nullable Batch next() {
        out.clear();
        while (rows.hasNext() && out.rows() < Batch.MAX_ROWS) {
            List<Expr> row = rows.next();
            for (int column = 0; column < row.size(); column++) {
                Values.append(out.column(column), ((Expr.Literal) inputs.bind(row.get(column))).value());
            }
            out.setRows(out.rows() + 1);
        }
        return out.rows() == 0 ? null : out;
    }
}
