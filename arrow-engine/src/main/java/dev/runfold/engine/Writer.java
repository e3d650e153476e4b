package dev.runfold.engine;

import com.google.common.base.Preconditions;
import dev.runfold.engine.arrow.ArrowInput;
import dev.runfold.engine.backend.RivalErrors;
import dev.runfold.engine.backend.ShardWrites;
import dev.runfold.engine.backend.Store;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.operator.Execution;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.engine.storage.write.RivalRowsException;
import dev.runfold.engine.storage.write.Router;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.LongArray;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.jspecify.annotations.Nullable;

/** Takes rows from batches and statements to a store. The caller checks rights. Thread-safe. */
final class Writer {
    /** A statement's rows go to the store in batches of about this size. */
    private static final long WRITE_BYTES = 32L << 20;

    private final Store store;
    private final Settings settings;
    private final OpenWork open;
    private final TtlGuard ttlGuard;

    /** The next free value of the hidden time, which keeps the rows of plain tables in the order of writing. */
    private final AtomicLong nextRowTime = new AtomicLong();

    Writer(Store store, Settings settings, OpenWork open) {
        this.store = store;
        this.settings = settings;
        this.open = open;
        ttlGuard = new TtlGuard(store);
    }

    TtlGuard ttlGuard() {
        return ttlGuard;
    }

    /** Runs work on the store, which stays open meanwhile. */
    <T> T call(Supplier<T> work) {
        try {
            return open.call(work);
        } catch (RivalRowsException e) {
            throw ShardWrites.nothingStored(RivalErrors.explain(e));
        }
    }

    long now() {
        return settings.now();
    }

    void change(CatalogChange change) {
        store.change(new CatalogChange.Timed(change, settings.now()));
    }

    /** Reads an Arrow batch, and lends its points and the columns that it names to {@code use}. */
    void read(
            Measure measure,
            VectorSchemaRoot rows,
            @Nullable DictionaryProvider dictionaries,
            long firstRow,
            BiConsumer<Batch, BitSet> use) {
        try (Account account = Account.unlimited()) {
            Batch points = Batch.empty(measure.types(), account);
            use.accept(points, ArrowInput.read(measure, rows, dictionaries, points, firstRow));
        }
    }

    /** As {@link #read}, but a part at a time, so that a small heap takes any number of rows. */
    void readInParts(
            Measure measure,
            VectorSchemaRoot rows,
            @Nullable DictionaryProvider dictionaries,
            long firstRow,
            BiConsumer<Batch, BitSet> use) {
        try (Account account = Account.unlimited()) {
            Batch points = Batch.empty(measure.types(), account);
            int start = 0;
            do {
                int count = Math.min(ArrowInput.rowsPerPart(measure), rows.getRowCount() - start);

                use.accept(
                        points, ArrowInput.read(measure, rows, start, count, dictionaries, points, firstRow + start));

                start += count;
            } while (start < rows.getRowCount());
        }
    }

    /** Stores one batch. Errors give its first row the number {@code firstRow}. */
    long write(WriteRequest request, long firstRow) {
        return call(() -> ttlGuard.storing(request.measure().name().group(), () -> {
            store.write(request.with(validated(request.measure(), request.points(), firstRow)));
            return (long) request.points().rows();
        }));
    }

    /** Stores whole points of a group's measures, of which the last wins. */
    long replace(String group, Map<Measure, Batch> points) {
        return call(() -> ttlGuard.storing(group, () -> {
            int shards =
                    Lookup.group(store.knownCatalog(), group, other -> false).shards();
            List<Share> shares = new ArrayList<>();
            points.forEach((measure, own) -> {
                Preconditions.checkArgument(measure.name().group().equals(group), "the measures are of several groups");
                Router.split(WriteRequest.replacing(measure, validated(measure, own, 1)), shards)
                        .forEach((shard, batch) -> shares.add(new Share(measure, shard, batch)));
            });
            store.write(shares);
            return points.values().stream().mapToLong(Batch::rows).sum();
        }));
    }

    /** Runs and closes {@code rows}, stores them as one write, and counts them. */
    long insert(Statement.Insert insert, Execution rows, Load.Options options) {
        Account account = Account.unlimited();
        Batch pending = Batch.empty(insert.measure().types(), account);
        Load load = null;
        try (account) {
            try (rows) {
                for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                    if (pending.dataBytes() + (long) pending.rows() * pending.columns().length * Long.BYTES
                            >= WRITE_BYTES) {
                        load = load == null ? load(insert.measure(), options) : load;
                        load.add(pending, insert.named());
                        pending.clear();
                    }
                    pending.append(batch, 0, batch.rows());
                }
            }
            if (load == null && !insert.fromQuery()) {
                return write(WriteRequest.of(insert.measure(), pending, insert.named()), 1);
            }
            load = load == null ? load(insert.measure(), options) : load;
            load.add(pending, insert.named());
            return load.commit().rows();
        } finally {
            if (load != null) {
                load.close();
            }
        }
    }

    Load load(Measure target, Load.Options options) {
        return call(() -> new Load(this, store, target, options));
    }

    /** The points as they are stored, or an error that gives the first row the number {@code firstRow}. */
    Batch validated(Measure measure, Batch points, long firstRow) {
        long now = settings.now();
        if (!measure.hasTime()) {
            int rows = points.rows();
            long first = nextRowTime.updateAndGet(next -> Math.max(next, now) + rows) - rows;
            LongArray times = points.column(Measure.TIME).reset(rows);
            for (int row = 0; row < rows; row++) {
                times.set(row, first + row);
            }
        }
        Catalog catalog = store.knownCatalog();
        // A load that began before a column was dropped must not go on storing its values.
        for (int column :
                catalog.measuresById().getOrDefault(measure.id(), measure).droppedColumns()) {
            if (column < measure.columns().size()) {
                points.column(column).repeatNull(points.rows());
            }
        }
        Group group = Lookup.group(catalog, measure.name().group(), other -> false);
        return Points.validated(group, measure, points, now, firstRow);
    }
}
