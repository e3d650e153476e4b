package dev.runfold.cluster.replica;

import dev.runfold.cluster.generated.LogEnd;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaRef;
import dev.runfold.cluster.generated.TermReply;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Peer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;

/**
 * Finds how much of its log a copy must have applied to answer a read. Ratis's own read index will not do: its leader
 * skips the check with the quorum while the commit index stands still, as it does once the leader is cut off.
 *
 * <p>A round asks every voter for its term. If a majority is still in the term of a leader that answers, no later
 * leader had been elected when the round began, so that leader's commit index covers all that was committed by then.
 * This needs no clock and writes nothing.
 *
 * <p>A group at rest has no leader, and its copies answer with the ends of their logs. Whatever was committed is in a
 * majority of the logs, so if a majority end with one entry, nothing was committed after it. Thread-safe.
 */
final class ReadIndex {
    static final Duration LIMIT = Duration.ofSeconds(2);

    private final String self;
    private final RaftMember member;
    private final ReplicaStateMachine machine;
    private final Cluster cluster;
    private final ReplicaRef ref;
    /** Fair, so that those who have waited for a round take its result before a newcomer starts the next. */
    private final Lock roundLock = new ReentrantLock(true);

    private volatile long roundsBegun;
    private Optional<Confirmed> lastResult = Optional.empty();

    /** {@code restingAt} is the committed entry with that index, if a majority rests there. */
    record Confirmed(long index, @Nullable TermIndex restingAt) {}

    ReadIndex(Placement placement, String self, RaftMember member, ReplicaStateMachine machine, Cluster cluster) {
        this.self = self;
        this.member = member;
        this.machine = machine;
        this.cluster = cluster;
        // With no state version, the other nodes do not wait for their catalogs.
        ref = ReplicaRef.newBuilder()
                .setPlacement(placement.getId())
                .setGeneration(placement.getGeneration())
                .build();
    }

    /** Empty without a leader and its quorum. Callers that arrive during a round share the next. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the lock's holder writes it.
    Optional<Confirmed> get() {
        long begunBefore = roundsBegun;
        roundLock.lock();
        try {
            if (roundsBegun == begunBefore) {
                roundsBegun++;
                lastResult = Optional.empty();
                lastResult = round();
            }
            return lastResult;
        } finally {
            roundLock.unlock();
        }
    }

    /** This copy's answer in a round. */
    TermReply term() {
        member.awaitChange();
        RaftMember.Rest rest = member.rest();
        if (rest == null || member.failure() != null) {
            return member.whileOpen(ReadIndex::term).orElse(TermReply.getDefaultInstance());
        }
        return TermReply.newBuilder()
                .setRestingAt(LogEnd.newBuilder()
                        .setTerm(rest.end().getTerm())
                        .setIndex(rest.end().getIndex()))
                .setCommitIndex(machine.appliedIndex())
                .addAllVoters(new TreeSet<>(rest.voters()))
                .build();
    }

    static TermReply term(RaftServer.Division division) {
        DivisionInfo info = division.getInfo();
        long term = info.getCurrentTerm();
        // Until it is ready, a leader does not know how much of its log is committed.
        boolean ready = info.isLeaderReady();
        RaftConfiguration conf = division.getRaftConf();
        TermReply.Builder reply = TermReply.newBuilder()
                .setCommitIndex(division.getRaftLog().getLastCommittedIndex())
                .addAllVoters(Replica.ids(conf.getCurrentPeers()))
                .addAllPreviousVoters(Replica.ids(conf.getPreviousPeers()))
                .setTerm(info.getCurrentTerm());
        return reply.setLeader(ready && reply.getTerm() == term).build();
    }

    /** Whether the nodes that agree are a majority of the leader's voters, and of the previous ones during a change. */
    static boolean hasQuorum(TermReply leader, Predicate<String> agrees) {
        return isMajority(leader.getVotersList(), agrees)
                && (leader.getPreviousVotersCount() == 0 || isMajority(leader.getPreviousVotersList(), agrees));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A call that fails counts as no answer.
    private Optional<Confirmed> round() {
        TermReply own = term();
        Map<String, TermReply> replies = new ConcurrentHashMap<>(Map.of(self, own));
        CompletableFuture<Optional<Confirmed>> result = new CompletableFuture<>();
        List<CompletableFuture<?>> calls = new ArrayList<>();
        for (Peer peer : cluster.peers(Stream.concat(own.getVotersList().stream(), own.getPreviousVotersList().stream())
                .distinct()
                .toList())) {
            if (!peer.id().equals(self) && !peer.isDown()) {
                calls.add(peer.call(Calls.TERM, ref, LIMIT).thenAccept(reply -> {
                    replies.put(peer.id(), reply);
                    confirmed(replies).ifPresent(found -> result.complete(Optional.of(found)));
                }));
            }
        }
        CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
                .whenComplete((all, failure) -> result.complete(confirmed(replies)));
        return result.join();
    }

    /** What the replies, by node id, prove. */
    static Optional<Confirmed> confirmed(Map<String, TermReply> replies) {
        Function<String, TermReply> replyOf = voter -> replies.getOrDefault(voter, TermReply.getDefaultInstance());
        return replies.values().stream()
                .filter(reply -> reply.hasRestingAt()
                        ? isEndOfLog(reply, replyOf)
                        : reply.getLeader()
                                && hasQuorum(
                                        reply, voter -> replyOf.apply(voter).getTerm() == reply.getTerm()))
                .map(reply -> reply.hasRestingAt()
                        ? new Confirmed(
                                reply.getRestingAt().getIndex(),
                                TermIndex.valueOf(
                                        reply.getRestingAt().getTerm(),
                                        reply.getRestingAt().getIndex()))
                        : new Confirmed(reply.getCommitIndex(), null))
                .max(Comparator.comparingLong(Confirmed::index));
    }

    /** The end must be committed too: a copy has applied it, or every voter has it, so that no leader can lack it. */
    private static boolean isEndOfLog(TermReply resting, Function<String, TermReply> replyOf) {
        Predicate<String> agrees = voter -> replyOf.apply(voter).getRestingAt().equals(resting.getRestingAt())
                && replyOf.apply(voter).getVotersList().equals(resting.getVotersList());
        return resting.getCommitIndex() >= resting.getRestingAt().getIndex()
                ? isMajority(resting.getVotersList(), agrees)
                : resting.getVotersList().stream().allMatch(agrees);
    }

    private static boolean isMajority(List<String> voters, Predicate<String> agrees) {
        return 2 * voters.stream().filter(agrees).count() > voters.size();
    }
}
