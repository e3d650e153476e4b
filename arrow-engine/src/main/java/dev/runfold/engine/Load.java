package dev.runfold.engine;

import dev.runfold.engine.backend.LoadWriter;
import dev.runfold.engine.backend.ShardWrites;
import dev.runfold.engine.backend.Store;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureKind;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.catalog.PendingMeasures;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.engine.storage.shard.LoadRules;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Batch;
import dev.runfold.memory.LongArray;
import java.util.BitSet;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rows that are stored all together or not at all, however many batches they take. No query sees them, or a measure
 * that is made for them, before {@link #commit()}. Close it in any case. One thread at a time.
 */
public final class Load implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Load.class);

    private final Writer writer;

    private final Store store;
    private final Options options;
    private final long id = LoadIds.next();
    private final Measure measure;
    private final Group groupAtStart;
    private final LoadWriter staged;
    private @Nullable BitSet named;
    private long rows;
    private long oldestTime = Long.MAX_VALUE;

    /** Set while a step runs, and so left set by one that fails: a load that lacks rows must not commit. */
    private boolean unusable;

    private boolean committed;

    /**
     * How to load.
     *
     * @param definition the measure to create, or null to add to one that exists
     * @param replace whether the new measure takes the place of one that has its name
     * @param onDuplicate ERROR refuses rival rows and also any change to a stored point, LAST refuses neither, and null
     *     follows the measure's rule for a write
     */
    public record Options(
            @Nullable Measure definition,
            boolean replace,
            @Nullable OnDuplicate onDuplicate) {
        public static final Options DEFAULTS = new Options(null, false, null);
    }

    /** Takes the measure to add to, or the definition in the options. */
    Load(Writer writer, Store store, Measure target, Options options) {
        this.writer = writer;
        this.store = store;

        this.options = options;
        if (options.definition() == null) {
            measure = target;
        } else {
            if (!options.replace()) {
                CatalogRules.requireFree(store.catalog(), target.name());
            }
            writer.change(new CatalogChange.BeginMeasure(id, target));
            measure = PendingMeasures.of(store.catalog(), target.name().group(), id);
        }
        groupAtStart = groupIn(store.knownCatalog());
        staged = store.load(measure, id);
    }

    public Measure measure() {
        return measure;
    }

    /** Stages a batch, matched by column name. All batches must have the same columns. After a failure, only close. */
    public void add(VectorSchemaRoot batch, @Nullable DictionaryProvider dictionaries) {
        step(() -> {
            writer.readInParts(measure, batch, dictionaries, rows + 1, this::stage);
            return rows;
        });
    }

    /** Stages a batch that has every column of the measure, with nulls for those that are not {@code given}. */
    void add(Batch points, BitSet given) {
        step(() -> {
            stage(points, given);
            return rows;
        });
    }

    /** Makes all rows durable and visible. An error says what is stored; on one server that is all or nothing. */
    public LoadCounts commit() {
        return step(() -> writer.ttlGuard().storing(measure.name().group(), () -> {
            requireUnexpired();
            MeasureKind kind = measure.kind();
            // An index-mode measure is there to be overwritten.
            OnDuplicate asked = kind.keepsOnlyLatest() ? null : options.onDuplicate();
            LoadRules rules = new LoadRules(
                    kind.keepsOmittedColumns() ? named : null,
                    Objects.requireNonNullElse(asked, kind.onDuplicate()) == OnDuplicate.ERROR,
                    asked == OnDuplicate.ERROR);
            LoadCounts counts = options.definition() == null ? staged.commit(rules) : commitAndPublish(rules);
            committed = true;
            return counts;
        }));
    }

    /** Aborts the load unless it has committed. */
    @Override
    public void close() {
        if (committed) {
            return;
        }
        unusable = true;
        try {
            writer.call(() -> {
                staged.close();
                if (options.definition() != null) {
                    writer.change(
                            new CatalogChange.DiscardMeasure(measure.name().group(), id));
                }
                return rows;
            });
        } catch (RunfoldException e) {
            LOG.debug("what a load into {} has staged is freed later", measure.name(), e);
        }
    }

    private void stage(Batch points, BitSet given) {
        if (named != null && !named.equals(given)) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "row " + (rows + 1) + ": this batch has other columns than those before it; nothing was stored");
        }
        named = given;
        staged.add(writer.validated(measure, points, rows + 1));
        rows += points.rows();
        LongArray times = points.column(Measure.TIME).words();
        for (int row = 0; row < points.rows(); row++) {
            oldestTime = Math.min(oldestTime, times.get(row));
        }
    }

    /** The guard against a shorter ttl counts only stored points, so staged rows have to be guarded here. */
    private void requireUnexpired() {
        long now = writer.now();
        long oldestLive = groupIn(store.catalog()).oldestLiveTime(measure, now);
        if (oldestTime < oldestLive && oldestLive > groupAtStart.oldestLiveTime(measure, now)) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "the ttl of group " + groupAtStart.name() + " was shortened during the load, and the time "
                            + Times.format(oldestTime) + " has expired; nothing was stored");
        }
    }

    private Group groupIn(Catalog catalog) {
        return Lookup.group(catalog, measure.name().group(), other -> false);
    }

    private LoadCounts commitAndPublish(LoadRules rules) {
        LoadCounts counts;
        try {
            counts = staged.commit(rules);
        } catch (RunfoldException e) {
            // The measure was not published, so no query sees what the shards may have stored.
            throw e.code() == ErrorCode.OUTCOME_UNKNOWN && e.getCause() instanceof RunfoldException why
                    ? ShardWrites.nothingStored(why)
                    : e;
        }
        try {
            writer.change(new CatalogChange.PublishMeasure(measure.name().group(), id, options.replace()));
        } catch (RunfoldException e) {
            throw e.code() == ErrorCode.OUTCOME_UNKNOWN ? e : ShardWrites.nothingStored(e);
        }
        return counts;
    }

    private <T> T step(Supplier<T> work) {
        if (unusable || committed) {
            throw new RunfoldException(ErrorCode.FAILED_PRECONDITION, "the load has ended");
        }
        unusable = true;
        T result = writer.call(work);
        unusable = false;
        return result;
    }
}
