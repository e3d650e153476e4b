package dev.runfold.cluster.node;

import com.google.protobuf.Empty;
import dev.runfold.cluster.generated.ProbeReply;
import dev.runfold.cluster.generated.ProbeRequest;
import dev.runfold.cluster.generated.QueryRef;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Outbound;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.wire.Failures;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.arrow.flight.impl.FlightServiceGrpc;
import org.jspecify.annotations.Nullable;

/** Answers {@link Calls} and the DoGet of fragments, to members of the cluster alone. */
final class NodeService implements ServerInterceptor {

    private final String self;
    private final Executor streams;
    private volatile @Nullable Member member;
    private volatile boolean isNew;

    NodeService(String self, boolean isNew, Executor streams) {
        this.self = self;
        this.isNew = isNew;
        this.streams = streams;
    }

    /** Until this is called, a new node answers probes that it is in no cluster, so the first seed can start one. */
    void joined() {
        isNew = false;
    }

    /** Until this is called, the node answers that it is starting. */
    void serve(Member joined) {
        member = joined;
    }

    void addTo(NettyServerBuilder server) {
        server.intercept(this)
                .addService(ServerServiceDefinition.builder(Calls.SERVICE)
                        .addMethod(unary(Calls.PROBE, this::probe))
                        .addMethod(unary(Calls.REPORT, request -> member().report()))
                        .addMethod(unary(Calls.STATS, request -> member().stats()))
                        .addMethod(unary(
                                Calls.SUBMIT,
                                request -> member().replicas()
                                        .get(request.getReplica())
                                        .submit(request.getCommand())))
                        .addMethod(unary(
                                Calls.CHECK_LOAD,
                                request -> member().replicas()
                                        .get(request.getReplica())
                                        .readable()
                                        .check(request.getCommit())))
                        .addMethod(unary(
                                Calls.TERM, ref -> member().replicas().get(ref).term()))
                        .addMethod(unary(Calls.REST, request -> {
                            member().replicas().get(request.getReplica()).rest(request);
                            return Empty.getDefaultInstance();
                        }))
                        .addMethod(unary(Calls.WAKE, ref -> {
                            member().replicas().get(ref).wake();
                            return Empty.getDefaultInstance();
                        }))
                        .addMethod(unary(Calls.MAINTAIN, request -> member().maintain(request)))
                        .addMethod(streaming(
                                Calls.EXPORT,
                                (ref, out) -> member().replicas().get(ref).export(out::send)))
                        .addMethod(Calls.HOLD, ServerCalls.asyncServerStreamingCall(this::hold))
                        .build())
                .addService(ServerServiceDefinition.builder(FlightServiceGrpc.SERVICE_NAME)
                        .addMethod(streaming(
                                FlightServiceGrpc.getDoGetMethod(),
                                (ticket, out) -> member().queries().run(ticket, out)))
                        .build());
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        String addressee = headers.get(Calls.ADDRESSEE);
        if (addressee == null) {
            call.close(
                    Status.PERMISSION_DENIED.withDescription(
                            "this is a data node, which answers only its cluster; connect to a liaison"),
                    new Metadata());
        } else if (addressee.equals(self)
                || (addressee.equals(Calls.ANY_NODE)
                        && call.getMethodDescriptor().equals(Calls.PROBE))) {
            return next.startCall(call, headers);
        } else {
            StatusRuntimeException refusal =
                    Calls.toStatus(new RunfoldException(ErrorCode.UNAVAILABLE, "another node has taken its address"));
            call.close(refusal.getStatus(), refusal.getTrailers());
        }
        return new ServerCall.Listener<>() {};
    }

    private ProbeReply probe(ProbeRequest request) {
        return isNew && request.getKnownVersion() == 0
                ? ProbeReply.newBuilder().setNode(self).build()
                : member().probe(request);
    }

    private void hold(QueryRef query, StreamObserver<Empty> observer) {
        Outbound<Empty> out = new Outbound<>(observer);
        try {
            NodeQueries queries = member().queries();
            queries.enter(query);
            out.onCancel(() -> queries.leave(query));
        } catch (RunfoldException e) {
            observer.onError(Calls.toStatus(e));
        }
    }

    private Member member() {
        Member joined = member;
        if (joined == null) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "it is starting");
        }
        return joined;
    }

    private static <Q, R> ServerMethodDefinition<Q, R> unary(MethodDescriptor<Q, R> method, Function<Q, R> work) {
        return ServerMethodDefinition.create(method, ServerCalls.asyncUnaryCall((request, observer) -> {
            try {
                observer.onNext(work.apply(request));
                observer.onCompleted();
            } catch (RuntimeException | OutOfMemoryError e) {
                observer.onError(Calls.toStatus(Failures.explain(e)));
            }
        }));
    }

    /** Runs the work on another thread, since the call's must stay free to hear that the caller is ready for more. */
    private <Q, R> ServerMethodDefinition<Q, R> streaming(
            MethodDescriptor<Q, R> method, BiConsumer<Q, Outbound<R>> work) {
        return ServerMethodDefinition.create(method, ServerCalls.asyncServerStreamingCall((request, observer) -> {
            Outbound<R> out = new Outbound<>(observer);
            streams.execute(() -> out.serve(() -> work.accept(request, out)));
        }));
    }
}
