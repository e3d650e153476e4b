package dev.runfold.engine.backend;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Striped;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.operator.Deletion;
import dev.runfold.engine.exec.scan.MatchingRows;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.engine.storage.shard.LoadRules;
import dev.runfold.engine.storage.shard.RowFinder;
import dev.runfold.engine.storage.shard.Shard;
import dev.runfold.engine.storage.shard.StagedLoad;
import dev.runfold.engine.storage.write.Router;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Batch;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The writes, deletes and loads of a single-process database. Thread-safe. */
final class LocalWriter {
    private static final int THREADS = 8;
    private static final int MEASURE_LOCKS = 256;

    private final StoredCatalog catalog;
    private final LocalShards shards;
    private final Lock schemaLock;
    private final ExecutorService threads =
            Executors.newFixedThreadPool(THREADS, Housekeeper.daemons("runfold-write-%d"));

    /** Shared by a measure's writes and exclusive for a load's commit, so that what it has checked stays true. */
    private final Striped<ReadWriteLock> measureLocks = Striped.readWriteLock(MEASURE_LOCKS);

    /** While {@code schemaLock} is held, the catalog stays as it is, and the database open. */
    LocalWriter(StoredCatalog catalog, LocalShards shards, Lock schemaLock) {
        this.catalog = catalog;
        this.shards = shards;
        this.schemaLock = schemaLock;
    }

    void write(WriteRequest request) {
        Measure measure = request.measure();
        try (Router router =
                Router.of(request, before(() -> catalog.groupOf(measure)).shards())) {
            write(
                    Maps.asMap(router.shards(), number -> List.of(measure)),
                    request.load(),
                    number -> List.of(new Share(measure, number, router.share(number))));
        }
    }

    void write(List<Share> shares) {
        Map<Integer, List<Share>> byShard = shares.stream().collect(Collectors.groupingBy(Share::shard));
        write(
                Maps.transformValues(byShard, own -> Lists.transform(own, Share::measure)),
                LoadIds.NONE,
                number -> Objects.requireNonNull(byShard.get(number)));
    }

    /** Each shard's shares are made on the thread that stores them. */
    private void write(Map<Integer, List<Measure>> measuresByShard, long load, IntFunction<List<Share>> sharesOf) {
        if (measuresByShard.isEmpty()) {
            return;
        }
        Iterable<Measure> measures = Iterables.concat(measuresByShard.values());
        BitSet stripes = new BitSet(MEASURE_LOCKS);
        measures.forEach(measure -> stripes.set(stripeOf(measure)));
        locked(
                stripes.stream()
                        .mapToObj(stripe -> measureLocks.getAt(stripe).readLock())
                        .toList(),
                () -> {
                    List<LocalShard> targets = before(() -> admit(measuresByShard));
                    ShardWrites.await(measures, load, inParallel(measuresByShard.keySet(), number -> {
                        targets.get(number).write(sharesOf.apply(number));
                        shards.housekeeper().afterWrite(targets.get(number));
                    }));
                    return targets;
                });
    }

    /** A shard at a time, so that only one holds up its writes, and the locks are free in between. */
    long delete(Deletion deletion, QueryContext context) {
        Measure measure = deletion.measure();
        RowFinder rows = new MatchingRows(deletion.range(), deletion.condition(), context);
        ShardDeletes outcome = new ShardDeletes();
        for (int number : deletion.shards()) {
            outcome.run(() -> locked(lockOf(measure).readLock(), () -> {
                LocalShard shard = shards.of(groupOf(measure)).get(number);
                Deletion.requireColumns(
                        catalog.get().measuresById().getOrDefault(measure.id(), measure), deletion.condition());
                long count = shard.open().delete(measure, rows);
                if (count > 0) {
                    // Frees the log files that the delete's flush has covered, and has the new parts merged.
                    shards.housekeeper()
                            .attempt(shard, () -> shards.housekeeper().flush(shard, Long.MAX_VALUE));
                }
                return count;
            }));
        }
        return outcome.total();
    }

    LoadWriter load(Measure measure, long id) {
        return new LocalLoad(measure, new StagedLoad(measure.id(), id));
    }

    /** The caller excludes all holders of the schema lock. */
    void close() {
        threads.shutdown();
    }

    /** Raises whatever can refuse a write before any shard has stored its share. */
    private List<LocalShard> admit(Map<Integer, List<Measure>> measuresByShard) {
        List<LocalShard> targets =
                shards.of(groupOf(measuresByShard.values().iterator().next().get(0)));
        measuresByShard.forEach((number, measures) -> {
            LocalShard shard = targets.get(number);
            Shard open = shard.open().shard();
            for (Measure measure : measures) {
                catalog.groupOf(measure);
                open.openForWrites(measure);
            }
            shards.housekeeper().beforeWrite(shard);
        });
        return targets;
    }

    private Group groupOf(Measure measure) {
        if (threads.isShutdown()) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "the database is closed");
        }
        catalog.settle();
        return catalog.groupOf(measure);
    }

    private static int stripeOf(Measure measure) {
        return Math.floorMod(measure.id(), MEASURE_LOCKS);
    }

    private ReadWriteLock lockOf(Measure measure) {
        return measureLocks.getAt(stripeOf(measure));
    }

    private <T> T locked(Lock measureLock, Supplier<T> work) {
        return locked(List.of(measureLock), work);
    }

    /** Runs work under the measures' locks, which are in the order of their stripes, and the schema lock. */
    private <T> T locked(List<Lock> ofMeasures, Supplier<T> work) {
        ofMeasures.forEach(Lock::lock);
        try {
            schemaLock.lock();
            try {
                return work.get();
            } finally {
                schemaLock.unlock();
            }
        } finally {
            ofMeasures.forEach(Lock::unlock);
        }
    }

    /** The shards' fsyncs overlap; the last share keeps this thread busy meanwhile. */
    private <T> List<CompletableFuture<Void>> inParallel(Collection<T> shares, Consumer<T> work) {
        List<CompletableFuture<Void>> started = new ArrayList<>();
        for (T share : shares) {
            started.add(CompletableFuture.runAsync(
                    () -> work.accept(share), started.size() + 1 < shares.size() ? threads : Runnable::run));
        }
        return started;
    }

    /** Runs a step that precedes all storing, so that its error can say that nothing was stored. */
    private static <T> T before(Supplier<T> step) {
        try {
            return step.get();
        } catch (RunfoldException e) {
            throw ShardWrites.nothingStored(e);
        }
    }

    /** Commits in two phases: every shard prepares, and then one record decides for all. */
    private final class LocalLoad implements LoadWriter {
        private final Measure measure;
        private final StagedLoad load;

        /** Whether a restart may find the load committed, so that its parts have to stay. */
        private boolean inDoubt;

        LocalLoad(Measure measure, StagedLoad load) {
            this.measure = measure;
            this.load = load;
        }

        @Override
        public void add(Batch points) {
            write(WriteRequest.staged(measure, points, load.id()));
        }

        @Override
        public LoadCounts commit(LoadRules rules) {
            return locked(lockOf(measure).writeLock(), () -> {
                Group group = before(() -> groupOf(measure));
                List<LocalShard> involved = involved(group);
                AtomicReference<LoadCounts> counts = new AtomicReference<>(LoadCounts.NONE);
                ShardWrites.awaitStaged(inParallel(involved, shard -> {
                    // Flushed first, so that the check has fewer parts to read.
                    shard.flush(0);
                    counts.accumulateAndGet(shard.open().check(measure, load.id(), rules), LoadCounts::plus);
                    shard.open().prepare(load, rules.named());
                }));
                try {
                    shards.commit(group, load, involved);
                } catch (RunfoldException e) {
                    inDoubt = e.code() == ErrorCode.OUTCOME_UNKNOWN;
                    throw inDoubt ? e : ShardWrites.nothingStored(e);
                }
                return counts.get();
            });
        }

        @Override
        public void close() {
            locked(lockOf(measure).readLock(), () -> {
                Catalog current = catalog.get();
                boolean leave = inDoubt
                        || threads.isShutdown()
                        || !current.measuresById().containsKey(measure.id());
                List<LocalShard> involved = leave ? List.of() : involved(current.groupOf(measure));
                involved.forEach(shard ->
                        shards.housekeeper().attempt(shard, () -> shard.open().end(load, false)));
                return involved;
            });
        }

        private List<LocalShard> involved(Group group) {
            return shards.of(group).stream()
                    .filter(shard ->
                            shard.ifOpen() != null && shard.open().shard().hasStaged(load))
                    .toList();
        }
    }
}
