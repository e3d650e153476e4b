package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import dev.runfold.engine.Prepared;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.expr.Expr;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.generated.Handle;
import dev.runfold.server.limit.GuardedCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import java.util.List;
import org.apache.arrow.flight.impl.Flight.FlightData;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** One DoGet of a statement. Each time the client can take more, it makes batches until the client cannot. */
final class Download implements Runnable, Context.CancellationListener {
    private static final Metadata.Key<String> ROWS_WRITTEN =
            Metadata.Key.of("runfold-rows-written", Metadata.ASCII_STRING_MARSHALLER);

    private final Backend backend;
    private final Handle handle;
    private final BatchSender sender;
    private final GuardedCall<?, ?> call = GuardedCall.current();
    private final Context context = Context.current();
    private final long start = System.nanoTime();
    private Schema schema = new Schema(List.of());
    private @Nullable ResultReader result;
    private long rows;
    private boolean released;

    private Download(Backend backend, Handle handle, BatchSender sender) {
        this.backend = backend;
        this.handle = handle;
        this.sender = sender;
    }

    static Download start(Backend backend, Handle handle, ServerCall<?, FlightData> call) {
        Download stream = new Download(backend, handle, new BatchSender(call));
        stream.open();
        return stream;
    }

    /** The trailers of a statement that returns no rows. */
    static Metadata rowsWritten(long rows) {
        Metadata trailers = new Metadata();
        trailers.put(ROWS_WRITTEN, Long.toString(rows));
        return trailers;
    }

    private synchronized void open() {
        context.addListener(this, backend.executor());
        List<Expr.Literal> parameters = Handles.parameters(handle);
        Prepared prepared = backend.prepare(handle, parameters);
        schema = prepared.schema();
        Runnable run = () -> result = backend.run(prepared, Backend.session(handle), parameters);
        if (prepared.returnsRows()) {
            backend.running().add(call, handle);
            run.run();
        } else {
            call.write(run);
            call.noteWritten("the statement has run");
        }
        sender.start(prepared.schemaHeader());
    }

    @Override
    public synchronized void run() {
        ResultReader open = result;
        if (open == null) {
            return;
        }
        while (call.isReady()) {
            if (!open.isReady()) {
                flush();
            }
            try (ArrowRecordBatch batch = open.nextRecordBatch()) {
                if (batch == null) {
                    finish(open);
                    return;
                }
                sender.send(batch, ByteString.EMPTY);
                rows += batch.getLength();
                backend.log().rowsSent(batch.getLength());
            }
        }
        flush();
    }

    /** The schema waits for the first rows, because Grafana shows an error that comes after it as an empty result. */
    private void flush() {
        if (rows > 0) {
            sender.flush();
        }
    }

    @Override
    public void cancelled(Context ended) {
        release(ended.cancellationCause() instanceof RunfoldException failure ? failure.code() : ErrorCode.CANCELLED);
    }

    private void finish(ResultReader open) {
        sendTrace(open.trace());
        Metadata trailers = new Metadata();
        if (schema.getFields().isEmpty()) {
            rows = open.rowsWritten();
            backend.log().updated(open);
            trailers = rowsWritten(rows);
        }
        context.removeListener(this);
        release(null);
        sender.finish(trailers);
    }

    /** The trace goes on an empty batch, because not every client can read a message that has metadata alone. */
    private void sendTrace(List<String> trace) {
        if (trace.isEmpty()) {
            return;
        }
        try (VectorSchemaRoot empty = VectorSchemaRoot.create(schema, backend.allocator());
                ArrowRecordBatch batch = new VectorUnloader(empty).getRecordBatch()) {
            sender.send(batch, ByteString.copyFromUtf8(String.join("\n", trace)));
        }
    }

    private synchronized void release(@Nullable ErrorCode failure) {
        if (released) {
            return;
        }
        released = true;
        backend.running().remove(call);
        if (result != null) {
            result.close();
            result = null;
        }
        backend.log().statementEnded(call.caller().name(), handle.getSql(), start, rows, failure);
    }
}
