package dev.runfold.cluster.net;

import com.google.common.base.Ascii;
import com.google.common.base.Enums;
import com.google.common.base.Throwables;
import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import dev.runfold.cluster.generated.CheckLoadReply;
import dev.runfold.cluster.generated.CheckLoadRequest;
import dev.runfold.cluster.generated.FileChunk;
import dev.runfold.cluster.generated.MaintainReply;
import dev.runfold.cluster.generated.MaintainRequest;
import dev.runfold.cluster.generated.NodeReport;
import dev.runfold.cluster.generated.ProbeReply;
import dev.runfold.cluster.generated.ProbeRequest;
import dev.runfold.cluster.generated.QueryRef;
import dev.runfold.cluster.generated.ReplicaRef;
import dev.runfold.cluster.generated.RestRequest;
import dev.runfold.cluster.generated.SubmitReply;
import dev.runfold.cluster.generated.SubmitRequest;
import dev.runfold.cluster.generated.TermReply;
import dev.runfold.engine.generated.StorageStats;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.wire.Failures;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.ProtoUtils;
import java.net.ConnectException;
import java.util.Objects;

/** The calls that a node answers. Partials travel as Flight's own DoGet. */
public final class Calls {

    public static final String SERVICE = "runfold.cluster.Node";

    /** The id of the node that a call is meant for, or {@link #ANY_NODE}. A call without it is from a client. */
    public static final Metadata.Key<String> ADDRESSEE =
            Metadata.Key.of("runfold-node", Metadata.ASCII_STRING_MARSHALLER);

    public static final String ANY_NODE = "*";

    /** A write's share goes in one message. */
    public static final int MAX_MESSAGE_BYTES = 1 << 30;

    public static final MethodDescriptor<ProbeRequest, ProbeReply> PROBE =
            method("Probe", MethodType.UNARY, ProbeRequest.getDefaultInstance(), ProbeReply.getDefaultInstance());
    public static final MethodDescriptor<SubmitRequest, SubmitReply> SUBMIT =
            method("Submit", MethodType.UNARY, SubmitRequest.getDefaultInstance(), SubmitReply.getDefaultInstance());
    /** Asked of a group's other copies before a read. */
    public static final MethodDescriptor<ReplicaRef, TermReply> TERM =
            method("Term", MethodType.UNARY, ReplicaRef.getDefaultInstance(), TermReply.getDefaultInstance());

    public static final MethodDescriptor<RestRequest, Empty> REST =
            method("Rest", MethodType.UNARY, RestRequest.getDefaultInstance(), Empty.getDefaultInstance());

    /** Has a copy that rests open its group. */
    public static final MethodDescriptor<ReplicaRef, Empty> WAKE =
            method("Wake", MethodType.UNARY, ReplicaRef.getDefaultInstance(), Empty.getDefaultInstance());

    public static final MethodDescriptor<MaintainRequest, MaintainReply> MAINTAIN = method(
            "Maintain", MethodType.UNARY, MaintainRequest.getDefaultInstance(), MaintainReply.getDefaultInstance());
    public static final MethodDescriptor<CheckLoadRequest, CheckLoadReply> CHECK_LOAD = method(
            "CheckLoad", MethodType.UNARY, CheckLoadRequest.getDefaultInstance(), CheckLoadReply.getDefaultInstance());
    public static final MethodDescriptor<Empty, NodeReport> REPORT =
            method("Report", MethodType.UNARY, Empty.getDefaultInstance(), NodeReport.getDefaultInstance());

    public static final MethodDescriptor<Empty, StorageStats> STATS =
            method("Stats", MethodType.UNARY, Empty.getDefaultInstance(), StorageStats.getDefaultInstance());

    /** Streams a copy's files. */
    public static final MethodDescriptor<ReplicaRef, FileChunk> EXPORT = method(
            "Export", MethodType.SERVER_STREAMING, ReplicaRef.getDefaultInstance(), FileChunk.getDefaultInstance());

    /** Keeps a query's snapshots until the call is cancelled or its connection breaks. */
    public static final MethodDescriptor<QueryRef, Empty> HOLD =
            method("Hold", MethodType.SERVER_STREAMING, QueryRef.getDefaultInstance(), Empty.getDefaultInstance());

    private Calls() {}

    public static StatusRuntimeException toStatus(RunfoldException failure) {
        Metadata trailers = new Metadata();
        trailers.put(Failures.CODE, failure.code().name());
        return Status.ABORTED
                .withDescription(Ascii.truncate(String.valueOf(failure.getMessage()), 2000, "..."))
                .asRuntimeException(trailers);
    }

    /** The node's own error if it sent one; anything else means that the node is unavailable. */
    public static RunfoldException failure(String node, Throwable thrown) {
        Status status = Status.fromThrowable(thrown);
        if (isAnswer(thrown)) {
            String code =
                    Objects.requireNonNull(Status.trailersFromThrowable(thrown)).get(Failures.CODE);
            ErrorCode known =
                    Enums.getIfPresent(ErrorCode.class, String.valueOf(code)).or(ErrorCode.INTERNAL);
            boolean aboutNode =
                    known == ErrorCode.UNAVAILABLE || known == ErrorCode.DATA_CORRUPTED || known == ErrorCode.INTERNAL;
            return new RunfoldException(known, (aboutNode ? node + ": " : "") + status.getDescription());
        }
        String why = status.getCause() == null
                ? status.getDescription()
                : Throwables.getRootCause(status.getCause()).getMessage();
        return new RunfoldException(ErrorCode.UNAVAILABLE, node + " does not answer (" + why + ")", thrown);
    }

    /** Whether a failed call is known to have had no effect: the node refused it, or it never left. */
    public static boolean hadNoEffect(Throwable thrown) {
        return isAnswer(thrown)
                || Throwables.getCausalChain(thrown).stream().anyMatch(ConnectException.class::isInstance);
    }

    private static boolean isAnswer(Throwable thrown) {
        Metadata trailers = Status.trailersFromThrowable(thrown);
        return trailers != null && trailers.containsKey(Failures.CODE);
    }

    private static <Q extends Message, R extends Message> MethodDescriptor<Q, R> method(
            String name, MethodType type, Q request, R reply) {
        return MethodDescriptor.newBuilder(ProtoUtils.marshaller(request), ProtoUtils.marshaller(reply))
                .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, name))
                .setType(type)
                .build();
    }
}
