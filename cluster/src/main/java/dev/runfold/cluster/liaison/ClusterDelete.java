package dev.runfold.cluster.liaison;

import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.SubmitReply;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.ShardCommands;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.backend.ShardDeletes;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.operator.Deletion;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** A delete through a liaison. Like a write, it goes to the stages that store its times, and waits while those move. */
record ClusterDelete(Cluster cluster, Submitter submitter, Deletion deletion, QueryContext context) {
    /** Returns how many points were deleted. The shards work side by side. */
    long run(Executor senders) {
        try {
            // What is sure to fail is refused before any shard has deleted its share.
            Topology topology = awaitUnmoved(cluster.current(), deletion.range());
            for (Layouts.Piece piece : pieces(topology, deletion.range())) {
                for (int shard : deletion.shards()) {
                    Placement placement = placement(topology, piece, shard);
                    if (cluster.lacksQuorum(placement)) {
                        throw topology.unavailable(placement, "no quorum", "");
                    }
                }
            }
        } catch (RunfoldException e) {
            throw ShardDeletes.nothingDeleted(e);
        }
        ShardDeletes outcome = new ShardDeletes();
        CompletableFuture.allOf(deletion.shards().stream()
                        .map(shard -> CompletableFuture.runAsync(() -> deleteInShard(shard, outcome), senders))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
        return outcome.total();
    }

    private void deleteInShard(int shard, ShardDeletes outcome) {
        Deque<TimeRange> left = new ArrayDeque<>(List.of(deletion.range()));
        while (!left.isEmpty()) {
            TimeRange times = left.pop();
            outcome.run(() -> deleteOldest(shard, times, left));
        }
    }

    /** Deletes from the stage that stores the oldest of the times, and adds the later times to {@code left}. */
    private long deleteOldest(int shard, TimeRange times, Deque<TimeRange> left) {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        for (Topology known = cluster.current(); ; known = cluster.latest()) {
            context.check();
            Topology topology = awaitUnmoved(known, times);
            Layouts.Piece piece = pieces(topology, times).get(0);
            Placement placement = placement(topology, piece, shard);
            SubmitReply reply = submitter.submitForReply(
                    topology,
                    placement,
                    ShardCommands.delete(
                            deletion.measure(),
                            piece.times(),
                            deletion.condition(),
                            context.budget().limit(),
                            Math.max(1, context.remainingNanos())));
            if (reply.getVerdict() == Verdict.DROPPED) {
                throw Topology.dropped("measure " + deletion.measure().name());
            } else if (reply.getVerdict() == Verdict.APPLIED) {
                if (piece.times().last() < times.last()) {
                    left.push(new TimeRange(piece.times().last() + 1, times.last()));
                }
                return reply.getDeleted();
            } else if (!backoff.again()) {
                throw new RunfoldException(
                        ErrorCode.UNAVAILABLE, topology.describe(placement) + " changed while the delete was tried");
            }
        }
    }

    /** Waits for a state, no older than the known one, in which none of the times is changing its stage. */
    private Topology awaitUnmoved(Topology known, TimeRange times) {
        Measure measure = deletion.measure();
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        for (Topology topology = known; ; topology = cluster.latest()) {
            if (!Layouts.holdsBack(topology.layout(topology.groupOf(measure).id()), measure, times)) {
                return topology;
            }
            context.check();
            if (!backoff.again()) {
                throw new RunfoldException(
                        ErrorCode.UNAVAILABLE,
                        "the delete reaches into a segment of group "
                                + measure.name().group() + " that is changing its stage; run it again once it has");
            }
        }
    }

    private List<Layouts.Piece> pieces(Topology topology, TimeRange times) {
        return Layouts.pieces(
                topology.layout(topology.groupOf(deletion.measure()).id()), deletion.measure(), times);
    }

    private Placement placement(Topology topology, Layouts.Piece piece, int shard) {
        return topology.placement(topology.groupOf(deletion.measure()), piece.stage(), shard);
    }
}
