package dev.runfold.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ObjectArrays;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import dev.runfold.server.wire.RawMethods;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.util.List;
import org.xerial.snappy.Snappy;

/** One point of the measure {@code m}, as each collector sends it. */
final class Samples {
    static final long MILLIS = 1_767_225_600_000L;

    /** A write: where it goes, its header, and its body. */
    record Write(String target, String header, byte[] body) {
        Write to(String group) {
            return new Write(target + (target.contains("v2") ? "?bucket=" : "?db=") + group, header, body);
        }

        TestServer.Reply post(TestServer server, String... headers) throws IOException {
            return server.post(target, body, ObjectArrays.concat(headers, header));
        }

        @Override
        public String toString() {
            return target;
        }
    }

    private Samples() {}

    static List<Write> writes() throws IOException {
        byte[] line = ("m value=7 " + MILLIS + "000000").getBytes(UTF_8);
        return List.of(
                new Write("/write", "Content-Type: text/plain", line),
                new Write("/api/v2/write", "Content-Encoding: gzip", TestServer.gzip(line)),
                new Write("/api/v3/write_lp", "Content-Type: text/plain", line),
                new Write("/api/v1/write", "Content-Encoding: snappy", Snappy.compress(remoteWrite())),
                new Write("/v1/metrics", "Content-Type: application/x-protobuf", otlp()));
    }

    static byte[] remoteWrite() {
        UnknownFieldSet.Builder sample = message()
                .addField(1, fixed(Double.doubleToLongBits(7)))
                .mergeField(
                        2, UnknownFieldSet.Field.newBuilder().addVarint(MILLIS).build());
        UnknownFieldSet.Builder label = text(1, "__name__").mergeLengthDelimitedField(2, ByteString.copyFromUtf8("m"));
        return in(1, in(1, label).mergeFrom(in(2, sample).build())).build().toByteArray();
    }

    static byte[] otlp() {
        UnknownFieldSet.Builder point =
                message().addField(3, fixed(MILLIS * 1_000_000)).addField(4, fixed(Double.doubleToLongBits(7)));
        return in(1, in(2, in(2, text(1, "m").mergeFrom(in(5, in(1, point)).build()))))
                .build()
                .toByteArray();
    }

    /** Sends to OTLP's gRPC service, with headers as names and values in turn, and returns the call's status. */
    static Status export(TestServer server, byte[] request, String compression, String... headers) {
        return call(
                server,
                "opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
                request,
                compression,
                headers);
    }

    static Status call(TestServer server, String method, byte[] request, String compression, String... headers) {
        Metadata metadata = new Metadata();
        for (int at = 0; at < headers.length; at += 2) {
            metadata.put(Metadata.Key.of(headers[at], Metadata.ASCII_STRING_MARSHALLER), headers[at + 1]);
        }
        ManagedChannel channel = NettyChannelBuilder.forAddress("127.0.0.1", server.server.port())
                .usePlaintext()
                .intercept(MetadataUtils.newAttachHeadersInterceptor(metadata))
                .build();
        try {
            ClientCalls.blockingUnaryCall(
                    channel,
                    RawMethods.describe(method, MethodDescriptor.MethodType.UNARY),
                    CallOptions.DEFAULT.withCompression(compression),
                    request);
            return Status.OK;
        } catch (StatusRuntimeException e) {
            return e.getStatus();
        } finally {
            channel.shutdownNow();
        }
    }

    private static UnknownFieldSet.Builder message() {
        return UnknownFieldSet.newBuilder();
    }

    private static UnknownFieldSet.Builder in(int number, UnknownFieldSet.Builder inner) {
        return message().mergeLengthDelimitedField(number, inner.build().toByteString());
    }

    private static UnknownFieldSet.Builder text(int number, String text) {
        return message().mergeLengthDelimitedField(number, ByteString.copyFromUtf8(text));
    }

    private static UnknownFieldSet.Field fixed(long bits) {
        return UnknownFieldSet.Field.newBuilder().addFixed64(bits).build();
    }
}
