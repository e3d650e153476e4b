package dev.runfold.cluster.liaison;

import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.Expiry;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.Placer;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.engine.backend.LoadWriter;
import dev.runfold.engine.backend.Store;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.Partial;
import dev.runfold.engine.exec.operator.Deletion;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.generated.StorageStats;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** A liaison: a store whose catalog and shards are on the nodes of a cluster. It keeps nothing of its own. */
public final class ClusterStore implements Store {

    private static final Duration FIRST_ELECTION = Duration.ofSeconds(5);

    private final Cluster cluster;
    private final Submitter submitter;
    private final TtlCounts ttlCounts;
    private final Writes writes;
    private final LongSupplier clock;

    private ClusterStore(Cluster cluster, LongSupplier clock) {
        this.cluster = cluster;
        this.clock = clock;
        submitter = new Submitter(cluster);
        ttlCounts = new TtlCounts(cluster, submitter, clock);
        writes = new Writes(cluster, submitter, ttlCounts);
    }

    /** An engine over the cluster that the seeds are in, for which it waits at most {@code wait}. */
    public static Engine engine(Seeds seeds, Duration wait, Settings settings) {
        return new Engine(settings, runtime -> new ClusterStore(seeds.connect(wait), settings::now));
    }

    @Override
    public Catalog catalog() {
        return cluster.confirmed().catalog();
    }

    @Override
    public Catalog knownCatalog() {
        return cluster.current().catalog();
    }

    @Override
    public void change(CatalogChange change) {
        change(change, topology -> true);
    }

    @Override
    public void changeIfNoneBefore(CatalogChange change, Group group, long time, Runnable count) {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        do {
            Predicate<Topology> holds = ttlCounts.begin(group, time);
            count.run();
            if (change(change, holds)) {
                return;
            }
        } while (backoff.again());
        throw new RunfoldException(
                ErrorCode.UNAVAILABLE,
                "old points keep being written to group " + group.name() + "; nothing was changed, try again");
    }

    @Override
    public void write(WriteRequest request) {
        writes.write(request, routed -> {});
    }

    @Override
    public void write(List<Share> shares) {
        writes.write(shares, LoadIds.NONE, routed -> {});
    }

    @Override
    public long delete(Deletion deletion, QueryContext context) {
        return new ClusterDelete(cluster, submitter, deletion, context).run(writes.senders());
    }

    /** Waits a while for stage moves that are due, since a move of the load's times would fail the load. */
    @Override
    public LoadWriter load(Measure measure, long id) {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        boolean waits = measure.changesStage();
        while (waits) {
            Topology topology = cluster.current();
            Group group = topology.groupOf(measure);
            waits = Layouts.nextMove(topology.layout(group.id()), group, clock.getAsLong())
                            .isPresent()
                    && backoff.again();
        }
        return new ClusterLoad(cluster, submitter, writes, ttlCounts, measure, id);
    }

    @Override
    public Partial open(Fragment fragment, QueryContext context) {
        return remote(context).open(fragment, context);
    }

    @Override
    public boolean hasOtherCopies(QueryContext context) {
        return remote(context).hasOtherCopies(context);
    }

    @Override
    public boolean startOver(QueryContext context) {
        return remote(context).startOver(context);
    }

    @Override
    public void maintain(Group group, boolean compact) {
        if (compact) {
            // A node that has just come back must not keep the values that COMPACT erases from the others.
            cluster.recheck(cluster.allPeers());
        }
        Topology topology = cluster.current();
        for (Placement placement : topology.placements(group)) {
            ShardMaintenance shard = new ShardMaintenance(cluster, topology, placement);
            if (compact) {
                shard.compact(submitter);
            } else {
                shard.flush();
            }
        }
    }

    @Override
    public List<List<Expr>> list(SystemTable table, Predicate<String> visibleGroups) {
        ClusterListings listings = new ClusterListings(cluster.current(), cluster.reports());
        return table == SystemTable.NODES ? listings.nodes() : listings.shards(visibleGroups);
    }

    @Override
    public Map<String, StorageStats> stats() {
        Map<String, StorageStats> byName = new HashMap<>();
        cluster.askAll(Calls.STATS)
                .forEach((id, stats) -> byName.put(cluster.current().nameOf(id), stats));
        return byName;
    }

    @Override
    public Stage fit(Stage stage) {
        return Placer.fit(cluster.current(), stage);
    }

    @Override
    public void close() {
        writes.close();
        cluster.close();
    }

    /** Returns false, and changes nothing, if the state does not meet the condition. */
    private boolean change(CatalogChange change, Predicate<Topology> condition) {
        AtomicBoolean met = new AtomicBoolean();
        long firstNew = cluster.current().state().getNextPlacement();
        Topology changed = submitter.update(before -> {
            Catalog after = CatalogRules.apply(before.catalog(), change);
            met.set(condition.test(before));
            if (!met.get() || after.revision() == before.catalog().revision()) {
                return before.state();
            }
            Group was = before.catalog().groups().get(change.groupName());
            Group now = after.groups().get(change.groupName());
            long time = clock.getAsLong();
            if (was != null && now != null && !now.stages().equals(was.stages())) {
                Placer.requireEnoughNodes(before, now);
                if (now.oldestLiveTime(time) < was.oldestLiveTime(time)) {
                    expire(before, was, was.oldestLiveTime(time));
                }
            }
            ClusterState placed = Placer.place(before.with(after), cluster::isUp, time);
            return after.dropsColumnOf(before.catalog())
                    ? placed.toBuilder().setLastColumnDrop(before.version() + 1).build()
                    : placed;
        });
        awaitLeaders(LongStream.range(firstNew, changed.state().getNextPlacement())
                .boxed()
                .collect(Collectors.toSet()));
        return met.get();
    }

    private RemoteQuery remote(QueryContext context) {
        return context.shared(RemoteQuery.class, RemoteQuery.class, query -> new RemoteQuery(cluster, query));
    }

    /** Deletes the points that have expired but are still on disk or moving, which a longer ttl would bring back. */
    private void expire(Topology topology, Group group, long before) {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        while (cluster.current().layout(group.id()).hasMove()) {
            if (!backoff.again()) {
                throw new RunfoldException(
                        ErrorCode.UNAVAILABLE,
                        "a segment of group " + group.name() + " is changing its stage; try again once it has");
            }
        }
        Expiry expiry = Expiry.newBuilder()
                .setBefore(before)
                .setStateVersion(topology.version())
                .build();
        for (Placement placement : topology.placements(group)) {
            // A copy that misses this call deletes the points when it applies the command.
            new ShardMaintenance(cluster, topology, placement).removeExpired(expiry);
            // If a shard finds this stale, the state has changed, and so the alteration starts again.
            submitter.submit(topology, placement, LogCommand.newBuilder().setExpireBefore(before));
        }
    }

    /** Waits briefly for new shards to elect leaders, only so that the next statement need not. */
    private void awaitLeaders(Set<Long> placements) {
        Backoff backoff = new Backoff(FIRST_ELECTION);
        while (!placements.isEmpty() && backoff.again()) {
            cluster.reports().values().stream()
                    .flatMap(report -> report.getReplicasList().stream())
                    .filter(ReplicaReport::getLeader)
                    .forEach(replica -> placements.remove(replica.getPlacement()));
        }
    }
}
