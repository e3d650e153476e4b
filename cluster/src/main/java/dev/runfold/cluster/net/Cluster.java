package dev.runfold.cluster.net;

import com.google.common.collect.Maps;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Empty;
import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.generated.NodeReport;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ProbeReply;
import dev.runfold.cluster.generated.ProbeRequest;
import dev.runfold.cluster.state.States;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.backend.Housekeeper;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import io.grpc.MethodDescriptor;
import io.netty.handler.ssl.SslContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One process's view of a cluster: the newest state that it has heard of, and a connection to each node. It checks on
 * every node twice a second, which is also how it hears of changes. Thread-safe.
 */
public final class Cluster implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(Cluster.class);
    private static final long CHECK_MILLIS = 500;
    private static final Duration PROBE_LIMIT = Duration.ofSeconds(5);

    private final ClusterTls tls;
    private final SslContext clientTls;
    private final Consumer<ClusterState> persister;
    private final Map<String, Peer> peers = new ConcurrentHashMap<>();
    private final ScheduledExecutorService monitor =
            Executors.newSingleThreadScheduledExecutor(Housekeeper.daemons("runfold-monitor"));
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private volatile Topology current;
    private volatile String catalogLeader = "";
    private volatile String catalogTrouble = "";
    private volatile boolean closed;

    /** {@code persister} is given each newer state before anything can act on it, so that a node can save it first. */
    @SuppressWarnings("FutureReturnValueIgnored") // The check catches its own failures.
    public Cluster(ClusterState first, ClusterTls tls, Consumer<ClusterState> persister) {
        this.tls = tls;
        this.persister = persister;
        clientTls = tls.forClient();
        current = new Topology(first);
        monitor.scheduleWithFixedDelay(this::checkAll, 0, CHECK_MILLIS, TimeUnit.MILLISECONDS);
    }

    public Topology current() {
        return current;
    }

    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    /** Adopts a committed state if it is newer. One that omits an unknown checkpoint is left to the next check. */
    public synchronized void offer(ClusterState sent) {
        ClusterState state = States.completed(sent, current.state());
        if (state != null
                && state.getVersion() > current.version()
                && state.getClusterId().equals(current.state().getClusterId())
                && !closed) {
            Topology next = current.with(state);
            persister.accept(state);
            current = next;
            listeners.forEach(Runnable::run);
        }
    }

    public Peer peer(String nodeId) {
        NodeEntry node = current.node(nodeId);
        if (node == null || closed) {
            throw new RunfoldException(
                    ErrorCode.UNAVAILABLE,
                    closed ? "this process is stopping" : "node " + nodeId + " has left the cluster");
        }
        return peer(node);
    }

    /** The peers of these nodes in the order given, without those that are lost or replaced. */
    public List<Peer> peers(List<String> nodeIds) {
        Topology topology = current;
        return nodeIds.stream()
                .filter(id -> !topology.isLost(id))
                .map(id -> peer(Objects.requireNonNull(topology.node(id))))
                .toList();
    }

    public List<Peer> allPeers() {
        return peers(
                current.state().getNodesList().stream().map(NodeEntry::getId).toList());
    }

    public boolean isUp(String nodeId) {
        return peers(List.of(nodeId)).stream().anyMatch(peer -> !peer.isDown());
    }

    /** Gives nodes that were down a moment to show that they are back, and counts those that are up. */
    public int recheck(List<Peer> some) {
        awaitAll(some.stream().filter(Peer::isDown).map(this::check).toList(), Duration.ofSeconds(1));
        return (int) some.stream().filter(peer -> !peer.isDown()).count();
    }

    /**
     * The newest state among the reachable nodes, which may be out of date while the catalog has no quorum. That is
     * enough to find a shard, which refuses an old route, but a statement starts from {@link #confirmed}.
     */
    public Topology latest() {
        confirm();
        return current;
    }

    /** A state with every change that was committed before the call. */
    public Topology confirmed() {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        while (!confirm()) {
            Topology known = current;
            if (lacksQuorum(known.catalogPlacement()) || !backoff.again()) {
                throw known.unavailable(known.catalogPlacement(), "no quorum", whyNoQuorum());
            }
        }
        return current;
    }

    /** Waits until this process has the version of the state that a caller already has. */
    public Topology atLeast(long version) {
        Backoff backoff = new Backoff(PROBE_LIMIT);
        while (current.version() < version) {
            if (closed || !backoff.again()) {
                throw new RunfoldException(ErrorCode.UNAVAILABLE, "its catalog is behind the caller's");
            }
        }
        return current;
    }

    /** Whether too few of a Raft group's nodes are alive for it to commit anything. */
    public boolean lacksQuorum(Placement placement) {
        // While the members change, only Raft knows who votes.
        int needed = placement.getSettled() || placement.getFounding() ? placement.getMembersCount() / 2 + 1 : 1;
        List<Peer> hosts = peers(Topology.hosts(placement));
        return closed || (hosts.stream().filter(peer -> !peer.isDown()).count() < needed && recheck(hosts) < needed);
    }

    /** Hands a committed state to every node that answers. */
    public void broadcast(ClusterState state) {
        List<Peer> formerNodes = allPeers();
        long formerCatalog = current.state().getCatalogHash();
        offer(state);
        ProbeRequest news = ProbeRequest.newBuilder()
                .setKnownVersion(Long.MAX_VALUE)
                .setNews(States.abridged(state, formerCatalog))
                .build();
        awaitAll(
                Stream.concat(formerNodes.stream(), allPeers().stream())
                        .distinct()
                        .filter(peer -> !peer.isDown())
                        .map(peer -> peer.call(Calls.PROBE, news, PROBE_LIMIT))
                        .toList(),
                PROBE_LIMIT);
    }

    /** The reports of the nodes that answer, by node id. */
    public Map<String, NodeReport> reports() {
        return askAll(Calls.REPORT);
    }

    /** The replies of the nodes that answer, by node id. */
    public <R> Map<String, R> askAll(MethodDescriptor<Empty, R> method) {
        Map<String, CompletableFuture<R>> calls = new HashMap<>();
        recheck(allPeers());
        allPeers().stream()
                .filter(peer -> !peer.isDown())
                .forEach(peer -> calls.put(peer.id(), peer.call(method, Empty.getDefaultInstance(), PROBE_LIMIT)));
        awaitAll(calls.values(), PROBE_LIMIT);
        return Map.copyOf(Maps.transformValues(
                Maps.filterValues(calls, call -> call.isDone() && !call.isCompletedExceptionally()),
                CompletableFuture::join));
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        monitor.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(monitor);
        peers.values().forEach(Peer::close);
    }

    /** Asks the catalog's leader, and failing that every node. Returns whether the quorum vouched for an answer. */
    private boolean confirm() {
        ProbeRequest request = probe().setConfirm(true).build();
        List<ProbeReply> replies = ask(peers(List.of(catalogLeader)), Peer::isSuspect, request);
        if (replies.stream().noneMatch(ProbeReply::getConfirmed)) {
            replies = ask(allPeers(), Peer::isSuspect, request);
        }
        if (replies.isEmpty() && recheck(allPeers()) > 0) {
            replies = ask(allPeers(), Peer::isDown, request);
        }
        if (replies.isEmpty()) {
            throw new RunfoldException(
                    ErrorCode.UNAVAILABLE,
                    "no node of the cluster can be reached: "
                            + allPeers().stream().map(Peer::lastError).collect(Collectors.joining("; ")));
        }
        catalogTrouble = replies.stream()
                .map(ProbeReply::getCatalogTrouble)
                .filter(trouble -> !trouble.isEmpty())
                .collect(Collectors.joining("; "));
        return replies.stream().anyMatch(ProbeReply::getConfirmed);
    }

    /** Names the nodes that are silent, or whose copy of the catalog is damaged. */
    private String whyNoQuorum() {
        String names = allPeers().stream().filter(Peer::isDown).map(Peer::name).collect(Collectors.joining(", "));
        return Stream.of(names.isEmpty() ? "" : "no answer from " + names, catalogTrouble)
                .filter(reason -> !reason.isEmpty())
                .collect(Collectors.joining("; "));
    }

    /** Waits until a reply is confirmed, or each node has answered or been given up. */
    @SuppressWarnings("FutureReturnValueIgnored") // The calls themselves are read.
    private List<ProbeReply> ask(List<Peer> some, Predicate<Peer> givenUp, ProbeRequest request) {
        Semaphore ended = new Semaphore(0);
        Map<Peer, CompletableFuture<ProbeReply>> calls = new HashMap<>();
        some.stream()
                .filter(givenUp.negate())
                .forEach(peer -> calls.put(peer, peer.call(Calls.PROBE, request, PROBE_LIMIT)));
        calls.values().forEach(call -> call.whenComplete((reply, failure) -> ended.release()));
        List<ProbeReply> replies = new ArrayList<>();
        while (!calls.isEmpty() && replies.stream().noneMatch(ProbeReply::getConfirmed)) {
            boolean anyEnded = Uninterruptibles.tryAcquireUninterruptibly(ended, 100, TimeUnit.MILLISECONDS);
            calls.entrySet().removeIf(call -> {
                boolean done = call.getValue().isDone();
                if (done && !call.getValue().isCompletedExceptionally()) {
                    replies.add(call.getValue().join());
                }
                return done || (!anyEnded && givenUp.test(call.getKey()));
            });
        }
        replies.forEach(this::learn);
        return replies;
    }

    private void learn(ProbeReply reply) {
        if (reply.getConfirmed()) {
            catalogLeader = reply.getCatalogLeader();
        }
        if (reply.hasState()) {
            offer(reply.getState());
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A peer remembers its own failure.
    private void checkAll() {
        try {
            allPeers().forEach(peer -> check(peer).thenAcceptAsync(this::learn, monitor));
            for (Peer peer : List.copyOf(peers.values())) {
                if (current.isLost(peer.id()) && peers.remove(peer.id(), peer)) {
                    peer.close();
                }
            }
        } catch (RuntimeException e) {
            LOG.warn("checking the nodes failed: {}", e.getMessage());
        }
    }

    private CompletableFuture<ProbeReply> check(Peer peer) {
        return peer.check(probe().build());
    }

    private ProbeRequest.Builder probe() {
        ClusterState known = current.state();
        return ProbeRequest.newBuilder().setKnownVersion(known.getVersion()).setKnownCatalog(known.getCatalogHash());
    }

    private Peer peer(NodeEntry node) {
        return peers.computeIfAbsent(node.getId(), id -> {
            HostAndPort address = HostAndPort.fromString(node.getAddress());
            // The check looks the name up, which would hold up other calls here, and with an authority any host is
            // fine.
            if (tls.authority() == null) {
                tls.safeAddress(address);
            }
            return new Peer(id, node.getName(), address, clientTls);
        });
    }

    private static void awaitAll(Collection<? extends CompletableFuture<?>> calls, Duration limit) {
        CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
                .handle((done, failure) -> true)
                .completeOnTimeout(false, limit.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }
}
