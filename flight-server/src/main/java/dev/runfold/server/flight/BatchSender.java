package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.grpc.ServerCall;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.flight.impl.Flight.FlightData;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;

/** Writes an Arrow stream to a call. gRPC has copied a batch by the time that a method returns. */
public final class BatchSender {
    /** Plain gRPC clients accept no more. */
    private static final int MAX_MESSAGE_BYTES = 4 << 20;

    private static final ByteString PADDING = ByteString.copyFrom(new byte[Long.BYTES]);

    private final ServerCall<?, FlightData> call;

    BatchSender(ServerCall<?, FlightData> call) {
        this.call = call;
    }

    void start(Schema schema) {
        ByteString header = ByteString.copyFrom(MessageSerializer.serializeMetadata(schema, IpcOption.DEFAULT));
        call.sendMessage(FlightData.newBuilder().setDataHeader(header).build());
    }

    void send(VectorSchemaRoot root) {
        send(root, ByteString.EMPTY);
    }

    /** Halves a batch until it fits a message. A single row that does not fit goes as it is. */
    void send(VectorSchemaRoot root, ByteString metadata) {
        int rows = root.getRowCount();
        try (ArrowRecordBatch batch = new VectorUnloader(root).getRecordBatch()) {
            FlightData message = message(batch).setAppMetadata(metadata).build();
            if (message.getSerializedSize() < MAX_MESSAGE_BYTES || rows <= 1) {
                call.sendMessage(message);
                return;
            }
        }
        try (VectorSchemaRoot first = root.slice(0, rows / 2)) {
            send(first);
        }
        try (VectorSchemaRoot second = root.slice(rows / 2)) {
            send(second, metadata);
        }
    }

    /** Valid while the batch is open. */
    public static FlightData.Builder message(ArrowRecordBatch batch) {
        return FlightData.newBuilder()
                .setDataHeader(ByteString.copyFrom(MessageSerializer.serializeMetadata(batch, IpcOption.DEFAULT)))
                .setDataBody(body(batch));
    }

    /** A view of the batch's buffers, not a copy. */
    private static ByteString body(ArrowRecordBatch batch) {
        List<ByteString> pieces = new ArrayList<>();
        for (ArrowBuf buffer : batch.getBuffers()) {
            pieces.add(UnsafeByteOperations.unsafeWrap(buffer.nioBuffer()));
            pieces.add(PADDING.substring(0, Math.floorMod(-buffer.readableBytes(), Long.BYTES)));
        }
        return ByteString.copyFrom(pieces);
    }
}
