package dev.runfold.cluster.node;

import com.google.common.base.Throwables;
import com.google.common.io.Closer;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.ClusterTls;
import dev.runfold.engine.QueryRuntime;
import dev.runfold.engine.Settings;
import dev.runfold.engine.backend.DirectoryLock;
import dev.runfold.engine.backend.Housekeeper;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A process's share of a cluster's data: copies of shards and of the catalog, served to liaisons. */
public final class DataNode implements AutoCloseable {

    private final Closer resources;
    private final NodeEntry self;
    private final Member member;
    private final QueryRuntime runtime;

    private DataNode(NodeOptions options, Settings settings, Consumer<String> beforeMoveStep, Closer resources)
            throws IOException {
        this.resources = resources;
        DirectoryLock lock = DirectoryLock.acquire(options.data());
        resources.register(lock::close);
        NodeDirectory directory = new NodeDirectory(options.data());
        self = directory.identity(options);
        ClusterState state = directory.state();
        runtime = new QueryRuntime(settings, options.data());
        resources.register(runtime::close);

        // A task that comes after shutdown runs on the caller's thread, so that it still frees what it holds.
        ExecutorService calls = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                10,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                Housekeeper.daemons("runfold-node-%d"),
                (late, pool) -> late.run());
        resources.register(() -> {
            calls.shutdown();
            Uninterruptibles.awaitTerminationUninterruptibly(calls);
        });
        NodeService service = new NodeService(self.getId(), state == null, calls);
        Server server = listen(options, service, calls);
        resources.register(() -> stop(server));

        if (state == null) {
            state = Bootstrap.join(self, options.seeds());
            service.joined();
            directory.save(state);
        }
        Cluster cluster = new Cluster(state, options.seeds().tls(), directory::save);
        resources.register(cluster::close);
        member = new Member(self, cluster, options, settings, runtime, calls);
        resources.register(member::close);
        resources.register(server::shutdownNow);
        member.start(beforeMoveStep);
        service.serve(member);
    }

    /** Returns once the node serves. A new node first waits for its cluster, for as long as that takes. */
    public static DataNode start(NodeOptions options, Settings settings) {
        return start(options, settings, group -> {});
    }

    /** For tests, which stop a group's stage move at a step by throwing. */
    public static DataNode start(NodeOptions options, Settings settings, Consumer<String> beforeMoveStep) {
        Closer resources = Closer.create();
        boolean started = false;
        try {
            DataNode node = new DataNode(options, settings, beforeMoveStep, resources);
            started = true;
            return node;
        } catch (IOException e) {
            throw DurableFiles.unwritable(options.data(), e);
        } finally {
            if (!started) {
                close(resources);
            }
        }
    }

    public String name() {
        return self.getName();
    }

    /** Completes, with the reason, once the node has been drained or given up. */
    public CompletableFuture<String> removed() {
        return member.removed();
    }

    /** A number that changes with every write and query. */
    public long activity() {
        return member.activity();
    }

    /** For tests, which break a fragment's stream before any of its messages by throwing. */
    public void beforeMessage(Runnable step) {
        member.queries().beforeMessage(step);
    }

    public int runningFragments() {
        return member.queries().runningFragments();
    }

    public long spillBytesUsed() {
        return runtime.spillBytesUsed();
    }

    public long queryMemoryUsed() {
        return runtime.memoryUsed();
    }

    /** Ends the calls in progress, which liaisons take to other copies, and flushes. */
    @Override
    public synchronized void close() {
        close(resources);
    }

    private static Server listen(NodeOptions options, NodeService service, Executor calls) {
        ClusterTls tls = options.seeds().tls();
        NettyServerBuilder builder = NettyServerBuilder.forAddress(tls.safeAddress(options.address()))
                .sslContext(tls.forServer())
                .executor(calls)
                .maxInboundMessageSize(Calls.MAX_MESSAGE_BYTES)
                // Pings free the snapshots of a liaison that vanished without closing its connection.
                .keepAliveTime(30, TimeUnit.SECONDS);
        service.addTo(builder);
        HostAndPort address = options.raftAddress();
        try {
            // Ratis would end the process with a stack trace if it found its port taken.
            try (ServerSocket trial = new ServerSocket()) {
                trial.bind(tls.safeAddress(address));
            }
            address = options.address();
            return builder.build().start();
        } catch (IOException e) {
            throw new RunfoldException(
                    ErrorCode.UNAVAILABLE,
                    "cannot listen on " + address + ": "
                            + Throwables.getRootCause(e).getMessage(),
                    e);
        }
    }

    private static void stop(Server server) {
        try {
            server.shutdownNow().awaitTermination();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void close(Closer resources) {
        try {
            resources.close();
        } catch (IOException e) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "the node did not stop cleanly: " + e.getMessage(), e);
        }
    }
}
