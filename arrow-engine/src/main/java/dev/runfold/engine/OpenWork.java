package dev.runfold.engine;

import dev.runfold.engine.backend.Backup;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The calls, queries and results of an engine that have not ended, so that closing it can end them. Thread-safe. */
final class OpenWork {
    private final ReadWriteLock calls = new ReentrantReadWriteLock();
    private final Set<QueryContext> queries = ConcurrentHashMap.newKeySet();
    private final Set<ResultReader> results = ConcurrentHashMap.newKeySet();
    private final Set<Backup> backups = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    <T> T call(Supplier<T> work) {
        calls.readLock().lock();
        try {
            if (closed) {
                throw new RunfoldException(ErrorCode.UNAVAILABLE, "the database is closed");
            }
            return work.get();
        } finally {
            calls.readLock().unlock();
        }
    }

    QueryContext track(QueryContext query) {
        queries.add(query);
        query.onClose(() -> queries.remove(query));
        if (closed) {
            query.cancel();
        }
        return query;
    }

    /** The same backup, which ends when the engine closes. */
    Backup track(Backup backup) {
        backups.add(backup);
        return new Backup() {
            @Override
            public @Nullable BackupChunk next() {
                return backup.next();
            }

            @Override
            public void close() {
                backup.close();
                backups.remove(backup);
            }
        };
    }

    Set<ResultReader> results() {
        return results;
    }

    /** Cancels all queries, waits for all calls and closes all results. False if it was closed already. */
    synchronized boolean close() {
        if (closed) {
            return false;
        }
        closed = true;
        queries.forEach(QueryContext::cancel);
        calls.writeLock().lock();
        try {
            List.copyOf(results).forEach(ResultReader::close);
            backups.forEach(Backup::close);
            return true;
        } finally {
            calls.writeLock().unlock();
        }
    }
}
