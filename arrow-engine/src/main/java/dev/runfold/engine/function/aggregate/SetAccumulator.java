package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.ColumnVector;

/**
 * The accumulator of a function that {@linkplain AggregateFunction#needsPartitionedValues needs its values
 * partitioned}. Its partial sums up each group's set of values and leaves the set out, so inputs that may share a value
 * must be merged by their members instead. That takes {@link Counting#VALUES};
 * with {@link Counting#UNIQUE} the sets stay empty.
 */
public interface SetAccumulator extends Accumulator {
    /** The members of all sets, as columns: the group, then the one or more values that make a member. Valid until the state changes. */
    ColumnVector[] members();

    /** The number of members. */
    int size();

    /** Empties every set and keeps the groups, so that a partial written next covers none of the members. */
    void clearMembers();

    /** Adds the first {@code rows} members whose values start at column {@code at}, row i to the set of {@code groups[i]}. */
    void addMembers(ColumnVector[] columns, int at, int rows, int[] groups);
}
