package dev.runfold.cluster.replica;

import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.TermReply;
import dev.runfold.cluster.generated.Verdict;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.ratis.proto.RaftProtos.ReplicationLevel;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer.Division;

/** Puts commands in the log of a copy that leads. Thread-safe. */
final class Proposer {

    private final RaftHost raft;
    private final RaftMember member;
    private final ReplicaStateMachine machine;
    private final Object appendLock = new Object();

    /** Held from a command's admission until it is applied, and exclusively if the admission reads the points. */
    private final ReadWriteLock admissionLock = new ReentrantReadWriteLock();

    private volatile long ledTerm = -1;

    Proposer(RaftHost raft, RaftMember member, ReplicaStateMachine machine) {
        this.raft = raft;
        this.member = member;
        this.machine = machine;
    }

    Verdict propose(LogCommand command) {
        Division division = member.division();
        if (division == null || !member.whileOpen(this::takesWrites).orElse(false)) {
            return Verdict.NOT_LEADER;
        }
        Lock lock = command.getCommit().getRefusesChanges() || command.hasDelete()
                ? admissionLock.writeLock()
                : admissionLock.readLock();
        lock.lock();
        try {
            return admitAndAppend(division, command);
        } finally {
            lock.unlock();
        }
    }

    /** The last term in which this copy has put a command in the log. */
    long ledTerm() {
        return ledTerm;
    }

    /** Whether a command is on its way, which for a delete may be long before the log shows it. */
    boolean isBusy() {
        boolean free = admissionLock.writeLock().tryLock();
        if (free) {
            admissionLock.writeLock().unlock();
        }
        return !free;
    }

    /** Ratis checks its quorum only while no write arrives, so an isolated leader must refuse writes to step down. */
    private boolean takesWrites(Division division) {
        TermReply own = ReadIndex.term(division);
        if (!own.getLeader()) {
            return false;
        }
        ledTerm = own.getTerm();
        Set<String> heard = new HashSet<>(Set.of(division.getId().toString()));
        division.getInfo().getRoleInfoProto().getLeaderInfo().getFollowerInfoList().stream()
                .filter(follower -> follower.getLastRpcElapsedTimeMs()
                        <= division.properties().maxRpcTimeoutMs())
                .forEach(follower -> heard.add(follower.getId().getId().toStringUtf8()));
        return ReadIndex.hasQuorum(own, heard::contains);
    }

    private Verdict admitAndAppend(Division division, LogCommand command) {
        List<Message> entries =
                Entries.split(machine.content() instanceof ShardContent points ? points.admit(command) : command);
        CompletableFuture<RaftClientReply> last = new CompletableFuture<>();
        synchronized (appendLock) {
            for (Message entry : entries) {
                last = raft.request(member.id(), RaftClientRequest.writeRequestType(), entry);
            }
        }
        RaftClientReply reply = RaftHost.outcome(last);
        if (reply == null || !division.equals(member.division())) {
            return Verdict.UNSURE;
        }
        RaftConfiguration conf = division.getRaftConf();
        if ((conf.getCurrentPeers().size() == 2 || conf.getPreviousPeers().size() == 2)
                && !tellAllCommitted(reply.getLogIndex())) {
            return Verdict.UNSURE;
        }
        return Verdict.forNumber(reply.getMessage().getContent().byteAt(0));
    }

    /** A copy of a pair reads alone only if it knows its whole log is committed, so both learn before the writer. */
    @SuppressWarnings("FutureReturnValueIgnored") // The watch has the outcome.
    private boolean tellAllCommitted(long index) {
        raft.broadcastCommitIndex(member.id());
        return RaftHost.outcome(raft.request(
                        member.id(),
                        RaftClientRequest.watchRequestType(index, ReplicationLevel.ALL_COMMITTED),
                        Message.EMPTY))
                != null;
    }
}
