package dev.runfold.cli.importer;

import static dev.runfold.cli.console.Printable.count;

import com.google.common.base.Stopwatch;
import dev.runfold.cli.Main;
import dev.runfold.cli.console.Console;
import dev.runfold.cli.console.Failures;
import dev.runfold.cli.console.Printable;
import dev.runfold.cli.db.Database;
import dev.runfold.cli.db.DatabaseOptions;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SchemaRules;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.sql.Analyzer;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** Reads all files, checks every row, and only then creates the measure and writes. */
@Command(
        name = "import",
        header = "Import CSV, TSV, Parquet or Arrow files into a measure.",
        description = "Creates the measure if it is missing. Every row is checked first: after a bad row,"
                + " nothing is stored.",
        footer = {
            "%nExamples:",
            "  runfold import metrics.csv --into metrics",
            "  runfold import 2026-*.csv.gz --into web.requests --entity host,status --zone Europe/Berlin"
        })
public final class ImportCommand implements Callable<Integer> {
    /** Writing may take this many times as long as reading and checking did. */
    private static final int WRITE_TIME_FACTOR = 4;

    @ParentCommand
    @SuppressWarnings("NullAway.Init")
    private Main main;

    @Parameters(arity = "1..*", paramLabel = "FILE", description = "Files with the same columns; - for standard input.")
    private List<String> files = List.of();

    @Option(names = "--into", required = true, paramLabel = "[GROUP.]MEASURE", description = "Where the rows go.")
    private String into = "";

    @Mixin
    private ImportOptions options = new ImportOptions();

    @Mixin
    private DatabaseOptions where = new DatabaseOptions();

    /** Held back while the progress bar has the line. */
    private final List<String> notes = new ArrayList<>();

    private final Stopwatch stopwatch = Stopwatch.createStarted();

    /** The outcome of checking: what to create, if anything, and how many rows will be replaced by others. */
    private record Plan(Converter converter, @Nullable Measure missing, long repeats, long conflicts) {}

    @Override
    public Integer call() throws IOException {
        Console console = main.console();
        MeasureName name = Analyzer.measureName(into, where.group());
        if (options.skip != null && options.skip < 0) {
            throw Refusal.of("--skip cannot be negative");
        }
        try (Database database = where.open(console);
                BufferAllocator allocator = new RootAllocator();
                Input input = new Input()) {
            Plan plan;
            try (Progress progress = new Progress(console)) {
                Sources sources = new Sources(options, allocator, console.in(), progress, notes::add);
                plan = check(database, name, input, sources);
            } catch (RunfoldException | IOException e) {
                throw Refusal.of(Failures.describe(e) + "\nNothing was stored.");
            } finally {
                notes.forEach(console::note);
            }
            if (plan.missing() != null) {
                try {
                    create(database, plan.missing(), console);
                } catch (RunfoldException e) {
                    throw Refusal.of("there is no measure " + name + ", and creating it failed: " + Failures.describe(e)
                            + "\nNothing was stored.");
                }
            }
            try (Progress progress = new Progress(console)) {
                new Loader(input, plan.converter(), allocator).load(database, name, progress);
            }
            console.note(summary(plan, name, input.rows()));
        }
        return 0;
    }

    private Plan check(Database database, MeasureName name, Input input, Sources sources) throws IOException {
        Target target = Target.find(database, name);
        Duration ttl = Target.ttlOf(database, name.group());
        input.read(files, sources);

        Designer designer = target == null ? new Designer(input, options, notes::add) : null;
        Layout layout = designer != null
                ? designer.layout()
                : new Fitter(input, Objects.requireNonNull(target), options, notes::add).layout();
        Converter converter = new Converter(layout, input.names(), options);
        Check check = new Check(input, converter, sources.progress());
        Duplicates.Found found = check.duplicates(true);
        if (found.conflicts() > 0 && options.onDuplicate == ImportOptions.OnDuplicate.ERROR) {
            throw Conflict.of(found, input, converter, target != null);
        }
        if (target != null && target.indexMode()) {
            notes.add(name + " is in index mode, and keeps the latest row of each entity.");
            found = check.duplicates(false);
        }
        if (ttl != null) {
            requireLive(check, name.group(), ttl);
        }
        Measure missing = designer == null ? null : designer.measure(name, check::distinctValues);
        if (missing != null) {
            SchemaRules.checkMeasure(missing);
        }
        return new Plan(converter, missing, found.repeats(), found.conflicts());
    }

    /** The engine would refuse an expired row half-way, so one that expires while we write is refused now too. */
    private void requireLive(Check check, String group, Duration ttl) {
        Instant expiry = Instant.ofEpochSecond(0, check.oldestTime()).plus(ttl);
        Instant now = Instant.now();
        if (expiry.isBefore(now.plus(stopwatch.elapsed().multipliedBy(WRITE_TIME_FACTOR)))) {
            throw Refusal.of(check.oldestPlace() + ": the time " + Times.format(check.oldestTime())
                    + (expiry.isBefore(now) ? " has expired" : " is about to expire") + ", since group " + group
                    + " keeps points for " + Durations.format(ttl.toNanos()) + "; remove the old rows, raise the ttl"
                    + " with ALTER GROUP " + SqlText.name(group) + " SET (ttl = '...'), or import into another group");
        }
    }

    private static void create(Database database, Measure measure, Console console) {
        String group = measure.name().group();
        if (!Target.groupExists(database, group)) {
            String createGroup = "CREATE GROUP IF NOT EXISTS " + SqlText.name(group);
            database.execute(createGroup);
            console.note(createGroup + ";");
        }
        String createMeasure = SqlText.createMeasure(measure);
        database.execute(createMeasure);
        console.note(createMeasure + ";");
    }

    private String summary(Plan plan, MeasureName name, long rows) {
        boolean versioned = plan.converter().layout().names().contains(Column.VERSION.name());
        String duplicates = count(plan.repeats(), "duplicate");
        if (plan.conflicts() > 0) {
            duplicates += String.format(
                    Locale.ROOT,
                    " (%,d with different values; the %s was kept)",
                    plan.conflicts(),
                    versioned ? "highest _version, then the last," : "latest");
        }
        return "Read " + count(rows, "row") + " in " + Printable.duration(stopwatch.elapsed()) + ": "
                + count(rows - plan.repeats(), "point") + " stored in " + name + ", " + duplicates + ".";
    }
}
