package dev.runfold.engine.storage;

import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.generated.SeriesFileEntry;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One shard of a group: the state that its log builds. The log is kept by the owner, who applies each entry once, in
 * order, and may drop those up to {@link #flushedIndex()}. Thread-safe. Locks nest as merges, flushes, files, this.
 */
public final class Shard implements AutoCloseable {
    private final ShardFiles files;
    private final StorageMemory memory;
    private final Compactor compactor;
    private final Object flushLock = new Object();
    /** By measure id, as are the memtables. */
    private final Map<Long, SeriesIndex> indexes = new HashMap<>();

    private final Map<Long, RunfoldException> refused = new HashMap<>();

    private Map<Long, Memtable> active = new HashMap<>();
    private Map<Long, Memtable> frozen = new HashMap<>();
    private long appliedIndex;
    private long frozenIndex;
    private ByteString note = ByteString.EMPTY;
    private ByteString frozenNote = ByteString.EMPTY;
    private long activeBytes;
    private long chargedMemtables;
    private long chargedSeries;
    private boolean closed;

    /** What a shard has on disk. */
    public record Size(int parts, long rows, long bytes) {}

    public Shard(Path directory, StorageMemory memory) throws IOException {
        this.memory = memory;
        files = new ShardFiles(directory);
        compactor = new Compactor(files, this::install);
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
        synchronized (this) {
            if (closed) {
                throw new RunfoldException(ErrorCode.UNAVAILABLE, files.directory() + " was closed");
            }
        }
        files.linkInto(directory);
    }

    public Path directory() {
        return files.directory();
    }

    /** Refuses a batch that adds a series while the series indexes are full. */
    public void requireRoom(Measure measure, Supplier<WriteBatch> batch) {
        if (memory.seriesAreFull() && !index(measure).containsAll(batch.get().series())) {
            throw memory.noRoomForSeries(measure);
        }
    }

    HeldWrites heldWrites() {
        return new HeldWrites(files);
    }

    /** Loads what {@link #apply} needs, so that it cannot fail. */
    public void load(Measure measure) {
        index(measure);
    }

    /** Fails every later use of a measure, some of whose entries were passed over. */
    synchronized void refuse(long measureId, RunfoldException why) {
        refused.put(measureId, why);
    }

    synchronized boolean refuses(long measureId) {
        return refused.containsKey(measureId);
    }

    /** Applies a log entry. {@code measure} has at least the batch's columns. */
    public synchronized void apply(long logIndex, Measure measure, WriteBatch batch) {
        SeriesIndex index = index(measure);
        Memtable memtable = active.computeIfAbsent(measure.id(), id -> new Memtable(measure));
        long memtableBefore = memtable.bytes();
        long seriesBefore = index.bytes();
        memtable.append(measure, batch, index.intern(batch.series()));
        activeBytes += memtable.bytes() - memtableBefore;
        charge(memtable.bytes() - memtableBefore, index.bytes() - seriesBefore);
        appliedIndex = logIndex;
    }

    /** Applies a log entry with a note: the owner's own state after it, which is flushed together with the points. */
    public synchronized void apply(long logIndex, Measure measure, WriteBatch batch, ByteString note) {
        apply(logIndex, measure, batch);
        this.note = note;
    }

    /** Passes over a log entry that changes only the note. */
    public synchronized void skip(long logIndex, ByteString note) {
        skip(logIndex);
        this.note = note;
    }

    /** Passes over a log entry that stores nothing. */
    public synchronized void skip(long logIndex) {
        appliedIndex = logIndex;
    }

    /** The size of the memtables that no flush has taken yet. */
    public synchronized long activeBytes() {
        return activeBytes;
    }

    /** The size of all memtables. */
    public synchronized long unflushedBytes() {
        return chargedMemtables;
    }

    public Size size() {
        List<Part> parts = files.tables().values().stream()
                .flatMap(table -> table.parts().stream())
                .toList();
        return new Size(
                parts.size(),
                parts.stream().mapToLong(Part::rows).sum(),
                parts.stream().mapToLong(part -> part.entry().getBytes()).sum());
    }

    public TableSnapshot snapshot(Measure measure) {
        SeriesIndex index;
        List<Part> parts;
        List<Memtable> memtables;
        synchronized (this) {
            index = index(measure);
            parts = new ArrayList<>(files.of(measure.id()).parts());
            parts.forEach(Part::retain);
            memtables = Stream.of(frozen, active)
                    .map(tables -> tables.get(measure.id()))
                    .filter(Objects::nonNull)
                    .toList();
        }
        // The newest memtable may grow meanwhile, but only by whole batches that follow all the rest.
        for (Memtable memtable : memtables) {
            for (Part part : memtable.parts()) {
                part.retain();
                parts.add(part);
            }
        }
        return new TableSnapshot(index, index.view(), parts);
    }

    /** Writes all that was applied to files, if the memtables hold at least {@code minBytes}. */
    public void flush(long segmentNanos, long minBytes) throws IOException {
        synchronized (flushLock) {
            // What an earlier flush failed to write comes first.
            writeFrozen(segmentNanos);
            synchronized (this) {
                if (closed || activeBytes < minBytes) {
                    return;
                }
                frozen = active;
                frozenIndex = appliedIndex;
                frozenNote = note;
                active = new HashMap<>();
                activeBytes = 0;
            }
            writeFrozen(segmentNanos);
        }
    }

    /** Merges parts, and drops the points before {@code oldestWanted}, which is asked once and judges only entries applied by then. */
    public void merge(Group group, Measure measure, MergePolicy policy, LongSupplier oldestWanted) throws IOException {
        compactor.merge(measure, group.segmentNanos(), oldestWanted, policy);
    }

    /** Ends a merge that is under way, whose caller gets an error. */
    public void interruptMerge() {
        compactor.interrupt();
    }

    /** The ids of the measures that have anything here. */
    public synchronized List<Long> measureIds() {
        return Stream.concat(files.tables().keySet().stream(), indexes.keySet().stream())
                .distinct()
                .toList();
    }

    /** Deletes a measure's points. Nothing may be applied for it afterwards. */
    public void drop(long measureId) throws IOException {
        compactor.exclusively(measureId, () -> {
            synchronized (flushLock) {
                files.publish(
                        Map.of(measureId, stored -> TableFiles.NONE),
                        swap -> install(() -> {
                            swap.run();
                            forget(measureId);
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
                    charge(-chargedMemtables, -chargedSeries);
                }
            }
        }
    }

    private void writeFrozen(long segmentNanos) throws IOException {
        long sequence = frozenIndex;
        if (sequence <= files.flushedIndex()) {
            return;
        }
        List<TableFlush> flushes = new ArrayList<>();
        Map<Long, UnaryOperator<TableFiles>> edits = new HashMap<>();
        try {
            for (Memtable memtable : frozen.values()) {
                MemtableRows rows = memtable.rows();
                TableFlush flush = new TableFlush(files);
                flushes.add(flush);
                flush.write(rows, loadedIndex(rows.measure()), sequence, segmentNanos);
                edits.put(rows.measure().id(), flush::addTo);
            }
        } catch (IOException | RuntimeException e) {
            flushes.forEach(TableFlush::abandon);
            throw e;
        }
        files.publish(
                edits,
                sequence,
                frozenNote,
                swap -> install(() -> {
                    swap.run();
                    charge(-frozen.values().stream().mapToLong(Memtable::bytes).sum(), 0);
                    frozen = new HashMap<>();
                }));
    }

    private synchronized void install(Runnable swap) {
        swap.run();
    }

    /** Also for a refused measure, which must not hold up the flush of others. */
    private synchronized SeriesIndex loadedIndex(Measure measure) {
        return Objects.requireNonNull(indexes.get(measure.id()));
    }

    /** Loaded on first use, so that a damaged series file fails only its own measure. */
    private synchronized SeriesIndex index(Measure measure) {
        if (closed) {
            throw new RunfoldException(
                    ErrorCode.UNAVAILABLE, "the group of " + measure.name() + " was closed or dropped");
        }
        RunfoldException why = refused.get(measure.id());
        if (why != null) {
            throw new RunfoldException(
                    why.code(), why.getMessage() + "; put the file back and restart, or drop the measure", why);
        }
        SeriesIndex index = indexes.get(measure.id());
        if (index == null) {
            index = new SeriesIndex(
                    measure.seriesTags().stream().map(measure.types()::get).toList());
            for (SeriesFileEntry entry : files.of(measure.id()).series()) {
                Path file = TableFiles.seriesPath(files.directory(), entry.getFile());
                index.load(DurableFiles.read(file, FileKind.SERIES), entry.getSeries());
            }
            indexes.put(measure.id(), index);
            charge(0, index.bytes());
        }
        return index;
    }

    private synchronized void forget(long measureId) {
        SeriesIndex index = indexes.remove(measureId);
        long wasActive = bytes(active.remove(measureId));
        activeBytes -= wasActive;
        charge(-wasActive - bytes(frozen.remove(measureId)), index == null ? 0 : -index.bytes());
    }

    private static long bytes(@Nullable Memtable memtable) {
        return memtable == null ? 0 : memtable.bytes();
    }

    private synchronized void charge(long memtables, long series) {
        chargedMemtables += memtables;
        chargedSeries += series;
        memory.add(memtables, series);
    }
}
