package dev.runfold.cli.db;

import dev.runfold.engine.Engine;
import dev.runfold.engine.Prepared;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.ingest.EngineDestination;
import dev.runfold.ingest.load.Loading;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** The engine in this process. */
record EmbeddedDatabase(Engine engine, Session session) implements Database {
    @Override
    public String defaultGroup() {
        return session.defaultGroup();
    }

    @Override
    public Rows query(String sql) {
        return new ResultRows(engine, session, engine.prepare(sql, session, List.of()));
    }

    @Override
    public Loading load(MeasureName measure, @Nullable Measure definition, @Nullable OnDuplicate onDuplicate) {
        return new EngineDestination(engine, session).load(measure, definition, onDuplicate);
    }

    @Override
    public void backUp(Consumer<BackupChunk> receiver) {
        engine.backup(session).sendTo(receiver);
    }

    @Override
    public void close() {
        engine.close();
    }

    /** Starts on first use, so that it can be cancelled while an INSERT or EXPLAIN ANALYZE runs. */
    private static final class ResultRows implements Rows {
        private final Engine engine;
        private final Session session;
        private final Prepared statement;
        private final CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
        private @Nullable ResultReader result;

        ResultRows(Engine engine, Session session, Prepared statement) {
            this.engine = engine;
            this.session = session;
            this.statement = statement;
        }

        @Override
        public boolean next() {
            try {
                return result().loadNextBatch();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public VectorSchemaRoot batch() {
            try {
                return result().getVectorSchemaRoot();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public long rowsWritten() {
            return result().rowsWritten();
        }

        @Override
        public List<String> trace() {
            return result().trace();
        }

        @Override
        public void cancel() {
            cancelled.complete(true);
        }

        @Override
        public void close() {
            if (result != null) {
                result.close();
            }
        }

        @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
        private ResultReader result() {
            if (result == null) {
                result = engine.run(statement, session, List.of(), cancel -> cancelled.thenRun(cancel));
            }
            return result;
        }
    }
}
