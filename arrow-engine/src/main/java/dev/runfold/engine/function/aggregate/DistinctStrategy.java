package dev.runfold.engine.function.aggregate;

/** How a distinct count tells that a value is new to a group. */
public enum DistinctStrategy {
    /** By a set of each group's values. */
    VALUES,

    /** No value comes to a group twice, since the rows are those of a grouping by it. */
    UNIQUE,

    /** No two series of a group share a value, and the group gets a series' blocks one after another. */
    SERIES_IN_TURN,

    /** No two series of a group share a value, and all rows of a series go to one group, in any order. */
    SERIES_ONCE
}
