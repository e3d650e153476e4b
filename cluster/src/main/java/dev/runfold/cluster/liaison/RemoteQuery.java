package dev.runfold.cluster.liaison;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.protobuf.Empty;
import dev.runfold.cluster.generated.Layout;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.QueryRef;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Inbound;
import dev.runfold.cluster.net.Peer;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.Partial;
import dev.runfold.engine.exec.exchange.PartialInput;
import dev.runfold.engine.exec.exchange.PartialSource;
import dev.runfold.engine.exec.operator.PieceMerge;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.Frames;
import dev.runfold.frame.generated.PartialIdentity;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One query's routing of fragments to nodes, and the snapshots that it has read there. One thread at a time. */
public final class RemoteQuery implements PartialSource {

    /** A query gives up once one copy has broken off this often. Such a copy is tried last, so no other is better. */
    private static final int MAX_FAILURES_PER_COPY = 3;

    private final Cluster cluster;
    private final QueryContext context;
    private final Map<Peer, Inbound<Empty>> holds = new HashMap<>();
    private final Map<List<Long>, Pin> pins = new HashMap<>();
    private final Map<List<Object>, Traffic> traffic = new HashMap<>();
    private final Multiset<Copy> streamFailures = HashMultiset.create();

    /** Routes every fragment first, so that all of them read the same snapshots even if stages move meanwhile. */
    private Topology topology;

    /** The nodes keep their snapshots under this id, so each attempt has its own. */
    private String id = UUID.randomUUID().toString();

    private boolean hasOtherCopies;
    private boolean mayStartOver;

    private record Copy(long placement, Peer node) {}

    /** Which snapshot of a shard has given rows, if any. All later rows must come from a copy with the same points. */
    static final class Pin {
        @Nullable
        Peer node;

        long changes;

        /** Where the shard's times are looked for instead, if they moved before any row was taken. */
        @Nullable
        Topology movedTo;
    }

    /** The time and bytes of one node's frames for one partial, for EXPLAIN ANALYZE. */
    static final class Traffic {
        long nanos;
        long bytes;
    }

    public RemoteQuery(Cluster cluster, QueryContext context) {
        this.cluster = cluster;
        this.context = context;
        topology = cluster.current();
        context.onClose(() -> holds.values().forEach(Inbound::close));
    }

    /** The fragment names its stage by the clock. Until a move catches up, another stage has some of its times. */
    @Override
    public Partial open(Fragment fragment, QueryContext part) {
        return open(fragment, part, topology);
    }

    @Override
    public boolean hasOtherCopies(QueryContext same) {
        return hasOtherCopies;
    }

    @Override
    public boolean startOver(QueryContext same) {
        if (!mayStartOver) {
            return false;
        }
        mayStartOver = false;
        holds.values().forEach(Inbound::close);
        holds.clear();
        pins.clear();
        id = UUID.randomUUID().toString();
        topology = cluster.current();
        return true;
    }

    /** Notes that a copy no longer serves the snapshot that rows were taken from, and returns the error for that. */
    RunfoldException lost(Placement placement, Peer node, RunfoldException why) {
        mayStartOver = streamFailures.add(new Copy(placement.getId(), node), 1) + 1 < MAX_FAILURES_PER_COPY;
        return why.code() == ErrorCode.DATA_CORRUPTED
                ? why
                : new RunfoldException(
                        ErrorCode.UNAVAILABLE,
                        cluster.current().describe(placement) + " broke off in mid-stream: " + why.getMessage(),
                        why);
    }

    /** Orders nodes: last those whose copy of this shard has broken off, and before them those where another has. */
    Comparator<Peer> byFewestFailures(Placement placement) {
        return Comparator.<Peer>comparingInt(node -> streamFailures.count(new Copy(placement.getId(), node)))
                .thenComparing(node ->
                        streamFailures.stream().anyMatch(copy -> copy.node().equals(node)));
    }

    /** Opens a fragment anew, after a node has said that the layout of its pin's epoch is past. */
    Partial replan(Fragment fragment, Pin pin, long pastEpoch, QueryContext part) {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        Topology later = pin.movedTo == null ? cluster.current() : pin.movedTo;
        while (layout(later, fragment).getEpoch() <= pastEpoch) {
            context.check();
            if (!backoff.again()) {
                throw new RunfoldException(ErrorCode.UNAVAILABLE, "this liaison's catalog is behind that of the nodes");
            }
            later = cluster.latest();
        }
        pin.movedTo = later;
        return open(fragment, part, later);
    }

    Cluster cluster() {
        return cluster;
    }

    /** Registers the query with a node, which keeps the query's snapshots from then on. */
    QueryRef registerWith(Peer node) {
        QueryRef ref = QueryRef.newBuilder()
                .setId(id)
                .setMemory(context.budget().limit())
                .setTimeoutNanos(Math.max(1, context.remainingNanos()))
                .build();
        // A node that was down or starting has refused the hold.
        holds.compute(node, (same, held) -> held == null || held.hasFailed() ? node.stream(Calls.HOLD, ref) : held);
        return ref;
    }

    Traffic traffic(PartialIdentity identity, Peer node) {
        return traffic.computeIfAbsent(List.of(identity, node), key -> {
            Traffic counted = new Traffic();
            context.profile()
                    .note(() -> String.format(
                            Locale.ROOT,
                            "%s: node %s, %.3f ms, %d bytes",
                            Frames.describe(identity),
                            node.name(),
                            counted.nanos / 1e6,
                            counted.bytes));
            return counted;
        });
    }

    private Partial open(Fragment fragment, QueryContext part, Topology routedBy) {
        List<Layouts.Piece> pieces = pieces(routedBy, fragment);
        if (cannotAddUp(fragment, pieces)) {
            return open(fragment, part, afterMove(routedBy, fragment));
        }
        if (pieces.size() > 1) {
            PartialSource sameRoute = (piece, same) -> open(piece, part, routedBy);
            return PieceMerge.of(
                    fragment,
                    pieces.stream()
                            .map(piece -> new PartialInput(fragment.over(piece.times()), sameRoute, part))
                            .toList(),
                    part);
        }
        Pin pin = pin(routedBy, fragment, pieces.get(0));
        if (pin.movedTo != null) {
            return open(fragment, part, pin.movedTo);
        }
        Placement placement = placement(routedBy, fragment, pieces.get(0));
        hasOtherCopies |= Topology.hosts(placement).size() > 1;
        return new RemotePartial(
                this, fragment, placement, layout(routedBy, fragment).getEpoch(), pin, part);
    }

    /** The state after a move that splits the fragment. The rest of the query uses it too for these shards. */
    private Topology afterMove(Topology routedBy, Fragment fragment) {
        List<Pin> passed = pieces(routedBy, fragment).stream()
                .map(piece -> pin(routedBy, fragment, piece))
                .toList();
        Topology later = passed.stream()
                .flatMap(pin -> Stream.ofNullable(pin.movedTo))
                .findFirst()
                .orElseGet(() -> awaitMove(fragment));
        if (passed.stream().anyMatch(pin -> pin.node != null)) {
            mayStartOver = true;
            throw acrossStages(fragment);
        }
        passed.forEach(pin -> pin.movedTo = Objects.requireNonNullElse(pin.movedTo, later));
        return later;
    }

    private Topology awaitMove(Fragment fragment) {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        Topology known = cluster.current();
        for (; cannotAddUp(fragment, pieces(known, fragment)); known = cluster.latest()) {
            context.check();
            if (!backoff.again()) {
                // A running move is worth the query's whole time limit, but one that has not begun is not.
                if (!layout(known, fragment).hasMove()) {
                    throw acrossStages(fragment);
                }
                backoff = new Backoff(Backoff.DEFAULT_LIMIT);
            }
        }
        return known;
    }

    private static RunfoldException acrossStages(Fragment fragment) {
        return new RunfoldException(
                ErrorCode.UNAVAILABLE,
                "the values of " + Frames.describe(fragment.identity())
                        + " lie on both sides of a segment that is due to change its stage; run the query again");
    }

    private Pin pin(Topology routedBy, Fragment fragment, Layouts.Piece piece) {
        return pins.computeIfAbsent(
                List.of(
                        placement(routedBy, fragment, piece).getId(),
                        fragment.measure().id(),
                        layout(routedBy, fragment).getEpoch()),
                key -> new Pin());
    }

    private static Placement placement(Topology routedBy, Fragment fragment, Layouts.Piece piece) {
        return routedBy.placement(
                routedBy.groupOf(fragment.measure()),
                piece.stage(),
                fragment.identity().getShard());
    }

    private static Layout layout(Topology routedBy, Fragment fragment) {
        return routedBy.layout(routedBy.groupOf(fragment.measure()).id());
    }

    private static List<Layouts.Piece> pieces(Topology routedBy, Fragment fragment) {
        return Layouts.pieces(layout(routedBy, fragment), fragment.measure(), fragment.range());
    }

    /**
     * Whether the pieces cannot be merged: distinct counts of a split bucket do not add up, and a counter would lose
     * the step between two pieces.
     */
    private static boolean cannotAddUp(Fragment fragment, List<Layouts.Piece> pieces) {
        if (pieces.size() < 2
                || !(fragment.work() instanceof Fragment.FoldWork folding)
                || (folding.fold().distinctTargets().isEmpty()
                        && !folding.fold().takesSteps())) {
            return false;
        }
        Buckets buckets = folding.fold().takesSteps() ? null : folding.fold().buckets();
        return buckets == null
                || pieces.stream()
                        .skip(1)
                        .map(piece -> piece.times().first())
                        .anyMatch(cut -> buckets.start(buckets.ordinal(cut)) != cut);
    }
}
