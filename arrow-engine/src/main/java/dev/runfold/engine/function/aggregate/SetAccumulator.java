package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.ColumnVector;

/**
 * The accumulator of a function that {@linkplain AggregateFunction#needsPartitionedValues needs its values
 * partitioned}. Its partial sums up each group's set of values and leaves the set out, so inputs that may share a value
 * must be merged by their members instead. That takes {@link DistinctStrategy#VALUES};
 * with {@link DistinctStrategy#UNIQUE} the sets stay empty.
 */
public interface SetAccumulator extends Accumulator {
    /** Takes some members, each of which is a group and one or more values. They are valid during the call. */
    interface Members {
        void take(int[] groups, ColumnVector[] values, int count);
    }

    /** The number of members. */
    long size();

    /** Hands all members over, up to {@code maxRows} at a time. The groups stay, and a partial written next covers none of the members. */
    void takeMembers(int maxRows, Members out);

    /** Adds the first {@code rows} members, row i to the set of {@code groups[i]}. Their values start at column {@code at}, and none comes twice. */
    void addMembers(ColumnVector[] columns, int at, int rows, int[] groups);
}
