package dev.runfold.cluster.net;

import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import dev.runfold.cluster.generated.ProbeReply;
import dev.runfold.cluster.generated.ProbeRequest;
import dev.runfold.error.RunfoldException;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.netty.handler.ssl.SslContext;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The connection to one node, and what is known of its health. Thread-safe. */
public final class Peer implements AutoCloseable {

    /** A node that is silent for this long is taken for dead, and the calls to it are ended. */
    private static final Duration SILENCE = Duration.ofSeconds(5);

    private static final Duration SLOW = Duration.ofMillis(1500);

    /** How far a node may run ahead of the merge, for each stream. */
    private static final int WINDOW_BYTES = 512 << 10;

    private final String id;
    private final String name;
    private final Supplier<ManagedChannel> connector;
    private ManagedChannel channel;
    private @Nullable CompletableFuture<ProbeReply> check;
    private long checkStarted;
    private @Nullable RunfoldException lastFailure;
    private boolean closed;

    Peer(String id, String name, HostAndPort address, SslContext tls) {
        this.id = id;
        this.name = name;
        Metadata headers = new Metadata();
        headers.put(Calls.ADDRESSEE, id);
        connector = () -> NettyChannelBuilder.forAddress(address.getHost(), address.getPort())
                .proxyDetector(target -> null)
                .disableServiceConfigLookUp()
                .disableRetry()
                .directExecutor()
                .flowControlWindow(WINDOW_BYTES)
                .maxInboundMessageSize(Calls.MAX_MESSAGE_BYTES)
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .sslContext(tls)
                .build();
        channel = connector.get();
    }

    public String id() {
        return id;
    }

    public String name() {
        return name;
    }

    /** Whether the last check failed. */
    public synchronized boolean isDown() {
        return lastFailure != null;
    }

    /** Whether the node is down, or has kept a check waiting. */
    public synchronized boolean isSuspect() {
        return isDown() || (check != null && System.nanoTime() - checkStarted > SLOW.toNanos());
    }

    public synchronized String lastError() {
        return lastFailure == null ? "" : String.valueOf(lastFailure.getMessage());
    }

    /** Makes the call in the root context, so that it is not cancelled with the client's call on this thread. */
    public synchronized <Q, R> ClientCall<Q, R> newCall(MethodDescriptor<Q, R> method, CallOptions options) {
        Context previous = Context.ROOT.attach();
        try {
            return channel.newCall(method, options);
        } finally {
            Context.ROOT.detach(previous);
        }
    }

    /** What is chained to the result runs on a network thread, and must not block. */
    public <Q, R> CompletableFuture<R> call(MethodDescriptor<Q, R> method, Q request, Duration limit) {
        CompletableFuture<R> result = new CompletableFuture<>();
        ClientCall<Q, R> call = newCall(method, CallOptions.DEFAULT.withDeadlineAfter(limit));
        Futures.addCallback(
                ClientCalls.futureUnaryCall(call, request),
                new FutureCallback<R>() {
                    @Override
                    public void onSuccess(@Nullable R reply) {
                        result.complete(Objects.requireNonNull(reply));
                    }

                    @Override
                    public void onFailure(Throwable failure) {
                        result.completeExceptionally(failure);
                    }
                },
                Runnable::run);
        return result;
    }

    public <Q, R> Inbound<R> stream(MethodDescriptor<Q, R> method, Q request) {
        return new Inbound<>(name, newCall(method, CallOptions.DEFAULT), request);
    }

    /** Checks that the node is alive, unless a check is under way. */
    @SuppressWarnings("FutureReturnValueIgnored") // The outcome is handed on in the result.
    CompletableFuture<ProbeReply> check(ProbeRequest request) {
        CompletableFuture<ProbeReply> result = new CompletableFuture<>();
        synchronized (this) {
            if (check != null) {
                return check;
            }
            check = result;
            checkStarted = System.nanoTime();
        }
        call(Calls.PROBE, request, SILENCE).whenComplete((reply, failure) -> {
            checked(failure);
            if (failure == null) {
                result.complete(reply);
            } else {
                result.completeExceptionally(failure);
            }
        });
        return result;
    }

    @Override
    public void close() {
        ManagedChannel last;
        synchronized (this) {
            closed = true;
            last = channel;
        }
        last.shutdownNow();
    }

    private void checked(@Nullable Throwable failure) {
        ManagedChannel broken;
        synchronized (this) {
            check = null;
            lastFailure = failure == null ? null : Calls.failure(name, failure);
            if (failure == null || closed) {
                return;
            }
            // A new channel also has no back-off to sit out when the node returns.
            broken = channel;
            channel = connector.get();
        }
        broken.shutdownNow();
    }
}
