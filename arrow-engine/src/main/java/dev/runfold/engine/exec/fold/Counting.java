package dev.runfold.engine.exec.fold;

/** How a distinct count tells that a value is new to a cell. */
public enum Counting {
    /** By a set of each cell's values. */
    VALUES,

    /** Each series of a group has a value of its own, and a cell gets a series' blocks one after another. */
    SERIES_IN_TURN,

    /** Each series of a group has a value of its own, and all its rows go to one cell, in any order. */
    SERIES_ONCE
}
