package dev.runfold.engine.exec.scan;

import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.memory.Vec;
import org.jspecify.annotations.Nullable;

/**
 * Some rows to aggregate. When they are a stored block, its schema and header tell things without decoding; the
 * defaults are for rows of which nothing is known. Vectors are valid until the operand is evaluated again.
 */
public interface RowSource {
    /** The operand's value in each row. */
    Vec values(Operand operand);

    /** Whether the operand is known to have one value in all rows. */
    default boolean isConstant(Operand operand) {
        return false;
    }

    /** Whether the operand is the time of a block, which strictly ascends within each span. */
    default boolean isTime(Operand operand) {
        return false;
    }

    /** The operand's values at the block's first and last point, if it is constant or the time. */
    default Vec edges(Operand operand) {
        throw new IllegalStateException("these rows are no block");
    }

    /** The block's statistics, if the operand is a stored column. Index them by {@link #block()}. */
    default @Nullable ColumnHeaders headers(Operand operand) {
        return null;
    }

    default int block() {
        return -1;
    }

    /** The id of the rows' one series, or -1. All blocks of a series come one after another. */
    default int series() {
        return -1;
    }
}
