package dev.runfold.cli.db;

import dev.runfold.QueryResult;
import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.generated.BackupChunk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The engine in this process. */
record EmbeddedDatabase(Engine engine, Session session) implements Database {
    @Override
    public String defaultGroup() {
        return session.defaultGroup();
    }

    @Override
    public Rows query(String sql) {
        return new ResultRows(engine.run(sql, session, List.of()));
    }

    @Override
    public void append(MeasureName measure, VectorSchemaRoot batch) {
        engine.append(measure, batch, null, session, 0);
    }

    @Override
    public void backUp(Consumer<BackupChunk> receiver) {
        engine.backup(session).sendTo(receiver);
    }

    @Override
    public void close() {
        engine.close();
    }

    private record ResultRows(QueryResult result) implements Rows {
        @Override
        public boolean next() {
            try {
                return result.loadNextBatch();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public VectorSchemaRoot batch() {
            try {
                return result.getVectorSchemaRoot();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public long rowsWritten() {
            return result.rowsWritten();
        }

        @Override
        public List<String> trace() {
            return result.trace();
        }

        @Override
        public void cancel() {
            result.cancel();
        }

        @Override
        public void close() {
            result.close();
        }
    }
}
