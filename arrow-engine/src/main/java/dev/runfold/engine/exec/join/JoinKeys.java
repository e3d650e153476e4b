package dev.runfold.engine.exec.join;

import dev.runfold.memory.Batch;

/** Numbers the keys of a join's held rows from 0, in the order of their first rows. The keys are a batch's first columns. */
interface JoinKeys {
    /** The number of different keys. */
    int size();

    /** Fills {@code ids}, from {@code from} on, with those of rows [from, to). A key that can match nothing gets -1, and so does a new one unless {@code adds}. */
    void lookUp(Batch rows, int from, int to, boolean adds, int[] ids);
}
