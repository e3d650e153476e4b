package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import dev.runfold.QueryResult;
import dev.runfold.engine.Prepared;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.generated.Handle;
import dev.runfold.server.rpc.GuardedCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.arrow.flight.impl.Flight.FlightData;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** One statement's run. Each time the client can take more, it makes batches until the client cannot. */
final class ResultStream implements Runnable, Context.CancellationListener {
    private static final Metadata.Key<String> ROWS_WRITTEN =
            Metadata.Key.of("runfold-rows-written", Metadata.ASCII_STRING_MARSHALLER);

    private final Backend backend;
    private final Handle handle;
    private final BatchSender sender;
    private final GuardedCall<?, ?> call = GuardedCall.current();
    private final Context context = Context.current();
    private final long start = System.nanoTime();
    private @Nullable QueryResult result;
    private long rows;
    private boolean released;

    private ResultStream(Backend backend, Handle handle, BatchSender sender) {
        this.backend = backend;
        this.handle = handle;
        this.sender = sender;
    }

    static ResultStream start(Backend backend, Handle handle, ServerCall<?, FlightData> call) {
        ResultStream stream = new ResultStream(backend, handle, new BatchSender(call));
        stream.open();
        return stream;
    }

    private synchronized void open() {
        context.addListener(this, backend.executor());
        Prepared statement = backend.prepare(handle);
        Schema schema = statement.schema();
        Runnable run = () -> result = backend.run(statement, Backend.session(handle), Handles.parameters(handle));
        if (schema.getFields().isEmpty()) {
            call.write(run);
        } else {
            backend.running().add(call, handle);
            run.run();
        }
        sender.start(schema);
    }

    @Override
    public synchronized void run() {
        QueryResult open = result;
        if (open == null) {
            return;
        }
        try {
            VectorSchemaRoot batch = open.getVectorSchemaRoot();
            while (call.isReady()) {
                if (!open.loadNextBatch()) {
                    finish(open);
                    return;
                }
                sender.send(batch);
                rows += batch.getRowCount();
                backend.log().rowsSent(batch.getRowCount());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void cancelled(Context ended) {
        release(ended.cancellationCause() instanceof RunfoldException failure ? failure.code() : ErrorCode.CANCELLED);
    }

    private void finish(QueryResult open) throws IOException {
        sendTrace(open);
        Metadata trailers = new Metadata();
        if (open.getVectorSchemaRoot().getSchema().getFields().isEmpty()) {
            rows = open.rowsWritten();
            backend.log().rowsWritten(rows);
            trailers.put(ROWS_WRITTEN, Long.toString(rows));
        }
        context.removeListener(this);
        release(null);
        call.close(Status.OK, trailers);
    }

    /** On an empty batch, because not every client can read a message that has metadata alone. */
    private void sendTrace(QueryResult open) throws IOException {
        List<String> trace = open.trace();
        if (trace.isEmpty()) {
            return;
        }
        try (VectorSchemaRoot empty =
                VectorSchemaRoot.create(open.getVectorSchemaRoot().getSchema(), backend.allocator())) {
            sender.send(empty, ByteString.copyFromUtf8(String.join("\n", trace)));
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
