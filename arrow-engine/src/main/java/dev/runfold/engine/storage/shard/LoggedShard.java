package dev.runfold.engine.storage.shard;

import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.log.LogReader;
import dev.runfold.engine.storage.log.WriteAheadLog;
import dev.runfold.engine.storage.manifest.HeldWrites;
import dev.runfold.engine.storage.write.KeyNumbers;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.engine.storage.write.WriteBatch;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A shard with a local write-ahead log, whose entries are whole points, or empty. Writers that wait together share one
 * fsync. Thread-safe.
 */
public final class LoggedShard implements AutoCloseable {
    private static final long FRAME_BYTES = 32L << 20;

    private final Path directory;
    private final Supplier<Catalog> catalog;
    private final Shard shard;
    private final ShardApplier applier;
    private final WriteAheadLog log;
    private final KeyNumbers keyNumbers = new KeyNumbers();
    private final Queue<Pending> waiting = new ConcurrentLinkedQueue<>();

    /** Whether a restart may still find a delete that failed. No write may follow until that is settled. */
    private boolean deleteInDoubt;

    /** The outcome is the failure, or null once the write is durable and visible. */
    private record Pending(
            List<Share> shares,
            List<ShardCommand.Write> whole,
            CompletableFuture<@Nullable RunfoldException> outcome) {}

    /** Opens the shard and replays its log. Of the loads that a crash left, only the {@code committed} ones are kept. */
    public LoggedShard(Path directory, StorageMemory memory, Supplier<Catalog> catalog, LongPredicate committed)
            throws IOException {
        this.directory = directory;
        this.catalog = catalog;
        shard = new Shard(directory, memory);
        applier = new ShardApplier(shard, catalog);
        try {
            Set<Long> damaged = new HashSet<>();
            log = new WriteAheadLog(
                    directory,
                    shard.flushedIndex(),
                    new LoggedBatches((index, batch) -> replay(index, batch, damaged)));
            if (!damaged.isEmpty()) {
                hold(damaged);
            }
        } catch (IOException | RuntimeException e) {
            shard.close();
            throw e;
        }
        try {
            takeBackHeld();
            for (StagedLoad load : shard.loads()) {
                end(load, committed.test(load.id()));
            }
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    public Shard shard() {
        return shard;
    }

    /**
     * Returns once the shares, each of another measure, are durable and visible. After any failure but OUTCOME_UNKNOWN
     * none is stored.
     */
    public void write(List<Share> shares) {
        Pending write = new Pending(shares, new ArrayList<>(shares.size()), new CompletableFuture<>());
        waiting.add(write);
        synchronized (this) {
            while (!write.outcome().isDone()) {
                commitWaiting();
            }
        }
        RunfoldException failure = write.outcome().join();
        if (failure != null) {
            throw failure;
        }
    }

    /**
     * Deletes points durably, and counts them. After any failure but OUTCOME_UNKNOWN none is deleted. It is not logged:
     * it goes straight to the files, and so its condition is stored nowhere.
     */
    public synchronized long delete(Measure measure, RowFinder rows) {
        try {
            settleDelete();
            return applyDelete(new ShardCommand.Delete(measure.id(), rows));
        } catch (IOException e) {
            throw DurableFiles.unwritable(directory, e);
        }
    }

    /** As {@link ShardApplier#check(Measure, long, LoadRules)}. */
    public LoadCounts check(Measure measure, long load, LoadRules rules) {
        return applier.check(measure, load, rules);
    }

    /** The first step of a commit. An empty log entry gives its parts a sequence after every earlier write's. */
    public synchronized void prepare(StagedLoad load, @Nullable BitSet named) {
        try {
            apply(log.append(List.of(ByteString.EMPTY)), new ShardCommand.Prepare(load, named, TimeRange.NONE));
        } catch (IOException e) {
            throw DurableFiles.unwritable(directory, e);
        }
    }

    /** Commits a prepared load, or aborts one. It is not logged: the owner remembers which loads have committed. */
    public synchronized void end(StagedLoad load, boolean commit) {
        apply(shard.appliedIndex(), commit ? new ShardCommand.Commit(load) : new ShardCommand.Abort(load));
    }

    /**
     * Deletes the points before a time, while the caller keeps the ttl as it is. It is not logged, since it leaves
     * nothing for a replay to bring back.
     */
    public void expire(long before) {
        applier.removeExpired(before, () -> true);
        synchronized (this) {
            apply(shard.appliedIndex(), new ShardCommand.Expire(before));
        }
    }

    /** Flushes if the memtables hold at least {@code minBytes}, and deletes the log files that are then covered. */
    public void flush(long segmentNanos, long minBytes) {
        try {
            if (minBytes == 0) {
                // Starts a new log file, or later writes would keep alive values that a COMPACT is to erase.
                synchronized (this) {
                    log.endFile();
                }
            }
            shard.flush(segmentNanos, minBytes);
            synchronized (this) {
                log.discardThrough(shard.flushedIndex());
            }
        } catch (IOException e) {
            throw DurableFiles.unwritable(directory, e);
        }
    }

    @Override
    public void close() throws IOException {
        shard.close();
        synchronized (this) {
            log.close();
        }
    }

    private void apply(long index, ShardCommand command) {
        applier.apply(index, ByteString.EMPTY, List.of(command));
    }

    private long applyDelete(ShardCommand.Delete delete) throws IOException {
        try {
            return applier.delete(shard.appliedIndex(), ByteString.EMPTY, delete);
        } catch (IOException e) {
            deleteInDoubt = true;
            try {
                settleDelete();
            } catch (IOException again) {
                throw new RunfoldException(
                        ErrorCode.OUTCOME_UNKNOWN,
                        String.valueOf(DurableFiles.unwritable(directory, e).getMessage()),
                        again);
            }
            throw e;
        }
    }

    private void settleDelete() throws IOException {
        if (deleteInDoubt) {
            shard.settle();
            deleteInDoubt = false;
        }
    }

    private void replay(long index, @Nullable WriteBatch batch, Set<Long> damaged) {
        if (batch != null) {
            Measure measure = catalog.get().measuresById().get(batch.measureId());
            if (measure != null
                    && !shard.heldWrites().holds(measure.id())
                    && !isUndamaged(measure, () -> apply(index, new ShardCommand.Write(batch)))) {
                damaged.add(measure.id());
            }
        }
        shard.skip(index, ByteString.EMPTY);
    }

    /** Moves damaged measures' entries aside. It reads the log again, as damage may show only after some of them. */
    private void hold(Set<Long> measureIds) throws IOException {
        Map<Long, List<ByteString>> held = new HashMap<>();
        new LogReader(directory, shard.flushedIndex(), new LoggedBatches((index, batch) -> {
            if (batch != null && measureIds.contains(batch.measureId())) {
                held.computeIfAbsent(batch.measureId(), id -> new ArrayList<>()).add(batch.encode());
            }
        }));
        for (Map.Entry<Long, List<ByteString>> entries : held.entrySet()) {
            shard.heldWrites().hold(entries.getKey(), entries.getValue());
        }
    }

    /** Applies held writes. One manifest adds their points and drops their file, so no crash adds a row twice. */
    private void takeBackHeld() throws IOException {
        for (long id : shard.heldWrites().measureIds()) {
            Measure measure = catalog.get().measuresById().get(id);
            List<WriteBatch> batches = new ArrayList<>();
            if (measure == null) {
                shard.heldWrites().release(id);
            } else if (isUndamaged(measure, () -> {
                batches.addAll(HeldWrites.read(directory, id));
                batches.forEach(batch -> shard.series().lookUp(measure, batch));
            })) {
                long index = log.append(List.of(ByteString.EMPTY));
                batches.forEach(batch -> apply(index, new ShardCommand.Write(batch)));
                flush(catalog.get().groupOf(measure).segmentNanos(), 0);
            }
        }
    }

    /** Runs {@code use}; if that meets a damaged file, the measure is refused from then on, and none of it is flushed. */
    private boolean isUndamaged(Measure measure, Runnable use) {
        if (shard.refuses(measure.id())) {
            return false;
        }
        try {
            use.run();
            return true;
        } catch (RunfoldException e) {
            if (e.code() != ErrorCode.DATA_CORRUPTED && e.code() != ErrorCode.FORMAT_TOO_NEW) {
                throw e;
            }
            shard.forget(Set.of(measure.id()));
            shard.refuse(
                    measure.id(),
                    new RunfoldException(
                            e.code(), e.getMessage() + "; put the file back and restart, or drop the measure", e));
            return false;
        }
    }

    private void commitWaiting() {
        List<Pending> group = new ArrayList<>();
        List<ByteString> entries = new ArrayList<>();
        keyNumbers.beginFrame(log.nextFile());
        for (long bytes = 0; bytes < FRAME_BYTES && !waiting.isEmpty() && !mayRead(waiting.element(), group); ) {
            Pending write = waiting.remove();
            try {
                List<ByteString> own = new ArrayList<>(write.shares().size());
                for (Share share : write.shares()) {
                    ShardCommand.Write whole = applier.complete(share.measure(), share.batch());
                    write.whole().add(whole);
                    // A restart drops a load unless it was prepared, which flushes, so staged rows need only a number.
                    boolean isStaged = share.batch().load() != LoadIds.NONE;
                    own.add(isStaged ? ByteString.EMPTY : whole.batch().encode(keyNumbers));
                    bytes += own.get(own.size() - 1).size();
                }
                entries.addAll(own);
                group.add(write);
            } catch (RuntimeException | OutOfMemoryError e) {
                keyNumbers.startOver();
                write.outcome()
                        .complete(
                                e instanceof RunfoldException known
                                        ? known
                                        : new RunfoldException(
                                                ErrorCode.INTERNAL, "the write failed inside Runfold: " + e, e));
            }
        }
        if (!group.isEmpty()) {
            commit(group, entries);
        }
    }

    /** Whether a write that leaves columns out may need points of the group, which have to be applied first. */
    private boolean mayRead(Pending write, List<Pending> group) {
        Map<Long, TimeRange> read = new HashMap<>();
        for (Share share : group.isEmpty() ? List.<Share>of() : write.shares()) {
            if (share.batch().omitted(applier.newest(share.measure())).length > 0) {
                read.put(share.measure().id(), share.batch().times());
            }
        }
        return !read.isEmpty()
                && group.stream().flatMap(earlier -> earlier.shares().stream()).anyMatch(earlier -> {
                    TimeRange times = read.get(earlier.measure().id());
                    return times != null && earlier.batch().times().overlaps(times);
                });
    }

    private void commit(List<Pending> group, List<ByteString> entries) {
        String cause = directory + " failed";
        try {
            settleDelete();
            long index = log.append(entries);
            keyNumbers.logged();
            for (Pending write : group) {
                for (ShardCommand.Write command : write.whole()) {
                    apply(index++, command);
                }
                write.outcome().complete(null);
            }
        } catch (IOException e) {
            RunfoldException failure = rollBack(DurableFiles.unwritable(directory, e));
            group.forEach(write -> write.outcome().complete(failure));
        } catch (RunfoldException e) {
            // An outdated look-up of series was repeated, and failed. The entries may be in the log.
            cause = String.valueOf(e.getMessage());
        } finally {
            if (!group.get(group.size() - 1).outcome().isDone()) {
                // Memory no longer matches the log, and a flush would make that permanent. A restart replays it.
                shard.close();
                RunfoldException failure =
                        new RunfoldException(ErrorCode.OUTCOME_UNKNOWN, cause + "; restart to recover it");
                group.forEach(write -> write.outcome().complete(failure));
            }
        }
    }

    private RunfoldException rollBack(RunfoldException failure) {
        try {
            log.rollBack();
            return failure;
        } catch (IOException e) {
            return new RunfoldException(ErrorCode.OUTCOME_UNKNOWN, String.valueOf(failure.getMessage()), e);
        }
    }
}
