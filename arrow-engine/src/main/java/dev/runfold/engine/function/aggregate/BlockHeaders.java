package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.storage.part.Statistic;

/** The headers of the blocks that a scan is about to fold. A block is known by its place in the list. */
public interface BlockHeaders {
    int count();

    /** The number of points in a block. */
    int rows(int at);

    /** Whether blocks have statistics of this column; -1 stands for a computed one. */
    boolean isStored(int column);

    /** A statistic of a stored column for all blocks, in an array that the list's next use overwrites. */
    long[] read(int column, Statistic statistic);

    /** Clears the flag of each block in which the operand may have more than one value. */
    void requireConstant(Operand operand, boolean[] flags);
}
