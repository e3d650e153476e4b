package dev.runfold.engine.storage.compact;

import dev.runfold.engine.storage.manifest.ShardFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import org.jspecify.annotations.Nullable;

/** What the merges of one pass over a shard have in common. */
final class MergePass {
    /** Opening a part or a file takes as long as merging about this many rows. */
    private static final long ROWS_PER_INPUT = 512;

    private final ShardFiles files;
    private final long segmentNanos;
    private final MergePolicy policy;
    private long spentRows;
    private boolean holdsOffDeletes;
    private @Nullable RunfoldException failure;

    MergePass(ShardFiles files, long segmentNanos, MergePolicy policy) {
        this.files = files;
        this.segmentNanos = segmentNanos;
        this.policy = policy;
    }

    ShardFiles files() {
        return files;
    }

    long segmentNanos() {
        return segmentNanos;
    }

    MergePolicy policy() {
        return policy;
    }

    void spend(int inputs, long rows) {
        spentRows += inputs * ROWS_PER_INPUT + rows;
    }

    /** Has deletes wait for each further update of the pass, so that none can overtake it. */
    void holdOffDeletes() {
        holdsOffDeletes = true;
    }

    boolean holdsOffDeletes() {
        return holdsOffDeletes;
    }

    /** Whether the pass has done as much as its policy allows. */
    boolean isSpent() {
        return spentRows >= policy.maxRows();
    }

    /** Keeps the first failure to read something until the other work is done. A cancellation ends the pass at once. */
    void failed(RunfoldException e) {
        if (e.code() == ErrorCode.CANCELLED) {
            throw e;
        }
        failure = failure == null ? e : failure;
    }

    void raiseFailure() {
        if (failure != null) {
            throw failure;
        }
    }
}
