package dev.runfold.cluster.replica;

import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.cluster.generated.FileChunk;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaNote;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Inbound;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.shard.Shard;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RoleInfoProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.statemachine.impl.FileListSnapshotInfo;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ratis's state machine for one copy. Its snapshot is the content's files, which a copy that is behind fetches from the
 * leader. After a failure it applies nothing more and answers nothing, and its owner starts another from the files.
 */
final class ReplicaStateMachine extends BaseStateMachine {

    private static final Logger LOGGER = LoggerFactory.getLogger(ReplicaStateMachine.class);

    /** Ratis takes fetched files only when the leader asks again, which a new leader may never do. */
    private static final Duration INSTALL_LIMIT = Duration.ofSeconds(15);

    private final Placement placement;
    private final NodeContext node;
    private final CopyFiles files;
    private final Receipt receipt;
    private final Entries entries = new Entries();
    private final Object fetchLock = new Object();
    private volatile Content content;
    private Path directory;
    private volatile @Nullable LogDirectory log;
    private volatile RaftServer.@Nullable Division division;
    /** The last entry that was applied when Ratis opened the group, which Ratis must not apply again. */
    private volatile TermIndex openedAt = TermIndex.INITIAL_VALUE;

    private volatile @Nullable Fetched fetched;
    private volatile @Nullable String failure;

    private record Fetched(Path directory, Content content, long at) {}

    /** {@code hasLog} says that Raft has a log for this copy, which is then not new. */
    ReplicaStateMachine(Placement placement, NodeContext node, CopyFiles files, Receipt receipt, boolean hasLog)
            throws IOException {
        this.receipt = receipt;
        this.placement = placement;
        this.node = node;
        this.files = files;
        Optional<Path> stored = files.current();
        if (stored.isEmpty() && hasLog) {
            throw new RunfoldException(ErrorCode.DATA_CORRUPTED, files.root() + " is missing");
        }
        directory = stored.isPresent() ? stored.get() : create();
        content = open(directory);
        resume();
    }

    Content content() {
        return content;
    }

    /** Why this machine has stopped, or null while it works. */
    @Nullable
    String failure() {
        Fetched waiting = fetched;
        return waiting != null && System.nanoTime() - waiting.at() > INSTALL_LIMIT.toNanos()
                ? "Raft did not take the fetched files"
                : failure;
    }

    /** Ends any wait, ahead of closing. */
    void stop() {
        fail("it was stopped");
    }

    void fail(String why) {
        failure = Objects.requireNonNullElse(failure, why);
    }

    long appliedIndex() {
        return getLastAppliedTermIndex().getIndex();
    }

    /** The last entry that the copy's files hold. */
    TermIndex stored() {
        return termIndexOf(content.stored());
    }

    /** Applies a log that Ratis does not have open, up to an index. The log may be the previous generation's. */
    void replay(Path segments, long through, long generation) throws IOException {
        for (Segment segment : Segment.in(segments)) {
            if (segment.last() > appliedIndex()) {
                segment.read(entry -> {
                    if (entry.getIndex() <= through) {
                        replay(entry, generation);
                    }
                });
            }
        }
    }

    /** Throws unless Ratis, which has closed the group, can open it again with this machine. */
    void requireReopenable() throws IOException {
        if (fetched != null || getLifeCycleState() != LifeCycle.State.RUNNING) {
            throw new IOException("it was closed while it fetched files");
        }
    }

    /** Makes the current content the start of the placement's generation, whose log is empty. */
    void startGeneration() {
        ReplicaNote last = content.note();
        ReplicaNote.Builder first = last.toBuilder()
                .setGeneration(placement.getGeneration())
                .setBase(ShardContent.position(last) + 1)
                .setTerm(0)
                .setIndex(-1);
        if (placement.getId() == Topology.CATALOG) {
            first.setState(node.cluster().current().state());
        }
        content.skip(first.build());
        content.flush();
        resume();
    }

    /** Streams files that hold all that has been applied. */
    void export(Consumer<FileChunk> stream) throws IOException {
        check();
        Path links = files.scratch();
        try {
            Content exported = content;
            exported.flush();
            exported.linkInto(links);
            CopyFiles.send(links, stream);
        } finally {
            DurableFiles.discard(links);
        }
    }

    void check() {
        if (failure != null) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "its copy is not running: " + failure);
        }
    }

    @Override
    public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage) throws IOException {
        super.initialize(server, group, storage);
        RaftServer.Division opening = server.getDivision(group);
        division = opening;
        openedAt = getLastAppliedTermIndex();
        log = new LogDirectory(
                storage.getStorageDir().getCurrentDir().toPath(),
                () -> opening.getRaftLog().getFlushIndex());
        if (getLifeCycle().compareAndTransition(LifeCycle.State.NEW, LifeCycle.State.STARTING)) {
            getLifeCycle().transition(LifeCycle.State.RUNNING);
        }
    }

    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        LogEntryProto entry = transaction.getLogEntry();
        Verdict verdict = apply(entry.getTerm(), entry.getIndex(), entry, placement.getGeneration());
        return CompletableFuture.completedFuture(Entries.message(new byte[] {(byte) verdict.getNumber()}));
    }

    @Override
    public void notifyTermIndexUpdated(long term, long index) {
        apply(term, index, null, placement.getGeneration());
    }

    /** A read only waits for the log; the points are read apart from Raft. */
    @Override
    public CompletableFuture<Message> query(Message request) {
        return CompletableFuture.completedFuture(Message.EMPTY);
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        TermIndex stored = Comparators.max(stored(), openedAt);
        return stored.getIndex() < 0 ? null : new FileListSnapshotInfo(List.of(), stored);
    }

    /** Ratis calls this, syncs the log, gets the result, and only then counts the entries as stored. */
    @Override
    public CompletableFuture<Void> flush(long index) {
        try {
            Objects.requireNonNull(log).beforeFlush(index);
            return new AfterSync();
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Ratis calls this under the log's lock, before it drops the entries from {@code index} on. */
    @Override
    public CompletableFuture<Void> truncate(long index) {
        try {
            receipt.lower(Objects.requireNonNullElse(
                    Objects.requireNonNull(division).getRaftLog().getTermIndex(index - 1), stored()));
            return CompletableFuture.completedFuture(null);
        } catch (IOException e) {
            notifyLogFailed(e, null);
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Ratis has stored the term and any vote for itself, and neither sends nor takes entries until this returns. */
    @Override
    public void notifyLeaderChanged(RaftGroupMemberId member, RaftPeerId leader) {
        // A cut copy calls no election, but one may have begun before Ratis could be told so.
        if (receipt.isCut() && leader.equals(member.getPeerId())) {
            fail("it was elected with a log that has been cut short");
            check();
        }
        try {
            Objects.requireNonNull(log).sync();
        } catch (IOException e) {
            notifyLogFailed(e, null);
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
        failure = "its log cannot be written: " + Throwables.getRootCause(cause).getMessage();
    }

    @Override
    public CompletableFuture<TermIndex> notifyInstallSnapshotFromLeader(RoleInfoProto role, TermIndex firstInLog) {
        String leader = role.getFollowerInfo().getLeaderInfo().getId().getId().toStringUtf8();
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return fetch(leader, firstInLog.getIndex() - 1);
                    } catch (IOException | RuntimeException e) {
                        LOGGER.warn(
                                "fetching {} failed: {}",
                                node.cluster().current().describe(placement),
                                e.getMessage());
                        // Pause, since the leader asks again as soon as it hears of the failure.
                        Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
                        throw new CompletionException(e);
                    }
                },
                node.background());
    }

    @Override
    public void pause() {
        getLifeCycle().transition(LifeCycle.State.PAUSING);
        getLifeCycle().transition(LifeCycle.State.PAUSED);
    }

    @Override
    public void reinitialize() {
        synchronized (fetchLock) {
            Fetched taken = fetched;
            if (taken != null) {
                Content replaced = content;
                content = taken.content();
                replaced.close();
                DurableFiles.discard(directory);
                directory = taken.directory();
                fetched = null;
                resume();
                receipt.raise(stored(), isPair());
            }
        }
        getLifeCycle().transition(LifeCycle.State.STARTING);
        getLifeCycle().transition(LifeCycle.State.RUNNING);
    }

    /** Does nothing: Ratis calls this when it closes the group, but a resting copy keeps its files open. */
    @Override
    public void close() {}

    void release() {
        stop();
        try {
            receipt.sync();
        } catch (IOException e) {
            LOGGER.debug("the log's receipt is not synced", e);
        }
        synchronized (fetchLock) {
            content.close();
            Fetched unused = fetched;
            if (unused != null) {
                unused.content().close();
            }
        }
    }

    private void replay(LogEntryProto entry, long generation) {
        long applied = appliedIndex();
        if (entry.getIndex() > applied + 1) {
            throw new RunfoldException(ErrorCode.DATA_CORRUPTED, "its log lacks entry " + (applied + 1));
        }
        if (entry.getIndex() == applied + 1) {
            apply(entry.getTerm(), entry.getIndex(), entry.hasStateMachineLogEntry() ? entry : null, generation);
            check();
        }
    }

    private boolean isPair() {
        RaftConfiguration conf = Objects.requireNonNull(division).getRaftConf();
        return conf.getCurrentPeers().size() == 2 && conf.getPreviousPeers().isEmpty();
    }

    /** Never throws: Ratis cannot close a group whose state machine throws while it closes. */
    private Verdict apply(long term, long index, @Nullable LogEntryProto entry, long generation) {
        Verdict verdict = Verdict.UNSURE;
        try {
            check();
            ReplicaNote last = content.note();
            if (last.getGeneration() == 0
                    && generation == placement.getGeneration()
                    && (placement.getHeirOf() != 0 || placement.getId() == Topology.CATALOG)) {
                throw new RunfoldException(
                        ErrorCode.INTERNAL, "it was sent the log without the files that the log starts from");
            }
            if (entry == null) {
                entries.discardPartialCommand();
            }
            LogCommand command = entry == null
                    ? null
                    : entries.add(entry.getStateMachineLogEntry().getLogData().asReadOnlyByteBuffer());
            ReplicaNote.Builder next =
                    last.toBuilder().setGeneration(generation).setTerm(term).setIndex(index);
            if (command != null) {
                awaitState(command);
                verdict = content.apply(command, next);
            } else if (!entries.hasPartialCommand()) {
                content.skip(next.build());
            }
            updateLastAppliedTermIndex(term, index);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            fail(e instanceof RunfoldException ? String.valueOf(e.getMessage()) : e.toString());
        }
        return verdict;
    }

    /** A shard's command is never applied under an older schema than it was written for. */
    private void awaitState(LogCommand command) {
        Backoff backoff = new Backoff(ChronoUnit.FOREVER.getDuration());
        while (!command.hasNextState()
                && node.cluster().current().version() < command.getStateVersion()
                && backoff.again()) {
            check();
        }
    }

    private TermIndex fetch(String leader, long leastIndex) throws IOException {
        synchronized (fetchLock) {
            check();
            Path scratch = files.scratch();
            try (Inbound<FileChunk> stream = node.cluster().peer(leader).stream(
                    Calls.EXPORT, node.cluster().current().ref(placement))) {
                CopyFiles.receive(stream, this::check, scratch);
                try (Content received = open(scratch)) {
                    if (termIndexOf(received.stored()).getIndex() < Math.max(0, Math.max(leastIndex, appliedIndex()))) {
                        throw new IOException("the leader's files are not far enough on yet");
                    }
                }
                Path published = files.publish(scratch);
                Content opened = open(published);
                fetched = new Fetched(published, opened, System.nanoTime());
                return termIndexOf(opened.stored());
            } finally {
                DurableFiles.discard(scratch);
            }
        }
    }

    private void resume() {
        entries.discardPartialCommand();
        setLastAppliedTermIndex(termIndexOf(content.stored()));
    }

    private Path create() throws IOException {
        Path scratch = files.scratch();
        if (placement.getId() == Topology.CATALOG) {
            CatalogContent.create(scratch);
        } else {
            Shard.create(scratch);
        }
        return files.publish(scratch);
    }

    private Content open(Path from) throws IOException {
        return placement.getId() == Topology.CATALOG
                ? new CatalogContent(from, node.cluster())
                : new ShardContent(from, placement, node);
    }

    private static TermIndex termIndexOf(ReplicaNote note) {
        return note.getGeneration() == 0 ? TermIndex.INITIAL_VALUE : TermIndex.valueOf(note.getTerm(), note.getIndex());
    }

    /** Ratis has no hook between a sync of its log and the acknowledgement, but this is when it asks for the result. */
    private final class AfterSync extends CompletableFuture<Void> {

        @Override
        public Void get() throws InterruptedException, ExecutionException {
            try {
                receipt.raise(Objects.requireNonNull(log).afterFlush(), isPair());
                complete(null);
            } catch (IOException e) {
                completeExceptionally(e);
            }
            return super.get();
        }
    }
}
