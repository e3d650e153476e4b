package dev.runfold.banyandb.wire;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.wire.RawMethods;
import dev.runfold.server.wire.SingleRequest;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.protobuf.ProtoServiceDescriptorSupplier;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * Builds a gRPC service from its protobuf descriptor. Handlers get and give bytes: what gRPC's own parser refuses ends
 * a call with no useful message, and it stops at 50 levels of criteria.
 */
public final class WireService {
    /** The levels that criteria may have, as in a statement. */
    public static final int MAX_NESTING = 200;
    /** What BanyanDB's clients accept unless they are told otherwise. */
    public static final int MAX_RESPONSE_BYTES = 16 << 20;

    /** Parsed, a request can take twenty times its size. */
    public static final int MAX_REQUEST_BYTES = 4 << 20;

    /** Two messages for each level of criteria, and those around the innermost value. */
    private static final int MAX_MESSAGE_DEPTH = 2 * MAX_NESTING + 8;

    private final Descriptors.ServiceDescriptor service;
    private final Map<MethodDescriptor<byte[], byte[]>, ServerCallHandler<byte[], byte[]>> methods =
            new LinkedHashMap<>();

    public WireService(Descriptors.FileDescriptor file, String name) {
        service = Objects.requireNonNull(file.findServiceByName(name));
    }

    public static <M> M parse(Parser<M> parser, byte[] request) {
        if (request.length > MAX_REQUEST_BYTES) {
            throw new RunfoldException(ErrorCode.LIMIT_EXCEEDED, "the request is larger than the limit of 4 MiB");
        }
        CodedInputStream in = CodedInputStream.newInstance(request);
        in.setRecursionLimit(MAX_MESSAGE_DEPTH);
        try {
            return parser.parseFrom(in);
        } catch (InvalidProtocolBufferException e) {
            throw String.valueOf(e.getMessage()).contains("levels of nesting")
                    ? tooDeep()
                    : new RunfoldException(ErrorCode.INVALID_DATA, "the request is malformed: " + e.getMessage(), e);
        }
    }

    public static RunfoldException tooDeep() {
        return new RunfoldException(
                ErrorCode.LIMIT_EXCEEDED,
                "the criteria are nested deeper than the limit of " + MAX_NESTING
                        + " levels; IN takes a long list of values");
    }

    public WireService method(String name, ServerCallHandler<byte[], byte[]> handler) {
        MethodDescriptor.MethodType type = service.findMethodByName(name).isClientStreaming()
                ? MethodDescriptor.MethodType.BIDI_STREAMING
                : MethodDescriptor.MethodType.UNARY;
        methods.put(
                RawMethods.describe(MethodDescriptor.generateFullMethodName(service.getFullName(), name), type),
                handler);
        return this;
    }

    public <Q> WireService unary(String name, Parser<Q> parser, Function<Q, Message> answer) {
        return method(name, SingleRequest.unary(request -> {
            Message response = answer.apply(parse(parser, request));
            if (response.getSerializedSize() > MAX_RESPONSE_BYTES) {
                throw new RunfoldException(
                        ErrorCode.RESOURCE_EXHAUSTED,
                        "the list is larger than the limit of 16 MiB; read information_schema over Arrow Flight");
            }
            return response.toByteArray();
        }));
    }

    public ServerServiceDefinition build() {
        ServiceDescriptor.Builder descriptor =
                ServiceDescriptor.newBuilder(service.getFullName()).setSchemaDescriptor(new Reflected(service));
        methods.keySet().forEach(descriptor::addMethod);
        ServerServiceDefinition.Builder definition = ServerServiceDefinition.builder(descriptor.build());
        methods.forEach(definition::addMethod);
        return definition.build();
    }

    private record Reflected(Descriptors.ServiceDescriptor service) implements ProtoServiceDescriptorSupplier {
        @Override
        public Descriptors.ServiceDescriptor getServiceDescriptor() {
            return service;
        }

        @Override
        public Descriptors.FileDescriptor getFileDescriptor() {
            return service.getFile();
        }
    }
}
