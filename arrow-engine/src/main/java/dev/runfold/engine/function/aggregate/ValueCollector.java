package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The side of an accumulator that keeps its values, so that one group's state can outgrow a row, a frame or the memory. The
 * values are the last column of its partial, and any piece of them merges as a whole partial does.
 */
public interface ValueCollector {
    DataType valueType();

    /** The memory that all groups' values fill. */
    long bytes();

    /** Whether it has begun to count values that repeat, so that more rows may take no more memory. */
    default boolean isCounting() {
        return false;
    }

    /** The size of a group's values in a partial. */
    long partialBytes(int group);

    /**
     * Makes {@code out} one row, with about {@code maxBytes} of a group's values. The first piece is at the cursor 0. Returns
     * the cursor of the next, or -1.
     */
    int writePiece(int group, int cursor, int maxBytes, ColumnVector out);

    /** Makes each of {@code out} one call's answers for the first {@code count} named groups, which shares the work. */
    void finish(List<StateLayout.Answer> answers, int[] groups, int count, ColumnVector[] out);

    /**
     * Gives up its values, as rows of group, value and count in {@code rows}, and runs {@code full} for each batch of them. It
     * can then take more, but can answer only after {@link #answerFrom}.
     */
    void takeCounts(Batch rows, int maxRows, Runnable full);

    /** Works out all answers from all counts, which have been taken and are now sorted by group and value. */
    void answerFrom(List<StateLayout.Answer> answers, Supplier<@Nullable Batch> sorted);
}
