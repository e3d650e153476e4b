package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.generated.LoadCommand;
import dev.runfold.server.generated.RestoreCommand;
import dev.runfold.server.limit.CallGuard;
import dev.runfold.server.limit.GuardedCall;
import dev.runfold.server.wire.InboundBatches;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.arrow.flight.impl.Flight.FlightData;
import org.apache.arrow.flight.impl.Flight.FlightDescriptor;
import org.apache.arrow.flight.impl.Flight.PutResult;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandPreparedStatementQuery;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandPreparedStatementUpdate;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementUpdate;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/** One DoPut. The next message arrives while a batch is stored, and no more, so a slow disk slows the client down. */
final class Upload extends ServerCall.Listener<FlightData> {
    /** A batch, its dictionaries, and a dictionary's copy while a delta is added to it. */
    private static final long MAX_BYTES = 4L * CallGuard.MAX_INBOUND_BYTES;

    private final Backend backend;
    private final ServerCall<FlightData, PutResult> call;
    private final BufferAllocator allocator;
    private final InboundBatches batches;
    private @Nullable Sink sink;
    private boolean sawBatch;
    private boolean released;

    private Upload(Backend backend, ServerCall<FlightData, PutResult> call) {
        this.backend = backend;
        this.call = call;
        allocator = backend.allocator().newChildAllocator("upload", 0, MAX_BYTES);
        batches = new InboundBatches(allocator);
    }

    static Upload start(Backend backend, ServerCall<FlightData, PutResult> call) {
        Upload upload = new Upload(backend, call);
        Context.current().addListener(ended -> upload.release(), backend.executor());
        call.request(2);
        return upload;
    }

    @Override
    public synchronized void onMessage(FlightData data) {
        if (released) {
            return;
        }
        if (sink == null) {
            if (!data.hasFlightDescriptor()) {
                throw noDescriptor();
            }
            sink = open(data.getFlightDescriptor());
        }
        if (sink != null && batches.accept(data)) {
            sawBatch = true;
            ByteString progress = sink.accept(batches.root(), batches);
            batches.root().clear();
            // Progress is cumulative, so a client that never reads it loses nothing when some is left out.
            if (call.isReady()) {
                reply(progress);
            }
        }
        call.request(1);
    }

    @Override
    public synchronized void onHalfClose() {
        if (released) {
            return;
        }
        if (sink == null) {
            throw noDescriptor();
        }
        if (!sawBatch && batches.hasSchema()) {
            reply(sink.accept(batches.root(), batches));
        }
        // The reply counts as part of the write, so that an error in its place says that the outcome is unknown.
        Sink ending = sink;
        GuardedCall.current().write(() -> finish(ending.finish()));
    }

    /** Null if the descriptor was the whole request, and has been answered. */
    private @Nullable Sink open(FlightDescriptor descriptor) {
        if (Command.isPath(descriptor)) {
            return new AppendSink(backend, Command.measureOf(descriptor), true);
        }
        Command command = Command.decode(descriptor.getCmd(), "command");
        if (command.is(CommandStatementIngest.class)) {
            return new IngestSink(backend, command.as(CommandStatementIngest.class));
        }
        if (command.is(LoadCommand.class)) {
            return LoadSink.of(backend, command.as(LoadCommand.class));
        }
        if (command.is(RestoreCommand.class)) {
            return new RestoreSink(backend);
        }
        if (command.is(CommandPreparedStatementQuery.class)) {
            ByteString handle = command.as(CommandPreparedStatementQuery.class).getPreparedStatementHandle();
            return new BindSink(backend, Handles.parse(handle));
        }
        if (command.is(CommandPreparedStatementUpdate.class)) {
            ByteString handle = command.as(CommandPreparedStatementUpdate.class).getPreparedStatementHandle();
            return new UpdateSink(backend, Handles.parse(handle));
        }
        if (command.is(CommandStatementUpdate.class)) {
            CommandStatementUpdate update = command.as(CommandStatementUpdate.class);
            Command.refuseTransaction(update.getTransactionId());
            // Clients wait for this answer before they close their side.
            finish(Sink.updateResult(new UpdateSink(backend, Handles.of(update.getQuery())).runOnce()));
            return null;
        }
        throw command.text() == null ? command.unexpected() : noDescriptor();
    }

    private void finish(@Nullable ByteString result) {
        reply(result);
        release();
        call.close(Status.OK, new Metadata());
    }

    private void reply(@Nullable ByteString metadata) {
        if (metadata != null) {
            call.sendMessage(PutResult.newBuilder().setAppMetadata(metadata).build());
        }
    }

    private synchronized void release() {
        if (released) {
            return;
        }
        released = true;
        try (allocator;
                batches) {
            if (sink != null) {
                sink.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static RunfoldException noDescriptor() {
        return new RunfoldException(
                ErrorCode.INVALID_DATA, "an upload must start with a descriptor for the path [group, measure]");
    }
}
