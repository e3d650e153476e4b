package dev.runfold.engine;

import dev.runfold.engine.backend.BackupReader;
import dev.runfold.engine.backend.PointCodec;
import dev.runfold.engine.backend.Store;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogCodec;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.PendingMeasures;
import dev.runfold.engine.catalog.RestoreRules;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.engine.generated.BackupPoints;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A backup on its way into an empty database that is running, which may be a cluster. Its groups are made first. Its measures
 * and views appear together at {@link #commit()}, or not at all. Close it in any case. One thread at a time.
 */
public final class Restore implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Restore.class);

    private final Writer writer;
    private final Store store;
    private final List<String> notes = new ArrayList<>();

    /** The pending measures, by their ids in the backup. */
    private final Map<Long, Pending> measures = new HashMap<>();

    /** The changes that undo those made to groups. */
    private final List<CatalogChange> undo = new ArrayList<>();

    private @Nullable Catalog backup;
    private long rows;
    private boolean complete;

    /** Set while a step runs, and so left set by one that fails: a restore that lacks rows must not commit. */
    private boolean unusable;

    private boolean mayBeCommitted;

    private record Pending(long load, Measure measure) {}

    /**
     * What was restored.
     *
     * @param notes a line for each setting that had to change, because this database has other nodes
     */
    public record Outcome(int measures, long rows, List<String> notes) {}

    Restore(Writer writer, Store store) {
        this.writer = writer;
        this.store = store;
    }

    /** Checks a backup, or a database that is not open, and passes it on as the chunks that {@link #add} takes. */
    public static void read(Path backup, Settings settings, Consumer<BackupChunk> receiver) {
        try (QueryRuntime runtime = new QueryRuntime(settings)) {
            BackupReader.send(
                    backup, settings.storageMemory(), settings.now(), () -> runtime.admitUnlimited(settings), receiver);
        }
    }

    public void add(BackupChunk chunk) {
        step(() -> {
            if (backup == null && !chunk.getCatalog().isEmpty()) {
                begin(CatalogCodec.decode(chunk.getCatalog().toByteArray()));
            } else if (backup != null && !complete && chunk.hasPoints()) {
                write(chunk.getPoints());
            } else if (backup != null && !complete && chunk.getLast()) {
                complete = true;
            } else {
                throw new RunfoldException(ErrorCode.INVALID_DATA, "a restore takes a catalog, its points, and an end");
            }
            return rows;
        });
    }

    /** Only an error with the code OUTCOME_UNKNOWN leaves open whether all was restored or nothing. */
    public Outcome commit() {
        Catalog whole = step(() -> {
            if (backup == null || !complete) {
                throw new RunfoldException(ErrorCode.INVALID_DATA, "the backup ended before its last points");
            }
            return backup;
        });
        unusable = true;
        mayBeCommitted = true;
        try {
            change(new CatalogChange.PublishRestore(
                    measures.values().stream().map(Pending::load).toList(), whole));
        } catch (RunfoldException e) {
            mayBeCommitted = e.code() == ErrorCode.OUTCOME_UNKNOWN;
            throw mayBeCommitted ? e : nothingRestored(e);
        }
        return new Outcome(measures.size(), rows, List.copyOf(notes));
    }

    /** Takes everything back, unless it has committed. */
    @Override
    public void close() {
        unusable = true;
        if (mayBeCommitted) {
            return;
        }
        try {
            if (!measures.isEmpty()) {
                change(new CatalogChange.DiscardRestore(
                        measures.values().stream().map(Pending::load).toList()));
            }
            undo.forEach(this::change);
        } catch (RunfoldException e) {
            LOG.debug("a restore leaves its groups behind, and what it has stored is freed later", e);
        }
        measures.clear();
        undo.clear();
    }

    private void begin(Catalog catalog) {
        Catalog target = store.catalog();
        RestoreRules.requireRestorable(target, catalog);
        catalog.groups().values().stream()
                .sorted(Comparator.comparingLong(Group::id))
                .forEach(group -> makeGroup(group, target.groups().get(group.name())));
        Map<Long, Measure> byLoad = new TreeMap<>();
        long firstLoad = LoadIds.next();
        catalog.measures().values().stream()
                .sorted(Comparator.comparingLong(Measure::id))
                .forEach(measure -> byLoad.put(firstLoad + byLoad.size(), measure));
        writer.change(new CatalogChange.BeginRestore(byLoad));
        Catalog begun = store.catalog();
        byLoad.forEach((load, measure) -> measures.put(
                measure.id(),
                new Pending(load, PendingMeasures.of(begun, measure.name().group(), load))));
        backup = catalog;
    }

    /** Creates a group of the backup. One that a user has made already keeps its shards, copies and nodes. */
    private void makeGroup(Group backedUp, @Nullable Group own) {
        if (own != null && (own.equals(backedUp) || !RestoreRules.isUntouched(own))) {
            return;
        }
        List<Stage> stages = new ArrayList<>();
        for (Stage stage : backedUp.stages()) {
            Stage fitted = store.fit(stage);
            String which = "stage " + stage.name() + " of group " + backedUp.name();
            if (!fitted.nodes().equals(stage.nodes())) {
                notes.add(which + " lives on any node, since none has the label " + stage.nodes());
            }
            if (fitted.replicas() != stage.replicas()) {
                notes.add(which + " has replicas = " + fitted.replicas() + ", since there are too few nodes for "
                        + stage.replicas());
            }
            stages.add(fitted);
        }
        Group group = new Group(
                backedUp.id(),
                backedUp.name(),
                backedUp.shards(),
                backedUp.segmentNanos(),
                stages,
                backedUp.defaultStages());
        writer.change(
                own == null ? new CatalogChange.CreateGroup(group, false) : new CatalogChange.AlterGroup(own, group));
        undo.add(
                own == null
                        ? new CatalogChange.DropGroup(group.name(), true, false)
                        : new CatalogChange.AlterGroup(group, own));
    }

    /** Points that have expired since the backup are stored like any others; queries never see them. */
    private void write(BackupPoints chunk) {
        Pending target = measures.get(chunk.getMeasure());
        if (target == null || chunk.getStartsOver()) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA, "the backup has points of no measure in it, or takes some back");
        }
        Measure measure = target.measure();
        Group group = Lookup.group(store.knownCatalog(), measure.name().group(), other -> false);
        PointCodec.decode(chunk, measure, points -> {
            store.write(WriteRequest.replacing(
                    measure, Points.validated(group, measure, points, Long.MIN_VALUE, rows + 1)));
            rows += points.rows();
        });
    }

    private void change(CatalogChange change) {
        writer.call(() -> {
            writer.change(change);
            return change;
        });
    }

    private <T> T step(Supplier<T> work) {
        if (unusable) {
            throw new RunfoldException(ErrorCode.FAILED_PRECONDITION, "the restore has ended");
        }
        unusable = true;
        try {
            T result = writer.call(work);
            unusable = false;
            return result;
        } catch (RunfoldException e) {
            throw nothingRestored(e);
        }
    }

    /** Replaces a failed write's advice on what may be stored, since a restore's rows stay out of sight. */
    private static RunfoldException nothingRestored(RunfoldException failure) {
        // ShardWrites has added that advice to the message of the cause.
        String message = failure.getCause() instanceof RunfoldException cause
                        && String.valueOf(failure.getMessage()).startsWith(cause.getMessage() + ";")
                ? cause.getMessage()
                : failure.getMessage();
        ErrorCode code = failure.code() == ErrorCode.OUTCOME_UNKNOWN ? ErrorCode.UNAVAILABLE : failure.code();
        return new RunfoldException(code, message + "; nothing was restored", failure);
    }
}
