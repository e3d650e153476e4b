package dev.runfold.cluster.replica;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.runfold.cluster.generated.CheckLoadReply;
import dev.runfold.cluster.generated.Expiry;
import dev.runfold.cluster.generated.LoadCommit;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaNote;
import dev.runfold.cluster.generated.ReplicaNoteOrBuilder;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.state.ShardCommands;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.backend.MaintainedShard;
import dev.runfold.engine.backend.Maintenance;
import dev.runfold.engine.backend.RivalErrors;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.storage.compact.MergePolicy;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.engine.storage.shard.LoadRules;
import dev.runfold.engine.storage.shard.Shard;
import dev.runfold.engine.storage.shard.ShardApplier;
import dev.runfold.engine.storage.shard.ShardCommand;
import dev.runfold.engine.storage.shard.TableSnapshot;
import dev.runfold.engine.storage.write.RivalRowsException;
import dev.runfold.engine.storage.write.WriteBatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The points of one copy of a shard. */
public final class ShardContent implements Content, MaintainedShard {

    private static final long IDLE_FLUSH_BYTES = 1 << 20;

    /** Each waking starts a term and so a log file, and reads all the files that no flush has covered. */
    private static final long MAX_UNFLUSHED_TERMS = 8;

    private final Placement placement;
    private final NodeContext node;
    private final Shard shard;
    private final ShardApplier applier;
    private final Maintenance maintenance;
    private volatile ReplicaNote note;
    private volatile Parsed stored;
    private long changesAtLastLook = -1;

    private record Parsed(ByteString bytes, ReplicaNote note) {}

    /** A measure's points, and the {@code changes} that they reflect. */
    public record Snapshot(TableSnapshot table, long changes) {}

    ShardContent(Path directory, Placement placement, NodeContext node) throws IOException {

        this.placement = placement;
        this.node = node;
        shard = new Shard(directory, node.memory());
        applier = new ShardApplier(shard, this::catalog);
        maintenance = new Maintenance(shard, this::catalog);
        note = ReplicaNote.parseFrom(shard.flushedNote());
        stored = new Parsed(shard.flushedNote(), note);
    }

    public Placement placement() {
        return placement;
    }

    /** Null if the layout of that epoch is past, so that the points that the caller expects may be gone. */
    public @Nullable Snapshot snapshot(Measure measure, long epoch) {
        Snapshot taken;
        synchronized (this) {
            taken = new Snapshot(shard.snapshot(measure), note.getChanges());
        }
        // Checked afterwards: what was moved or dropped just before would look empty.
        Topology topology = node.cluster().current();
        if (topology.measure(measure.id()) == null
                || Math.max(
                                note.getEpoch(),
                                topology.layout(placement.getGroup()).getEpoch())
                        > epoch) {
            taken.table().close();
            topology.groupOf(measure);
            return null;
        }
        return taken;
    }

    /** Flushes if nothing was applied since the last call, or after many terms, so an idle node holds little. */
    public void flushIfIdle() {
        long changes = note.getChanges();
        if (changes == changesAtLastLook && shard.activeBytes() >= IDLE_FLUSH_BYTES) {
            node.housekeeper().attempt(this, () -> node.housekeeper().flush(this, IDLE_FLUSH_BYTES));
        } else if (note.getTerm() - stored().getTerm() >= MAX_UNFLUSHED_TERMS) {
            node.housekeeper().attempt(this, () -> node.housekeeper().flush(this, 0));
        }
        changesAtLastLook = changes;
    }

    /** Deletes expired points ahead of the logged command, off the applying thread, unless that would be stale. */
    public void removeExpired(Expiry expiry) {
        applier.removeExpired(expiry.getBefore(), () -> note.getStateVersion() <= expiry.getStateVersion());
    }

    /** Whether a column was dropped that a delete which is still to be applied may read. */
    public boolean keepsDroppedColumns() {
        return keepsDroppedColumns(node.cluster().current());
    }

    /** Returns a command as it is to be logged, or raises the error that keeps it out of the log. */
    LogCommand admit(LogCommand command) {
        if (command.hasPadding()) {
            return command.toBuilder()
                    .setPadding(ByteString.copyFrom(new byte[RaftSettings.SEGMENT_BYTES.getSizeInt()]))
                    .build();
        }
        if (command.hasDelete() && !CommandDeduplicator.wasApplied(note, command)) {
            return command.toBuilder()
                    .setDelete(new LoggedDeletes(node, applier).check(command.getDelete(), note.getChanges()))
                    .build();
        }
        if (command.getCommit().getRefusesChanges()) {
            // Points may have been stored since the liaison had every shard check.
            check(command.getCommit());
        }
        Topology topology = node.cluster().current();
        for (ByteString batch : ShardCommands.batches(command)) {
            Measure measure = topology.measure(WriteBatch.measureId(batch));
            if (measure != null) {
                shard.series().check(measure);
            }
        }
        if (command.hasBatch()) {
            node.housekeeper().beforeWrite(this);
        }
        return command;
    }

    /** Counts a load's duplicates, or refuses them. */
    public CheckLoadReply check(LoadCommit commit) {
        ShardCommand.Prepare load = ShardCommands.decode(commit);
        Measure measure = node.cluster().current().measure(load.load().measureId());
        if (measure == null) {
            throw Topology.dropped("the measure");
        }
        try {
            LoadCounts counts = applier.check(
                    measure,
                    load.load().id(),
                    new LoadRules(load.named(), commit.getRefusesRivals(), commit.getRefusesChanges()));
            return CheckLoadReply.newBuilder()
                    .setRows(counts.rows())
                    .setDuplicates(counts.duplicates())
                    .setChanged(counts.changed())
                    .build();
        } catch (RivalRowsException e) {
            throw RivalErrors.explain(e);
        }
    }

    @Override
    public ReplicaNote note() {
        return note;
    }

    @Override
    public ReplicaNote stored() {
        Parsed last = stored;
        ByteString bytes = shard.flushedNote();
        if (!bytes.equals(last.bytes())) {
            try {
                last = new Parsed(bytes, ReplicaNote.parseFrom(bytes));
            } catch (InvalidProtocolBufferException e) {
                throw new UncheckedIOException(e);
            }
            stored = last;
        }
        return last.note();
    }

    @Override
    public Verdict apply(LogCommand command, ReplicaNote.Builder next) {
        boolean again = CommandDeduplicator.wasApplied(note, command);
        if (again
                || CommandDeduplicator.wasGivenUp(note, command)
                || command.getEpoch() < note.getEpoch()
                // Points written under a later state may be live under a longer ttl.
                || (command.hasExpireBefore() && command.getStateVersion() < note.getStateVersion())
                || (command.hasDelete() && command.getDelete().getChanges() != note.getChanges())) {
            skip(next.build());
            return again ? Verdict.APPLIED : Verdict.STALE;
        }
        CommandDeduplicator.record(next, command);
        next.setEpoch(command.getEpoch())
                .setStateVersion(Math.max(note.getStateVersion(), command.getStateVersion()))
                .setChanges(note.getChanges() + 1);
        noteErasure(command, next);
        if (command.hasBatch()) {
            node.housekeeper().attempt(this, () -> node.housekeeper().beforeWrite(this));
        }
        boolean applied;
        try (QueryContext scan = command.hasDelete() ? node.runtime().admitUnlimited(node.settings()) : null) {
            List<ShardCommand> commands =
                    new ArrayList<>(command.getEpoch() > note.getEpoch() ? abortsOfMoves() : List.of());
            commands.addAll(
                    ShardCommands.decode(command, delete -> LoggedDeletes.rows(delete, Objects.requireNonNull(scan))));
            synchronized (this) {
                note = next.build();
                applied = applier.apply(position(note), note.toByteString(), commands);
            }
        }
        if (command.hasBatch()) {
            node.housekeeper().afterWrite(this);
        } else if (command.getDelete().getRows() > 0) {
            // Flush even if the rows had expired here: a replay could find that a column of the condition is erased.
            flush();
        }
        return applied ? Verdict.APPLIED : Verdict.DROPPED;
    }

    @Override
    public synchronized void skip(ReplicaNote next) {
        note = next;
        shard.skip(position(next), next.toByteString());
    }

    @Override
    public void flush() {
        flush(0);
    }

    @Override
    public void linkInto(Path target) throws IOException {
        shard.linkInto(target);
    }

    @Override
    public Shard ifOpen() {
        return shard;
    }

    @Override
    public void flush(long minBytes) {
        Group group = node.cluster().current().group(placement.getGroup());
        try {
            if (group != null) {
                shard.flush(group.segmentNanos(), minBytes);
            }
        } catch (IOException e) {
            throw DurableFiles.unwritable(shard.directory(), e);
        }
    }

    @Override
    public void dropOrphans() {
        maintenance.dropOrphans();
    }

    /** What has expired is for {@link Retention} to say, not for this node's clock alone. */
    @Override
    public void merge(MergePolicy policy, long now) {
        maintenance.merge(
                policy, measure -> node.retention().oldestWanted(placement, measure, policy, note.getStateVersion()));
    }

    @Override
    public void close() {
        shard.close();
    }

    @Override
    public String toString() {
        return shard.directory().toString();
    }

    /**
     * The catalog for storage. This copy may be behind, so a dropped column is erased only once the log has reached the
     * state that dropped it. No delete that reads the column can follow.
     */
    private Catalog catalog() {
        Topology topology = node.cluster().current();
        return keepsDroppedColumns(topology) ? topology.catalog().keepingDroppedColumns() : topology.catalog();
    }

    private boolean keepsDroppedColumns(Topology topology) {
        return note.getStateVersion() < topology.state().getLastColumnDrop();
    }

    /**
     * Notes how much of the log COMPACT must purge: all up to a delete, a dropped column or a stage move, since those
     * entries may hold values that are gone from the files.
     */
    private void noteErasure(LogCommand command, ReplicaNote.Builder next) {
        long columnDrop = node.cluster().current().state().getLastColumnDrop();
        if (command.getDelete().getRows() > 0) {
            next.setLastErasure(position(next));
        } else if (command.getEpoch() > note.getEpoch()
                || (note.getStateVersion() < columnDrop && command.getStateVersion() >= columnDrop)) {
            next.setLastErasure(position(note));
        }
    }

    /** Aborts the loads that stage moves have staged, since under a past layout they can never commit. */
    private List<ShardCommand> abortsOfMoves() {
        return shard.loads().stream()
                .filter(load -> LoadIds.isOfMove(load.id()))
                .<ShardCommand>map(ShardCommand.Abort::new)
                .toList();
    }

    /** The shard's own number for a log entry. It starts at 1, and keeps rising across the logs of generations. */
    static long position(ReplicaNoteOrBuilder note) {
        return note.getBase() + note.getIndex() + 1;
    }
}
