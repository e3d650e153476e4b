package dev.runfold.engine.store;

import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fragment.Fragment;
import dev.runfold.engine.exec.fragment.FragmentRunner;
import dev.runfold.engine.exec.fragment.Partial;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.Listings;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.storage.MergePolicy;
import dev.runfold.engine.storage.Router;
import dev.runfold.engine.storage.Shard;
import dev.runfold.engine.storage.StorageMemory;
import dev.runfold.engine.storage.TableSnapshot;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Batch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A database in one directory and one process. It keeps one copy of each shard, and all stages of a shard in the same
 * files: which stage owns a segment follows from the clock alone.
 */
public final class LocalStore implements Store {
    private static final Logger LOG = LoggerFactory.getLogger(LocalStore.class);
    private static final int WRITER_THREADS = 8;

    private final Path root;
    private final DirectoryLock lock;
    private final DataDirectory directory;
    private final StorageMemory memory;
    private final LongSupplier clock;
    private final Map<Long, List<LocalShard>> shardsByGroup = new ConcurrentHashMap<>();
    /** Shared by writes and exclusive for a new catalog, so that no write lands in what was dropped. */
    private final ReadWriteLock schemaLock = new ReentrantReadWriteLock();

    private final ExecutorService writers =
            Executors.newFixedThreadPool(WRITER_THREADS, Housekeeper.daemons("runfold-write-%d"));
    private final Housekeeper housekeeper;
    /** Whether the file may hold a change that failed. A restart would then undo what is acknowledged meanwhile. */
    private boolean catalogInDoubt;

    private volatile Catalog catalog;
    private boolean closed;

    private LocalStore(Path root, DirectoryLock lock, StorageMemory memory, LongSupplier clock) throws IOException {
        this.root = root;
        this.lock = lock;
        this.memory = memory;
        this.clock = clock;
        directory = new DataDirectory(root);
        catalog = directory.openCatalog();
        catalog.groups().values().forEach(this::addShards);
        housekeeper = new Housekeeper(this::allShards, memory, clock);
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
        return catalog;
    }

    @Override
    public synchronized void change(CatalogChange change) {
        checkOpen();
        settleCatalog();
        Catalog before = catalog;
        Catalog after = CatalogRules.apply(before, change);
        if (after.revision() == before.revision()) {
            return;
        }
        Group was = before.groups().get(change.groupName());
        Group now = after.groups().get(change.groupName());
        long time = clock.getAsLong();
        if (was != null && now != null && now.oldestLiveTime(time) < was.oldestLiveTime(time)) {
            // A longer ttl must not bring back points that had expired but were still on disk.
            maintain(was, true);
        }
        publish(after, was == null ? now : null);
        if (was != null && now == null) {
            shards(was).forEach(shard -> housekeeper.attempt(shard, shard::close));
            shardsByGroup.remove(was.id());
            DurableFiles.discard(directory.group(was.id()));
        } else if (was != null && dropsMeasure(before, after)) {
            shards(was).forEach(shard -> housekeeper.attempt(shard, shard::dropOrphans));
        }
        if (now != null && !now.equals(was) && now.stages().stream().anyMatch(stage -> stage.replicas() > 0)) {
            LOG.warn("a single process keeps one copy of each shard, whatever replicas is set to");
        }
    }

    @Override
    public void write(Group group, Measure measure, Batch points) {
        Router router = new Router(measure, group.shards(), points);
        List<CompletableFuture<Void>> writes = new ArrayList<>();
        schemaLock.readLock().lock();
        try {
            List<LocalShard> shards = admit(group, measure, router);
            router.shards().forEach(number -> {
                LocalShard shard = shards.get(number);
                Runnable write = () -> {
                    shard.open().write(measure, router.share(number));
                    housekeeper.afterWrite(shard);
                };
                // The shards' fsyncs overlap; the last share keeps this thread busy meanwhile.
                writes.add(CompletableFuture.runAsync(
                        write, writes.size() + 1 < router.shards().size() ? writers : Runnable::run));
            });
            ShardWrites.await(writes);
        } finally {
            schemaLock.readLock().unlock();
        }
    }

    @Override
    public Partial open(Fragment fragment, QueryContext context) {
        Measure measure = fragment.measure();
        int number = fragment.identity().getShard();
        TableSnapshot snapshot = context.shared(List.of(measure.id(), number), TableSnapshot.class, () -> {
            TableSnapshot taken =
                    shards(groupOf(measure)).get(number).open().shard().snapshot(measure);
            context.onClose(taken::close);
            // Checked again: a measure that was dropped meanwhile would look empty.
            groupOf(measure);
            return taken;
        });
        return FragmentRunner.run(fragment, snapshot, context);
    }

    @Override
    public void maintain(Group group, boolean compact) {
        for (LocalShard shard : shards(group)) {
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
        List<List<Expr>> rows = new ArrayList<>();
        List<Group> groups = catalog.groups().values().stream()
                .filter(group -> visibleGroups.test(group.name()))
                .sorted(Comparator.comparing(Group::name))
                .toList();
        for (Group group : groups) {
            String stages =
                    String.join(",", group.stages().stream().map(Stage::name).toList());
            for (int number = 0; number < group.shards(); number++) {
                LocalShard shard = shards(group).get(number);
                housekeeper.attempt(shard, shard::open);
                Shard open = shard.ifOpen();
                Shard.Size size = open == null ? new Shard.Size(0, 0, 0) : open.size();
                rows.add(Listings.row(
                        table,
                        group.name(),
                        stages,
                        (long) number,
                        "local",
                        1L,
                        (long) size.parts(),
                        size.rows(),
                        size.bytes(),
                        open != null));
            }
        }
        return rows;
    }

    /** Schema changes wait until the files are linked; writes and queries do not. */
    @Override
    public synchronized Backup backup() {
        checkOpen();
        Path links = directory.newBackup();
        DataDirectory copy = new DataDirectory(links);
        try {
            for (Group group : catalog.groups().values()) {
                for (int number = 0; number < group.shards(); number++) {
                    LocalShard shard = shards(group).get(number);
                    housekeeper.flush(shard, 0);
                    shard.open().linkInto(Files.createDirectories(copy.shard(group.id(), number)));
                }
            }
            copy.save(catalog);
            return new Backup(links, () -> DurableFiles.discard(links));
        } catch (IOException e) {
            DurableFiles.discard(links);
            throw e instanceof NoSuchFileException missing && missing.getOtherFile() != null
                    ? DurableFiles.unreadable(root.getFileSystem().getPath(missing.getOtherFile()), e)
                    : DurableFiles.unwritable(root, e);
        } catch (RuntimeException e) {
            DurableFiles.discard(links);
            throw e;
        }
    }

    /** Flushes all that is open, so that the next start has no log to replay. A failure leaves the log in place. */
    @Override
    public synchronized void close() {
        schemaLock.writeLock().lock();
        try {
            if (closed) {
                return;
            }
            closed = true;
            writers.shutdown();
            housekeeper.close();
            for (LocalShard shard : allShards()) {
                boolean written = shard.unflushedBytes() > 0;
                // Also with no points to flush: the log may hold those of a dropped measure.
                if (shard.ifOpen() != null) {
                    housekeeper.attempt(shard, () -> {
                        shard.flush(0);
                        if (written) {
                            shard.merge(MergePolicy.CLOSING, clock.getAsLong());
                        }
                    });
                }
                housekeeper.attempt(shard, shard::close);
            }
            lock.close();
        } catch (IOException e) {
            throw DurableFiles.unwritable(root, e);
        } finally {
            schemaLock.writeLock().unlock();
        }
    }

    private static boolean dropsMeasure(Catalog before, Catalog after) {
        return before.measures().values().stream().anyMatch(measure -> {
            Measure kept = after.measures().get(measure.name());
            return kept == null || kept.id() != measure.id();
        });
    }

    private void publish(Catalog next, @Nullable Group created) {
        schemaLock.writeLock().lock();
        try {
            if (created != null) {
                directory.createShards(created);
            }
            catalogInDoubt = true;
            directory.save(next);
            catalogInDoubt = false;
            if (created != null) {
                addShards(created);
            }
            catalog = next;
        } catch (IOException e) {
            throw DurableFiles.unwritable(root, e);
        } finally {
            schemaLock.writeLock().unlock();
        }
    }

    /** The caller keeps other changes out, by this store's monitor or by the schema lock. */
    private void settleCatalog() {
        synchronized (directory) {
            try {
                if (catalogInDoubt) {
                    directory.save(catalog);
                    catalogInDoubt = false;
                }
            } catch (IOException e) {
                throw DurableFiles.unwritable(root, e);
            } catch (RunfoldException e) {
                throw e.getCause() instanceof IOException why ? DurableFiles.unwritable(root, why) : e;
            }
        }
    }

    /** Raises whatever can refuse a write before any shard has stored its share. */
    private List<LocalShard> admit(Group group, Measure measure, Router router) {
        try {
            checkOpen();
            settleCatalog();
            groupOf(measure);
            List<LocalShard> shards = shards(group);
            router.shards().forEach(number -> {
                Shard shard = shards.get(number).open().shard();
                shard.load(measure);
                if (memory.seriesAreFull() && shard.addsSeries(measure, router.share(number))) {
                    throw new RunfoldException(
                            ErrorCode.RESOURCE_EXHAUSTED,
                            "no room for a new series of " + measure.name() + ": the series indexes have reached "
                                    + (memory.seriesLimit() >> 20)
                                    + " MiB, a quarter of the JVM's heap; raise -Xmx, or choose an entity with fewer values");
                }
                housekeeper.beforeWrite(shards.get(number));
            });
            return shards;
        } catch (RunfoldException e) {
            throw ShardWrites.nothingStored(e);
        }
    }

    private Group groupOf(Measure measure) {
        Catalog current = catalog;
        Measure stored = current.measures().get(measure.name());
        if (stored == null || stored.id() != measure.id()) {
            throw new RunfoldException(ErrorCode.NOT_FOUND, "measure " + measure.name() + " was dropped");
        }
        return current.groupOf(stored);
    }

    private void addShards(Group group) {
        shardsByGroup.put(
                group.id(),
                IntStream.range(0, group.shards())
                        .mapToObj(number ->
                                new LocalShard(directory.shard(group.id(), number), group, this::catalog, memory))
                        .toList());
    }

    private List<LocalShard> shards(Group group) {
        List<LocalShard> shards = shardsByGroup.get(group.id());
        if (shards == null) {
            throw new RunfoldException(ErrorCode.NOT_FOUND, "group " + group.name() + " was dropped");
        }
        return shards;
    }

    private Collection<LocalShard> allShards() {
        return shardsByGroup.values().stream().flatMap(List::stream).toList();
    }

    private void checkOpen() {
        if (closed) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "the database is closed");
        }
    }
}
