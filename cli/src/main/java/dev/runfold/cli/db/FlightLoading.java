package dev.runfold.cli.db;

import com.google.common.base.Preconditions;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.load.Loading;
import dev.runfold.server.generated.LoadResult;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.arrow.flight.CallOption;
import org.apache.arrow.flight.CallStatus;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.FlightRuntimeException;
import org.apache.arrow.flight.PutResult;
import org.apache.arrow.flight.SyncPutListener;
import org.apache.arrow.flight.grpc.StatusUtils;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.jspecify.annotations.Nullable;

/** A load as one DoPut. Closing the client's side commits it, and cancelling aborts it. */
final class FlightLoading implements Loading {
    /** Small enough for a server with little heap, which holds the message that it stages and the next. */
    private static final int MESSAGE_BYTES = 4 << 20;

    /** Flight's writer spins while the server is not reading, so this one waits for replies instead. */
    private static final int MAX_UNANSWERED = 2;

    private final SyncPutListener replies = new SyncPutListener();
    private final FlightClient.ClientStreamListener put;
    private final Function<FlightRuntimeException, RunfoldException> explain;
    /** Flight sends every message from one root. */
    private @Nullable VectorSchemaRoot outgoing;

    private int unanswered;
    private boolean ended;

    FlightLoading(
            FlightClient client,
            CallOption headers,
            Message command,
            Function<FlightRuntimeException, RunfoldException> explain) {
        this.explain = explain;
        put = client.startPut(FlightDescriptor.command(Any.pack(command).toByteArray()), replies, headers);
    }

    @Override
    public void add(VectorSchemaRoot batch) {
        Preconditions.checkState(!ended, "the load has ended");
        int rows = batch.getRowCount();
        if (rows <= 1
                || batch.getFieldVectors().stream()
                                .mapToLong(FieldVector::getBufferSize)
                                .sum()
                        <= MESSAGE_BYTES) {
            send(batch);
            return;
        }
        try (VectorSchemaRoot first = batch.slice(0, rows / 2);
                VectorSchemaRoot second = batch.slice(rows / 2)) {
            add(first);
            add(second);
        }
    }

    @Override
    public LoadCounts commit() {
        LoadResult result = commit(LoadResult.parser());
        return new LoadCounts(result.getRows(), result.getDuplicates(), result.getChanged());
    }

    /** Commits, and returns the server's last reply. */
    <T> T commit(Parser<T> answer) {
        Preconditions.checkState(!ended, "the load has ended");
        awaitReplies(0);
        if (outgoing == null) {
            // The command travels with the schema.
            put.start(VectorSchemaRoot.of());
        }
        ended = true;
        put.completed();
        try {
            ByteString last = ByteString.EMPTY;
            for (ByteString reply = nextReply(); reply != null; reply = nextReply()) {
                last = reply;
            }
            return answer.parseFrom(last);
        } catch (InvalidProtocolBufferException e) {
            throw new RunfoldException(ErrorCode.OUTCOME_UNKNOWN, "the server's answer is not that of a load", e);
        } catch (RunfoldException e) {
            throw FlightDatabase.isFromServer(e)
                    ? e
                    : new RunfoldException(
                            ErrorCode.OUTCOME_UNKNOWN,
                            e.getMessage() + "; the server had all rows by then, and may have stored them",
                            e);
        }
    }

    @Override
    public void close() {
        if (!ended) {
            ended = true;
            put.error(
                    CallStatus.CANCELLED.withDescription("the load was aborted").toRuntimeException());
        }
        replies.close();
    }

    private void send(VectorSchemaRoot part) {
        if (outgoing == null) {
            outgoing =
                    VectorSchemaRoot.create(part.getSchema(), part.getVector(0).getAllocator());
            put.start(outgoing);
        }
        Preconditions.checkArgument(part.getSchema().equals(outgoing.getSchema()), "the batch has another schema");
        awaitReplies(MAX_UNANSWERED - 1);
        try (ArrowRecordBatch buffers = new VectorUnloader(part).getRecordBatch()) {
            new VectorLoader(outgoing).load(buffers);
            put.putNext();
            unanswered++;
        } finally {
            outgoing.clear();
        }
    }

    private void awaitReplies(int left) {
        for (; unanswered > left; unanswered--) {
            Preconditions.checkState(nextReply() != null, "the server ended the load early");
        }
    }

    /** Null once the call has ended well. */
    private @Nullable ByteString nextReply() {
        try (PutResult reply = replies.read()) {
            return reply == null
                    ? null
                    : ByteString.copyFrom(reply.getApplicationMetadata().nioBuffer());
        } catch (ExecutionException e) {
            throw explain.apply(StatusUtils.fromThrowable(Objects.requireNonNull(e.getCause())));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RunfoldException(ErrorCode.CANCELLED, "the load was interrupted", e);
        }
    }
}
