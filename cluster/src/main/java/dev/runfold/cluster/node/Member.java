package dev.runfold.cluster.node;

import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.MaintainReply;
import dev.runfold.cluster.generated.MaintainRequest;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.generated.NodeReport;
import dev.runfold.cluster.generated.ProbeReply;
import dev.runfold.cluster.generated.ProbeRequest;
import dev.runfold.cluster.generated.Standing;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.replica.NodeContext;
import dev.runfold.cluster.replica.Replica;
import dev.runfold.cluster.replica.Replicas;
import dev.runfold.cluster.replica.Retention;
import dev.runfold.cluster.replica.ShardContent;
import dev.runfold.cluster.state.Placer;
import dev.runfold.cluster.state.States;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.QueryRuntime;
import dev.runfold.engine.Settings;
import dev.runfold.engine.backend.Housekeeper;
import dev.runfold.engine.generated.StorageStats;
import dev.runfold.engine.storage.compact.MergePolicy;
import dev.runfold.engine.storage.shard.StorageMemory;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A node that is in a cluster: its copies, its queries, and the tasks that keep them in order. */
final class Member implements AutoCloseable {

    private static final Duration ROUND = Duration.ofMillis(500);
    private static final Duration QUICK_ROUND = Duration.ofMillis(200);
    private static final Duration RECONNECT_ROUND = Duration.ofSeconds(2);
    private static final Duration SLOW_ROUND = Duration.ofSeconds(10);

    private final NodeEntry self;
    private final Settings settings;
    private final QueryRuntime runtime;
    private final Cluster cluster;
    private final Submitter submitter;
    private final Retention retention;
    private final Housekeeper housekeeper;
    private final Replicas replicas;
    private final NodeQueries queries;
    private final List<PeriodicTask> tasks = new ArrayList<>();
    private final CompletableFuture<String> removed = new CompletableFuture<>();

    Member(
            NodeEntry self,
            Cluster cluster,
            NodeOptions options,
            Settings settings,
            QueryRuntime runtime,
            Executor background)
            throws IOException {
        this.self = self;
        this.cluster = cluster;
        this.settings = settings;
        this.runtime = runtime;
        submitter = new Submitter(cluster);
        retention = new Retention(cluster, settings::now);
        StorageMemory memory = settings.storageMemory();
        AtomicReference<@Nullable Replicas> kept = new AtomicReference<>();
        housekeeper = new Housekeeper(
                () -> Stream.ofNullable(kept.get())
                        .flatMap(all -> all.shards().stream())
                        .toList(),
                memory,
                settings::now);
        replicas = new Replicas(
                self,
                options.data(),
                options.seeds().tls(),
                new NodeContext(cluster, memory, housekeeper, retention, runtime, settings, background));
        kept.set(replicas);
        queries = new NodeQueries(replicas, cluster, runtime, settings);
    }

    /** Returns once the node's stored copies are running again. */
    void start(Consumer<String> beforeMoveStep) throws IOException {
        reconcile();
        StageMover mover = new StageMover(cluster, submitter, runtime, settings, beforeMoveStep);
        PeriodicTask copies = new PeriodicTask("keeping copies", ROUND, this::reconcile);
        cluster.onChange(copies::wake);
        tasks.add(copies);
        tasks.add(new PeriodicTask("changing members", QUICK_ROUND, replicas.membershipReconciler(submitter)::round));
        tasks.add(new PeriodicTask("comparing copies", ROUND, replicas::compareResting));
        tasks.add(new PeriodicTask("reconnecting", RECONNECT_ROUND, replicas::reconnect));
        tasks.add(new PeriodicTask("placing shards", ROUND, this::place));
        tasks.add(new PeriodicTask("moving segments", ROUND, () -> {
            if (leadsCatalog()) {
                mover.round();
            }
        }));
        tasks.add(
                new PeriodicTask("flushing", SLOW_ROUND, () -> replicas.shards().forEach(ShardContent::flushIfIdle)));
        tasks.add(new PeriodicTask(
                "freeing abandoned loads", SLOW_ROUND, new AbandonedLoads(cluster, submitter, replicas)::free));
        tasks.add(new PeriodicTask("expiring points", SLOW_ROUND, retention::confirm));
    }

    /** Completes, with the reason, when the node is no longer part of the cluster. */
    CompletableFuture<String> removed() {
        return removed;
    }

    long activity() {
        return queries.begun()
                + replicas.shards().stream()
                        .mapToLong(shard -> shard.note().getChanges())
                        .sum();
    }

    NodeQueries queries() {
        return queries;
    }

    Replicas replicas() {
        return replicas;
    }

    ProbeReply probe(ProbeRequest request) {
        if (request.hasNews()) {
            cluster.offer(request.getNews());
        }
        ProbeReply.Builder reply = ProbeReply.newBuilder().setNode(self.getId());
        Replica catalog = replicas.catalog();
        if (request.getConfirm() && catalog != null && catalog.isUpToDate()) {
            reply.setConfirmed(true).setCatalogLeader(catalog.leader());
        } else if (request.getConfirm()) {
            replicas.describeFailure(Topology.CATALOG)
                    .ifPresent(trouble -> reply.setCatalogTrouble(self.getName() + ": " + trouble));
        }
        ClusterState state = cluster.current().state();
        return (state.getVersion() > request.getKnownVersion()
                        ? reply.setState(States.abridged(state, request.getKnownCatalog()))
                        : reply)
                .build();
    }

    StorageStats stats() {
        return housekeeper.stats(cluster.current().catalog());
    }

    NodeReport report() {
        return NodeReport.newBuilder().addAllReplicas(replicas.reports()).build();
    }

    MaintainReply maintain(MaintainRequest request) {
        Replica replica = replicas.get(request.getReplica());
        if (request.getPurgeLog()) {
            replica.purgeLog();
            return MaintainReply.getDefaultInstance();
        }
        ShardContent shard = replica.readable();
        housekeeper.flush(shard, 0);
        if (request.hasExpiry()) {
            shard.removeExpired(request.getExpiry());
        }
        if (request.getCompact()) {
            housekeeper.attempt(shard, retention::confirm);
            shard.merge(MergePolicy.COMPACT, settings.now());
        }
        return MaintainReply.newBuilder()
                .setNeedsPurge(shard.keepsDroppedColumns() || replica.logsErasedValues())
                .build();
    }

    @Override
    public void close() throws IOException {
        tasks.forEach(PeriodicTask::stop);
        cluster.close();
        tasks.forEach(PeriodicTask::close);
        housekeeper.close();
        replicas.close();
    }

    /** A node that was given up keeps its files: they may be all that is left of some shard. */
    private void reconcile() throws IOException {
        Topology topology = cluster.current();
        NodeEntry listed = topology.node(self.getId());
        if (listed == null || listed.getStanding() == Standing.LOST) {
            removed.complete("node " + self.getName()
                    + " has been removed from the cluster; with an empty data directory it can join as a new node");
        } else {
            replicas.reconcile(topology);
        }
    }

    /** Every node keeps its own entry in the state up to date, and the catalog's leader places the shards. */
    private void place() {
        change(topology -> topology.node(self.getId()) == null ? topology.state() : Bootstrap.withNode(topology, self));
        if (leadsCatalog()) {
            change(topology -> Placer.place(topology, cluster::isUp, settings.now()));
        }
    }

    private void change(Function<Topology, ClusterState> change) {
        Topology known = cluster.current();
        if (!change.apply(known).equals(known.state())) {
            submitter.update(change);
        }
    }

    private boolean leadsCatalog() {
        Replica catalog = replicas.catalog();
        return catalog != null && catalog.leads();
    }
}
