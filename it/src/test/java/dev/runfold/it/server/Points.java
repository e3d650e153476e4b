package dev.runfold.it.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.flight.impl.Flight;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Numbered test points: point n has the value n, and is one of 100 hosts' in second n / 100 of 2026. */
final class Points {
    static final Schema SCHEMA = new Schema(List.of(
            Field.nullable("time", new ArrowType.Timestamp(TimeUnit.NANOSECOND, "UTC")),
            Field.nullable("host", ArrowType.Utf8.INSTANCE),
            Field.nullable("n", new ArrowType.Int(64, true))));

    private static final long START_SECOND = 1_767_225_600L;
    private static final List<byte[]> HOSTS = IntStream.range(0, 100)
            .mapToObj(host -> ("host-" + host).getBytes(UTF_8))
            .toList();

    private Points() {}

    static String create(String measure) {
        return "CREATE MEASURE " + measure + " (host STRING TAG, n INT, ENTITY (host))";
    }

    static Instant time(long n) {
        return Instant.ofEpochSecond(START_SECOND + n / 100);
    }

    static VectorSchemaRoot newBatch() {
        return VectorSchemaRoot.create(SCHEMA, Client.ALLOCATOR);
    }

    static VectorSchemaRoot fill(VectorSchemaRoot batch, long first, int count) {
        batch.getFieldVectors().forEach(vector -> vector.setInitialCapacity(count));
        batch.allocateNew();
        for (int row = 0; row < count; row++) {
            long n = first + row;
            ((TimeStampVector) batch.getVector(0)).setSafe(row, (START_SECOND + n / 100) * 1_000_000_000L);
            ((VarCharVector) batch.getVector(1)).setSafe(row, HOSTS.get((int) (n % 100)));
            ((BigIntVector) batch.getVector(2)).setSafe(row, n);
        }
        batch.setRowCount(count);
        return batch;
    }

    static Flight.FlightDescriptor path(String... parts) {
        return Flight.FlightDescriptor.newBuilder()
                .setType(Flight.FlightDescriptor.DescriptorType.PATH)
                .addAllPath(List.of(parts))
                .build();
    }

    /** The first message of an upload. */
    static Flight.FlightData schemaMessage(Flight.FlightDescriptor descriptor) {
        return Flight.FlightData.newBuilder()
                .setFlightDescriptor(descriptor)
                .setDataHeader(ByteString.copyFrom(MessageSerializer.serializeMetadata(SCHEMA, IpcOption.DEFAULT)))
                .build();
    }

    static Flight.FlightData batchMessage(long first, int count) throws IOException {
        try (VectorSchemaRoot root = fill(newBatch(), first, count);
                ArrowRecordBatch batch = new VectorUnloader(root).getRecordBatch()) {
            ByteArrayOutputStream body = new ByteArrayOutputStream();
            MessageSerializer.writeBatchBuffers(new WriteChannel(Channels.newChannel(body)), batch);
            return Flight.FlightData.newBuilder()
                    .setDataHeader(ByteString.copyFrom(MessageSerializer.serializeMetadata(batch, IpcOption.DEFAULT)))
                    .setDataBody(ByteString.copyFrom(body.toByteArray()))
                    .build();
        }
    }

    /** 0 for a schema. */
    static long rowsIn(Flight.FlightData data) {
        Message message = Message.getRootAsMessage(data.getDataHeader().asReadOnlyByteBuffer());
        return message.headerType() == MessageHeader.RecordBatch
                ? ((RecordBatch) message.header(new RecordBatch())).length()
                : 0;
    }
}
