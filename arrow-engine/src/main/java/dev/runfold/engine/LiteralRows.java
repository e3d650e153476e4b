package dev.runfold.engine;

import dev.runfold.engine.exec.operator.Execution;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Values;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import java.util.ArrayList;
import java.util.List;

/** Reads a small result onto the heap, for a statement that is planned with it. */
final class LiteralRows {
    private LiteralRows() {}

    /** Runs and closes the query. It stops once there are more than {@code most} rows; {@code purpose} names their memory. */
    static List<List<Expr.Literal>> read(Execution planned, String purpose, int most) {
        List<List<Expr.Literal>> rows = new ArrayList<>();
        try (Execution execution = planned.start();
                Account account = execution.context().budget().account(purpose)) {
            for (Batch batch = execution.next(); batch != null; batch = execution.next()) {
                long bytes = batch.dataBytes();
                execution.guarded(() -> {
                    account.charge(bytes);
                    return bytes;
                });
                for (int row = 0; row < batch.rows(); row++) {
                    List<Expr.Literal> values = new ArrayList<>();
                    for (ColumnVector column : batch.columns()) {
                        values.add(new Expr.Literal(column.type(), Values.get(column, row)));
                    }
                    rows.add(values);
                }
                if (rows.size() > most) {
                    break;
                }
            }
        }
        return rows;
    }
}
