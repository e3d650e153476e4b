package dev.runfold.ingest;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.KeyedKind;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureKind;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.catalog.SchemaRules;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.convert.Check;
import dev.runfold.ingest.convert.Conflict;
import dev.runfold.ingest.convert.Converter;
import dev.runfold.ingest.convert.Duplicates;
import dev.runfold.ingest.convert.Layout;
import dev.runfold.ingest.design.Designer;
import dev.runfold.ingest.design.Fitter;
import dev.runfold.ingest.design.Target;
import dev.runfold.ingest.format.Sources;
import dev.runfold.ingest.infer.Amounts;
import dev.runfold.ingest.infer.Input;
import dev.runfold.ingest.lines.LineImport;
import dev.runfold.ingest.load.Loader;
import dev.runfold.ingest.load.Loading;
import dev.runfold.ingest.report.Progress;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.ingest.settings.ImportSettings;
import dev.runfold.memory.DataType;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.jspecify.annotations.Nullable;

/** Reads all files and checks every row, and then stores them, with the measure if it is new, in one load for each measure. */
public final class Importer {
    private final Destination database;
    private final ImportSettings settings;
    private final Progress progress;
    private final Consumer<String> notes;

    /**
     * What an import stored in one measure.
     *
     * @param created the measure, if the import made it
     * @param versioned whether the files gave each row a version
     */
    public record Result(
            MeasureName name, LoadCounts counts, @Nullable Measure created, MeasureKind kind, boolean versioned) {}

    /**
     * The outcome of checking.
     *
     * @param missing the measure to create, if any
     * @param width the number of columns that the measure stores
     */
    private record Plan(Converter converter, @Nullable Measure missing, MeasureKind kind, int width) {}

    /** The {@code notes} tell the user what was decided for them. */
    public Importer(Destination database, ImportSettings settings, Progress progress, Consumer<String> notes) {
        this.database = database;
        this.settings = settings;
        this.progress = progress;
        this.notes = notes;
    }

    /**
     * The file named "-" is {@code standardInput}. Only with {@code OUTCOME_UNKNOWN} may a failure leave rows stored.
     *
     * @param into may be null for line protocol, which names its own measures
     * @param group where those go; null for the database that the file names
     */
    public List<Result> run(
            List<String> files, InputStream standardInput, @Nullable MeasureName into, @Nullable String group)
            throws IOException {
        settings.check();
        Target target = into == null ? null : Target.find(database, into);
        try (BufferAllocator allocator = new RootAllocator();
                Input input = new Input();
                LineImport lines = new LineImport(into, group, settings, notes)) {
            input.read(files, new Sources(settings, allocator, standardInput, progress, notes, lines));
            if (lines.hasFiles()) {
                return storeAll(lines.check(database, progress), allocator);
            }
            MeasureName name = Objects.requireNonNull(into);
            Plan plan = check(name, target, input);
            LoadCounts counts = store(
                    name,
                    plan.missing(),
                    load -> new Loader(plan.converter(), plan.width(), allocator).load(load, progress));
            boolean versioned = plan.converter().layout().names().contains(Column.VERSION.name());
            return List.of(new Result(name, counts, plan.missing(), plan.kind(), versioned));
        }
    }

    private Plan check(MeasureName name, @Nullable Target target, Input input) {
        Designer designer = target == null ? new Designer(input, settings, notes) : null;
        Layout layout = designer != null
                ? designer.layout()
                : new Fitter(input, Objects.requireNonNull(target), settings, notes).layout();
        for (int position :
                layout.positions(column -> column.type() == DataType.INT || column.type() == DataType.FLOAT)) {
            Amounts.check(input.columns().get(layout.at(position).source()), layout.mark(), notes);
        }
        Converter converter = new Converter(layout, input, settings);
        Check check = Check.of(input, converter, progress);
        // The load would refuse these too, but it knows no lines.
        boolean keyed = target == null ? settings.asksForKeyed() : target.kind().replacesRows();
        if (keyed && settings.duplicateRule() == OnDuplicate.ERROR) {
            Duplicates.Found found = check.duplicates();
            if (found.conflicts() > 0) {
                throw Conflict.of(found, input, converter, target != null);
            }
        }
        Target.requireLive(database, name.group(), check.oldestTime(), check::oldestPlace);
        if (designer != null) {
            Measure missing = designer.measure(name, check);
            SchemaRules.checkMeasure(missing);
            return new Plan(
                    converter, missing, missing.kind(), missing.columns().size());
        }
        MeasureKind kind = Objects.requireNonNull(target).kind();
        if (kind.keepsOnlyLatest()) {
            notes.accept(name + " is in index mode, and keeps the latest row of each entity.");
        }
        return new Plan(converter, null, kind, target.columns().size() + 2);
    }

    /** Measures that exist go first, since only they can refuse points, and the fewer are stored by then the better. */
    private List<Result> storeAll(List<LineImport.Part> parts, BufferAllocator allocator) {
        progress.startRows(
                "Writing", parts.stream().mapToLong(LineImport.Part::points).sum());
        List<Result> results = new ArrayList<>();
        for (LineImport.Part part : parts.stream()
                .sorted(Comparator.comparing(each -> each.target() == null))
                .toList()) {
            try {
                LoadCounts counts = store(part.name(), part.missing(), load -> part.load(load, allocator, progress));
                Target target = part.target();
                results.add(new Result(
                        part.name(),
                        counts,
                        part.missing(),
                        target == null ? KeyedKind.DEFAULT : target.kind(),
                        false));
            } catch (RunfoldException e) {
                throw results.isEmpty() ? e : partlyStored(e, results, part.name());
            }
        }
        return results;
    }

    private static RunfoldException partlyStored(RunfoldException failure, List<Result> stored, MeasureName failed) {
        return new RunfoldException(
                ErrorCode.OUTCOME_UNKNOWN,
                String.valueOf(failure.getMessage()).replaceFirst("; nothing was stored$", "")
                        + "\nThe import stopped at " + failed + ", and had stored all points of "
                        + Refusal.list(stored.stream()
                                .map(result -> result.name().toString())
                                .toList())
                        + ". Running it again adds nothing twice to a keyed measure.",
                failure);
    }

    private LoadCounts store(MeasureName name, @Nullable Measure missing, Function<Loading, LoadCounts> rows) {
        try {
            if (missing != null && !Target.groupExists(database, name.group())) {
                String createGroup = "CREATE GROUP IF NOT EXISTS " + SqlText.name(name.group());
                database.execute(createGroup);
                notes.accept(createGroup + ";");
            }
            try (Loading load = database.load(name, missing, settings.duplicateRule())) {
                return rows.apply(load);
            }
        } catch (RunfoldException e) {
            if (missing == null || e.code() != ErrorCode.PERMISSION_DENIED) {
                throw e;
            }
            // The place is in a statement that the user has not seen.
            throw new RunfoldException(
                    e.code(),
                    "there is no measure " + name + ", and creating it failed: "
                            + String.valueOf(e.getMessage()).replaceFirst("^line \\d+, column \\d+: ", ""));
        }
    }
}
