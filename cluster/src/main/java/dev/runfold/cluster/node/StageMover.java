package dev.runfold.cluster.node;

import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.Layout;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.Move;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.liaison.RemoteQuery;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.ShardCommands;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.QueryRuntime;
import dev.runfold.engine.Settings;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.Partial;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.storage.shard.LoadRules;
import dev.runfold.engine.storage.shard.StagedLoad;
import dev.runfold.engine.storage.write.Router;
import dev.runfold.engine.storage.write.WriteBatch;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/**
 * Moves segments to the stages that their age gives them. A move holds back writes to its times, copies them, flips the
 * layout, and lets the writes go. Every step may be repeated, so a new catalog leader takes up where the last stopped.
 */
final class StageMover {

    private static final long BATCH_BYTES = 4 << 20;
    private static final Duration COPY_LIMIT = Duration.ofDays(1);

    private final Cluster cluster;
    private final Submitter submitter;
    private final QueryRuntime runtime;
    private final Settings settings;
    private final Consumer<String> beforeStep;
    private long lastRound;

    /** For tests, {@code beforeStep} gets the group's name before each step of a move, and may throw to stop it. */
    StageMover(
            Cluster cluster,
            Submitter submitter,
            QueryRuntime runtime,
            Settings settings,
            Consumer<String> beforeStep) {
        this.beforeStep = beforeStep;
        this.cluster = cluster;
        this.submitter = submitter;
        this.runtime = runtime;
        this.settings = settings;
        lastRound = settings.now();
    }

    /** Makes one move in each group that needs one, and raises the first failure once all were tried. */
    void round() {
        // Only what was due a round ago moves, so that queries that read the clock just before find their layout.
        long due = lastRound;
        lastRound = settings.now();
        RunfoldException failure = null;
        for (long group : cluster.current().state().getLayoutsMap().keySet()) {
            try {
                if (cluster.current().layout(group).hasMove()
                        || nextMove(cluster.current(), group, due).isPresent()) {
                    move(group, due);
                }
            } catch (Overtaken e) {
                // Nothing is left to do for this move.
            } catch (RunfoldException e) {
                failure = failure == null && cluster.current().group(group) != null ? e : failure;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void move(long groupId, long due) {
        Topology begun = submitter.update(topology -> nextMove(topology, groupId, due)
                .map(move -> with(topology, groupId, Layouts.begun(topology.layout(groupId), move)))
                .orElse(topology.state()));
        Group group = begun.group(groupId);
        Layout layout = begun.layout(groupId);
        if (group == null || !layout.hasMove()) {
            return;
        }
        Move move = layout.getMove();
        Topology flipped = begun;
        if (!move.getFlipped()) {
            fence(begun, group, move.getSource());
            forEachShare(begun, group, (measure, shard) -> copy(begun, measure, shard, move));
            flipped = replace(groupId, layout, Layouts.flipped(layout));
            layout = Layouts.flipped(layout);
        }
        // Without these fences a late write could reach the target while the source still serves its times, or a late
        // copy could overwrite that write.
        fence(flipped, group, move.getSource());
        fence(flipped, group, move.getTarget());
        // A stage's merges drop only what is older than its times, so what has moved back to a younger one would stay.
        if (Layouts.keepFrom(layout, move.getSource()) <= move.getLast()) {
            Topology moved = flipped;
            forEachShare(
                    moved,
                    group,
                    (measure, shard) -> clear(moved, measure, moved.placement(group, move.getSource(), shard), move));
        }
        replace(groupId, layout, layout.toBuilder().clearMove().build());
    }

    /** The move to begin. None while a shard lacks a quorum, since the move could then hold writes back for long. */
    private Optional<Move> nextMove(Topology topology, long groupId, long due) {
        Group group = topology.group(groupId);
        Layout layout = topology.layout(groupId);
        if (group == null
                || layout.hasMove()
                || Layouts.nextMove(layout, group, lastRound).isEmpty()) {
            return Optional.empty();
        }
        return Layouts.nextMove(layout, group, due)
                .filter(move -> topology.placements(group).stream().noneMatch(cluster::lacksQuorum));
    }

    private static void forEachShare(Topology topology, Group group, ObjIntConsumer<Measure> work) {
        for (Measure measure : topology.catalog().measuresById().values()) {
            if (measure.changesStage() && measure.name().group().equals(group.name())) {
                IntStream.range(0, group.shards()).forEach(shard -> work.accept(measure, shard));
            }
        }
    }

    /** Deletes a measure's points at the move's times from a shard that does not answer for those. */
    private void clear(Topology topology, Measure measure, Placement placement, Move move) {
        submit(
                topology,
                placement,
                ShardCommands.delete(
                        measure, Layouts.times(move), Expr.Literal.TRUE, settings.queryMemory(), COPY_LIMIT.toNanos()));
    }

    private void fence(Topology topology, Group group, String stage) {
        for (int shard = 0; shard < group.shards(); shard++) {
            submit(topology, topology.placement(group, stage, shard), LogCommand.newBuilder());
        }
    }

    /** The copy is a load that replaces the moved times, so that repeating it adds no row twice. */
    private void copy(Topology topology, Measure measure, int shard, Move move) {
        StagedLoad load = new StagedLoad(measure.id(), LoadIds.nextForMove());
        Placement target = topology.placement(topology.groupOf(measure), move.getTarget(), shard);
        try {
            if (stage(topology, measure, move, target, load)) {
                submit(
                        topology,
                        target,
                        ShardCommands.commit(load, new LoadRules(null, false, false), Layouts.times(move)));
            } else {
                // The target may have had these times before, with points that were deleted since.
                clear(topology, measure, target, move);
            }
        } catch (RunfoldException | Overtaken e) {
            // Each round would otherwise leave another copy behind.
            try {
                submitter.submit(cluster.current(), target, ShardCommands.abort(load));
            } catch (RunfoldException again) {
                e.addSuppressed(again);
            }
            throw e;
        }
    }

    /** Stages the moved rows of the source stage's shard of the same number in the target; false if there are none. */
    private boolean stage(Topology topology, Measure measure, Move move, Placement target, StagedLoad load) {
        Fragment everything = Fragment.allPoints(
                measure,
                move.getSource(),
                target.getShard(),
                Layouts.times(move).intersect(new TimeRange(move.getLiveFrom(), Long.MAX_VALUE)),
                topology.catalog().revision());
        boolean anyStaged = false;

        try (Account account = Account.unlimited();
                QueryContext context = runtime.admit(settings.withQueryTimeout(COPY_LIMIT));
                Partial points = new RemoteQuery(cluster, context).open(everything, context)) {
            Batch pending = Batch.empty(measure.types(), account);
            for (boolean more = true; more; ) {
                Batch frame = points.next();
                more = frame != null;
                if (frame != null) {
                    pending.append(frame, 0, frame.rows());
                }
                if (!more
                        || pending.dataBytes()
                                        + (long) pending.rows()
                                                * measure.columns().size()
                                                * Long.BYTES
                                >= BATCH_BYTES) {

                    for (WriteBatch batch : Router.split(WriteRequest.staged(measure, pending, load.id()), 1)
                            .values()) {
                        submit(topology, target, ShardCommands.write(batch));
                        anyStaged = true;
                    }
                    pending.clear();
                }
            }
        }
        return anyStaged;
    }

    private void submit(Topology topology, Placement placement, LogCommand.Builder command) {
        step(topology, placement.getGroup());
        if (submitter.submit(topology, placement, command) == Verdict.STALE) {
            throw new Overtaken();
        }
    }

    private Topology replace(long group, Layout expected, Layout next) {
        return submitter.update(topology -> {
            if (!topology.layout(group).equals(expected)) {
                throw new Overtaken();
            }
            return with(topology, group, next);
        });
    }

    private void step(Topology topology, long groupId) {
        Group group = topology.group(groupId);
        if (group == null) {
            throw new Overtaken();
        }
        beforeStep.accept(group.name());
    }

    private ClusterState with(Topology topology, long group, Layout layout) {
        step(topology, group);
        return topology.state().toBuilder().putLayouts(group, layout).build();
    }

    /** The move was finished by another node, or its group was dropped. */
    private static final class Overtaken extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }
}
