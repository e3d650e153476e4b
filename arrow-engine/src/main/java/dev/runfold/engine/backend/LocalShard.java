package dev.runfold.engine.backend;

import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.storage.compact.MergePolicy;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.shard.LoggedShard;
import dev.runfold.engine.storage.shard.Shard;
import dev.runfold.engine.storage.shard.StorageMemory;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A shard of a single-process database. It opens on first use, so that a damaged one fails only those who need it. */
final class LocalShard implements MaintainedShard {
    private final Path directory;
    private final String groupName;
    private final long groupId;
    private final Supplier<Catalog> catalog;
    private final StorageMemory memory;
    private final LongPredicate committed;
    private volatile @Nullable LoggedShard opened;
    private volatile boolean written;
    private boolean closed;

    /** {@code committed} tells the loads that an earlier process committed. */
    LocalShard(Path directory, Group group, Supplier<Catalog> catalog, StorageMemory memory, LongPredicate committed) {
        this.committed = committed;
        this.directory = directory;
        this.catalog = catalog;
        this.memory = memory;
        groupName = group.name();
        groupId = group.id();
    }

    synchronized LoggedShard open() {
        if (closed) {
            throw dropped();
        }
        LoggedShard shard = opened;
        if (shard == null) {
            try {
                shard = new LoggedShard(directory, memory, catalog, committed);
            } catch (IOException e) {
                throw DurableFiles.unreadable(directory, e);
            }
            opened = shard;
        }
        return shard;
    }

    void write(List<Share> shares) {
        written = true;
        open().write(shares);
    }

    /** Whether this process has added points, by a write or from the log. */
    boolean wasWritten() {
        return written || unflushedBytes() > 0;
    }

    /** Deletes what dropped measures have here. */
    void drop(Set<Long> measureIds) {
        new Maintenance(open().shard(), catalog).drop(measureIds);
    }

    void saveManifest() {
        try {
            open().shard().saveManifest();
        } catch (IOException e) {
            throw DurableFiles.unwritable(directory, e);
        }
    }

    @Override
    public @Nullable Shard ifOpen() {
        LoggedShard shard = opened;
        return shard == null ? null : shard.shard();
    }

    @Override
    public void flush(long minBytes) {
        open().flush(group(catalog.get()).segmentNanos(), minBytes);
    }

    @Override
    public void dropOrphans() {
        new Maintenance(open().shard(), catalog).dropOrphans();
    }

    @Override
    public void merge(MergePolicy policy, long now) {
        // Each merge looks the ttl up anew: an outdated, shorter one could expire points written since.
        new Maintenance(open().shard(), catalog)
                .merge(policy, measure -> group(catalog.get()).oldestLiveTime(measure, now));
    }

    synchronized void close() {
        LoggedShard shard = opened;
        closed = true;
        opened = null;
        try {
            if (shard != null) {
                shard.close();
            }
        } catch (IOException e) {
            throw DurableFiles.unwritable(directory, e);
        }
    }

    @Override
    public String toString() {
        return directory.toString();
    }

    private Group group(Catalog current) {
        Group group = current.groups().get(groupName);
        if (group == null || group.id() != groupId) {
            throw dropped();
        }
        return group;
    }

    private RunfoldException dropped() {
        return new RunfoldException(ErrorCode.NOT_FOUND, "group " + groupName + " was dropped");
    }
}
