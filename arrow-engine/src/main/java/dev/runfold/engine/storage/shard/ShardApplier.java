package dev.runfold.engine.storage.shard;

import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.index.SeriesLookup;
import dev.runfold.engine.storage.manifest.ShardUpdate;
import dev.runfold.engine.storage.part.PartSink;
import dev.runfold.engine.storage.write.WriteBatch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Applies commands to a shard. The outcome depends only on their order, so every copy agrees. One thread at a time. */
public final class ShardApplier {
    private final Shard shard;
    private final Supplier<Catalog> catalog;
    private final PartialWrites partialWrites;

    /** {@code catalog} gives one that is as new as any command was made under. */
    public ShardApplier(Shard shard, Supplier<Catalog> catalog) {
        this.shard = shard;
        this.catalog = catalog;
        partialWrites = new PartialWrites(shard);
    }

    /**
     * Applies the commands of one log entry: a write or a delete last, after any number of others. False if their measure was dropped.
     *
     * @param note the log owner's own state after the entry, which is flushed together with the points
     */
    public boolean apply(long index, ByteString note, List<ShardCommand> commands) {
        boolean applied = true;
        try {
            for (ShardCommand command : commands) {
                applied &= apply(index, note, command, catalog.get());
            }
        } catch (IOException e) {
            throw DurableFiles.unwritable(shard.directory(), e);
        }
        shard.skip(index, note);
        return applied;
    }

    /** Tells what a load's commit would do if it came now. It changes nothing, and may run beside the applying thread. */
    public LoadCounts check(Measure measure, long load, LoadRules rules) {
        try (LoadMerge merge = new LoadMerge(shard, newest(measure), load, rules)) {
            return merge.check();
        } catch (IOException e) {
            throw DurableFiles.unreadable(shard.directory(), e);
        }
    }

    /** Counts what a delete would remove if it came now, or raises what it would. It may run beside the applying thread. */
    public long check(Measure measure, RowFinder rows) {
        try {
            return new Deleter(shard, measure, rows).count();
        } catch (IOException e) {
            throw DurableFiles.unreadable(shard.directory(), e);
        }
    }

    /** Applies a delete, and returns how many points it removed. */
    long delete(long index, ByteString note, ShardCommand.Delete delete) throws IOException {
        Catalog current = catalog.get();
        Measure measure = current.measuresById().get(delete.measureId());
        return measure == null
                ? 0
                : new Deleter(shard, measure, delete.rows())
                        .delete(index, note, current.groupOf(measure).segmentNanos());
    }

    /**
     * Deletes the points before a time. It may run beside the applying thread, and should before an {@link
     * ShardCommand.Expire}: writes wait for that command, which then finds no part to rewrite.
     *
     * @param stillExpired whether all that was applied so far was written under a ttl that has expired those times
     */
    public void removeExpired(long before, BooleanSupplier stillExpired) {
        Catalog current = catalog.get();
        List<Measure> timed =
                shard.measures(current).stream().filter(Measure::hasTime).toList();
        if (timed.isEmpty() || before == Long.MIN_VALUE) {
            return;
        }
        long segmentNanos = current.groupOf(timed.get(0)).segmentNanos();
        try {
            shard.flush(segmentNanos, 0);
            shard.remove(timed, segmentNanos, new TimeRange(Long.MIN_VALUE, before - 1), stillExpired);
        } catch (IOException e) {
            throw DurableFiles.unwritable(shard.directory(), e);
        }
    }

    /** Does the part of a write that reads files, so that applying the result cannot fail. */
    ShardCommand.Write complete(Measure measure, WriteBatch batch) {
        SeriesLookup series = shard.series().lookUp(measure, batch);
        return new ShardCommand.Write(partialWrites.complete(newest(measure), batch, series), series);
    }

    /** Columns may have been added since a writer looked the measure up, and those too are left out. */
    Measure newest(Measure measure) {
        return catalog.get().measuresById().getOrDefault(measure.id(), measure);
    }

    private boolean apply(long index, ByteString note, ShardCommand command, Catalog current) throws IOException {
        if (command instanceof ShardCommand.Write write) {
            Measure measure = current.measuresById().get(write.batch().measureId());
            if (measure != null) {
                ShardCommand.Write whole = write.series() == null ? complete(measure, write.batch()) : write;
                int[] ids = shard.write(index, note, measure, whole.batch(), Objects.requireNonNull(whole.series()));
                partialWrites.applied(whole.batch(), ids);
            }
            return measure != null;
        } else if (command instanceof ShardCommand.Writes writes) {
            return apply(index, note, writes.batches(), current);
        } else if (command instanceof ShardCommand.Prepare prepare) {
            Measure measure = current.measuresById().get(prepare.load().measureId());
            // A log that is replayed may come to a load that the files already show as committed.
            if (measure != null && shard.hasStaged(prepare.load())) {
                prepare(index, prepare, measure, current.groupOf(measure).segmentNanos());
            }
            return measure != null;
        } else if (command instanceof ShardCommand.Commit commit) {
            shard.commit(commit.load());
            partialWrites.loaded(commit.load().measureId());
        } else if (command instanceof ShardCommand.Abort abort) {
            shard.abort(abort.load());
        } else if (command instanceof ShardCommand.Delete delete) {
            delete(index, note, delete);
            return current.measuresById().containsKey(delete.measureId());
        } else if (command instanceof ShardCommand.Expire expire) {
            removeExpired(expire.before(), () -> true);
        }
        return true;
    }

    /** All that can fail comes first, so that no flush finds the entry half applied. */
    private boolean apply(long index, ByteString note, List<WriteBatch> batches, Catalog current) throws IOException {
        List<ShardCommand.Write> whole = new ArrayList<>();
        for (WriteBatch batch : batches) {
            Measure measure = current.measuresById().get(batch.measureId());
            if (measure != null) {
                whole.add(complete(measure, batch));
            }
        }
        synchronized (shard.entryLock) {
            for (ShardCommand.Write write : whole) {
                apply(index, note, write, current);
            }
        }
        return whole.size() == batches.size();
    }

    private void prepare(long index, ShardCommand.Prepare prepare, Measure measure, long segmentNanos)
            throws IOException {
        shard.flush(segmentNanos, 0);
        shard.remove(List.of(measure), segmentNanos, prepare.replaced(), () -> true);
        LoadRules rules = new LoadRules(prepare.named(), false, false);
        try (LoadMerge merge = new LoadMerge(shard, measure, prepare.load().id(), rules)) {
            // Rows that meet no other can stay in the parts that they were staged in, whatever those parts' sequence.
            if (merge.hasDuplicates()) {
                try (ShardUpdate update = shard.newUpdate();
                        PartSink sink = update.newSink(measure, index, segmentNanos)) {
                    merge.rewrite(segmentNanos, sink);
                    shard.restage(prepare.load(), sink.finish(), update);
                }
            }
        }
    }
}
