package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.server.rpc.GuardedCall;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.jspecify.annotations.Nullable;

/** Stores each batch in a measure, and answers it with the number of rows on disk so far, as decimal text. */
final class AppendSink implements Sink {
    /** The number that errors give the first row of an upload. */
    static final long FIRST_ROW = 1;

    private final Backend backend;
    private final MeasureName measure;
    private long rows;

    AppendSink(Backend backend, MeasureName measure) {
        Backend.session().require(Right.WRITE, measure.group());
        this.backend = backend;
        this.measure = measure;
    }

    @Override
    public ByteString accept(VectorSchemaRoot batch, DictionaryProvider dictionaries) {
        GuardedCall<?, ?> call = GuardedCall.current();
        int columns = backend.engine()
                .measureFor(measure, batch.getSchema(), dictionaries, Backend.session())
                .columns()
                .size();
        backend.uploads()
                .run(
                        batch,
                        dictionaries,
                        columns,
                        () -> call.write(() -> {
                            long stored = backend.engine()
                                    .append(measure, batch, dictionaries, Backend.session(), FIRST_ROW + rows);
                            backend.log().rowsWritten(stored);
                            rows += stored;
                            call.noteWritten("the " + rows + " rows of this upload's earlier batches are stored");
                        }));
        return ByteString.copyFromUtf8(Long.toString(rows));
    }

    @Override
    public @Nullable ByteString finish() {
        return null;
    }

    long rows() {
        return rows;
    }
}
