package dev.runfold.cluster.liaison;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.runfold.cluster.generated.CheckLoadReply;
import dev.runfold.cluster.generated.CheckLoadRequest;
import dev.runfold.cluster.generated.Layout;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.SubmitReply;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Peer;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.ShardCommands;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.backend.LoadWriter;
import dev.runfold.engine.backend.ShardWrites;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.engine.storage.shard.LoadRules;
import dev.runfold.engine.storage.shard.StagedLoad;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A load through a liaison. All shards check their rows before any commits, and each commits atomically. */
final class ClusterLoad implements LoadWriter {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterLoad.class);

    private final Cluster cluster;
    private final Submitter submitter;
    private final Writes writes;
    private final TtlCounts ttlCounts;
    private final Measure measure;
    private final StagedLoad load;
    private final Map<Long, Target> targets = new TreeMap<>();
    private long rows;

    /** A shard that was sent rows, and the range of their times. */
    private record Target(Placement placement, TimeRange times) {}

    ClusterLoad(Cluster cluster, Submitter submitter, Writes writes, TtlCounts ttlCounts, Measure measure, long id) {
        this.cluster = cluster;
        this.submitter = submitter;
        this.writes = writes;
        this.ttlCounts = ttlCounts;
        this.measure = measure;
        load = new StagedLoad(measure.id(), id);
    }

    @Override
    public void add(Batch points) {
        writes.write(
                WriteRequest.staged(measure, points, load.id()),
                routed -> targets.merge(
                        routed.placement().getId(),
                        new Target(
                                routed.placement(),
                                routed.shares().get(0).batch().times()),
                        (known, added) ->
                                new Target(added.placement(), known.times().hull(added.times()))));
        rows += points.rows();
    }

    @Override
    public LoadCounts commit(LoadRules rules) {
        LogCommand commit = ShardCommands.commit(load, rules, TimeRange.NONE).build();
        Map<Target, CompletableFuture<LoadCounts>> checks = onEach(target -> check(target, commit));
        ShardWrites.awaitStaged(List.copyOf(checks.values()));
        LoadCounts counts =
                checks.values().stream().map(CompletableFuture::join).reduce(LoadCounts.NONE, LoadCounts::plus);
        if (counts.rows() != rows || LoadIds.isOverdue(load.id())) {
            throw ShardWrites.nothingStored(new RunfoldException(
                    ErrorCode.UNAVAILABLE,
                    counts.rows() != rows
                            ? "the shards have " + counts.rows() + " of the load's " + rows + " rows"
                            : "a load may take " + LoadIds.LIMIT.toHours() + " hours, and this one took longer"));
        }
        Map<Target, CompletableFuture<Verdict>> commits = onEach(target -> commit(target, commit));
        Map<String, List<String>> outcomes = new TreeMap<>();
        RunfoldException failure = null;
        for (Map.Entry<Target, CompletableFuture<Verdict>> sent : commits.entrySet()) {
            String outcome = "are stored";
            try {
                sent.getValue().join();
                targets.remove(sent.getKey().placement().getId());
            } catch (CompletionException e) {
                failure = e.getCause() instanceof RunfoldException known
                        ? known
                        : new RunfoldException(ErrorCode.OUTCOME_UNKNOWN, String.valueOf(e.getCause()), e);
                outcome = failure.code() == ErrorCode.OUTCOME_UNKNOWN ? "may be stored" : "are not stored";
            }
            outcomes.computeIfAbsent(outcome, key -> new ArrayList<>())
                    .add(describe(
                            sent.getKey(),
                            Objects.requireNonNull(checks.get(sent.getKey())).join()));
        }
        if (failure != null) {
            throw outcomes.keySet().equals(Set.of("are not stored"))
                    ? ShardWrites.nothingStored(failure)
                    : partly(failure, outcomes);
        }
        return counts;
    }

    @Override
    public void close() {
        try {
            ShardWrites.awaitStaged(List.copyOf(onEach(this::abort).values()));
        } catch (RunfoldException e) {
            LOG.debug("the nodes free what is left of a load into {} once it is overdue", measure.name(), e);
        }
        targets.clear();
    }

    private <T> Map<Target, CompletableFuture<T>> onEach(Function<Target, T> work) {
        return Maps.toMap(
                targets.values(), target -> CompletableFuture.supplyAsync(() -> work.apply(target), writes.senders()));
    }

    /** Has any up-to-date copy of the target's shard check the staged rows against the load's rules. */
    private LoadCounts check(Target target, LogCommand commit) {
        String trouble = "";
        for (Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT); ; ) {
            Topology topology = cluster.current();
            Placement placement = requireUnmoved(topology, target);
            CheckLoadRequest request = CheckLoadRequest.newBuilder()
                    .setReplica(topology.ref(placement))
                    .setCommit(commit.getCommit())
                    .build();
            for (Peer peer : Iterables.filter(cluster.peers(Topology.hosts(placement)), peer -> !peer.isDown())) {
                try {
                    CheckLoadReply reply =
                            peer.call(Calls.CHECK_LOAD, request, LoadIds.LIMIT).join();
                    return new LoadCounts(reply.getRows(), reply.getDuplicates(), reply.getChanged());
                } catch (CompletionException e) {
                    RunfoldException failure = Calls.failure(peer.name(), e);
                    if (failure.code() != ErrorCode.UNAVAILABLE) {
                        throw failure;
                    }
                    trouble = String.valueOf(failure.getMessage());
                }
            }
            if (cluster.lacksQuorum(placement) || !backoff.again()) {
                throw topology.unavailable(placement, "no quorum", trouble);
            }
        }
    }

    /** Any stage move makes a commit stale, so the commit is sent again unless the move is of the load's times. */
    private Verdict commit(Target target, LogCommand commit) {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        for (Topology topology = cluster.current(); ; topology = cluster.latest()) {
            SubmitReply reply =
                    submitter.submitForReply(topology, requireUnmoved(topology, target), commit.toBuilder());
            Verdict verdict = reply.getVerdict();
            if (verdict == Verdict.APPLIED) {
                ttlCounts.afterStoring(reply, target.placement().getGroup(), measure, target.times()::first);
                return verdict;
            } else if (verdict == Verdict.DROPPED) {
                throw Topology.dropped("measure " + measure.name());
            } else if (!backoff.again()) {
                throw moved();
            }
        }
    }

    private Verdict abort(Target target) {
        return submitter.submit(cluster.latest(), target.placement(), ShardCommands.abort(load));
    }

    /** The target's placement, which must still be where its times belong. */
    private Placement requireUnmoved(Topology topology, Target target) {
        Group group = topology.groupOf(measure);
        Layout layout = topology.layout(group.id());
        String stage = target.placement().getStage();
        if (Layouts.holdsBack(layout, measure, target.times())
                || !Layouts.pieces(layout, measure, target.times()).stream()
                        .allMatch(piece -> piece.stage().equals(stage))) {
            throw moved();
        }
        return topology.placement(group, stage, target.placement().getShard());
    }

    private RunfoldException moved() {
        return new RunfoldException(
                ErrorCode.UNAVAILABLE,
                "some rows belong to a segment of group " + measure.name().group()
                        + " that changed its stage during the load; run the load again");
    }

    private static String describe(Target target, LoadCounts counts) {
        return counts.rows() + " rows of shard " + target.placement().getShard() + " in stage "
                + target.placement().getStage() + " ("
                + Times.format(target.times().first()) + " to "
                + Times.format(target.times().last()) + ")";
    }

    private RunfoldException partly(RunfoldException failure, Map<String, List<String>> outcomes) {
        StringBuilder message = new StringBuilder(String.valueOf(failure.getMessage()));
        outcomes.forEach((outcome, shards) -> message.append("; " + String.join(", ", shards) + " " + outcome));
        return new RunfoldException(
                ErrorCode.OUTCOME_UNKNOWN, message + "; " + ShardWrites.retryAdvice(measure), failure);
    }
}
