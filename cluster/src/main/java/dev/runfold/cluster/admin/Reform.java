package dev.runfold.cluster.admin;

import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.generated.NodeReport;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.generated.Standing;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Copies;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gives up nodes for good, and starts each Raft group that needed them anew from its best surviving copy. */
public final class Reform {

    /** How far ids and versions jump: past any that the lost catalog can have given out unknown to the survivors. */
    private static final long ID_GAP = 1000;

    private final Topology topology;
    private final Map<String, NodeReport> reports;
    private final boolean acceptDataLoss;
    private final Set<String> gone = new HashSet<>();
    private final List<String> done = new ArrayList<>();

    private Reform(Topology topology, Map<String, NodeReport> reports, boolean acceptDataLoss) {
        this.topology = topology;
        this.reports = reports;
        this.acceptDataLoss = acceptDataLoss;
    }

    /** Returns a line for each Raft group that was re-formed. If one group is refused, nothing is changed. */
    public static List<String> run(Cluster cluster, List<String> names, boolean acceptDataLoss) {
        Topology known = cluster.latest();
        Map<String, NodeReport> reports = cluster.reports();
        Reform trial = new Reform(known, reports, acceptDataLoss);
        ClusterState planned = trial.plan(names);
        if (planned.getPlacements(0).getGeneration() != known.catalogPlacement().getGeneration()) {
            cluster.broadcast(skipIds(known.with(planned)));
            cluster.confirmed();
            return trial.done;
        }
        List<String> done = new ArrayList<>();
        new Submitter(cluster).update(latest -> {
            Reform reform = new Reform(latest, reports, acceptDataLoss);
            ClusterState next = reform.plan(names);
            done.clear();
            done.addAll(reform.done);
            return next;
        });
        return done;
    }

    private ClusterState plan(List<String> names) {
        for (String name : names) {
            List<String> silent = Drain.named(topology, name).stream()
                    .map(NodeEntry::getId)
                    .filter(id -> !reports.containsKey(id))
                    .toList();
            if (silent.isEmpty()) {
                throw new RunfoldException(
                        ErrorCode.FAILED_PRECONDITION,
                        name + " is running; `runfold drain` removes a node that is alive");
            }
            gone.addAll(silent);
        }
        ClusterState.Builder next = topology.state().toBuilder();
        next.getNodesBuilderList().stream()
                .filter(node -> gone.contains(node.getId()))
                .forEach(node -> node.setStanding(Standing.LOST));
        next.getPlacementsBuilderList().stream()
                .filter(placement -> !Collections.disjoint(Topology.hosts(placement.build()), gone))
                .forEach(this::reform);
        return next.build();
    }

    private void reform(Placement.Builder next) {
        Placement placement = next.build();
        Copies copies = Copies.of(placement, reports);
        ReplicaReport best = copies.bestReport();
        List<List<String>> configurations = best.getPreviousVotersCount() == 0
                ? List.of(best.getVotersList())
                : List.of(best.getVotersList(), best.getPreviousVotersList());
        if (configurations.stream().allMatch(voters -> 2 * survivors(voters, copies) > voters.size())) {
            return;
        }
        for (String host : Topology.hosts(placement)) {
            if (survives(host) && !copies.byNode().containsKey(host)) {
                throw new RunfoldException(
                        ErrorCode.FAILED_PRECONDITION,
                        topology.nameOf(host) + " may have the best copy of " + topology.describe(placement)
                                + ", and does not report on it; start it, or name it as gone too");
            }
        }
        // Every acknowledged write is on a majority, so a survivor has it unless the lost nodes are a majority.
        boolean complete = placement.getId() == Topology.CATALOG
                || configurations.stream()
                        .anyMatch(voters -> !voters.isEmpty() && 2 * survivors(voters, copies) >= voters.size());
        String loss = copies.best().isEmpty()
                ? "has no copy left"
                : "may have had acknowledged writes only on the lost nodes";
        if (!complete && !acceptDataLoss) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    topology.describe(placement) + " " + loss
                            + "; nothing was changed, and --accept-data-loss goes on with what is left");
        }
        String founder = copies.best().map(Map.Entry::getKey).orElseGet(() -> Collections.min(reports.keySet()));
        next.setHeirOf(copies.best().isEmpty() ? 0 : placement.getGeneration())
                .setGeneration(placement.getGeneration() + 1)
                .clearMembers()
                .addMembers(founder)
                .clearLeaving()
                .setFounding(true)
                .setSettled(false);
        done.add("re-formed " + topology.describe(placement) + " on " + topology.nameOf(founder)
                + (complete ? "" : "; it " + loss));
    }

    /** Counts the voters that are left. A copy with a cut log is not one, as it may lack acknowledged writes. */
    private long survivors(List<String> voters, Copies copies) {
        return voters.stream()
                .filter(node -> survives(node)
                        && (copies.isWholeOn(node) || !copies.byNode().containsKey(node)))
                .count();
    }

    private boolean survives(String node) {
        return !gone.contains(node) && !topology.isLost(node);
    }

    private static ClusterState skipIds(Topology planned) {
        Catalog catalog = planned.catalog();
        ClusterState.Builder next = planned
                .with(new Catalog(
                        catalog.revision() + ID_GAP,
                        catalog.groups(),
                        catalog.measures(),
                        catalog.views(),
                        catalog.registry(),
                        catalog.pending()))
                .state()
                .toBuilder();
        planned.state()
                .getLayoutsMap()
                .forEach((group, layout) -> next.putLayouts(
                        group,
                        layout.toBuilder().setEpoch(layout.getEpoch() + ID_GAP).build()));
        return next.setVersion(planned.version() + ID_GAP)
                .setNextPlacement(next.getNextPlacement() + ID_GAP * ID_GAP)
                .build();
    }
}
