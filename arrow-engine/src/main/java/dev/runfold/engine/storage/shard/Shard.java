package dev.runfold.engine.storage.shard;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.AppendKind;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureKind;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.generated.StorageStats;
import dev.runfold.engine.storage.compact.Compactor;
import dev.runfold.engine.storage.compact.MergePolicy;
import dev.runfold.engine.storage.index.SeriesLookup;
import dev.runfold.engine.storage.index.SeriesView;
import dev.runfold.engine.storage.manifest.HeldWrites;
import dev.runfold.engine.storage.manifest.ShardFiles;
import dev.runfold.engine.storage.manifest.ShardUpdate;
import dev.runfold.engine.storage.manifest.TableFiles;
import dev.runfold.engine.storage.memtable.Memtable;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.write.WriteBatch;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One shard of a group: the state that its log builds. The log's owner applies each entry once, in order, and may drop
 * those up to {@link #flushedIndex()}. Thread-safe. Lock order: compactor, flush, entry, files, this.
 */
public final class Shard implements AutoCloseable {
    private final ShardFiles files;
    private final StorageMemory memory;
    private final Compactor compactor;
    private final Object flushLock = new Object();

    /** Held while the writes of one log entry are applied, so that no flush takes only some of them. */
    final Object entryLock = new Object();

    private final ShardSeries series;

    /** By measure id. */
    private final Map<Long, RunfoldException> refused = new HashMap<>();

    private Map<StagedLoad, Memtable> active = new HashMap<>();
    private Map<StagedLoad, Memtable> frozen = new HashMap<>();
    private long appliedIndex;
    private long frozenIndex;
    private ByteString note;
    private ByteString frozenNote = ByteString.EMPTY;
    private long activeBytes;
    private long chargedMemtables;

    private boolean closed;

    /** What a shard has on disk. */
    public record Size(int parts, long rows, long bytes) {}

    public Shard(Path directory, StorageMemory memory) throws IOException {
        this.memory = memory;
        files = new ShardFiles(directory);
        series = new ShardSeries(this, files, memory);
        compactor = new Compactor(files, this::install, series::markDead);

        note = files.note();
        appliedIndex = files.flushedIndex();
    }

    /** Makes an empty shard, to be opened afterwards. */
    public static void create(Path directory) throws IOException {
        ShardFiles.create(directory);
    }

    /** The last log entry that is in the files. */
    public long flushedIndex() {
        return files.flushedIndex();
    }

    /** The note that came with the entry at {@link #flushedIndex()}. */
    public ByteString flushedNote() {
        return files.note();
    }

    /** Makes an empty directory a copy of what is flushed, which later changes leave alone. It shares the files. */
    public void linkInto(Path directory) throws IOException {
        // A closed shard no longer flushes, so its files may lack what was applied.
        if (isClosed()) {
            throw closed();
        }
        files.linkInto(directory);
    }

    public Path directory() {
        return files.directory();
    }

    public ShardSeries series() {
        return series;
    }

    HeldWrites heldWrites() {
        return new HeldWrites(files);
    }

    /** Opens a measure's series index, and raises any error that every write of the measure would meet. */
    public synchronized void openForWrites(Measure measure) {
        requireUsable(measure);
        series.index(measure);
    }

    /** Fails every later use of a measure, whose points only a restart can get right. */
    public synchronized void refuse(long measureId, RunfoldException why) {
        refused.put(measureId, why);
    }

    synchronized boolean refuses(long measureId) {
        return refused.containsKey(measureId);
    }

    /** Applies a log entry of whole points, and returns the ids of its series. {@code measure} has all its columns. */
    int[] write(long logIndex, ByteString note, Measure measure, WriteBatch batch, SeriesLookup lookup) {
        StagedLoad key = new StagedLoad(measure.id(), batch.load());
        int[] ids;
        Memtable written;
        synchronized (this) {
            requireUsable(measure);
            ids = series.add(measure, batch, lookup);
            Memtable before = active.get(key);
            // A load keeps all its rows until it commits, when duplicates are counted and checked.
            MeasureKind kind = batch.load() == LoadIds.NONE ? measure.kind() : AppendKind.INSTANCE;
            written = (before == null ? Memtable.empty(measure, kind) : before).with(measure, batch, ids);
            activate(key, written);
            skip(logIndex, note);
        }
        // Merges outside the lock, so queries do not wait. The result is dropped if the memtable changed meanwhile.
        Memtable merged = written.merged(memory.shardMemtableBytes() / 2, batch.load() == LoadIds.NONE);
        if (!merged.equals(written)) {
            synchronized (this) {
                if (!closed && written.equals(active.get(key))) {
                    activate(key, merged);
                }
            }
        }
        return ids;
    }

    /** Passes over a log entry that adds nothing to the memtables. */
    public synchronized void skip(long logIndex, ByteString note) {
        appliedIndex = logIndex;
        this.note = note;
    }

    synchronized long appliedIndex() {
        return appliedIndex;
    }

    /** The loads that have staged rows here. */
    public synchronized Set<StagedLoad> loads() {
        Set<StagedLoad> loads = new HashSet<>(Sets.union(active.keySet(), frozen.keySet()));
        loads.removeIf(load -> load.id() == LoadIds.NONE);
        files.tables()
                .forEach((id, table) -> table.staged().keySet().forEach(load -> loads.add(new StagedLoad(id, load))));
        return loads;
    }

    public synchronized boolean hasStaged(StagedLoad load) {
        return active.containsKey(load)
                || frozen.containsKey(load)
                || files.of(load.measureId()).staged().containsKey(load.id());
    }

    ShardUpdate newUpdate() {
        return files.newUpdate();
    }

    /** Replaces the parts of a load that is all flushed by those that {@code update} wrote. */
    void restage(StagedLoad load, List<Part> parts, ShardUpdate update) throws IOException {
        whileOpen(() -> {
            update.edit(load.measureId(), stored -> stored.restage(load.id(), parts));
            update.publish(this::install);
        });
    }

    /** Makes a load's parts visible. All its rows must have been flushed. */
    void commit(StagedLoad load) {
        endLoad(
                load,
                stored -> stored.restage(load.id(), List.of())
                        .replace(List.of(), stored.partsOf(load.id()))
                        .withSeries(stored.series()));
    }

    void abort(StagedLoad load) {
        endLoad(load, stored -> stored.restage(load.id(), List.of()));
    }

    /** Makes the commits and aborts so far durable. */
    public void saveManifest() throws IOException {
        whileOpen(() -> files.publish(Map.of(), this::install));
    }

    /** Deletes the flushed points of measures in a range, as {@link Compactor#remove} does. */
    void remove(List<Measure> measures, long segmentNanos, TimeRange range, BooleanSupplier allowed)
            throws IOException {
        compactor.remove(measures, segmentNanos, range, allowed);
    }

    /** Runs a delete, while no merge removes a part. */
    void keepingParts(Compactor.Work delete) throws IOException {
        compactor.keepingParts(delete);
    }

    StorageMemory memory() {
        return memory;
    }

    /** Publishes a delete as the log entry {@code index}. All earlier entries must have been flushed. */
    void publishDelete(long measureId, MaskUpdate masks, long index, ByteString noted) throws IOException {
        whileOpen(() -> files.publish(Map.of(measureId, masks.handOver()), index, noted, this::install));
    }

    /** Makes sure that a restart will not find a change whose manifest failed. */
    void settle() throws IOException {
        whileOpen(() -> files.settle(this::install));
    }

    /** The size of the memtables that no flush has taken yet. */
    public synchronized long activeBytes() {
        return activeBytes + series.activeBytes();
    }

    /** The size of all memtables. */
    public synchronized long unflushedBytes() {
        return chargedMemtables + series.heapBytes();
    }

    public Size size() {
        return ShardStats.size(files.tables());
    }

    public void addTo(StorageStats.Builder stats, Catalog catalog) {
        ShardStats.add(files.tables(), catalog, stats);
        stats.setMemtableBytes(stats.getMemtableBytes() + unflushedBytes())
                .setSeries(stats.getSeries() + series.count());
    }

    public TableSnapshot snapshot(Measure measure) {
        return snapshot(measure, LoadIds.NONE);
    }

    synchronized TableSnapshot snapshot(Measure measure, long load) {
        requireUsable(measure);
        List<Part> parts = new ArrayList<>(files.of(measure.id()).partsOf(load));
        StagedLoad key = new StagedLoad(measure.id(), load);
        for (Map<StagedLoad, Memtable> memtables : List.of(frozen, active)) {
            Memtable memtable = memtables.get(key);
            if (memtable != null) {
                parts.addAll(memtable.parts());
            }
        }
        SeriesView view = series.view(measure);
        parts.forEach(Part::retain);
        return new TableSnapshot(view, parts);
    }

    /** Writes all that was applied to files, if the memtables hold at least {@code minBytes}. */
    public void flush(long segmentNanos, long minBytes) throws IOException {
        synchronized (flushLock) {
            // What an earlier flush failed to write comes first.
            writeFrozen(segmentNanos);
            synchronized (entryLock) {
                if (!freeze(minBytes)) {
                    return;
                }
            }
            writeFrozen(segmentNanos);
        }
    }

    private synchronized boolean freeze(long minBytes) {
        if (closed || activeBytes() < minBytes) {
            return false;
        }
        frozen = active;
        series.freeze();
        frozenIndex = appliedIndex;
        frozenNote = note;
        active = new HashMap<>();
        activeBytes = 0;
        return true;
    }

    /** Merges parts and drops expired points, as {@link Compactor#merge} does. */
    public void merge(
            List<Measure> measures, long segmentNanos, MergePolicy policy, ToLongFunction<Measure> oldestWanted)
            throws IOException {
        for (Measure measure : measures) {
            if (policy == MergePolicy.COMPACT && measure.hasDroppedColumns()) {
                synchronized (flushLock) {
                    if (!isClosed()) {
                        StagedColumns.eraseDropped(measure, segmentNanos, files, this::install);
                    }
                }
            }
        }
        if (policy != MergePolicy.CLOSING) {
            series.convertOldFiles(measures, segmentNanos);
        }
        compactor.merge(measures, segmentNanos, oldestWanted, policy);
    }

    /** The measures of a catalog that have anything here. */
    public List<Measure> measures(Catalog catalog) {
        return measureIds().stream()
                .map(catalog.measuresById()::get)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Ends a merge that is under way, whose caller gets an error. */
    public void interruptMerge() {
        compactor.interrupt();
    }

    /** The ids of the measures that have anything here. */
    public synchronized List<Long> measureIds() {
        return Stream.concat(files.tables().keySet().stream(), series.measureIds().stream())
                .distinct()
                .toList();
    }

    /** Whether {@link #measureIds()} has a measure. */
    public synchronized boolean has(long measureId) {
        return files.tables().containsKey(measureId) || series.measureIds().contains(measureId);
    }

    /** Deletes the points of measures. Nothing may be applied for them afterwards. */
    public void drop(Set<Long> measureIds) throws IOException {
        compactor.exclusively(measureIds, () -> {
            synchronized (flushLock) {
                files.publish(
                        Maps.asMap(measureIds, id -> stored -> TableFiles.NONE),
                        swap -> install(() -> {
                            swap.run();
                            forget(measureIds);
                        }));
            }
        });
    }

    /** Waits for a running flush, and releases the files. What is not flushed stays in the log. */
    @Override
    public void close() {
        compactor.close();
        synchronized (flushLock) {
            synchronized (this) {
                if (!closed) {
                    closed = true;
                    frozenIndex = 0;
                    files.close();
                    series.close();
                    charge(-chargedMemtables);
                }
            }
        }
    }

    private void writeFrozen(long segmentNanos) throws IOException {
        long sequence = frozenIndex;
        if (sequence <= files.flushedIndex() && !series.hasFrozen()) {
            return;
        }
        try (ShardUpdate update = files.newUpdate()) {
            Map<Long, TableFlush> flushes = new HashMap<>();
            for (Map.Entry<StagedLoad, Memtable> memtable : frozen.entrySet()) {
                flushes.computeIfAbsent(memtable.getKey().measureId(), id -> new TableFlush(files, update))
                        .write(memtable.getKey().id(), memtable.getValue(), sequence, segmentNanos);
            }
            flushes.forEach((id, flush) -> update.edit(id, flush::addTo));
            series.writeFrozen(update);
            update.publish(
                    sequence,
                    frozenNote,
                    swap -> install(() -> {
                        swap.run();
                        charge(-frozen.values().stream()
                                .mapToLong(Memtable::bytes)
                                .sum());
                        frozen = new HashMap<>();
                        series.flushed();
                    }));
        }
    }

    private void endLoad(StagedLoad load, UnaryOperator<TableFiles> edit) {
        synchronized (flushLock) {
            if (isClosed()) {
                throw closed();
            }
            files.amend(
                    load.measureId(),
                    edit,
                    swap -> install(() -> {
                        swap.run();
                        if (active.containsKey(load) || frozen.containsKey(load)) {
                            series.memtableDropped(load.measureId());
                        }
                        forgetMemtables(load::equals);
                    }));
        }
    }

    /** Runs a change to the files between flushes. */
    private void whileOpen(Compactor.Work change) throws IOException {
        synchronized (flushLock) {
            if (isClosed()) {
                throw closed();
            }
            change.run();
        }
    }

    private synchronized boolean isClosed() {
        return closed;
    }

    private RunfoldException closed() {
        return new RunfoldException(ErrorCode.UNAVAILABLE, files.directory() + " was closed");
    }

    private synchronized void install(Runnable swap) {
        swap.run();
    }

    synchronized void requireUsable(Measure measure) {
        if (closed) {
            throw new RunfoldException(
                    ErrorCode.UNAVAILABLE, "the group of " + measure.name() + " was closed or dropped");
        }
        RunfoldException why = refused.isEmpty() ? null : refused.get(measure.id());
        if (why != null) {
            throw new RunfoldException(why.code(), String.valueOf(why.getMessage()), why);
        }
    }

    /** The memtables of a measure, those of its loads too. */
    synchronized List<Memtable> memtablesOf(long measureId) {
        return Stream.of(frozen, active)
                .flatMap(all -> Maps.filterKeys(all, key -> key.measureId() == measureId).values().stream())
                .toList();
    }

    /** Forgets what measures have in memory. No flush may be running. */
    synchronized void forget(Set<Long> measureIds) {
        series.forget(measureIds);
        forgetMemtables(key -> measureIds.contains(key.measureId()));
    }

    private synchronized void activate(StagedLoad key, Memtable memtable) {
        Memtable replaced = active.put(key, memtable);
        long change = memtable.bytes() - (replaced == null ? 0 : replaced.bytes());
        activeBytes += change;
        charge(change);
    }

    private synchronized void forgetMemtables(Predicate<StagedLoad> dropped) {
        long wasActive = remove(active, dropped);
        activeBytes -= wasActive;
        charge(-wasActive - remove(frozen, dropped));
    }

    /** Returns the bytes that were removed. */
    private static long remove(Map<StagedLoad, Memtable> memtables, Predicate<StagedLoad> dropped) {
        Map<StagedLoad, Memtable> removed = Maps.filterKeys(memtables, dropped::test);
        long bytes = removed.values().stream().mapToLong(Memtable::bytes).sum();
        removed.clear();
        return bytes;
    }

    private synchronized void charge(long bytes) {
        chargedMemtables += bytes;
        memory.add(bytes);
    }
}
