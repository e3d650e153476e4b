package dev.runfold.engine.collect;

import com.google.common.collect.MapMaker;
import dev.runfold.collect.PointBatch;
import dev.runfold.collect.WriteResult;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.ShardWrites;
import dev.runfold.engine.backend.Store;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SchemaEvolution;
import dev.runfold.engine.expr.Times;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Stores what collectors send, and creates the group, measures and columns that it needs. Thread-safe. */
public final class Collector {
    /** A plan fails only if another change of the catalog rules it out meanwhile. */
    private static final int MAX_PLANS = 8;

    final SeriesCache cache;

    private final Store store;
    private final LongSupplier clock;

    /** The mappings by measure id. Each is dropped once neither the cache nor a request uses it. */
    private final Map<Long, MeasureMapping> mappings =
            new MapMaker().weakValues().makeMap();

    /** The cache of series takes at most {@code cacheBytes} of the heap. */
    public Collector(Store store, LongSupplier clock, long cacheBytes) {
        this.store = store;
        this.clock = clock;
        cache = new SeriesCache(cacheBytes);
    }

    /** Why a point is refused for its age. */
    public static String expired(Group group, long time, long oldest) {
        return "the time " + Times.format(time) + " has already expired: the ttl of group " + group.name()
                + " keeps points from " + Times.format(oldest) + " on";
    }

    /** Returns once the rows that it does not refuse are durable. */
    public WriteResult write(String groupName, List<PointBatch> sent, Session session) {
        session.require(Right.WRITE, groupName);
        List<InputBatch> batches = IntStream.range(0, sent.size())
                .filter(nth -> sent.get(nth).rows().getRowCount() > 0)
                .mapToObj(nth -> new InputBatch(sent.get(nth), nth))
                .toList();
        if (batches.isEmpty()) {
            return new WriteResult(0, List.of());
        }
        for (int plans = 0; plans < MAX_PLANS; plans++) {
            Catalog catalog = store.catalog();
            Group group = catalog.groups().get(groupName);
            if (group == null) {
                session.require(Right.ADMIN, groupName);
                SchemaEvolution.checkNewGroup(catalog, groupName);
                group = Group.withDefaults(groupName);
            }
            Request request = new Request(this, catalog, group, batches, clock.getAsLong());
            SchemaEvolution evolution = request.check();
            if (evolution.isEmpty()) {
                return store(request);
            }
            try {
                store.change(new CatalogChange.Timed(evolution.change(), clock.getAsLong()));
            } catch (RunfoldException e) {
                throw ShardWrites.nothingStored(retryable(e));
            }
        }
        throw new RunfoldException(
                ErrorCode.UNAVAILABLE, "the measures of group " + groupName + " keep changing; nothing was stored");
    }

    /** Null if there is no such measure. */
    @Nullable
    MeasureMapping mapping(Catalog catalog, Group group, String name) {
        Measure measure = catalog.measures().get(new MeasureName(group.name(), name));
        if (measure == null) {
            return null;
        }
        MeasureMapping mapping = mappings.get(measure.id());
        if (mapping == null || !mapping.isIn(catalog)) {
            mapping = new MeasureMapping(measure, group.shards());
            mappings.put(measure.id(), mapping);
        }
        return mapping;
    }

    private WriteResult store(Request request) {
        AtomicBoolean anyStored = new AtomicBoolean();
        try {
            return request.store(shares -> {
                store.write(shares);
                anyStored.set(true);
            });
        } catch (RunfoldException e) {
            throw anyStored.get()
                    ? new RunfoldException(
                            ErrorCode.OUTCOME_UNKNOWN, "some rows were stored, and for the rest: " + e.getMessage(), e)
                    : retryable(e);
        }
    }

    /** Makes a write's failure retryable. The rows were valid, so the cause is a state such as missing nodes. */
    private static RunfoldException retryable(RunfoldException e) {
        return e.code().isRetryable()
                ? e
                : new RunfoldException(ErrorCode.UNAVAILABLE, String.valueOf(e.getMessage()), e);
    }
}
