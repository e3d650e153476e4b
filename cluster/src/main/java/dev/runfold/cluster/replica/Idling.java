package dev.runfold.cluster.replica;

import com.google.protobuf.Empty;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.RestRequest;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Peer;
import java.time.Duration;
import java.util.Set;
import org.apache.ratis.server.RaftServer.Division;
import org.apache.ratis.server.protocol.TermIndex;

/**
 * Decides when a shard's Raft group rests, and wakes it. The leader decides, and tells the followers as it closes. A
 * follower that misses this calls an election, which opens every copy again. Thread-safe.
 */
final class Idling {

    /** Lengthens the timeout after a short rest: a shard written every minute pays more to elect than to stay open. */
    private static final int SHORT_REST_FACTOR = 6;

    private static final Duration ELECTION_LIMIT = Duration.ofMillis(1500);

    private final RaftHost raft;
    private final RaftMember member;
    private final ReplicaStateMachine machine;
    private final Proposer proposer;
    private final Cluster cluster;
    /** Held until an election ends, so that callers who come meanwhile do not start another on the next copy. */
    private final Object wakeLock = new Object();

    /** The system property is for tests. */
    private final long baseTimeoutNanos =
            Duration.ofMillis(Long.getLong("runfold.idleMillis", 15_000)).toNanos();

    private volatile long idleTimeoutNanos = baseTimeoutNanos;
    private volatile long lastApplied = -1;
    private volatile long changedAt = System.nanoTime();
    private volatile boolean ledToRest;

    Idling(RaftHost raft, RaftMember member, ReplicaStateMachine machine, Proposer proposer, Cluster cluster) {
        this.raft = raft;
        this.member = member;
        this.machine = machine;
        this.proposer = proposer;
        this.cluster = cluster;
    }

    /** Whether this copy leads an idle group, and should {@link #close} it. One thread calls this, and often. */
    boolean isDue(Placement placement) {
        long applied = machine.appliedIndex();
        if (applied != lastApplied) {
            lastApplied = applied;
            changedAt = System.nanoTime();
        }
        return System.nanoTime() - changedAt > idleTimeoutNanos
                && member.whileOpen(division -> leadsInStep(division, placement))
                        .orElse(false);
    }

    /** Closes the group that this copy leads, which takes about a second. */
    @SuppressWarnings("FutureReturnValueIgnored") // A copy that misses the call opens the group again.
    void close(Placement placement) {
        TermIndex end = machine.getLastAppliedTermIndex();
        RestRequest request = RestRequest.newBuilder()
                .setReplica(cluster.current().ref(placement))
                .setTerm(end.getTerm())
                .setIndex(end.getIndex())
                .build();
        member.close(end.getTerm(), placement, division -> {
            if (!endsAt(division, end) || !leadsInStep(division, placement)) {
                return false;
            }
            ledToRest = true;
            for (Peer peer : cluster.peers(placement.getMembersList())) {
                if (!peer.id().equals(raft.self())) {
                    peer.call(Calls.REST, request, ReadIndex.LIMIT);
                }
            }
            return true;
        });
    }

    /** Closes this copy as its leader has, unless its log ends elsewhere than the leader's. */
    void follow(RestRequest request, Placement placement) {
        TermIndex end = TermIndex.valueOf(request.getTerm(), request.getIndex());
        member.close(end.getTerm(), placement, division -> endsAt(division, end));
    }

    /** Opens this copy if it rests, and waits briefly for a leader. */
    void wake(ReadIndex readIndex) {
        member.awaitChange();
        synchronized (wakeLock) {
            RaftMember.Rest rest = member.rest();
            if (rest == null) {
                return;
            }
            boolean early = ledToRest
                    && machine.content().note().getChanges() > 0
                    && System.nanoTime() - changedAt < SHORT_REST_FACTOR * baseTimeoutNanos;
            idleTimeoutNanos = baseTimeoutNanos * (early ? SHORT_REST_FACTOR : 1);
            ledToRest = false;
            raft.withElectionPermit(() -> {
                // A majority that rests has no leader to disturb, so there is no need to wait for one.
                boolean leaderless = readIndex
                        .get()
                        .filter(confirmed -> rest.end().equals(confirmed.restingAt()))
                        .isPresent();
                boolean first = member.rest() != null;
                member.open();
                if (leaderless && first) {
                    raft.campaign(member.id(), rest.end());
                }
                Backoff backoff = new Backoff(ELECTION_LIMIT);
                boolean waits = true;
                while (waits) {
                    waits = !member.whileOpen(Idling::hasLeader).orElse(true) && backoff.again();
                }
            });
        }
    }

    /** Wakes the other copies one at a time, so that they do not split the vote. */
    void wakeOthers(Placement placement) {
        for (Peer peer : cluster.peers(placement.getMembersList())) {
            if (!peer.id().equals(raft.self()) && !peer.isSuspect()) {
                peer.call(Calls.WAKE, cluster.current().ref(placement), ReadIndex.LIMIT)
                        .exceptionally(failure -> Empty.getDefaultInstance())
                        .join();
            }
        }
    }

    private boolean endsAt(Division division, TermIndex end) {
        return division.getInfo().getCurrentTerm() == end.getTerm()
                && end.equals(division.getRaftLog().getLastEntryTermIndex())
                && end.equals(machine.getLastAppliedTermIndex());
    }

    /**
     * Whether this copy leads and every live copy has committed its whole log. One that is down, and behind when it
     * returns, opens the group again.
     */
    private boolean leadsInStep(Division division, Placement placement) {
        long last = division.getRaftLog().getNextIndex() - 1;
        return division.getInfo().isLeaderReady()
                && new RaftMember.Rest(
                                machine.getLastAppliedTermIndex(),
                                Set.copyOf(Replica.ids(division.getRaftConf().getAllPeers())))
                        .suits(placement)
                && !proposer.isBusy()
                && division.getCommitInfos().stream()
                        .allMatch(copy -> copy.getCommitIndex() == last
                                || !cluster.isUp(copy.getServer().getId().toStringUtf8()));
    }

    private static boolean hasLeader(Division division) {
        return division.getInfo().isLeader()
                ? division.getInfo().isLeaderReady()
                : division.getInfo().getLeaderId() != null;
    }
}
