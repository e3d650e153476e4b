package dev.runfold.engine.exec.fragment;

import dev.runfold.memory.Budget;

/**
 * What one of a query's scans may take by choice. Together they keep to a quarter of the budget; only a single bucket
 * or instant, which cannot be sliced, may take more.
 */
record MemoryShare(long bytes) {
    private static final int FEWEST_FRAME_ROWS = 64;
    private static final int MOST_FRAME_ROWS = 4096;
    private static final int FRAMES_PER_SHARE = 16;

    static MemoryShare of(Budget budget, int scans) {
        return new MemoryShare(budget.limit() / 4 / scans);
    }

    int frameRows(int columns) {
        long rows = bytes / FRAMES_PER_SHARE / Long.BYTES / Math.max(1, columns);
        return (int) Math.max(FEWEST_FRAME_ROWS, Math.min(MOST_FRAME_ROWS, rows));
    }
}
