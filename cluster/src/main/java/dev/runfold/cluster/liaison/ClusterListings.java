package dev.runfold.cluster.liaison;

import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.generated.NodeReport;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.generated.Standing;
import dev.runfold.cluster.state.Copies;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.Listings;
import dev.runfold.engine.plan.SystemTable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The rows of SHOW NODES and SHOW SHARDS, from the catalog and from what the nodes report, by node id. */
record ClusterListings(Topology topology, Map<String, NodeReport> reports) {

    List<List<Expr>> nodes() {
        return topology.state().getNodesList().stream()
                .sorted(Comparator.comparing(NodeEntry::getName))
                .map(node -> Listings.row(
                        SystemTable.NODES,
                        node.getName(),
                        topology.catalogPlacement().getMembersList().contains(node.getId()) ? "data,catalog" : "data",
                        node.getAddress(),
                        String.join(",", node.getLabelsList()),
                        stateOf(node)))
                .toList();
    }

    List<List<Expr>> shards(Predicate<String> visibleGroups) {
        return topology.catalog().groups().values().stream()
                .filter(group -> visibleGroups.test(group.name()))
                .sorted(Comparator.comparing(Group::name))
                .flatMap(group -> topology.placements(group).stream().map(placement -> shard(group, placement)))
                .toList();
    }

    private String stateOf(NodeEntry node) {
        if (topology.isLost(node.getId())) {
            return "lost";
        }
        return !reports.containsKey(node.getId())
                ? "down"
                : node.getStanding() == Standing.DRAINING ? "draining" : "up";
    }

    private List<Expr> shard(Group group, Placement placement) {
        Copies copies = Copies.of(placement, reports);
        ReplicaReport best = copies.bestReport();
        return Listings.row(
                SystemTable.SHARDS,
                group.name(),
                placement.getStage(),
                (long) placement.getShard(),
                Topology.hosts(placement).stream()
                        .map(topology::nameOf)
                        .sorted()
                        .collect(Collectors.joining(",")),
                best.getVotersList().stream().filter(copies::isWholeOn).count(),
                best.getParts(),
                best.getRows(),
                best.getBytes(),
                copies.areReadable());
    }
}
