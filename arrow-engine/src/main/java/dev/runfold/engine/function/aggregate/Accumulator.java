package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One {@link StateSpec} for all groups, which are numbered densely from 0. A scan counts each time bucket of a key as a
 * group. The caller keeps each group's number of rows, null or not, and passes it as {@code rows}. In a partial, the
 * state's columns start at {@code at}.
 *
 * <p>One thread at a time. Vectors are borrowed, never kept. Memory is charged to the context's account before it is
 * taken; if that is refused during a fold or merge, the state is undefined until it is resized to 0.
 */
public interface Accumulator {
    /** What an accumulator works with. {@code strategy} is how a distinct call tells that a value is new. */
    record Context(Account account, Kernels kernels, DistinctStrategy strategy) {}

    /** Adds empty groups, or with 0 forgets all and keeps the capacity. */
    void resize(int groups);

    /** Folds each span of rows into its group. There is at least one, and {@link Spans#byRow} says if all are one row. */
    void fold(RowSource rows, Spans spans);

    /** Clears the flag of each listed block that cannot be folded without decoding it. By default none can. */
    default void ruleOutHeaders(BlockHeaders list, boolean[] possible) {
        Arrays.fill(possible, 0, list.count(), false);
    }

    /** Folds whole blocks that were not ruled out, each into its group. */
    default void foldHeaders(BlockRows run, int[] groups) {
        throw new IllegalStateException("every block was ruled out");
    }

    /** Makes the state's columns the mergeable form of the first {@code rows.size()} named groups. */
    void writePartial(int[] groups, ColumnVector rows, ColumnVector[] out, int at);

    /** Merges rows [from, to) of a partial, row {@code from + i} into {@code groups[i]}. */
    void merge(ColumnVector[] partial, int at, ColumnVector rows, int from, int to, int[] groups);

    /** Makes {@code out} one call's answers for the first {@code rows.size()} named groups. */
    void finish(StateLayout.Answer answer, int[] groups, ColumnVector rows, ColumnVector out);

    /** Null unless its function {@linkplain AggregateFunction#collectsValues collects values}. */
    default @Nullable ValueCollector collector() {
        return null;
    }
}
