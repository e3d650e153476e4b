package dev.runfold.cluster.net;

import com.google.common.collect.Iterables;
import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.SubmitReply;
import dev.runfold.cluster.generated.SubmitRequest;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.state.States;
import dev.runfold.cluster.state.Topology;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Submits commands to the leaders of Raft groups. Each is applied at most once, despite retries. Thread-safe. */
public final class Submitter {

    private static final int RECENT_CHANGES = 64;

    /** Only a backstop: a node gives up by itself, and the calls to a silent one are ended. */
    private static final Duration CALL_LIMIT = Duration.ofMinutes(10);

    private final Cluster cluster;
    private final String writer = UUID.randomUUID().toString();
    private final Map<Long, String> leaders = new ConcurrentHashMap<>();
    private final NavigableSet<Long> unfinished = new TreeSet<>();
    private long lastSequence;

    public Submitter(Cluster cluster) {
        this.cluster = cluster;
    }

    /**
     * Returns APPLIED, STALE or DROPPED. After any failure but OUTCOME_UNKNOWN, the command is not applied.
     *
     * @param routedBy the state that the command was made from
     */
    public Verdict submit(Topology routedBy, Placement placement, LogCommand.Builder command) {
        return submitForReply(routedBy, placement, command).getVerdict();
    }

    /** As {@link #submit}, but returns the leader's whole reply. */
    public SubmitReply submitForReply(Topology routedBy, Placement placement, LogCommand.Builder command) {
        long sequence = begin(command);
        try {
            return submit(
                    placement.getId(),
                    command.setStateVersion(routedBy.version())
                            .setEpoch(routedBy.layout(placement.getGroup()).getEpoch())
                            .build());
        } finally {
            finish(sequence);
        }
    }

    /** Changes the cluster's state. {@code change} runs again if another change comes first. */
    public Topology update(Function<Topology, ClusterState> change) {
        for (Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT.multipliedBy(2)); ; ) {
            Topology before = cluster.confirmed();
            ClusterState changed = change.apply(before);
            if (changed.equals(before.state())) {
                return before;
            }
            List<String> recent = changed.getRecentChangesList();
            ClusterState next = changed.toBuilder()
                    .setVersion(before.version() + 1)
                    .clearRecentChanges()
                    .addRecentChanges(UUID.randomUUID().toString())
                    .addAllRecentChanges(Iterables.limit(recent, RECENT_CHANGES))
                    .build();
            long knownCatalog = before.state().getCatalogHash();
            if (submit(
                            before,
                            before.catalogPlacement(),
                            LogCommand.newBuilder().setNextState(States.abridged(next, knownCatalog)))
                    == Verdict.APPLIED) {
                cluster.broadcast(next);
                Topology known = cluster.current();
                return known.version() == next.getVersion() ? known : before.with(next);
            }
            if (!backoff.again()) {
                throw new RunfoldException(
                        ErrorCode.UNAVAILABLE, "the catalog is too busy with other changes; try again");
            }
        }
    }

    private SubmitReply submit(long placementId, LogCommand command) {
        boolean unsure = false;
        String trouble = "";
        for (Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT); ; ) {
            Topology topology = cluster.current();
            Placement placement = topology.placement(placementId);
            if (placement == null) {
                leaders.remove(placementId);
                if (unsure) {
                    throw unknown(Topology.dropped("the shard"));
                }
                return SubmitReply.newBuilder().setVerdict(Verdict.STALE).build();
            }
            boolean hopeless = cluster.lacksQuorum(placement);
            SubmitRequest request = SubmitRequest.newBuilder()
                    .setReplica(topology.ref(placement))
                    .setCommand(command)
                    .build();
            for (Peer peer : hopeless ? List.<Peer>of() : leaderFirst(placement)) {
                try {
                    SubmitReply reply =
                            peer.call(Calls.SUBMIT, request, CALL_LIMIT).join();
                    leaders.put(placementId, reply.getLeader());
                    if (reply.getVerdict() != Verdict.NOT_LEADER && reply.getVerdict() != Verdict.UNSURE) {
                        return reply;
                    }
                    unsure |= reply.getVerdict() == Verdict.UNSURE;
                } catch (CompletionException e) {
                    RunfoldException failure = Calls.failure(peer.name(), e);
                    unsure |= !Calls.hadNoEffect(e);
                    if (failure.code() != ErrorCode.UNAVAILABLE) {
                        throw unsure ? unknown(failure) : failure;
                    }
                    trouble = String.valueOf(failure.getMessage());
                }
            }
            if (hopeless || !backoff.again()) {
                RunfoldException failure = topology.unavailable(placement, "no quorum", trouble);
                throw unsure ? unknown(failure) : failure;
            }
        }
    }

    /** A suspect node is tried only when it may be the leader, since a call to it may hang for seconds. */
    private List<Peer> leaderFirst(Placement placement) {
        String leader = leaders.getOrDefault(placement.getId(), "");
        return cluster.peers(Topology.hosts(placement)).stream()
                .filter(peer -> peer.id().equals(leader) ? !peer.isDown() : !peer.isSuspect())
                .sorted(Comparator.comparing(Peer::isSuspect)
                        .thenComparing(peer -> !peer.id().equals(leader)))
                .toList();
    }

    private static RunfoldException unknown(RunfoldException failure) {
        return new RunfoldException(ErrorCode.OUTCOME_UNKNOWN, String.valueOf(failure.getMessage()), failure);
    }

    private synchronized long begin(LogCommand.Builder command) {
        unfinished.add(++lastSequence);
        command.setWriter(writer).setSequence(lastSequence).setFloor(unfinished.first());
        return lastSequence;
    }

    private synchronized void finish(long sequence) {
        unfinished.remove(sequence);
    }
}
