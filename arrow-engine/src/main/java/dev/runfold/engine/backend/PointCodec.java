package dev.runfold.engine.backend;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import dev.runfold.engine.arrow.ArrowInput;
import dev.runfold.engine.arrow.ArrowOutput;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.generated.BackupPoints;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.List;
import java.util.function.Consumer;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.util.ValueVectorUtility;

/** The rows of a {@link BackupPoints}. They come from another process, so they are checked as an upload's are. */
public final class PointCodec {
    private PointCodec() {}

    static BackupPoints.Builder encode(Batch points, Account account) {
        try (BufferAllocator allocator = Account.newRootAllocator();
                ArrowRecordBatch batch = new ArrowOutput(allocator, account).write(points, 0, points.rows())) {
            ByteString.Output body = ByteString.newOutput(Math.toIntExact(batch.computeBodyLength()));
            MessageSerializer.writeBatchBuffers(new WriteChannel(Channels.newChannel(body)), batch);
            return BackupPoints.newBuilder()
                    .setHeader(ByteString.copyFrom(MessageSerializer.serializeMetadata(batch, IpcOption.DEFAULT)))
                    .setBody(body.toByteString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Lends the rows to {@code use}, unless there are none. */
    public static void decode(BackupPoints chunk, Measure measure, Consumer<Batch> use) {
        List<String> names = Lists.transform(measure.columns(), Column::name);
        try (BufferAllocator allocator = Account.newRootAllocator();
                VectorSchemaRoot root = VectorSchemaRoot.create(ArrowTypes.schema(names, measure.types()), allocator);
                Account account = Account.unlimited()) {
            Batch points = Batch.empty(measure.types(), account);
            try {
                load(chunk, root, allocator);
                for (int column = 0; column < names.size(); column++) {
                    ArrowInput.take(root.getVector(column), points.column(column));
                }
            } catch (IOException | RuntimeException e) {
                throw new RunfoldException(
                        ErrorCode.INVALID_DATA,
                        "the backup has points of " + measure.name() + " that cannot be read",
                        e);
            }
            points.setRows(root.getRowCount());
            if (points.rows() > 0) {
                use.accept(points);
            }
        }
    }

    private static void load(BackupPoints chunk, VectorSchemaRoot root, BufferAllocator allocator) throws IOException {
        Message header =
                Message.getRootAsMessage(ByteBuffer.wrap(chunk.getHeader().toByteArray()));
        int size = chunk.getBody().size();
        // Never the shared empty buffer, whose slices are not checked against its size.
        ArrowBuf body = allocator.buffer(Math.max(size, Long.BYTES));
        ArrowRecordBatch batch;
        try {
            chunk.getBody().copyTo(body.nioBuffer(0, size));
            // Arrow takes over the body, but only if it returns.
            batch = MessageSerializer.deserializeRecordBatch(header, body.slice(0, size));
        } catch (IOException | RuntimeException e) {
            body.getReferenceManager().release(body.refCnt());
            throw e;
        }
        try (batch) {
            new VectorLoader(root).load(batch);
        }
        ValueVectorUtility.validate(root);
    }
}
