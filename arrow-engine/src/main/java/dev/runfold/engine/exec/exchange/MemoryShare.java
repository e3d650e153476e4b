package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.memory.Batch;

/**
 * The memory of one of a query's scans.
 *
 * @param bytes what it sizes its slices, windows and frames by; together the scans keep to a quarter of the budget
 * @param spillBytes what it may hold of rows that cannot be sliced by time, before it spills them
 */
record MemoryShare(long bytes, long spillBytes) {
    private static final int MIN_FRAME_ROWS = 64;
    private static final int MAX_FRAME_ROWS = 4096;
    private static final int FRAMES_PER_SHARE = 16;

    static MemoryShare of(QueryContext context, int scans) {
        return new MemoryShare(context.budget().capacity() / 4 / scans, context.operatorShare() / scans);
    }

    /** The bytes of strings and the like after which a frame is passed on. */
    int frameBytes() {
        return (int) Math.max(1, Math.min(Batch.FULL_BYTES, bytes / FRAMES_PER_SHARE));
    }

    int frameRows(int columns) {
        long rows = bytes / FRAMES_PER_SHARE / Long.BYTES / Math.max(1, columns);
        return (int) Math.max(MIN_FRAME_ROWS, Math.min(MAX_FRAME_ROWS, rows));
    }
}
