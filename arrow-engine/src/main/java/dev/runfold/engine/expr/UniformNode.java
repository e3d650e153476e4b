package dev.runfold.engine.expr;

import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;

/** A call that reads one column. Where that has one value in a whole batch, as a tag has within a block, it is evaluated for one row. */
final class UniformNode extends Node {
    private static final int FEWEST_ROWS = 32;

    private final Node call;
    private final int column;

    UniformNode(Node call, int column) {
        super(call.vec);
        this.call = call;
        this.column = column;
    }

    @Override
    void evaluate(Batch batch, int[] rows, int count) {
        ColumnVector input = batch.column(column);
        if (count < FEWEST_ROWS || input.hasNulls() || !input.words().isUniform(batch.rows())) {
            call.evaluate(batch, rows, count);
            return;
        }
        call.evaluate(batch, rows, 1);
        if (vec.isNull(rows[0])) {
            vec.setNulls(0, batch.rows());
        } else {
            vec.zeroNulls();
            vec.words().fill(0, batch.rows(), vec.word(rows[0]));
        }
    }
}
