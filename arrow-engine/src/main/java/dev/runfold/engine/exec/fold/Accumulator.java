package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.BlockList;
import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.exec.scan.RowSource;
import dev.runfold.memory.Vec;

/**
 * One {@link StateSpec} for all cells. One thread at a time; vectors are borrowed, never kept. In a partial, its
 * columns start at {@code at}.
 */
interface Accumulator {
    /** Adds empty cells, or with 0 forgets all and keeps the capacity. */
    void resize(int cells);

    void fold(RowSource rows, Spans spans);

    /** Clears the flag of each listed block that cannot be folded without decoding it. */
    void ruleOutHeaders(BlockList list, boolean[] possible);

    /** Folds whole blocks, each into its cell. */
    void foldHeaders(BlockRun run, int[] cells);

    /** Makes the state's columns the mergeable form of the named cells, whose row counts are {@code rows}. */
    void writePartial(int[] cells, Vec rows, Vec[] out, int at);

    /** Merges rows [from, to) of a partial, row {@code from + i} into {@code cells[i]}. */
    void merge(Vec[] partial, int at, Vec rows, int from, int to, int[] cells);

    /** Makes {@code out} the answers of the named cells, whose row counts are {@code rows}. */
    void finish(StateLayout.Answer answer, int[] cells, Vec rows, Vec out);
}
