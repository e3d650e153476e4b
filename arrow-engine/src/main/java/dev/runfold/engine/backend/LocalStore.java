package dev.runfold.engine.backend;

import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.FragmentRunner;
import dev.runfold.engine.exec.exchange.Partial;
import dev.runfold.engine.exec.operator.Deletion;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.generated.StorageStats;
import dev.runfold.engine.plan.Listings;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.storage.compact.MergePolicy;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.shard.StorageMemory;
import dev.runfold.engine.storage.shard.TableSnapshot;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A database in one directory and one process. It keeps one copy of each shard, and all stages of a shard in the same
 * files: which stage owns a segment follows from the clock alone.
 */
public final class LocalStore implements Store {
    private static final Logger LOG = LoggerFactory.getLogger(LocalStore.class);

    private final DirectoryLock lock;
    private final DataDirectory directory;
    private final SpaceReserve reserve;
    private final StoredCatalog catalog;
    private final LocalShards shards;
    private final LongSupplier clock;

    /** Shared by writes and exclusive for a new catalog, so that no write lands in what was dropped. */
    private final ReadWriteLock schemaLock = new ReentrantReadWriteLock();

    private final LocalWriter writer;
    private final Housekeeper housekeeper;

    private boolean closed;

    private LocalStore(Path root, DirectoryLock lock, StorageMemory memory, LongSupplier clock) throws IOException {
        this.lock = lock;
        this.clock = clock;
        directory = new DataDirectory(root);
        catalog = new StoredCatalog(directory);
        reserve = directory.reserve();
        reserve.fill(catalog.bytes());
        shards = new LocalShards(directory, catalog, memory, clock);
        housekeeper = shards.housekeeper();
        writer = new LocalWriter(catalog, shards, schemaLock.readLock());
    }

    /** Opens or creates the database. {@code clock} gives nanoseconds since the epoch. */
    public static LocalStore open(Path root, StorageMemory memory, LongSupplier clock) {
        try {
            DirectoryLock lock = DirectoryLock.acquire(root);
            try {
                return new LocalStore(root, lock, memory, clock);
            } catch (IOException | RuntimeException e) {
                lock.close();
                throw e;
            }
        } catch (IOException e) {
            throw DurableFiles.unwritable(root, e);
        }
    }

    @Override
    public Catalog catalog() {
        return catalog.get();
    }

    @Override
    public synchronized void change(CatalogChange change) {
        checkOpen();
        Catalog before = catalog.get();
        Catalog after = CatalogRules.apply(before, change);
        if (after.revision() == before.revision()) {
            catalog.settle();
            return;
        }
        Group was = before.groups().get(change.groupName());
        Group now = after.groups().get(change.groupName());
        long time = clock.getAsLong();
        if (was != null && now != null && now.oldestLiveTime(time) < was.oldestLiveTime(time)) {
            catalog.settle();
            // A longer ttl must not bring back points that had expired but were still on disk.
            shards.of(was).forEach(shard -> shard.open().expire(was.oldestLiveTime(time)));
        }
        Set<Long> dropped = after.droppedSince(before);
        if (was != null && now == null) {
            withReserve(() -> publish(after, null));
            shards.delete(was);
        } else if (was != null && !dropped.isEmpty()) {
            withReserve(() -> publish(after, null));
            shards.of(was).forEach(shard -> housekeeper.attempt(shard, () -> withReserve(() -> shard.drop(dropped))));
        } else {
            publish(after, was == null ? now : null);
        }
        reserve.fill(catalog.bytes());
        if (now != null && !now.equals(was) && now.stages().stream().anyMatch(stage -> stage.replicas() > 0)) {
            LOG.warn("a single process keeps one copy of each shard, whatever replicas is set to");
        }
    }

    @Override
    public void write(WriteRequest request) {
        writer.write(request);
    }

    @Override
    public void write(List<Share> shares) {
        writer.write(shares);
    }

    @Override
    public long delete(Deletion deletion, QueryContext context) {
        return writer.delete(deletion, context);
    }

    @Override
    public LoadWriter load(Measure measure, long id) {
        return writer.load(measure, id);
    }

    @Override
    public Partial open(Fragment fragment, QueryContext context) {
        Measure measure = fragment.measure();
        int number = fragment.identity().getShard();
        TableSnapshot snapshot = context.shared(List.of(measure.id(), number), TableSnapshot.class, query -> {
            TableSnapshot taken = shards.of(catalog.groupOf(measure))
                    .get(number)
                    .open()
                    .shard()
                    .snapshot(measure);
            query.afterClose(taken::close);
            // Checks again that the measure exists: if it was dropped meanwhile, the snapshot would look empty.
            catalog.groupOf(measure);
            return taken;
        });
        fragment.requireColumns(catalog.get());
        return FragmentRunner.run(fragment, snapshot, true, context);
    }

    @Override
    public boolean isLocal() {
        return true;
    }

    @Override
    public void maintain(Group group, boolean compact) {
        for (LocalShard shard : shards.of(group)) {
            housekeeper.flush(shard, 0);
            if (compact) {
                shard.merge(MergePolicy.COMPACT, clock.getAsLong());
            }
        }
    }

    @Override
    public List<List<Expr>> list(SystemTable table, Predicate<String> visibleGroups) {
        if (table == SystemTable.NODES) {
            return List.of(Listings.row(table, "local", "standalone", "", "", "up"));
        }
        return catalog.get().groups().values().stream()
                .filter(group -> visibleGroups.test(group.name()))
                .sorted(Comparator.comparing(Group::name))
                .flatMap(group -> shards.list(group).stream())
                .toList();
    }

    @Override
    public Map<String, StorageStats> stats() {
        return Map.of("local", housekeeper.stats(catalog.get()));
    }

    @Override
    public void interruptMerges() {
        housekeeper.interruptMerges();
    }

    /** Schema changes wait until the files are linked; writes and queries do not. */
    @Override
    public synchronized Backup backup(long now, Supplier<QueryContext> queries) {
        checkOpen();
        return shards.backup();
    }

    @Override
    public synchronized void close() {
        schemaLock.writeLock().lock();
        try {
            if (closed) {
                return;
            }
            closed = true;
            writer.close();
            shards.close();
            lock.close();
        } catch (IOException e) {
            throw DurableFiles.unwritable(directory.root(), e);
        } finally {
            schemaLock.writeLock().unlock();
        }
    }

    private void publish(Catalog next, @Nullable Group created) {
        schemaLock.writeLock().lock();
        try {
            catalog.settle();
            if (created == null) {
                catalog.replace(next, () -> {});
            } else {
                directory.createShards(created);
                catalog.replace(next, () -> shards.add(created));
            }
        } catch (IOException e) {
            throw DurableFiles.unwritable(directory.root(), e);
        } finally {
            schemaLock.writeLock().unlock();
        }
    }

    /** Runs a step of a DROP. If the disk refuses it, frees the reserve and tries again while writes wait. */
    private void withReserve(Runnable step) {
        try {
            step.run();
        } catch (RunfoldException e) {
            if (e.code() != ErrorCode.UNAVAILABLE) {
                throw e;
            }
            schemaLock.writeLock().lock();
            try {
                reserve.release();
                step.run();
            } finally {
                reserve.fill(catalog.bytes());
                schemaLock.writeLock().unlock();
            }
        }
    }

    private void checkOpen() {
        if (closed) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "the database is closed");
        }
    }
}
