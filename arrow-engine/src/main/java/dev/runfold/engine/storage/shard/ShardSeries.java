package dev.runfold.engine.storage.shard;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.generated.SeriesFileEntry;
import dev.runfold.engine.storage.index.OldSeriesFile;
import dev.runfold.engine.storage.index.Segment;
import dev.runfold.engine.storage.index.SegmentMerge;
import dev.runfold.engine.storage.index.SegmentPolicy;
import dev.runfold.engine.storage.index.SeriesIndex;
import dev.runfold.engine.storage.index.SeriesLookup;
import dev.runfold.engine.storage.index.SeriesView;
import dev.runfold.engine.storage.manifest.ShardFiles;
import dev.runfold.engine.storage.manifest.ShardUpdate;
import dev.runfold.engine.storage.manifest.StoredSeries;
import dev.runfold.engine.storage.manifest.TableFiles;
import dev.runfold.engine.storage.write.WriteBatch;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The series indexes of a shard. Their heap segments count as memtables, and are flushed with those. The shard's lock
 * guards them, and the shard holds it when it calls a method that does not take it, {@link #writeFrozen} aside.
 */
public final class ShardSeries {
    private final Shard shard;
    private final StorageMemory.Lease lease;
    private final LoggedKeys loggedKeys;
    private final ShardFiles files;
    private final StorageMemory memory;

    /** By measure id, and only for the measures that were written or swept. */
    private final Map<Long, SeriesIndex> indexes = new HashMap<>();

    /** The measures whose active segments may have series that no memtable holds. */
    private final Set<Long> mayHaveDead = new HashSet<>();

    /** Changed only under the shard's flush lock too. */
    private final Map<Long, Frozen> frozen = new HashMap<>();

    private long activeBytes;
    private long frozenBytes;

    private record Frozen(List<Segment> segments, boolean mayHaveDead) {}

    ShardSeries(Shard shard, ShardFiles files, StorageMemory memory) {
        this.shard = shard;
        lease = memory.newLease();
        loggedKeys = new LoggedKeys(lease);
        this.files = files;
        this.memory = memory;
    }

    /** The series in the indexes. One that has lost its last point counts until a merge finds that out. */
    public long count() {
        synchronized (shard) {
            long count = 0;
            for (Map.Entry<Long, TableFiles> table : files.tables().entrySet()) {
                StoredSeries stored = table.getValue().series();
                boolean onHeap = !stored.oldFiles().isEmpty() && indexes.containsKey(table.getKey());
                count += onHeap ? 0 : stored.count();
            }
            for (SeriesIndex index : indexes.values()) {
                count += count(index.frozen()) + count(index.active());
            }
            return count;
        }
    }

    /** The heap that the indexes take, for the series since the last flush. */
    public long heapBytes() {
        synchronized (shard) {
            return activeBytes + frozenBytes;
        }
    }

    /** Raises any damage to a measure's index, for a log whose writes are not looked up before they are logged. */
    public void check(Measure measure) {
        SeriesView view;
        synchronized (shard) {
            shard.requireUsable(measure);
            view = view(measure);
        }
        try (view) {
            view.checkAll();
        }
    }

    StorageMemory.Lease lease() {
        return lease;
    }

    /** The first use reads a measure's old series files, so that a damaged one fails only that measure. */
    SeriesIndex index(Measure measure) {
        SeriesIndex index = indexes.get(measure.id());
        if (index == null) {
            index = new SeriesIndex();
            for (SeriesFileEntry entry : stored(measure).oldFiles()) {
                OldSeriesFile.read(TableFiles.seriesPath(files.directory(), entry.getFile()), entry.getSeries(), index);
                mayHaveDead.add(measure.id());
            }
            indexes.put(measure.id(), index);
            charge(bytes(index.active()), 0);
        }
        return index;
    }

    SeriesView view(Measure measure) {
        StoredSeries stored = stored(measure);
        SeriesIndex index = stored.oldFiles().isEmpty() ? indexes.get(measure.id()) : index(measure);
        return index == null ? new SeriesView(stored.segments()) : index.view(stored.segments());
    }

    /** Reads what {@link #add} needs, and changes nothing. */
    SeriesLookup lookUp(Measure measure, WriteBatch batch) {
        SeriesLookup lookup;
        synchronized (shard) {
            shard.requireUsable(measure);
            SeriesIndex index = index(measure);
            batch.series().internDecoded(key -> loggedKeys.intern(measure.id(), key));
            int[] remembered = batch.series().idsUnder(index.idLease());
            if (remembered != null) {
                return index.remembered(remembered);
            }
            lookup = index.newLookup(stored(measure).segments());
        }
        try (lookup;
                Account account = Account.unlimited()) {
            lookup.run(batch.series().read(measure, batch.ends().length, account));
        }
        return lookup;
    }

    /** Adds a batch's new series, and returns the ids of all. A look-up that is out of date is made again. */
    int[] add(Measure measure, WriteBatch batch, SeriesLookup lookup) {
        SeriesIndex index = index(measure);
        SeriesLookup current = index.isCurrent(lookup) ? lookup : lookUp(measure, batch);
        long before = bytes(index.active());
        index.add(current);
        charge(bytes(index.active()) - before, 0);
        batch.series().remember(index.idLease(), current.ids());
        return current.ids();
    }

    /** Marks the stored series of a measure that nothing holds any more as dead. */
    void markDead(Measure measure, Runnable checkStillWanted) {
        SeriesSweep sweep;
        synchronized (shard) {
            sweep = new SeriesSweep(index(measure), files.of(measure.id()), shard.memtablesOf(measure.id()));
        }
        try {
            sweep.run(checkStillWanted);
            synchronized (shard) {
                sweep.finish();
            }
        } finally {
            synchronized (shard) {
                sweep.close();
            }
        }
    }

    /** Reads old series files into heap segments, and has those flushed in their place. Takes the shard's lock itself. */
    void convertOldFiles(List<Measure> measures, long segmentNanos) throws IOException {
        boolean any = false;
        for (Measure measure : measures) {
            if (!stored(measure).oldFiles().isEmpty() && canOpen(measure)) {
                any = true;
                shard.flush(segmentNanos, memory.shardMemtableBytes());
            }
        }
        if (any) {
            shard.flush(segmentNanos, 0);
        }
    }

    /** Notes that a measure's memtable went without being flushed. */
    void memtableDropped(long measureId) {
        mayHaveDead.add(measureId);
        frozen.computeIfPresent(measureId, (id, own) -> new Frozen(own.segments(), true));
    }

    Set<Long> measureIds() {
        return indexes.keySet();
    }

    long activeBytes() {
        return activeBytes;
    }

    /** Hands the active segments to a flush, once the last one has ended. */
    void freeze() {
        indexes.forEach((id, index) -> {
            if (!index.active().isEmpty()) {
                frozen.put(id, new Frozen(index.active(), mayHaveDead.contains(id)));
                index.freeze();
            }
        });
        mayHaveDead.clear();
        loggedKeys.flushing();
        charge(-activeBytes, activeBytes);
    }

    boolean hasFrozen() {
        return !frozen.isEmpty();
    }

    void writeFrozen(ShardUpdate update) throws IOException {
        for (Map.Entry<Long, Frozen> own : frozen.entrySet()) {
            List<Segment> written = new ArrayList<>();
            for (List<Segment> inputs : SegmentPolicy.group(own.getValue().segments(), SegmentPolicy.FEWEST)) {
                written.add(SegmentMerge.write(inputs, update.regions(), () -> {}));
            }
            long perhapsDead = own.getValue().mayHaveDead() ? count(written) : 0;
            update.edit(
                    own.getKey(),
                    table -> table.withSeries(
                            table.series().replace(List.of(), written).plusRemoved(perhapsDead)));
        }
    }

    /** Forgets the frozen segments, in the step that lists their stored form. */
    void flushed() {
        indexes.values().forEach(SeriesIndex::flushed);
        frozen.clear();
        charge(0, -frozenBytes);
    }

    /** Forgets what measures have on the heap. */
    void forget(Set<Long> measureIds) {
        for (long id : measureIds) {
            SeriesIndex index = indexes.remove(id);
            if (index != null) {
                charge(-bytes(index.active()), -bytes(index.frozen()));
            }
            frozen.remove(id);
        }
    }

    void close() {
        forget(Set.copyOf(indexes.keySet()));
        lease.close();
    }

    /** Whether a measure's index opens. The error is dropped, since its own queries and writes will report it. */
    private boolean canOpen(Measure measure) {
        try {
            shard.openForWrites(measure);
            return true;
        } catch (RunfoldException e) {
            return false;
        }
    }

    private StoredSeries stored(Measure measure) {
        return files.of(measure.id()).series();
    }

    private void charge(long active, long flushing) {
        activeBytes += active;
        frozenBytes += flushing;
        memory.add(active + flushing);
    }

    private static long bytes(List<Segment> segments) {
        long bytes = 0;
        for (Segment segment : segments) {
            bytes += segment.bytes();
        }
        return bytes;
    }

    private static long count(List<Segment> segments) {
        return segments.stream().mapToLong(Segment::seriesCount).sum();
    }
}
