package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.ColumnVector;
import org.jspecify.annotations.Nullable;

/** Some rows to aggregate. Vectors are valid until the operand is evaluated again. */
public interface RowSource {
    /** The operand's value in each row. */
    ColumnVector values(Operand operand);

    /** The operand's value in all {@code count} rows, in the window of {@code kernels}; null if any may be null. */
    default long @Nullable [] wordsWithoutNulls(Operand operand, int count, Kernels kernels) {
        BlockRows run = asBlocks();
        long[] words = run == null ? null : run.words(operand.column(), kernels);
        return words != null ? words : kernels.loadWithoutNulls(values(operand), count);
    }

    /** These rows as stored blocks, whose headers tell things without decoding; null if nothing is known of them. */
    default @Nullable BlockRows asBlocks() {
        return null;
    }
}
