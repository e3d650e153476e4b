package dev.runfold.cluster.replica;

import dev.runfold.cluster.generated.FileChunk;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.generated.SubmitReply;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.engine.storage.Shard;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.CommitInfoProto;
import org.apache.ratis.proto.RaftProtos.ReplicationLevel;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.jspecify.annotations.Nullable;

/** One running copy of a shard or of the catalog: a member of its Raft group. Thread-safe. */
public final class Replica {

    private static final Duration READ_LIMIT = Duration.ofSeconds(2);

    private final Placement placement;
    private final RaftHost raft;
    private final RaftServer.Division division;
    private final RaftGroupId group;
    private final LogMachine machine;
    private final long lastIndexAtStart;
    private final Object appendLock = new Object();
    private long flushedIndex = -1;
    private long flushedBefore = -1;

    Replica(Placement placement, RaftHost raft, RaftServer.Division division, LogMachine machine) {
        this.placement = placement;
        this.raft = raft;
        this.division = division;
        this.machine = machine;
        group = division.getMemberId().getGroupId();
        lastIndexAtStart = division.getRaftLog().getNextIndex() - 1;
    }

    public boolean leads() {
        return division.getInfo().isLeaderReady() && failure() == null;
    }

    /** The id of the leader, or "" if it knows none. */
    public String leader() {
        return Objects.toString(division.getInfo().getLeaderId(), "");
    }

    public SubmitReply submit(LogCommand command) {
        Verdict verdict = leads() ? commit(command) : Verdict.NOT_LEADER;
        return SubmitReply.newBuilder().setVerdict(verdict).setLeader(leader()).build();
    }

    /** Whether Raft's ReadIndex shows that it has applied all that was committed before the call. */
    public boolean catchUp() {
        DivisionInfo info = division.getInfo();
        // A lone leader would give Ratis's read index before it knows how much of its log is committed.
        boolean led = info.getLeaderId() != null && (!info.isLeader() || info.isLeaderReady());
        return led
                && ids(division.getRaftConf().getAllPeers()).contains(self())
                && outcome(raft.request(group, RaftClientRequest.readRequestType(), Message.EMPTY)
                                .copy()
                                .orTimeout(READ_LIMIT.toMillis(), TimeUnit.MILLISECONDS))
                        != null
                && failure() == null;
    }

    /** The shard's points, with every write that was acknowledged before the call. */
    public ShardContent readable() {
        if (!catchUp() && !whileOpen(this::isSureAlone).orElse(false)) {
            machine.check();
            throw new RunfoldException(
                    ErrorCode.UNAVAILABLE, "its copy cannot show that it has every acknowledged write");
        }
        return (ShardContent) machine.content();
    }

    public void export(Consumer<FileChunk> stream) {
        try {
            machine.export(stream);
        } catch (IOException e) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "its files cannot be sent: " + e.getMessage(), e);
        }
    }

    /** Empty if the copy has stopped. */
    Optional<ReplicaReport> report() {
        return whileOpen(this::describe);
    }

    private ReplicaReport describe() {
        RaftConfiguration conf = division.getRaftConf();
        TermIndex last = Objects.requireNonNullElse(
                division.getRaftLog().getLastEntryTermIndex(), machine.getLastAppliedTermIndex());
        ReplicaReport.Builder report = ReplicaReport.newBuilder()
                .setPlacement(placement.getId())
                .setGeneration(placement.getGeneration())
                .setLeader(leads())
                .addAllVoters(ids(conf.getCurrentPeers()))
                .addAllPreviousVoters(ids(conf.getPreviousPeers()))
                .setLastTerm(last.getTerm())
                .setLastIndex(last.getIndex())
                .setSureAlone(isSureAlone());
        if (machine.content() instanceof ShardContent points) {
            Shard.Size size = points.ifOpen().size();
            report.setParts(size.parts()).setRows(size.rows()).setBytes(size.bytes());
        }
        return report.build();
    }

    Placement placement() {
        return placement;
    }

    RaftGroupId group() {
        return group;
    }

    LogMachine machine() {
        return machine;
    }

    @Nullable
    String failure() {
        String failure = machine.failure();
        return failure == null && !division.getInfo().isAlive() ? "Raft has closed it" : failure;
    }

    /** Raft's voters, or null while a change of them is not yet committed. */
    @Nullable
    List<RaftPeer> stableVoters() {
        RaftConfiguration conf = division.getRaftConf();
        return conf.getPreviousPeers().isEmpty()
                        && conf.getLogEntryIndex() <= division.getRaftLog().getLastCommittedIndex()
                ? List.copyOf(conf.getCurrentPeers())
                : null;
    }

    /** Drops the log that the files cover. What a slower copy needs stays for one more flush, which spares it fetching them. */
    @SuppressWarnings("FutureReturnValueIgnored") // A failed purge only wastes space until the next.
    void trimLog() {
        SnapshotInfo stored = machine.getLatestSnapshot();
        if (stored == null) {
            return;
        }
        if (stored.getIndex() > flushedIndex) {
            flushedBefore = flushedIndex;
            flushedIndex = stored.getIndex();
        }
        long everywhere = division.getCommitInfos().stream()
                .mapToLong(CommitInfoProto::getCommitIndex)
                .min()
                .orElse(-1);
        // A leader needs the last entry that a copy has, to send it the next.
        long through = Math.max(flushedBefore, Math.min(flushedIndex, everywhere - 1));
        if (through > division.getRaftLog().getStartIndex()) {
            division.getRaftLog().purge(through);
        }
    }

    static List<String> ids(Collection<RaftPeer> peers) {
        return peers.stream().map(peer -> peer.getId().toString()).toList();
    }

    private Verdict commit(LogCommand command) {
        if (machine.content() instanceof ShardContent points) {
            points.admit(command);
        }
        List<Message> entries = Entries.split(command);
        CompletableFuture<RaftClientReply> last = new CompletableFuture<>();
        synchronized (appendLock) {
            for (Message entry : entries) {
                last = raft.request(group, RaftClientRequest.writeRequestType(), entry);
            }
        }
        RaftClientReply reply = outcome(last);
        if (reply == null) {
            return Verdict.UNSURE;
        }
        RaftConfiguration conf = division.getRaftConf();
        // One of a pair answers alone up to what it knows to be committed, so both must know before the writer does.
        if ((conf.getCurrentPeers().size() == 2 || conf.getPreviousPeers().size() == 2)
                && outcome(raft.request(
                                group,
                                RaftClientRequest.watchRequestType(reply.getLogIndex(), ReplicationLevel.ALL_COMMITTED),
                                Message.EMPTY))
                        == null) {
            return Verdict.UNSURE;
        }
        return Verdict.forNumber(reply.getMessage().getContent().byteAt(0));
    }

    /**
     * Nothing commits in a pair without both, a change of members included. So while this copy's log shows it in a pair,
     * every acknowledged write is in that log: before the pair was formed, before this process started, or at most at the
     * commit index that it has been told of since.
     */
    private boolean isSureAlone() {
        RaftConfiguration conf = division.getRaftConf();
        RaftLog log = division.getRaftLog();
        long inherited = Math.min(lastIndexAtStart, log.getNextIndex() - 1);
        long needed = Math.max(Math.max(conf.getLogEntryIndex(), inherited), log.getLastCommittedIndex());
        List<String> voters = ids(conf.getCurrentPeers());
        return voters.size() == 2
                && voters.contains(self())
                && conf.getPreviousPeers().isEmpty()
                && machine.getLastAppliedTermIndex().getIndex() >= needed
                && failure() == null;
    }

    /** Ratis closes a group whenever it likes, and its log then throws. */
    private <T> Optional<T> whileOpen(Supplier<T> reading) {
        try {
            return failure() == null ? Optional.of(reading.get()) : Optional.empty();
        } catch (IllegalStateException e) {
            if (failure() == null) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private String self() {
        return division.getId().toString();
    }

    /** The reply if it is a success. */
    private static @Nullable RaftClientReply outcome(CompletableFuture<RaftClientReply> request) {
        return request.handle((reply, failure) -> Optional.ofNullable(reply).filter(RaftClientReply::isSuccess))
                .join()
                .orElse(null);
    }
}
