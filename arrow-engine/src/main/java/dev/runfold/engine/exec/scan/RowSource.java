package dev.runfold.engine.exec.scan;

import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Vec;
import org.jspecify.annotations.Nullable;

/** Some rows to aggregate. Vectors are valid until the operand is evaluated again. */
public interface RowSource {
    /** The operand's value in each row. */
    Vec values(Operand operand);

    /** These rows as stored blocks, whose headers tell things without decoding; null if nothing is known of them. */
    default @Nullable BlockRun asBlocks() {
        return null;
    }
}
