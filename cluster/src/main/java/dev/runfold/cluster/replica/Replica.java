package dev.runfold.cluster.replica;

import dev.runfold.cluster.generated.FileChunk;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaNote;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.generated.RestRequest;
import dev.runfold.cluster.generated.SubmitReply;
import dev.runfold.cluster.generated.TermReply;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Peer;
import dev.runfold.cluster.replica.RaftMember.Rest;
import dev.runfold.engine.storage.shard.Shard;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.CommitInfoProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer.Division;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.jspecify.annotations.Nullable;

/** One running copy of a shard or of the catalog: a member of its Raft group, which may be at rest. Thread-safe. */
public final class Replica {

    private final Placement placement;
    private final RaftHost raft;
    private final RaftMember member;
    private final ReplicaStateMachine machine;
    private final Receipt receipt;
    private final Cluster cluster;
    private final ReadIndex readIndex;
    private final Proposer proposer;
    private final Idling idling;
    private final LogHold logHold = new LogHold(System::nanoTime);
    private final boolean startedCut;

    private long flushedIndex = -1;
    private long flushedBefore = -1;
    private long committedEverywhere = -1;
    private long trimmedAtRest = -1;
    /** Whether this copy has replayed its group's history, in which its node may have been part of an earlier pair. */
    private volatile boolean joined;
    /** Whether this copy has compared its log with the others since it started. */
    private volatile boolean compared;

    Replica(
            Placement placement,
            RaftHost raft,
            RaftMember member,
            ReplicaStateMachine machine,
            Receipt receipt,
            Cluster cluster) {
        this.placement = placement;
        this.raft = raft;
        this.member = member;
        this.machine = machine;
        this.receipt = receipt;
        this.cluster = cluster;
        readIndex = new ReadIndex(placement, raft.self(), member, machine, cluster);
        proposer = new Proposer(raft, member, machine);
        idling = new Idling(raft, member, machine, proposer, cluster);
        startedCut = receipt.isCut();
        compared = member.rest() == null;
        onPlacement(placement);
    }

    public boolean leads() {
        return member.whileOpen(division -> division.getInfo().isLeaderReady()).orElse(false);
    }

    /** The id of the leader, or "" if this copy knows none. */
    public String leader() {
        return member.whileOpen(division -> Objects.toString(division.getInfo().getLeaderId(), ""))
                .orElse("");
    }

    public SubmitReply submit(LogCommand command) {
        requireWhole();
        wake();
        Verdict verdict = proposer.propose(command);
        return SubmitReply.newBuilder()
                .setVerdict(verdict)
                .setLeader(leader())
                .setStateVersion(cluster.current().version())
                .setDeleted(
                        command.hasDelete()
                                ? CommandDeduplicator.deleted(machine.content().note(), command)
                                : 0)
                .build();
    }

    public TermReply term() {
        return readIndex.term();
    }

    /** Goes to rest, as its leader has. */
    public void rest(RestRequest request) {
        Placement now = cluster.current().placement(placement.getId());
        if (now != null && !startedCut) {
            idling.follow(request, now);
        }
    }

    /** Opens its group, if that rests. */
    public void wake() {
        idling.wake(readIndex);
    }

    /** Whether this copy can show that it has applied all that was committed before the call. */
    public boolean isUpToDate() {
        if (receipt.isCut() || (!canReadAlone() && !catchUp())) {
            return false;
        }
        // Its group may have been re-formed without it.
        Placement now = cluster.current().placement(placement.getId());
        return now == null || now.getGeneration() == placement.getGeneration();
    }

    /** The shard's points, with every write that was committed before the call. */
    public ShardContent readable() {
        if (!isUpToDate()) {
            machine.check();
            requireWhole();
            throw new RunfoldException(
                    ErrorCode.UNAVAILABLE, "its copy cannot show that it has every acknowledged write");
        }
        return (ShardContent) machine.content();
    }

    public void export(Consumer<FileChunk> stream) {
        long began = logHold.begin();
        boolean complete = false;
        try {
            machine.export(stream);
            complete = true;
        } catch (IOException e) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "its files cannot be sent: " + e.getMessage(), e);
        } finally {
            logHold.end(began, complete);
        }
    }

    /** Whether another copy is fetching this one's files, or may still be catching up after that. */
    boolean feedsCopy() {
        return logHold.isHeld();
    }

    /** Whether this copy's log files may hold values that have been deleted since. */
    public boolean logsErasedValues() {
        ReplicaNote note = machine.content().note();
        long lastErasure = note.getLastErasure() - note.getBase() - 1;
        return segments().anyMatch(segment -> segment.first() <= lastErasure);
    }

    /** Deletes the log files that the copy's files cover. The last entry stays: a leader needs it to send the next. */
    public void purgeLog() {
        long through = machine.stored().getIndex() - 1;
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        // Only the directory shows when an earlier purge is done too.
        while (!member.purge(through) || segments().anyMatch(segment -> segment.last() <= through)) {
            machine.check();
            if (!backoff.again()) {
                throw new RunfoldException(ErrorCode.UNAVAILABLE, "its old log files are not deleted yet");
            }
        }
    }

    /** Tries to apply all that was committed before the call, and returns whether a quorum confirms that it has. */
    boolean catchUp() {
        Optional<ReadIndex.Confirmed> needed = readIndex.get();
        if (member.rest() != null && !reachesAtRest(needed)) {
            Placement now = latestPlacement();
            if (cluster.lacksQuorum(now)) {
                return false;
            }
            // A node that has only just started may complete a resting majority, which spares an election.
            cluster.recheck(cluster.peers(now.getMembersList()));
            needed = readIndex.get();
            if (!reachesAtRest(needed)) {
                wake();
                needed = readIndex.get();
            }
        }
        if (needed.isEmpty()) {
            return false;
        }
        if (machine.appliedIndex() < needed.get().index()) {
            RaftHost.outcome(raft.broadcastCommitIndex(group()));
        }
        if (machine.appliedIndex() < needed.get().index() || failure() != null) {
            return false;
        }
        joined = true;
        compared = true;
        return true;
    }

    /** A copy that started at rest may be behind, and no leader would tell it. */
    void compareOnce() {
        if (!compared
                && cluster.peers(placement.getMembersList()).stream().noneMatch(Peer::isSuspect)
                && (member.rest() == null || catchUp())) {
            compared = true;
        }
    }

    /** Wakes the other copies if this one is cut: only a leader can mend it, and it calls no election itself. */
    void seekLeaderIfCut() {
        if (receipt.isCut() && leader().isEmpty()) {
            idling.wakeOthers(latestPlacement());
        }
    }

    /**
     * Follows a change of the placement, and opens a resting copy if the members change. A founding or settled pair
     * shows that this copy has joined, since that takes both.
     */
    void onPlacement(Placement now) {
        if ((now.getFounding() || now.getSettled()) && now.getMembersCount() == 2) {
            joined = true;
        }
        Rest rest = member.rest();
        if (rest != null && !rest.suits(now)) {
            member.open();
        }
    }

    /** Why this copy neither answers nor leads, or null if its log is whole. */
    @Nullable
    String describeCut() {
        return receipt.isCut()
                ? "its log has been cut short, and it waits for another copy to send it the entries up to "
                        + receipt.reached().getIndex() + "; if none has them, stop the node and delete "
                        + receipt.file() + " to go on without the lost writes"
                : null;
    }

    /** Whether this copy has regained the entries that it had lost. It calls no election until it is restarted. */
    boolean isMended() {
        return startedCut && !receipt.isCut();
    }

    /** Empty if the copy has stopped. */
    Optional<ReplicaReport> report() {
        member.awaitChange();
        Rest rest = member.rest();
        Optional<ReplicaReport.Builder> report = rest == null
                ? member.whileOpen(this::describe)
                : Optional.of(endingAt(rest.end()).addAllVoters(rest.voters()).setResting(true));
        return report.filter(running -> failure() == null).map(known -> {
            if (machine.content() instanceof ShardContent points) {
                Shard.Size size = points.ifOpen().size();
                known.setParts(size.parts()).setRows(size.rows()).setBytes(size.bytes());
            }
            return known.setSureAlone(canReadAlone()).setCut(receipt.isCut()).build();
        });
    }

    Placement placement() {
        return placement;
    }

    RaftGroupId group() {
        return member.id();
    }

    RaftMember member() {
        return member;
    }

    Idling idling() {
        return idling;
    }

    ReplicaStateMachine machine() {
        return machine;
    }

    @Nullable
    String failure() {
        return member.failure();
    }

    /** Raft's voters, or null while this copy is not open or a change of them is not yet committed. */
    @Nullable
    List<RaftPeer> stableVoters() {
        Division division = member.division();
        if (division == null) {
            return null;
        }
        RaftConfiguration conf = division.getRaftConf();
        return conf.getPreviousPeers().isEmpty()
                        && conf.getLogEntryIndex() <= division.getRaftLog().getLastCommittedIndex()
                ? List.copyOf(conf.getCurrentPeers())
                : null;
    }

    /** Whether every copy has told this one, as its leader, that it has stored some of the log. */
    boolean hasReachedAll() {
        return member.whileOpen(division -> division.getInfo().isLeader()
                        && division.getCommitInfos().stream().allMatch(copy -> copy.getCommitIndex() >= 0))
                .orElse(false);
    }

    /** Drops the log that the files cover. What a slower copy needs stays one more flush, to spare it a fetch. */
    void trimLog() {
        if (feedsCopy()) {
            return;
        }
        long stored = machine.stored().getIndex();
        if (stored > flushedIndex) {
            flushedBefore = flushedIndex;
            flushedIndex = stored;
        }
        Division division = member.division();
        if (division != null) {
            committedEverywhere = division.getCommitInfos().stream()
                    .mapToLong(CommitInfoProto::getCommitIndex)
                    .min()
                    .orElse(-1);
        }
        // A leader needs the last entry that a copy has, to send it the next.
        long through = Math.max(flushedBefore, Math.min(flushedIndex, committedEverywhere - 1));
        if (through > (division == null ? trimmedAtRest : division.getRaftLog().getStartIndex())
                && member.purge(through)
                && division == null) {
            trimmedAtRest = through;
        }
    }

    static List<String> ids(Collection<RaftPeer> peers) {
        return peers.stream().map(peer -> peer.getId().toString()).toList();
    }

    private boolean reachesAtRest(Optional<ReadIndex.Confirmed> needed) {
        if (needed.isEmpty()) {
            return false;
        }
        TermIndex end = needed.get().restingAt();
        if (end != null && machine.appliedIndex() < end.getIndex()) {
            member.replay(end);
        }
        return machine.appliedIndex() >= needed.get().index();
    }

    private void requireWhole() {
        String loss = describeCut();
        if (loss != null) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, loss);
        }
    }

    private ReplicaReport.Builder describe(Division division) {
        RaftConfiguration conf = division.getRaftConf();
        return endingAt(Objects.requireNonNullElse(
                        division.getRaftLog().getLastEntryTermIndex(), machine.getLastAppliedTermIndex()))
                .setLeader(leads())
                .addAllVoters(ids(conf.getCurrentPeers()))
                .addAllPreviousVoters(ids(conf.getPreviousPeers()));
    }

    private ReplicaReport.Builder endingAt(TermIndex last) {
        return ReplicaReport.newBuilder()
                .setPlacement(placement.getId())
                .setGeneration(placement.getGeneration())
                .setLastTerm(last.getTerm())
                .setLastIndex(last.getIndex());
    }

    private Stream<Segment> segments() {
        return Segment.in(raft.segmentsOf(group())).stream();
    }

    /**
     * Whether this copy can answer a read without a quorum. Nothing commits in a pair without both, a change of members
     * included. So while this copy's log shows it in a pair, all that is committed is in that log. The other copy may
     * have shown any of it to a reader, except what this one appended as the last leader and has not committed.
     */
    private boolean canReadAlone() {
        member.awaitChange();
        Rest rest = member.rest();
        boolean sure = rest == null
                ? member.whileOpen(this::hasAllOfPair).orElse(false)
                : rest.voters().size() == 2
                        && machine.appliedIndex() >= rest.end().getIndex();
        return sure && joined && !receipt.isCut() && failure() == null;
    }

    private boolean hasAllOfPair(Division division) {
        RaftLog log = division.getRaftLog();
        TermIndex last = log.getLastEntryTermIndex();
        // After a rest this copy no longer leads, and the other may have applied whatever both logs ended with.
        boolean ownEnd = last != null && last.getTerm() == proposer.ledTerm() && !member.hasRestedIn(last.getTerm());
        long inDoubt = last == null || ownEnd ? -1 : last.getIndex();
        RaftConfiguration conf = division.getRaftConf();
        long needed = Math.max(Math.max(conf.getLogEntryIndex(), inDoubt), log.getLastCommittedIndex());
        List<String> voters = ids(conf.getCurrentPeers());
        return voters.size() == 2
                && voters.contains(raft.self())
                && conf.getPreviousPeers().isEmpty()
                && machine.appliedIndex() >= needed;
    }

    /** The placement in the newest state, or as it was at this copy's start if it has been dropped since. */
    private Placement latestPlacement() {
        return Objects.requireNonNullElse(cluster.current().placement(placement.getId()), placement);
    }
}
