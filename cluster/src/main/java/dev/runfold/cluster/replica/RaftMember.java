package dev.runfold.cluster.replica;

import com.google.common.base.Throwables;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer.Division;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;

/**
 * A copy's part in its Raft group. It is <em>open</em> while Ratis runs it, and <em>rests</em> while it is only a log
 * on disk, which takes no thread and sends nothing. To Raft, a rest is a stop and a restart, so it is safe at any
 * moment. Any of Raft's messages opens it again. Thread-safe.
 */
final class RaftMember {

    private final RaftHost raft;
    private final RaftGroup group;
    private final ReplicaStateMachine machine;
    private final Receipt receipt;

    /** Held while the group opens or closes, and while its log is used without Ratis. */
    private final Lock lock = new ReentrantLock();

    private volatile @Nullable Division division;
    private volatile @Nullable Rest rest;
    /** The leader of this term has closed, so what it still sends is no reason to open. */
    private volatile long endedTerm = -1;

    /** Where the log of a resting copy ends, and who votes. */
    record Rest(TermIndex end, Set<String> voters) {

        /** Whether the copy may rest: only while the members stay as they are, since a change needs a leader. */
        boolean suits(Placement placement) {
            return placement.getId() != Topology.CATALOG
                    && placement.getSettled()
                    && voters.equals(Set.copyOf(placement.getMembersList()));
        }
    }

    RaftMember(RaftHost raft, RaftGroup group, ReplicaStateMachine machine, Receipt receipt) {
        this.raft = raft;
        this.group = group;
        this.machine = machine;
        this.receipt = receipt;
    }

    /** Starts this copy at rest if that is allowed, and otherwise opens it. */
    void begin(StoredLog log, Placement placement) throws IOException {
        Rest stored = new Rest(log.end(), log.voters());
        if (stored.suits(placement) && !receipt.isCut()) {
            rest = stored;
        } else {
            division = raft.start(group, machine, receipt.isCut());
        }
    }

    RaftGroupId id() {
        return group.getGroupId();
    }

    /** Ratis's state of the group; null unless this copy is open. */
    @Nullable
    Division division() {
        return division;
    }

    /** Null unless this copy rests. */
    @Nullable
    Rest rest() {
        return rest;
    }

    boolean hasRestedIn(long term) {
        return term <= endedTerm;
    }

    /** Waits while the group opens or closes. */
    @SuppressWarnings("LockNotBeforeTry") // Nothing runs under the lock.
    void awaitChange() {
        if (division == null && rest == null) {
            lock.lock();
            lock.unlock();
        }
    }

    @Nullable
    String failure() {
        Division open = division;
        String failure = machine.failure();
        return failure == null && open != null && !open.getInfo().isAlive() && open.equals(division)
                ? "Raft has closed it"
                : failure;
    }

    /** Reads from the group if it is open. Ratis may close it at any time, and its log then throws. */
    <T> Optional<T> whileOpen(Function<Division, T> reading) {
        Division open = division;
        try {
            return open != null && failure() == null ? Optional.of(reading.apply(open)) : Optional.empty();
        } catch (IllegalStateException e) {
            if (failure() == null && Objects.equals(open, division)) {
                throw e;
            }
            return Optional.empty();
        }
    }

    /** Whether Ratis may be given one of Raft's messages. Opens a resting copy for it. */
    boolean admits(Object message) {
        if (message instanceof RequestVoteRequestProto vote
                && !receipt.allowsVoteFor(TermIndex.valueOf(vote.getCandidateLastEntry()))) {
            return false;
        }
        if (division == null
                && !(message instanceof AppendEntriesRequestProto append && append.getLeaderTerm() <= endedTerm)) {
            open();
        }
        return division != null;
    }

    void open() {
        change(() -> {
            if (rest != null) {
                rest = null;
                division = raft.start(group, machine, false);
            }
        });
    }

    /**
     * Goes to rest if {@code ready} agrees, and opens again at once if the stored log turns out not to allow that.
     *
     * @param term the term whose leader is closing too
     */
    void close(long term, Placement placement, Predicate<Division> ready) {
        change(() -> {
            Division open = division;
            if (open != null && ready.test(open)) {
                endedTerm = term;
                division = null;
                raft.stop(id());
                machine.requireReopenable();
                // Entries may have come since it was found ready, so only the disk can tell where the log ends.
                StoredLog log = new StoredLog(raft.segmentsOf(id()), machine.stored());
                log.recover(receipt, false);
                if (receipt.isCut()) {
                    throw new IOException("its log has been cut short while it ran");
                }
                begin(log, placement);
            }
        });
    }

    /** Applies the log of a resting copy if it ends with this entry, which must be committed. */
    void replay(TermIndex committed) {
        change(() -> {
            Rest now = rest;
            if (now != null && now.end().equals(committed)) {
                machine.replay(raft.segmentsOf(id()), committed.getIndex(), RaftHost.generationOf(id()));
            }
        });
    }

    /** Begins to delete the segments that end by this index. Returns false if the log cannot be used just now. */
    @SuppressWarnings("FutureReturnValueIgnored") // A failed purge only wastes space until the next.
    boolean purge(long through) {
        if (!lock.tryLock()) {
            return false;
        }
        try {
            if (rest == null) {
                return whileOpen(open -> open.getRaftLog().purge(through)).isPresent();
            }
            Segment.in(raft.segmentsOf(id())).stream()
                    .filter(segment -> segment.last() <= through)
                    .forEach(segment -> DurableFiles.discard(segment.path()));
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Closes for good, and leaves the log in place. */
    void stop() throws IOException {
        machine.stop();
        lock.lock();
        try {
            boolean open = division != null;
            division = null;
            rest = null;
            if (open) {
                raft.stop(id());
            }
        } finally {
            lock.unlock();
        }
    }

    /** Closes the copy's files, once nothing is applied to them any more. */
    void release() {
        lock.lock();
        try {
            machine.release();
        } finally {
            lock.unlock();
        }
    }

    private interface Change {
        void run() throws IOException;
    }

    /** Runs a change under the lock. A failure stops the machine, and {@link Replicas} then restarts the copy. */
    private void change(Change change) {
        lock.lock();
        try {
            if (machine.failure() == null) {
                change.run();
            }
        } catch (IOException | RuntimeException e) {
            machine.fail(String.valueOf(Throwables.getRootCause(e).getMessage()));
        } finally {
            lock.unlock();
        }
    }
}
