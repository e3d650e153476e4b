package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;

/** A call that reads one column. Where that has one value in a whole batch, as a tag has within a block, it is evaluated for one row. */
final class UniformNode extends Node {
    private static final int MIN_ROWS = 32;

    private final Node call;
    private final int column;
    private final Selection first;

    UniformNode(Node call, int column, Account account) {
        super(call.vec);
        this.call = call;
        this.column = column;
        first = new Selection(account);
    }

    @Override
    void evaluate(Batch batch, Selection rows) {
        ColumnVector input = batch.column(column);
        if (rows.count() < MIN_ROWS || input.hasNulls() || !input.words().isUniform(batch.rows())) {
            call.evaluate(batch, rows);
            return;
        }
        first.selectFirst(rows);
        call.evaluate(batch, first);
        int row = first.list()[0];
        if (vec.isNull(row)) {
            vec.setNulls(0, batch.rows());
        } else {
            vec.zeroNulls();
            vec.words().fill(0, batch.rows(), vec.word(row));
        }
    }
}
