package dev.runfold.server.limit;

import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.auth.Authenticator;
import dev.runfold.server.auth.Caller;
import dev.runfold.server.auth.RequestHeaders;
import dev.runfold.server.ops.Metrics;
import dev.runfold.server.wire.Failures;
import io.grpc.Codec;
import io.grpc.Context;
import io.grpc.DecompressorRegistry;
import io.grpc.Metadata;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerStreamTracer;
import io.grpc.health.v1.HealthGrpc;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Stands before every gRPC service but health. It authenticates each call, bounds its time and memory, ends it when its
 * user is revoked, and turns what its handler throws into a status. Handlers find their caller through
 * {@link GuardedCall#current()}, and their listeners are free to block. HTTP requests are {@link #admit admitted} to
 * the same limits.
 */
public final class CallGuard implements ServerInterceptor {
    public static final int MAX_INBOUND_BYTES = 64 << 20;

    /** A call is ready while less than this is queued, so the next batch is made while the last is on its way. */
    static final int READY_BYTES = 1 << 20;

    /** How long a client that is out of time has to read why, before what is queued for it is dropped. */
    static final Duration LINGER = Duration.ofMinutes(1);

    private static final int MAX_CALLS = 1024;

    private final Authenticator authenticator;
    private final Metrics metrics;
    private final Duration timeout;
    private final long transferBytes;
    private final Executor executor;
    private final AtomicLong bytesInTransit = new AtomicLong();
    private final Set<OpenCall> open = ConcurrentHashMap.newKeySet();
    private final Set<String> quickMethods = ConcurrentHashMap.newKeySet();
    private final Semaphore permits = new Semaphore(MAX_CALLS);

    /**
     * Makes a guard whose owner calls {@link #sweep} often.
     *
     * @param timeout how long a call may stay open after the client's last message
     * @param transferBytes how much gRPC may hold for all calls together
     */
    public CallGuard(
            Authenticator authenticator, Metrics metrics, Duration timeout, long transferBytes, Executor executor) {
        this.authenticator = authenticator;
        this.metrics = metrics;
        this.timeout = timeout;
        this.transferBytes = transferBytes;
        this.executor = executor;
        metrics.gauge("calls.open", "Calls in progress", open::size);
        metrics.gauge("transit.memory.bytes", "At most this much is queued to or from clients", bytesInTransit::get);
    }

    /** Runs a streaming method's listener, which must never block, on the event loop: that spares thread switches. */
    public void neverBlocks(String fullMethodName) {
        quickMethods.add(fullMethodName);
    }

    public void install(ServerBuilder<?> builder) {
        builder.intercept(this)
                .directExecutor()
                .callExecutor(this::executorFor)
                .maxInboundMessageSize(Integer.MAX_VALUE)
                // The meter counts bytes on the wire, so nothing may grow after it.
                .decompressorRegistry(DecompressorRegistry.emptyInstance().with(Codec.Identity.NONE, false))
                .addStreamTracerFactory(new ServerStreamTracer.Factory() {
                    @Override
                    public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
                        return new CallMeter(new Reservation(bytesInTransit, transferBytes));
                    }
                });
    }

    /** A reservation for bytes on the heap, which has a lower limit than gRPC's native buffers. */
    public Reservation newReservation() {
        return new Reservation(
                bytesInTransit, Math.min(transferBytes, Runtime.getRuntime().maxMemory() / 4));
    }

    /** Counts a call as open, and watches it until {@link #release}. Throws if too many are open. */
    public void admit(OpenCall call) {
        acquirePermit();
        open.add(call);
    }

    /** Does nothing for a call that was not admitted. */
    public void release(OpenCall call) {
        if (open.remove(call)) {
            permits.release();
        }
    }

    /** Ends the calls that were revoked or are out of time at {@code now}, a reading of {@link System#nanoTime}. */
    public void sweep(long now) {
        open.forEach(call -> call.check(now, timeout.toNanos(), LINGER.toNanos()));
    }

    /** Waits for the open calls, and ends those that take longer than {@code gracePeriod}. */
    public void drain(Duration gracePeriod) {
        if (!Uninterruptibles.tryAcquireUninterruptibly(permits, MAX_CALLS, gracePeriod)) {
            RunfoldException stopping = new RunfoldException(ErrorCode.UNAVAILABLE, "the server is shutting down");
            open.forEach(call -> call.fail(stopping));
        }
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        if (HealthGrpc.SERVICE_NAME.equals(call.getMethodDescriptor().getServiceName())) {
            return next.startCall(call, headers);
        }
        Caller caller;
        try {
            caller = authenticator.authenticate(read(headers));
            acquirePermit();
        } catch (RunfoldException refusal) {
            metrics.callEnded(
                    call.getMethodDescriptor().getFullMethodName(),
                    refusal.code().grpcStatus());
            Failures.close(call, refusal);
            return new ServerCall.Listener<>() {};
        }
        CallMeter meter = Objects.requireNonNull(CallMeter.KEY.get());
        GuardedCall<Q, R> guarded = new GuardedCall<>(call, caller, meter);
        meter.onExcess(failure -> executor.execute(() -> guarded.fail(failure)));
        call.setOnReadyThreshold(READY_BYTES);
        open.add(guarded);
        // gRPC cancels its own context once the stream is gone, with all that was queued for it.
        Context.current()
                .addListener(
                        ended -> {
                            release(guarded);
                            metrics.callEnded(
                                    call.getMethodDescriptor().getFullMethodName(),
                                    guarded.outcome().name());
                        },
                        Runnable::run);
        GuardedListener<Q> listener = new GuardedListener<>(
                guarded, hasOneRequest(call) ? MoreExecutors.newSequentialExecutor(executor) : Runnable::run);
        guarded.handle(() -> listener.handler = next.startCall(guarded, headers));
        return listener;
    }

    /**
     * A call with one request starts on the event loop, which can then read that request without waiting for another
     * thread to ask for it. Its handler must do no more than ask until the listener is called.
     */
    private <Q, R> Executor executorFor(ServerCall<Q, R> call, Metadata headers) {
        return (hasOneRequest(call)
                                || quickMethods.contains(
                                        call.getMethodDescriptor().getFullMethodName()))
                        && !authenticator.mayBeSlow(read(headers))
                ? Runnable::run
                : executor;
    }

    private static boolean hasOneRequest(ServerCall<?, ?> call) {
        return call.getMethodDescriptor().getType().clientSendsOneMessage();
    }

    private static RequestHeaders read(Metadata headers) {
        return name -> Objects.requireNonNullElse(
                headers.getAll(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER)), List.of());
    }

    private void acquirePermit() {
        if (!permits.tryAcquire()) {
            throw new RunfoldException(
                    ErrorCode.RESOURCE_EXHAUSTED, "the server has " + MAX_CALLS + " calls open; try again");
        }
    }

    private static final class GuardedListener<Q> extends ServerCall.Listener<Q> {
        private final GuardedCall<Q, ?> call;
        private final Executor inOrder;
        private ServerCall.Listener<Q> handler = new ServerCall.Listener<>() {};

        GuardedListener(GuardedCall<Q, ?> call, Executor inOrder) {
            this.call = call;
            this.inOrder = inOrder;
        }

        @Override
        public void onMessage(Q message) {
            pass(() -> {
                handler.onMessage(message);
                call.heardFromClient();
            });
        }

        @Override
        public void onHalfClose() {
            pass(handler::onHalfClose);
        }

        @Override
        public void onReady() {
            pass(handler::onReady);
        }

        @Override
        public void onCancel() {
            inOrder.execute(call.context().wrap(handler::onCancel));
        }

        /** Runs in place, and needs no order: handlers free what they hold when the context ends. */
        @Override
        public void onComplete() {
            call.context().run(handler::onComplete);
        }

        private void pass(Runnable event) {
            inOrder.execute(() -> call.handle(event));
        }
    }
}
