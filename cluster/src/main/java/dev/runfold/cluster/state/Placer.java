package dev.runfold.cluster.state;

import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.PlacementOrBuilder;
import dev.runfold.cluster.generated.Standing;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which nodes should hold each shard. Raft then moves the copies. */
public final class Placer {

    public static final int CATALOG_VOTERS = 3;

    /** Evening out the load is never urgent, and each move copies a whole shard. */
    private static final int MAX_BALANCING_MOVES = 2;

    private final Topology topology;
    private final Predicate<String> up;
    private final ClusterState.Builder next;
    private final List<Placement.Builder> placements = new ArrayList<>();
    private final Multiset<String> load = HashMultiset.create();
    private final Multiset<StageLoad> stageLoad = HashMultiset.create();

    private record StageLoad(String node, long group, String stage) {}

    private Placer(Topology topology, Predicate<String> up) {
        this.topology = topology;
        this.up = up;
        next = topology.state().toBuilder();
    }

    /** Places new shards, forgets dropped ones, repairs and evens out the rest, and lets emptied nodes go. */
    public static ClusterState place(Topology topology, Predicate<String> up, long now) {
        return new Placer(topology, up).place(now);
    }

    /** Refuses a group that has a stage with more copies than nodes to hold them. */
    public static void requireEnoughNodes(Topology topology, Group group) {
        for (Stage stage : group.stages()) {
            int nodes = eligible(topology, stage.nodes()).size();
            if (nodes <= stage.replicas()) {
                throw new RunfoldException(
                        ErrorCode.FAILED_PRECONDITION,
                        "stage " + stage.name() + " of group " + group.name() + " has replicas = " + stage.replicas()
                                + ", so it needs " + (stage.replicas() + 1)
                                + (stage.replicas() == 0 ? " node" : " nodes")
                                + (stage.nodes().isEmpty() ? "" : " with the label " + stage.nodes())
                                + ", and the cluster would have " + nodes + "; add nodes, or lower replicas");
            }
        }
    }

    /** Fits a stage to the cluster: no more copies than nodes, and any node if none has the stage's labels. */
    public static Stage fit(Topology topology, Stage stage) {
        String nodes = eligible(topology, stage.nodes()).isEmpty() ? "" : stage.nodes();
        int replicas = Math.min(stage.replicas(), eligible(topology, nodes).size() - 1);
        return new Stage(stage.name(), stage.ttlNanos(), nodes, replicas);
    }

    private ClusterState place(long now) {
        for (Placement placement : topology.state().getPlacementsList()) {
            if (isNeeded(placement)) {
                placements.add(placement.toBuilder());
                placement.getMembersList().forEach(node -> count(placement, node, 1));
            }
        }
        topology.state().getLayoutsMap().keySet().stream()
                .filter(group -> topology.group(group) == null)
                .forEach(group -> next.removeLayouts(group).removeTtlCounts(group));
        topology.catalog().groups().values().stream()
                .sorted(Comparator.comparingLong(Group::id))
                .forEach(group -> addMissing(group, now));
        // Founders must all start with the same configuration.
        placements.stream()
                .filter(placement -> placement.getSettled() || !placement.getFounding())
                .forEach(this::repair);
        long moving =
                placements.stream().filter(placement -> !placement.getSettled()).count();
        for (Placement.Builder placement : placements) {
            if (moving < MAX_BALANCING_MOVES && balance(placement)) {
                moving++;
            }
        }
        Set<String> hosting = new HashSet<>();
        next.clearPlacements().clearNodes();
        placements.forEach(next::addPlacements);
        next.getPlacementsList().forEach(placement -> hosting.addAll(Topology.hosts(placement)));
        topology.state().getNodesList().stream()
                .filter(node -> node.getStanding() == Standing.ACTIVE || hosting.contains(node.getId()))
                .forEach(next::addNodes);
        return next.build();
    }

    private boolean isNeeded(Placement placement) {
        return placement.getId() == Topology.CATALOG
                || stageOf(placement) != null
                || (topology.group(placement.getGroup()) != null
                        && Layouts.stagesInUse(topology.layout(placement.getGroup()))
                                .contains(placement.getStage()));
    }

    private void addMissing(Group group, long now) {
        if (!next.containsLayouts(group.id())) {
            // The built-in group exists before the nodes have joined, and many clusters never use it.
            if (group.name().equals(Group.PUBLIC)
                    && topology.catalog().measuresById().values().stream()
                            .noneMatch(measure -> measure.name().group().equals(Group.PUBLIC))) {
                return;
            }
            requireEnoughNodes(topology, group);
            next.putLayouts(group.id(), Layouts.wanted(group, now));
        }
        Set<String> placed =
                topology.placements(group).stream().map(Placement::getStage).collect(Collectors.toSet());
        for (Stage stage : group.stages()) {
            for (int shard = 0; shard < group.shards() && !placed.contains(stage.name()); shard++) {
                Placement.Builder placement = Placement.newBuilder()
                        .setId(next.getNextPlacement())
                        .setGroup(group.id())
                        .setStage(stage.name())
                        .setShard(shard)
                        .setGeneration(1)
                        .setFounding(true);
                next.setNextPlacement(placement.getId() + 1);
                placements.add(placement);
                repair(placement);
            }
        }
    }

    private void repair(Placement.Builder placement) {
        Stage stage = stageOf(placement);
        List<String> eligible = eligible(topology, stage == null ? "" : stage.nodes());
        // A stage that was removed keeps its copies until its times have moved.
        int copies = placement.getId() == Topology.CATALOG
                ? Math.min(CATALOG_VOTERS, eligible.size())
                : stage == null ? placement.getMembersCount() : stage.replicas() + 1;
        Comparator<String> best = Comparator.<String, Boolean>comparing(
                        node -> !placement.getMembersList().contains(node))
                .thenComparing(up.negate()::test)
                .thenComparing(leastLoaded(placement));
        // Where too few are eligible, a copy on the wrong node is better than none.
        Stream<String> others = placement.getMembersList().stream().filter(node -> !topology.isLost(node));
        List<String> chosen = Stream.concat(eligible.stream().sorted(best), others)
                .distinct()
                .limit(copies)
                .toList();
        if (!chosen.isEmpty()) {
            setMembers(placement, chosen);
        }
    }

    private boolean balance(Placement.Builder placement) {
        Stage stage = stageOf(placement);
        if (stage == null
                || !placement.getSettled()
                || placement.getFounding()
                || !placement.getMembersList().stream().allMatch(up)) {
            return false;
        }
        String from = Collections.max(placement.getMembersList(), leastLoaded(placement));
        String to = eligible(topology, stage.nodes()).stream()
                .filter(node -> up.test(node) && !placement.getMembersList().contains(node))
                .min(leastLoaded(placement))
                .orElse(from);
        int stageGap = stageLoad(placement, from) - stageLoad(placement, to);
        if (stageGap < 1 || (stageGap == 1 && load.count(from) - load.count(to) < 2)) {
            return false;
        }
        setMembers(
                placement,
                placement.getMembersList().stream()
                        .map(node -> node.equals(from) ? to : node)
                        .toList());
        return true;
    }

    private void setMembers(Placement.Builder placement, List<String> members) {
        if (Set.copyOf(members).equals(Set.copyOf(placement.getMembersList()))) {
            return;
        }
        List<String> leaving = Topology.hosts(placement.build()).stream()
                .filter(node -> !members.contains(node))
                .toList();
        placement.getMembersList().forEach(node -> count(placement, node, -1));
        members.forEach(node -> count(placement, node, 1));
        placement
                .clearMembers()
                .addAllMembers(members)
                .clearLeaving()
                .addAllLeaving(leaving)
                .setFounding(placement.getFounding() && !placement.getSettled())
                .setSettled(false);
    }

    /** Queries are as slow as the node with the most shards of their stage, so that counts first. */
    private Comparator<String> leastLoaded(PlacementOrBuilder placement) {
        return Comparator.<String>comparingInt(node -> stageLoad(placement, node))
                .thenComparingInt(load::count)
                .thenComparing(topology::nameOf);
    }

    private int stageLoad(PlacementOrBuilder placement, String node) {
        return stageLoad.count(new StageLoad(node, placement.getGroup(), placement.getStage()));
    }

    private void count(PlacementOrBuilder placement, String node, int change) {
        if (placement.getId() != Topology.CATALOG) {
            load.setCount(node, load.count(node) + change);
            stageLoad.setCount(
                    new StageLoad(node, placement.getGroup(), placement.getStage()),
                    stageLoad(placement, node) + change);
        }
    }

    private @Nullable Stage stageOf(PlacementOrBuilder placement) {
        Group group = topology.group(placement.getGroup());
        return group == null
                ? null
                : group.stages().stream()
                        .filter(stage -> stage.name().equals(placement.getStage()))
                        .findFirst()
                        .orElse(null);
    }

    /** {@code selector} lists labels, separated by commas, and a node needs them all. */
    private static List<String> eligible(Topology topology, String selector) {
        List<String> labels = Splitter.on(',').trimResults().omitEmptyStrings().splitToList(selector);
        return topology.state().getNodesList().stream()
                .filter(node -> node.getStanding() == Standing.ACTIVE
                        && node.getLabelsList().containsAll(labels))
                .map(NodeEntry::getId)
                .toList();
    }
}
