package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.BlockList;
import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.memory.Vec;

/** Each cell's sum. Nulls hold 0, so they are simply added. In a partial it is a sum and an excess. */
interface Sums {
    void resize(int cells);

    /** {@code narrow} promises that integers are too small for a span's sum to overflow. */
    void fold(long[] values, Spans spans, boolean narrow);

    /** Clears the flag of each listed block whose header's sum of the column will not do. */
    void ruleOutHeaders(BlockList list, int column, boolean[] possible);

    void foldHeaders(BlockRun run, int column, int[] cells);

    void writePartial(int[] cells, int count, Vec sums, Vec excesses);

    void merge(long[] sums, long[] excesses, int from, int to, int[] cells);

    /** The word of the cell's sum; {@code answer} names it if it does not fit. */
    long sum(int cell, StateLayout.Answer answer);

    double average(int cell, long count);
}
