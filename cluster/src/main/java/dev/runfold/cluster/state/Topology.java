package dev.runfold.cluster.state;

import com.google.common.collect.Maps;
import com.google.protobuf.ByteString;
import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.Layout;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaRef;
import dev.runfold.cluster.generated.Standing;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogCodec;
import dev.runfold.engine.catalog.EncodedCatalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One {@link ClusterState}, decoded and indexed. Immutable. */
public final class Topology {

    /** The id of the catalog's own placement. */
    public static final long CATALOG = 0;

    private final ClusterState state;
    private final EncodedCatalog encoded;
    private final Catalog catalog;
    private final Map<String, NodeEntry> nodes;
    private final Map<Long, Placement> placements;
    private final Map<ShardKey, Placement> byShard = new HashMap<>();
    private final Map<Long, Group> groups;

    private record ShardKey(long group, String stage, int shard) {}

    public Topology(ClusterState state) {
        this(state, EncodedCatalog.decode(state.getCatalog(), state.getCatalogChanges()));
    }

    private Topology(ClusterState state, EncodedCatalog encoded) {
        this.state = state;
        this.encoded = encoded;
        catalog = encoded.catalog();
        nodes = Maps.uniqueIndex(state.getNodesList(), NodeEntry::getId);
        placements = Maps.uniqueIndex(state.getPlacementsList(), Placement::getId);
        groups = Maps.uniqueIndex(catalog.groups().values(), Group::id);

        state.getPlacementsList()
                .forEach(place ->
                        byShard.put(new ShardKey(place.getGroup(), place.getStage(), place.getShard()), place));
    }

    /** The state of a new cluster of one node. */
    public static ClusterState founding(NodeEntry founder) {
        return ClusterState.newBuilder()
                .setClusterId(UUID.randomUUID().toString())
                .setVersion(1)
                .setCatalog(ByteString.copyFrom(CatalogCodec.encode(Catalog.initial())))
                .addNodes(founder)
                .addPlacements(Placement.newBuilder()
                        .setGeneration(1)
                        .addMembers(founder.getId())
                        .setFounding(true))
                .setNextPlacement(CATALOG + 1)
                .build();
    }

    /** Keeps the catalog's instance if it has not changed, and so the plans that are cached for it. */
    public Topology with(ClusterState next) {
        return next.getCatalog().equals(state.getCatalog())
                ? new Topology(next, encoded.withChanges(next.getCatalogChanges()))
                : new Topology(next);
    }

    public Topology with(Catalog next) {
        EncodedCatalog changed = encoded.next(next);
        return new Topology(States.withCatalog(state, changed), changed);
    }

    public ClusterState state() {
        return state;
    }

    public long version() {
        return state.getVersion();
    }

    public Catalog catalog() {
        return catalog;
    }

    public @Nullable NodeEntry node(String id) {
        return nodes.get(id);
    }

    public boolean isLost(String nodeId) {
        NodeEntry node = nodes.get(nodeId);
        return node == null || node.getStanding() == Standing.LOST || node.getStanding() == Standing.REPLACED;
    }

    public @Nullable Group group(long id) {
        return groups.get(id);
    }

    public @Nullable Measure measure(long id) {
        return catalog.measuresById().get(id);
    }

    /** The group of a measure that must still be there. */
    public Group groupOf(Measure measure) {
        if (measure(measure.id()) == null) {
            throw dropped("measure " + measure.name());
        }
        return catalog.groupOf(measure);
    }

    public @Nullable Placement placement(long id) {
        return placements.get(id);
    }

    public Placement catalogPlacement() {
        return state.getPlacements(0);
    }

    public Placement placement(Group group, String stage, int shard) {
        Placement placement = byShard.get(new ShardKey(group.id(), stage, shard));
        if (placement == null) {
            throw dropped("stage " + stage + " of group " + group.name());
        }
        return placement;
    }

    public List<Placement> placements(Group group) {
        return state.getPlacementsList().stream()
                .filter(placement -> placement.getId() != CATALOG && placement.getGroup() == group.id())
                .toList();
    }

    /** Empty for a group that has no shards yet. */
    public Layout layout(long groupId) {
        return state.getLayoutsOrDefault(groupId, Layout.getDefaultInstance());
    }

    public ReplicaRef ref(Placement placement) {
        return ReplicaRef.newBuilder()
                .setPlacement(placement.getId())
                .setGeneration(placement.getGeneration())
                .setStateVersion(version())
                .build();
    }

    /** The nodes that may hold a copy. */
    public static List<String> hosts(Placement placement) {
        return Stream.concat(placement.getMembersList().stream(), placement.getLeavingList().stream())
                .toList();
    }

    public String nameOf(String nodeId) {
        NodeEntry node = nodes.get(nodeId);
        return node == null ? nodeId : node.getName();
    }

    public String describe(Placement placement) {
        Group group = groups.get(placement.getGroup());
        if (placement.getId() == CATALOG) {
            return "the catalog";
        }
        return "shard " + placement.getShard() + " of " + (group == null ? "a dropped group" : "group " + group.name())
                + ", stage " + placement.getStage();
    }

    /** The error for a shard that lacks something, such as a quorum. It names the shard and its nodes. */
    public RunfoldException unavailable(Placement placement, String lack, String detail) {
        String names = hosts(placement).stream().map(this::nameOf).distinct().collect(Collectors.joining(", "));
        return new RunfoldException(
                ErrorCode.UNAVAILABLE,
                describe(placement) + " has " + lack + " among its nodes (" + names + ")"
                        + (detail.isEmpty() ? "" : ": " + detail));
    }

    public static RunfoldException dropped(String what) {
        return new RunfoldException(ErrorCode.NOT_FOUND, what + " was dropped");
    }
}
