package dev.runfold.engine.function.aggregate;

/** How a distinct count tells that a value is new to a group. */
public enum Counting {
    /** By a set of each group's values. */
    VALUES,

    /** Each series of a key has a value of its own, and a group gets a series' blocks one after another. */
    SERIES_IN_TURN,

    /** Each series of a key has a value of its own, and all its rows go to one group, in any order. */
    SERIES_ONCE
}
