package dev.runfold.engine.backend;

import com.google.common.base.Stopwatch;
import com.google.common.collect.SetMultimap;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.EncodedCatalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.Listings;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.storage.compact.MergePolicy;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.shard.Shard;
import dev.runfold.engine.storage.shard.StagedLoad;
import dev.runfold.engine.storage.shard.StorageMemory;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** All the shards of a single-process database, and their housekeeper. Thread-safe. */
final class LocalShards {
    /** At a shutdown, no shard begins to merge after this long. */
    private static final Duration CLOSING_MERGES = Duration.ofSeconds(1);

    private final DataDirectory directory;
    private final Supplier<Catalog> catalog;
    private final StorageMemory memory;
    private final LongSupplier clock;
    private final Map<Long, List<LocalShard>> byGroup = new ConcurrentHashMap<>();
    private final Housekeeper housekeeper;
    private final SetMultimap<Long, Long> committedAtStart;

    LocalShards(DataDirectory directory, Supplier<Catalog> catalog, StorageMemory memory, LongSupplier clock)
            throws IOException {
        committedAtStart = directory.commits().list();
        this.directory = directory;
        this.catalog = catalog;
        this.memory = memory;
        this.clock = clock;
        catalog.get().groups().values().forEach(this::add);
        housekeeper = new Housekeeper(this::all, memory, clock);
        committedAtStart.forEach((group, load) -> settle(group, load, byGroup.getOrDefault(group, List.of())));
    }

    Housekeeper housekeeper() {
        return housekeeper;
    }

    List<LocalShard> of(Group group) {
        List<LocalShard> shards = byGroup.get(group.id());
        if (shards == null) {
            throw new RunfoldException(ErrorCode.NOT_FOUND, "group " + group.name() + " was dropped");
        }
        return shards;
    }

    /** Takes in a group whose directories are there. */
    void add(Group group) {
        byGroup.put(
                group.id(),
                IntStream.range(0, group.shards())
                        .mapToObj(number -> new LocalShard(
                                directory.shard(group.id(), number),
                                group,
                                catalog,
                                memory,
                                committedAtStart::containsValue))
                        .toList());
    }

    void delete(Group group) {
        of(group).forEach(shard -> housekeeper.attempt(shard, shard::close));
        byGroup.remove(group.id());
        DurableFiles.discard(directory.group(group.id()));
    }

    /** A group's rows of SHOW SHARDS. */
    List<List<Expr>> list(Group group) {
        String stages =
                String.join(",", group.stages().stream().map(Stage::name).toList());
        List<List<Expr>> rows = new ArrayList<>();
        for (LocalShard shard : of(group)) {
            housekeeper.attempt(shard, shard::open);
            Shard open = shard.ifOpen();
            Shard.Size size = open == null ? new Shard.Size(0, 0, 0) : open.size();
            rows.add(Listings.row(
                    SystemTable.SHARDS,
                    group.name(),
                    stages,
                    (long) rows.size(),
                    "local",
                    1L,
                    (long) size.parts(),
                    size.rows(),
                    size.bytes(),
                    open != null));
        }
        return rows;
    }

    /** Commits a load that these shards have prepared, in all of them or none. No backup runs meanwhile. */
    synchronized void commit(Group group, StagedLoad load, List<LocalShard> prepared) {
        try {
            directory.commits().add(group.id(), load.id());
        } catch (RunfoldException e) {
            if (e.code() == ErrorCode.OUTCOME_UNKNOWN) {
                // Only a restart can tell whether the load committed, and until then the measure must take no write.
                RunfoldException inDoubt =
                        new RunfoldException(ErrorCode.UNAVAILABLE, String.valueOf(e.getMessage()), e);
                prepared.forEach(shard -> shard.open().shard().refuse(load.measureId(), inDoubt));
            }
            throw e;
        }
        // A shard that has failed meanwhile serves nothing, and commits when it is next opened.
        prepared.forEach(shard -> housekeeper.attempt(shard, () -> shard.open().end(load, true)));
        settle(group.id(), load.id(), prepared);
    }

    /** Flushes, and pins the files with links. The catalog may not change meanwhile. */
    synchronized Backup backup() {
        Path links = directory.newBackup();
        DataDirectory copy = new DataDirectory(links);
        try {
            for (Group group : catalog.get().groups().values()) {
                for (int number = 0; number < group.shards(); number++) {
                    LocalShard shard = of(group).get(number);
                    housekeeper.flush(shard, 0);
                    shard.open().shard().linkInto(Files.createDirectories(copy.shard(group.id(), number)));
                }
            }
            copy.save(EncodedCatalog.of(catalog.get()));
            return new FileBackup(links, () -> DurableFiles.discard(links));
        } catch (IOException e) {
            DurableFiles.discard(links);
            throw e instanceof NoSuchFileException missing && missing.getOtherFile() != null
                    ? DurableFiles.unreadable(links.getFileSystem().getPath(missing.getOtherFile()), e)
                    : DurableFiles.unwritable(directory.root(), e);
        } catch (RuntimeException e) {
            DurableFiles.discard(links);
            throw e;
        }
    }

    /** Flushes all that is open, so that the next start has no log to replay. A failure leaves the log in place. */
    void close() {
        housekeeper.close();
        List<LocalShard> written = all().stream().filter(LocalShard::wasWritten).toList();
        for (LocalShard shard : all()) {
            // Even a shard with no points is flushed: its log may hold those of a dropped measure.
            if (shard.ifOpen() != null) {
                housekeeper.attempt(shard, () -> shard.flush(0));
            }
        }
        Stopwatch merging = Stopwatch.createStarted();
        for (LocalShard shard : written) {
            if (shard.ifOpen() != null && merging.elapsed().compareTo(CLOSING_MERGES) < 0) {
                housekeeper.attempt(shard, () -> shard.merge(MergePolicy.CLOSING, clock.getAsLong()));
            }
        }
        all().forEach(shard -> housekeeper.attempt(shard, shard::close));
    }

    /** Drops a load's commit record once every manifest has the commit. Failing that, the next start tries again. */
    private void settle(long group, long load, List<LocalShard> shards) {
        if (shards.stream().allMatch(shard -> housekeeper.attempt(shard, shard::saveManifest))) {
            directory.commits().remove(group, load);
        }
    }

    private List<LocalShard> all() {
        return byGroup.values().stream().flatMap(List::stream).toList();
    }
}
