package dev.runfold.server;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.banyandb.BanyanDb;
import dev.runfold.banyandb.query.PackedMeasureQueries;
import dev.runfold.engine.Engine;
import dev.runfold.engine.backend.Housekeeper;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.auth.Authenticator;
import dev.runfold.server.collect.OtlpService;
import dev.runfold.server.collect.PointStore;
import dev.runfold.server.flight.FlightService;
import dev.runfold.server.http.HttpPort;
import dev.runfold.server.http.Routes;
import dev.runfold.server.limit.CallGuard;
import dev.runfold.server.ops.Metrics;
import dev.runfold.server.ops.QueryLog;
import dev.runfold.server.wire.MessageBuffers;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.netty.channel.ChannelOption;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.arrow.flight.impl.FlightServiceGrpc;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An engine's ports: one for Flight, Flight SQL, BanyanDB's API, OTLP, health and reflection, and one for HTTP. */
public final class RunfoldServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RunfoldServer.class);

    /** Inside the 30 seconds that Kubernetes waits before it kills. */
    private static final Duration DRAIN = Duration.ofSeconds(20);

    private static final long SWEEP_MILLIS = 250;

    /** After this many tasks for calls the server is in use, and needs its cores more than a warm-up. */
    private static final int BUSY_TASKS = 100;

    private final Engine engine;
    private final String host;
    private final boolean encrypted;

    /** The limit on open calls bounds the threads. After shutdown a task runs in place, so that it still cleans up. */
    private final ThreadPoolExecutor calls = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Housekeeper.daemons("runfold-call-%d"),
            (late, pool) -> late.run());

    private final ScheduledExecutorService sweeper =
            Executors.newSingleThreadScheduledExecutor(Housekeeper.daemons("runfold-sweeper-%d"));
    private final HealthStatusManager health = new HealthStatusManager();
    private final Authenticator authenticator;
    private final BufferAllocator allocator;
    private final Metrics metrics;
    private final CallGuard guard;
    private final Server server;
    private final QueryLog log;
    private final PointStore points;
    private @Nullable HttpPort httpPort;
    private @Nullable HttpPort metricsPort;
    private @Nullable ServerWarmUp warmUp;
    private boolean closed;

    private RunfoldServer(Engine engine, ServerOptions options, InetAddress address, @Nullable Tls tls) {
        this.engine = engine;
        host = options.host();
        encrypted = tls != null;
        authenticator = Authenticator.of(options.usersFile());
        NettyServerBuilder builder = NettyServerBuilder.forAddress(new InetSocketAddress(address, options.port()));
        if (tls != null) {
            builder.sslContext(tls.forGrpc());
        }
        long transferBytes = Math.max(Runtime.getRuntime().maxMemory() / 2, 3L * CallGuard.MAX_INBOUND_BYTES);
        allocator = engine.allocator().newChildAllocator("server", 0, transferBytes);
        metrics = new Metrics(options.httpPort() != null || options.metricsPort() != null);
        guard = new CallGuard(authenticator, metrics, engine.settings().queryTimeout(), transferBytes, calls);
        metrics.gauge("query.memory.bytes", "Memory that running queries hold", engine::queryMemoryUsed);
        metrics.gauge("upload.memory.bytes", "Memory of batches being stored", allocator::getAllocatedMemory);
        metrics.storage(engine::storageStats);
        log = new QueryLog(metrics, options.slowQuery());
        points = new PointStore(engine, allocator, log);
        guard.install(builder);
        BanyanDb.install(builder, engine, log, calls);
        guard.neverBlocks(BanyanDb.WRITE);
        OtlpService.install(builder, points, guard);
        server = builder.withChildOption(ChannelOption.ALLOCATOR, MessageBuffers.INSTANCE)
                // Pings find the clients that vanish without closing their connection.
                .keepAliveTime(1, TimeUnit.MINUTES)
                .permitKeepAliveTime(5, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .addService(new FlightService(engine, allocator, log, calls, new PackedMeasureQueries()))
                .addService(health.getHealthService())
                .addService(ProtoReflectionServiceV1.newInstance())
                .build();
    }

    /** Starts listening. The engine must stay open until the server is closed. */
    public static RunfoldServer start(Engine engine, ServerOptions options) {
        InetAddress address = options.safeAddress();
        Tls tls = options.tlsCertificate() == null || options.tlsKey() == null
                ? null
                : Tls.read(options.tlsCertificate(), options.tlsKey());
        RunfoldServer started = new RunfoldServer(engine, options, address, tls);
        try {
            started.listen();
        } catch (IOException e) {
            started.close();
            throw started.cannotListen(options.port(), e);
        }
        try {
            started.listenForHttp(options, address, tls == null ? null : tls.forHttp());
        } catch (RuntimeException e) {
            started.close();
            throw e;
        }
        return started;
    }

    /** Starts a {@link ServerWarmUp}, which a process needs once. */
    public synchronized void warmUp() {
        if (warmUp == null && !closed) {
            warmUp = ServerWarmUp.start(() -> calls.getTaskCount() > BUSY_TASKS);
        }
    }

    public int port() {
        return server.getPort();
    }

    /** The address for clients, such as {@code grpc://127.0.0.1:17912}. */
    public String location() {
        return (encrypted ? "grpc+tls://" : "grpc://") + authority(port());
    }

    /** The address for collectors, such as {@code http://127.0.0.1:18912}, or null if there is no HTTP port. */
    public @Nullable String httpLocation() {
        return httpPort == null ? null : url(httpPort);
    }

    /** The address of the metrics on a port of their own, or null if they have none. */
    public @Nullable String metricsLocation() {
        return metricsPort == null ? null : url(metricsPort) + Routes.METRICS_PATH;
    }

    /** Refuses new calls, gives running ones 20 seconds, and ends the rest with an error. The engine stays open. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        health.enterTerminalState();
        server.shutdown();
        httpPorts().forEach(HttpPort::shutdown);
        guard.drain(DRAIN);
        awaitConnections(Duration.ofSeconds(1));
        server.shutdownNow();
        awaitConnections(DRAIN);
        sweeper.shutdownNow();
        calls.shutdown();
        // Not interrupted: that would close the file that a write is using.
        while (!Uninterruptibles.awaitTerminationUninterruptibly(calls, SWEEP_MILLIS, TimeUnit.MILLISECONDS)) {
            // A COMPACT does not hear that its call has ended.
            engine.interruptMerges();
        }
        httpPorts().forEach(HttpPort::close);
        metrics.close();
        allocator.close();
        if (warmUp != null) {
            warmUp.close();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The sweep reports its own failures.
    private void listen() throws IOException {
        server.start();
        health.setStatus(FlightServiceGrpc.SERVICE_NAME, ServingStatus.SERVING);
        sweeper.scheduleWithFixedDelay(this::sweep, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
    }

    private void listenForHttp(ServerOptions options, InetAddress address, @Nullable SslContext tls) {
        // The metrics come first, so that they win a port that HTTP would only take by default.
        if (options.metricsPort() != null) {
            metricsPort = open(address, options.metricsPort(), tls, newRoutes());
        }
        ServerOptions.Http http = options.httpPort();
        if (http == null) {
            return;
        }
        try {
            httpPort = open(address, http.number(), tls, newRoutes().withData(engine, log, points));
        } catch (RunfoldException e) {
            if (http.required()) {
                throw e;
            }
            LOG.warn("{}; going on without HTTP, for which --http-port chooses another port", e.getMessage());
        }
    }

    private HttpPort open(InetAddress address, int port, @Nullable SslContext tls, Routes routes) {
        try {
            return HttpPort.start(new InetSocketAddress(address, port), tls, routes, calls);
        } catch (IOException | IllegalArgumentException e) {
            throw cannotListen(port, e);
        }
    }

    private Routes newRoutes() {
        return new Routes(host, authenticator, guard, metrics);
    }

    private List<HttpPort> httpPorts() {
        return Stream.of(httpPort, metricsPort).filter(Objects::nonNull).toList();
    }

    private RunfoldException cannotListen(int port, Exception cause) {
        return new RunfoldException(
                ErrorCode.UNAVAILABLE,
                "cannot listen on " + authority(port) + ": "
                        + Throwables.getRootCause(cause).getMessage(),
                cause);
    }

    private String url(HttpPort port) {
        return (encrypted ? "https://" : "http://") + authority(port.port());
    }

    private void sweep() {
        try {
            authenticator.refresh();
            guard.sweep(System.nanoTime());
        } catch (RuntimeException | OutOfMemoryError e) {
            // Letting it escape would end all later sweeps, and with them revocation.
            LOG.error("checking the open calls failed", e);
        }
    }

    private void awaitConnections(Duration limit) {
        try {
            server.awaitTermination(limit.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private String authority(int port) {
        return HostAndPort.fromHost(host) + ":" + port;
    }
}
