package dev.runfold.cluster.admin;

import com.google.common.collect.Lists;
import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.Standing;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Placer;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Takes a node out of the cluster, after its copies have moved to others. */
public final class Drain {

    private Drain() {}

    /** Returns once the node has left. The moves go on even if the caller does not wait for them. */
    public static void run(Cluster cluster, String name, Consumer<String> progress) {
        Topology begun = new Submitter(cluster).update(topology -> draining(cluster, topology, name));
        Set<String> ids = begun.state().getNodesList().stream()
                .filter(node -> node.getName().equals(name) && node.getStanding() != Standing.ACTIVE)
                .map(NodeEntry::getId)
                .collect(Collectors.toSet());
        Backoff backoff = new Backoff(ChronoUnit.FOREVER.getDuration());
        int told = 0;
        for (Topology now = begun;
                ids.stream().map(now::node).anyMatch(Objects::nonNull) && backoff.again();
                now = cluster.latest()) {
            int left = held(now, ids).size();
            if (left > 0 && left != told) {
                progress.accept(name + " still holds " + left + (left == 1 ? " copy" : " copies"));
            }
            told = left;
        }
    }

    static List<NodeEntry> named(Topology topology, String name) {
        List<NodeEntry> nodes = topology.state().getNodesList();
        if (nodes.stream().noneMatch(node -> node.getName().equals(name))) {
            throw new RunfoldException(
                    ErrorCode.NOT_FOUND,
                    "the cluster has no node " + name
                            + Lookup.suggestion(name, Lists.transform(nodes, NodeEntry::getName)));
        }
        return nodes.stream().filter(node -> node.getName().equals(name)).toList();
    }

    static List<Placement> held(Topology topology, Set<String> nodeIds) {
        return topology.state().getPlacementsList().stream()
                .filter(placement -> !Collections.disjoint(Topology.hosts(placement), nodeIds))
                .toList();
    }

    private static ClusterState draining(Cluster cluster, Topology topology, String name) {
        for (Placement placement : held(
                topology, named(topology, name).stream().map(NodeEntry::getId).collect(Collectors.toSet()))) {
            if (cluster.lacksQuorum(placement)) {
                throw topology.unavailable(
                        placement,
                        "no quorum",
                        "it cannot move; start its nodes, or use `runfold reform` if they are gone for good");
            }
        }
        ClusterState.Builder next = topology.state().toBuilder();
        next.getNodesBuilderList().stream()
                .filter(node -> node.getName().equals(name) && node.getStanding() == Standing.ACTIVE)
                .forEach(node -> node.setStanding(Standing.DRAINING));
        if (next.getNodesList().stream().noneMatch(node -> node.getStanding() == Standing.ACTIVE)) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION, name + " is the last node, so its data has nowhere to go");
        }
        Topology after = topology.with(next.build());
        after.catalog().groups().values().forEach(group -> Placer.requireEnoughNodes(after, group));
        return after.state();
    }
}
