package dev.runfold.engine.function.window;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;

/** A batch of consecutive rows, and for each the positions that bound its partition and its peers. Ends are exclusive. Reused. */
public final class WindowRows {
    /** More rows than any partition has, and safe to add to a position. */
    public static final long MAX_OFFSET = 1L << 61;

    public final long[] partitionStarts;
    public final long[] partitionEnds;
    public final long[] peerStarts;
    public final long[] peerEnds;

    /** The position of the batch's first row. */
    public long first;

    public Batch batch = new Batch(new ColumnVector[0], 0);

    public WindowRows(int maxRows, Account account) {
        partitionStarts = account.grow(new long[0], maxRows);
        partitionEnds = account.grow(new long[0], maxRows);
        peerStarts = account.grow(new long[0], maxRows);
        peerEnds = account.grow(new long[0], maxRows);
    }
}
