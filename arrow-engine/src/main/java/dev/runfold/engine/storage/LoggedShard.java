package dev.runfold.engine.storage;

import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.WriteAheadLog;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** A shard with a local write-ahead log. Writers that wait together share one fsync. Thread-safe. */
public final class LoggedShard implements AutoCloseable {
    private static final long FRAME_BYTES = 32L << 20;

    private final Path directory;
    private final Shard shard;
    private final WriteAheadLog log;
    private final Queue<Pending> waiting = new ConcurrentLinkedQueue<>();

    /** The outcome is the failure, or null once the write is durable and visible. */
    private record Pending(
            Measure measure,
            WriteBatch batch,
            ByteString entry,
            CompletableFuture<@Nullable RunfoldException> outcome) {}

    /** Opens the shard and replays its log. {@code measures} gives null for the id of a dropped one. */
    public LoggedShard(Path directory, StorageMemory memory, LongFunction<@Nullable Measure> measures)
            throws IOException {
        this.directory = directory;
        shard = new Shard(directory, memory);
        try {
            Map<Long, List<ByteString>> held = new HashMap<>();
            log = new WriteAheadLog(
                    directory, shard.flushedIndex(), (index, bytes) -> replay(index, bytes, measures, held));
            for (Map.Entry<Long, List<ByteString>> entries : held.entrySet()) {
                shard.heldWrites().hold(entries.getKey(), entries.getValue());
            }
        } catch (IOException | RuntimeException e) {
            shard.close();
            throw e;
        }
        try {
            takeBackHeld(measures);
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    public Shard shard() {
        return shard;
    }

    /** Returns once the batch is durable and visible. After any failure but OUTCOME_UNKNOWN it is not stored. */
    public void write(Measure measure, WriteBatch batch) {
        shard.load(measure);
        Pending write = new Pending(measure, batch, batch.encode(), new CompletableFuture<>());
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

    /** Flushes if the memtables hold at least {@code minBytes}, and deletes the log files that are then covered. */
    public void flush(long segmentNanos, long minBytes) {
        try {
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

    private void replay(
            long index, ByteBuffer bytes, LongFunction<@Nullable Measure> measures, Map<Long, List<ByteString>> held) {
        WriteBatch batch = WriteBatch.decode(bytes);
        Measure measure = measures.apply(batch.measureId());
        if (measure != null && isUndamaged(measure, () -> shard.load(measure))) {
            shard.apply(index, measure, batch);
            return;
        }
        if (measure != null) {
            held.computeIfAbsent(measure.id(), id -> new ArrayList<>()).add(ByteString.copyFrom(bytes));
        }
        shard.skip(index);
    }

    /** Doing this twice is harmless, since the file is gone for good before the measure takes any other write. */
    private void takeBackHeld(LongFunction<@Nullable Measure> measures) throws IOException {
        for (long id : shard.heldWrites().measureIds()) {
            Measure measure = measures.apply(id);
            if (measure == null
                    || isUndamaged(
                            measure, () -> HeldWrites.read(directory, id).forEach(batch -> write(measure, batch)))) {
                shard.heldWrites().release(id);
            }
        }
    }

    /** Runs {@code use}; if that meets a damaged file, the measure is refused from then on. */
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
            shard.refuse(measure.id(), e);
            return false;
        }
    }

    private void commitWaiting() {
        List<Pending> group = new ArrayList<>();
        for (long bytes = 0; bytes < FRAME_BYTES && !waiting.isEmpty(); ) {
            group.add(waiting.remove());
            bytes += group.get(group.size() - 1).entry().size();
        }
        try {
            long index = log.append(group.stream().map(Pending::entry).toList());
            for (Pending write : group) {
                shard.apply(index++, write.measure(), write.batch());
                write.outcome().complete(null);
            }
        } catch (IOException e) {
            RunfoldException failure = rollBack(DurableFiles.unwritable(directory, e));
            group.forEach(write -> write.outcome().complete(failure));
        } finally {
            if (!group.get(group.size() - 1).outcome().isDone()) {
                // Memory no longer matches the log, and a flush would make that permanent. A restart replays it.
                shard.close();
                RunfoldException failure =
                        new RunfoldException(ErrorCode.OUTCOME_UNKNOWN, directory + " failed; restart to recover it");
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
