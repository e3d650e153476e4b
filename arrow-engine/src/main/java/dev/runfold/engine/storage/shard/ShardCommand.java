package dev.runfold.engine.storage.shard;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.index.SeriesLookup;
import dev.runfold.engine.storage.write.WriteBatch;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change to a shard. {@link ShardApplier} applies them all, whether a local log or Raft puts them in order. */
public sealed interface ShardCommand {
    /**
     * Stores points, or stages them if they belong to a load.
     *
     * @param series null unless the points are whole and their series have been looked up
     */
    record Write(WriteBatch batch, @Nullable SeriesLookup series) implements ShardCommand {
        public Write(WriteBatch batch) {
            this(batch, null);
        }
    }

    /** Stores the points of several measures, one batch for each. */
    record Writes(List<WriteBatch> batches) implements ShardCommand {}

    /**
     * Puts a load's rows on disk in their final form, still out of sight. Nothing may be written to the measure between
     * this and the commit.
     *
     * @param named as in {@code WriteRequest}
     * @param replaced the times whose stored points are deleted first
     */
    record Prepare(StagedLoad load, @Nullable BitSet named, TimeRange replaced) implements ShardCommand {}

    /** Shows a prepared load to readers. It needs no disk, and so cannot fail. */
    record Commit(StagedLoad load) implements ShardCommand {}

    /** Deletes a load's rows. It needs no disk either. */
    record Abort(StagedLoad load) implements ShardCommand {}

    /** Deletes some of a measure's points, all or none, and on disk at once. A load's staged rows are not yet points. */
    record Delete(long measureId, RowFinder rows) implements ShardCommand {}

    /** Deletes the points before a time, of every measure that expires. */
    record Expire(long before) implements ShardCommand {}
}
