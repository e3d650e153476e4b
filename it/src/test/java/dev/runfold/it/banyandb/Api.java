package dev.runfold.it.banyandb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.JsonFormat;
import dev.runfold.banyandb.generated.BydbqlWire;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.MeasureWire.DataPoint;
import dev.runfold.banyandb.generated.MeasureWire.QueryRequest;
import dev.runfold.banyandb.generated.MeasureWire.QueryResponse;
import dev.runfold.banyandb.generated.MeasureWire.WriteRequest;
import dev.runfold.banyandb.generated.MeasureWire.WriteResponse;
import dev.runfold.banyandb.generated.ModelWire.TagValue;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** A plain gRPC client of BanyanDB's API. Requests are written as protobuf JSON, whose quotes may be left out. */
public final class Api implements AutoCloseable {
    static final String ALL_TIME = "timeRange: {begin: '0001-01-01T00:00:00Z', end: '9999-01-01T00:00:00Z'}";

    final ManagedChannel channel;

    public Api(int port, Metadata headers) {
        channel = NettyChannelBuilder.forAddress("127.0.0.1", port)
                .usePlaintext()
                .maxInboundMessageSize(16 << 20)
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .build();
    }

    @SuppressWarnings("unchecked")
    public static <M extends Message> M parse(M type, String json) {
        try {
            Message.Builder builder = type.newBuilderForType();
            JsonFormat.parser().merge(json, builder);
            return (M) builder.build();
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError(json, e);
        }
    }

    static QueryRequest request(String json) {
        return parse(QueryRequest.getDefaultInstance(), json);
    }

    static WriteRequest point(String json) {
        return parse(WriteRequest.getDefaultInstance(), json);
    }

    /** Asserts that the call fails with this status, and returns the message. */
    static String refusal(Status.Code code, Runnable call) {
        Throwable thrown = catchThrowable(call::run);
        assertThat(thrown).as("a failure with " + code).isNotNull();
        assertThat(Status.fromThrowable(thrown).getCode()).as(thrown.toString()).isEqualTo(code);
        return Status.fromThrowable(thrown).getDescription();
    }

    /** Each point as its time, {@code family.tag=value} and {@code field=value}. */
    static List<String> rows(QueryResponse response) {
        List<String> rows = new ArrayList<>();
        for (DataPoint point : response.getDataPointsList()) {
            List<String> cells = new ArrayList<>();
            if (point.hasTimestamp()) {
                cells.add(Instant.ofEpochSecond(
                                point.getTimestamp().getSeconds(),
                                point.getTimestamp().getNanos())
                        .toString());
            }
            point.getTagFamiliesList()
                    .forEach(family -> family.getTagsList()
                            .forEach(tag ->
                                    cells.add(family.getName() + "." + tag.getKey() + "=" + value(tag.getValue()))));
            point.getFieldsList().forEach(field -> cells.add(field.getName() + "=" + value(field.getValue())));
            rows.add(String.join(" ", cells));
        }
        return rows;
    }

    /** What a {@code TagValue} or {@code FieldValue} holds. */
    static Object value(Message value) {
        Object held = Iterables.getOnlyElement(value.getAllFields().values());
        if (held instanceof Timestamp time) {
            return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
        } else if (held instanceof Message wrapper) {
            return wrapper.getField(wrapper.getDescriptorForType().findFieldByNumber(1));
        }
        return held instanceof ByteString bytes ? Arrays.toString(bytes.toByteArray()) : null;
    }

    <R extends Message> R call(String method, Message request, R type) {
        return ClientCalls.blockingUnaryCall(
                channel, describe(method, MethodDescriptor.MethodType.UNARY, type), CallOptions.DEFAULT, request);
    }

    /** Calls a registry's method, such as {@code Group/Create}. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The method's name fixes the type.
    <R extends Message> R registry(String method, String json) {
        String name = method.replace("/", "RegistryService/");
        Descriptors.MethodDescriptor rpc = DatabaseWire.getDescriptor()
                .findServiceByName(MethodDescriptor.extractFullServiceName(name))
                .findMethodByName(MethodDescriptor.extractBareMethodName(name));
        return (R) call("database.v1." + name, parse(typeOf(rpc.getInputType()), json), typeOf(rpc.getOutputType()));
    }

    long revision(String method, String json) {
        return this.<DatabaseWire.Revision>registry(method, json).getModRevision();
    }

    QueryResponse query(QueryRequest request) {
        return call("measure.v1.MeasureService/Query", request, QueryResponse.getDefaultInstance());
    }

    QueryResponse bydbql(String text, String... parameters) {
        BydbqlWire.QueryRequest.Builder request =
                BydbqlWire.QueryRequest.newBuilder().setQuery(text);
        Stream.of(parameters).forEach(json -> request.addParams(parse(TagValue.getDefaultInstance(), json)));
        BydbqlWire.QueryResponse response =
                call("bydbql.v1.BydbQLService/Query", request.build(), BydbqlWire.QueryResponse.getDefaultInstance());
        assertThat(response.hasMeasureResult()).isTrue();
        return response.getMeasureResult();
    }

    /** Sends all on one stream, and only then reads, as BanyanDB lets its clients do. */
    public List<WriteResponse> write(List<? extends Message> requests) {
        Writer writer = new Writer();
        requests.forEach(writer::send);
        return writer.finish();
    }

    /** Runs statements over Flight. */
    void sql(String... statements) {
        for (String statement : statements) {
            flight(new Ticket(statement.getBytes(UTF_8)));
        }
    }

    /** The result as tab-separated lines, the names first. */
    List<String> flight(Ticket ticket) {
        List<String> lines = new ArrayList<>();
        try (BufferAllocator allocator = new RootAllocator();
                FlightClient client = FlightGrpcUtils.createFlightClientWithSharedChannel(allocator, channel);
                FlightStream stream = client.getStream(ticket)) {
            while (stream.next()) {
                stream.getRoot()
                        .contentToTSVString()
                        .lines()
                        .skip(lines.isEmpty() ? 0 : 1)
                        .forEach(lines::add);
            }
        } catch (Exception e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
        return lines;
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    private static Message typeOf(Descriptors.Descriptor type) {
        try {
            Class<?> generated = Class.forName(DatabaseWire.class.getName() + "$" + type.getName());
            return (Message) generated.getMethod("getDefaultInstance").invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(type.getName(), e);
        }
    }

    private static <R extends Message> MethodDescriptor<Message, R> describe(
            String method, MethodDescriptor.MethodType kind, R type) {
        return MethodDescriptor.newBuilder(
                        ProtoUtils.<Message>marshaller(Any.getDefaultInstance()), ProtoUtils.marshaller(type))
                .setFullMethodName("banyandb." + method)
                .setType(kind)
                .build();
    }

    /** A write stream that takes a reply from the server only when asked to. */
    final class Writer {
        private final ClientCall<Message, WriteResponse> call = channel.newCall(
                describe(
                        "measure.v1.MeasureService/Write",
                        MethodDescriptor.MethodType.BIDI_STREAMING,
                        WriteResponse.getDefaultInstance()),
                CallOptions.DEFAULT);
        private final BlockingQueue<Object> events = new LinkedBlockingQueue<>();
        private final Semaphore ready = new Semaphore(0);
        private volatile boolean closed;

        Writer() {
            ClientCall.Listener<WriteResponse> listener = new ClientCall.Listener<>() {
                @Override
                public void onMessage(WriteResponse reply) {
                    events.add(reply);
                }

                @Override
                public void onReady() {
                    ready.release();
                }

                @Override
                public void onClose(Status status, Metadata trailers) {
                    closed = true;
                    events.add(status);
                    ready.release();
                }
            };
            call.start(listener, new Metadata());
        }

        /** Waits while the server is not reading. */
        void send(Message request) {
            while (!call.isReady() && !closed) {
                ready.acquireUninterruptibly();
            }
            call.sendMessage(request);
        }

        WriteResponse next() {
            call.request(1);
            return take();
        }

        List<WriteResponse> finish() {
            call.halfClose();
            call.request(Integer.MAX_VALUE);
            return Stream.generate(this::take).takeWhile(Objects::nonNull).toList();
        }

        private WriteResponse take() {
            Object event = Uninterruptibles.takeUninterruptibly(events);
            if (event instanceof Status status && !status.isOk()) {
                throw status.asRuntimeException();
            }
            return event instanceof WriteResponse reply ? reply : null;
        }
    }
}
