package dev.runfold.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.protobuf.Timestamp;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.MeasureWire.DataPointValue;
import dev.runfold.banyandb.generated.MeasureWire.WriteRequest;
import dev.runfold.banyandb.generated.ModelWire;
import dev.runfold.banyandb.wire.WireValues;
import dev.runfold.bench.contender.RunningServer;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.memory.DataType;
import dev.runfold.server.wire.RawMethods;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.apache.arrow.flight.AsyncPutListener;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampNanoTZVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Times the same points as a BanyanDB write stream and by DoPut, to a server in another process, until all are durable. The
 * argument {@code streamed} runs only the first way. Any other is the {@code runfold} command of another release, which
 * then gets the same stream.
 */
public final class PointWrites {
    private static final String STREAMED = "streamed";
    private static final int SERIES = 1000;
    private static final int RUNS = 5;

    /** The compilers of client and server take both cores for about this long, most of it for gRPC. */
    private static final Duration FIRST_WARM_UP = Duration.ofSeconds(12);

    private static final Duration LATER_WARM_UP = Duration.ofSeconds(2);

    private static final int MANY = 500_000;
    private static final long START_SECOND = 1_767_225_600L;
    private static final MethodDescriptor<byte[], byte[]> WRITE =
            RawMethods.describe("banyandb.measure.v1.MeasureService/Write", MethodDescriptor.MethodType.BIDI_STREAMING);

    private final RunningServer server;
    private final ManagedChannel channel;

    /** Encoded beforehand, since the client shares the cores with the server. */
    private final List<byte[]> requests = IntStream.range(0, MANY)
            .mapToObj(point -> request(point).toByteArray())
            .toList();

    private interface Writer {
        void write(int points) throws Exception;
    }

    private PointWrites(RunningServer server, ManagedChannel channel) {
        this.server = server;
        this.channel = channel;
    }

    public static void main(String[] arguments) throws Exception {
        boolean onlyStreamed = List.of(arguments).contains(STREAMED);
        measure("This build", RunningServer.serve(), onlyStreamed);
        for (String release : arguments) {
            if (!release.equals(STREAMED)) {
                measure(release, List.of("env", "RUNFOLD_JAVA_OPTS=-Xmx1g", release, "serve"), true);
            }
        }
    }

    private static void measure(String title, List<String> command, boolean onlyStreamed) throws Exception {
        System.out.printf("%n| %s | Points | Points a second |%n|---|--:|--:|%n", title);
        Path directory = Files.createTempDirectory("runfold-points");
        try (BufferAllocator allocator = new RootAllocator();
                RunningServer server = new RunningServer(command, directory, allocator)) {
            ManagedChannel channel = NettyChannelBuilder.forAddress("127.0.0.1", server.port())
                    .usePlaintext()
                    .disableRetry()
                    .directExecutor()
                    .build();
            try {
                new PointWrites(server, channel).report(onlyStreamed);
            } finally {
                channel.shutdownNow();
            }
        } finally {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private void report(boolean onlyStreamed) throws Exception {
        time("`Write`, streamed", FIRST_WARM_UP, MANY, points -> stream(points, Integer.MAX_VALUE));
        if (onlyStreamed) {
            return;
        }
        time("`Write`, waiting for each reply", LATER_WARM_UP, 2_000, points -> stream(points, 1));
        time("`DoPut`, batches of 8,192", LATER_WARM_UP, MANY, points -> put(points, 8192));
        time("`DoPut`, batches of 1", LATER_WARM_UP, 2_000, points -> put(points, 1));
    }

    /** The median of the runs after those that warm up. */
    private void time(String how, Duration warmUp, int points, Writer writer) throws Exception {
        for (long end = System.nanoTime() + warmUp.toNanos(); System.nanoTime() < end; ) {
            nanosOf(points, writer);
        }
        long[] nanos = new long[RUNS];
        for (int run = 0; run < RUNS; run++) {
            nanos[run] = nanosOf(points, writer);
        }
        Arrays.sort(nanos);
        System.out.printf(Locale.ROOT, "| %s | %,d | %,.0f |%n", how, points, points * 1e9 / nanos[RUNS / 2]);
    }

    private long nanosOf(int points, Writer writer) throws Exception {
        run("DROP MEASURE IF EXISTS calls");
        run("CREATE MEASURE calls (service STRING TAG, key STRING TAG, requests INT, latency FLOAT)");
        long start = System.nanoTime();
        writer.write(points);
        long nanos = System.nanoTime() - start;
        check(points);
        return nanos;
    }

    private void check(int points) throws Exception {
        List<Object> stored = new ArrayList<>();
        server.ask(
                "SELECT COUNT(*), SUM(requests) FROM calls",
                batch -> batch.getFieldVectors().forEach(vector -> stored.add(vector.getObject(0))));
        if (!stored.equals(List.of((long) points, points * (points - 1L) / 2))) {
            throw new IllegalStateException(points + " points were sent, and their count and sum are " + stored);
        }
    }

    private void stream(int points, int unanswered) {
        Semaphore room = new Semaphore(Math.min(unanswered, points));
        Semaphore ready = new Semaphore(0);
        CompletableFuture<Status> end = new CompletableFuture<>();
        ClientCall<byte[], byte[]> call = channel.newCall(WRITE, CallOptions.DEFAULT);
        ClientCall.Listener<byte[]> listener = new ClientCall.Listener<>() {
            @Override
            public void onMessage(byte[] reply) {
                room.release();
            }

            @Override
            public void onReady() {
                ready.release();
            }

            @Override
            public void onClose(Status status, Metadata trailers) {
                end.complete(status);
                room.release(points);
                ready.release();
            }
        };
        call.start(listener, new Metadata());
        call.request(Integer.MAX_VALUE);
        for (int point = 0; point < points; point++) {
            room.acquireUninterruptibly();
            while (!call.isReady() && !end.isDone()) {
                ready.acquireUninterruptibly();
            }
            call.sendMessage(requests.get(point));
        }
        call.halfClose();
        if (!end.join().isOk()) {
            throw end.join().asRuntimeException();
        }
    }

    /** With metadata in each request, as the Java client sends it. */
    private static WriteRequest request(int point) {
        return WriteRequest.newBuilder()
                .setMessageId(point + 1L)
                .setMetadata(CommonWire.Metadata.newBuilder().setGroup("public").setName("calls"))
                .setDataPoint(DataPointValue.newBuilder()
                        .setTimestamp(Timestamp.newBuilder().setSeconds(second(point)))
                        .addTagFamilies(ModelWire.TagFamilyForWrite.newBuilder()
                                .addTags(WireValues.tag(DataType.STRING, service(point)))
                                .addTags(WireValues.tag(DataType.STRING, key(point))))
                        .addFields(WireValues.field(DataType.INT, (long) point))
                        .addFields(WireValues.field(DataType.FLOAT, latency(point))))
                .build();
    }

    private void put(int points, int batchRows) throws InterruptedException {
        try (BufferAllocator allocator = new RootAllocator();
                FlightClient flight = FlightGrpcUtils.createFlightClientWithSharedChannel(allocator, channel);
                VectorSchemaRoot batch = VectorSchemaRoot.create(
                        ArrowTypes.schema(
                                List.of("time", "service", "key", "requests", "latency"),
                                List.of(
                                        DataType.TIMESTAMP,
                                        DataType.STRING,
                                        DataType.STRING,
                                        DataType.INT,
                                        DataType.FLOAT)),
                        allocator)) {
            FlightClient.ClientStreamListener upload =
                    flight.startPut(FlightDescriptor.path("public", "calls"), batch, new AsyncPutListener());
            for (int first = 0; first < points; first += batchRows) {
                int rows = Math.min(batchRows, points - first);
                batch.getFieldVectors().forEach(vector -> vector.setInitialCapacity(rows));
                batch.allocateNew();
                for (int row = 0; row < rows; row++) {
                    int point = first + row;
                    ((TimeStampNanoTZVector) batch.getVector(0)).setSafe(row, second(point) * 1_000_000_000L);
                    ((VarCharVector) batch.getVector(1))
                            .setSafe(row, service(point).getBytes(UTF_8));
                    ((VarCharVector) batch.getVector(2)).setSafe(row, key(point).getBytes(UTF_8));
                    ((BigIntVector) batch.getVector(3)).setSafe(row, point);
                    ((Float8Vector) batch.getVector(4)).setSafe(row, latency(point));
                }
                batch.setRowCount(rows);
                upload.putNext();
            }
            upload.completed();
            upload.getResult();
        }
    }

    private static long second(int point) {
        return START_SECOND + point / SERIES * 60L;
    }

    private static String service(int point) {
        return "service-" + point % 20;
    }

    private static String key(int point) {
        return "key-" + point % SERIES;
    }

    private static double latency(int point) {
        return point % 997 / 10.0;
    }

    private void run(String sql) throws Exception {
        server.ask(sql, batch -> {});
    }
}
