package dev.runfold.engine.exec.fold;

import java.util.List;

/**
 * What the unfinished groups of a finer grouping bring to a coarser one.
 *
 * @param rowCountColumn the states follow it
 * @param countsRows false if another input has counted the same rows
 * @param parts by state of the coarser grouping
 */
public record FinerGroups(int rowCountColumn, boolean countsRows, List<Part> parts) {
    public enum Part {
        NOTHING,
        /** The finer grouping has the state itself, whose columns are merged. */
        STATE,
        /** The finer grouping has the values that a distinct set reads. */
        VALUES,
        /** As {@link #VALUES}, and no group gets a value twice. */
        NEW_VALUES
    }
}
