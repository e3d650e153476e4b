package dev.runfold.server.collect;

import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.collector.Otlp;
import dev.runfold.server.limit.Body;
import dev.runfold.server.limit.CallGuard;
import dev.runfold.server.limit.GuardedCall;
import dev.runfold.server.limit.Reservation;
import dev.runfold.server.wire.Failures;
import dev.runfold.server.wire.RawMethods;
import dev.runfold.server.wire.SingleRequest;
import io.grpc.Codec;
import io.grpc.Decompressor;
import io.grpc.DecompressorRegistry;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import java.io.InputStream;
import java.util.Objects;

/** OpenTelemetry's metrics service by gRPC. It expects a {@code CallGuard} to be installed first. */
public final class OtlpService {
    private static final MethodDescriptor<byte[], byte[]> EXPORT = RawMethods.describe(
            "opentelemetry.proto.collector.metrics.v1.MetricsService/Export", MethodDescriptor.MethodType.UNARY);
    private static final Metadata.Key<String> ENCODING =
            Metadata.Key.of("grpc-encoding", Metadata.ASCII_STRING_MARSHALLER);

    private OtlpService() {}

    public static void install(ServerBuilder<?> server, PointStore points, CallGuard guard) {
        server.addService(ServerServiceDefinition.builder(Objects.requireNonNull(EXPORT.getServiceName()))
                        .addMethod(EXPORT, SingleRequest.unary(request -> export(request, points, guard)))
                        .build())
                .decompressorRegistry(DecompressorRegistry.emptyInstance()
                        .with(Codec.Identity.NONE, false)
                        .with(new PassThroughGzip(), false))
                .intercept(new OtlpInterceptor());
    }

    private static byte[] export(byte[] request, PointStore points, CallGuard guard) {
        Session session = GuardedCall.current().caller().session();
        session.require(Right.WRITE, session.defaultGroup());
        try (Reservation reservation = guard.newReservation()) {
            Body body = new Body(reservation, request, request.length);
            return Otlp.PROTOBUF.response(points.store(
                    Otlp.PROTOBUF, body, Compression.ofProtobuf(request), session.defaultGroup(), session));
        } catch (Body.TooLargeException e) {
            throw new RunfoldException(ErrorCode.LIMIT_EXCEEDED, String.valueOf(e.getMessage()), e);
        }
    }

    /** Leaves gzip to the handler, which has a limit and a thread of its own. gRPC would unpack on the event loop. */
    private static final class PassThroughGzip implements Decompressor {
        @Override
        public String getMessageEncoding() {
            return "gzip";
        }

        @Override
        public InputStream decompress(InputStream packed) {
            return packed;
        }
    }

    /** Stands before the guard, so that it sees the guard's refusals too. */
    private static final class OtlpInterceptor implements ServerInterceptor {
        @Override
        public <Q, R> ServerCall.Listener<Q> interceptCall(
                ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
            if (call.getMethodDescriptor().getFullMethodName().equals(EXPORT.getFullMethodName())) {
                return next.startCall(new RetriedCall<>(call), headers);
            }
            if ("gzip".equals(headers.get(ENCODING))) {
                Failures.close(call, Failures.unsupported("gRPC compression, except for OpenTelemetry"));
                return new ServerCall.Listener<>() {};
            }
            return next.startCall(call, headers);
        }
    }

    /** Exporters drop their batch at RESOURCE_EXHAUSTED, UNKNOWN and INTERNAL, and send it again at UNAVAILABLE. */
    private static final class RetriedCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
        RetriedCall(ServerCall<Q, R> call) {
            super(call);
        }

        @Override
        public void close(Status status, Metadata trailers) {
            String code = trailers.get(Failures.CODE);
            boolean retry = code != null && ErrorCode.valueOf(code).isRetryable();
            super.close(retry ? Status.UNAVAILABLE.withDescription(status.getDescription()) : status, trailers);
        }
    }
}
