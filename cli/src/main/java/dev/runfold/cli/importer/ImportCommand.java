package dev.runfold.cli.importer;

import static dev.runfold.ingest.report.Printable.count;

import com.google.common.base.Stopwatch;
import dev.runfold.cli.console.Console;
import dev.runfold.cli.console.Failures;
import dev.runfold.cli.console.Invocation;
import dev.runfold.cli.db.Database;
import dev.runfold.cli.db.DatabaseOptions;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.sql.Analyzer;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.Importer;
import dev.runfold.ingest.report.Printable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** Runs the {@link Importer}, and tells the user what it did. */
@Command(
        name = "import",
        header = "Import CSV, TSV, JSON lines, Parquet, Arrow or line protocol into a measure.",
        description = "Creates the measure if it is missing. Either all rows are stored, or none.",
        footer = {
            "%nExamples:",
            "  runfold import metrics.csv --into metrics",
            "  runfold import access.jsonl --into requests --exclude headers --type status=string",
            "  runfold import influx-export.lp.gz --precision ns",
            "  runfold import 2026-*.csv.gz --into web.requests --entity host,status --zone Europe/Berlin"
        })
public final class ImportCommand implements Callable<Integer> {
    @ParentCommand
    @SuppressWarnings("NullAway.Init")
    private Invocation invocation;

    @Parameters(arity = "1..*", paramLabel = "FILE", description = "Files with the same columns; - for standard input.")
    private List<String> files = List.of();

    @Option(
            names = "--into",
            paramLabel = "[GROUP.]MEASURE",
            description = "Where the rows go. Without it, line protocol gets a measure for each measurement.")
    private @Nullable String into;

    @Mixin
    private ImportOptions options = new ImportOptions();

    @Mixin
    private DatabaseOptions where = new DatabaseOptions();

    /** Held back while the progress bar has the line. */
    private final List<String> notes = new ArrayList<>();

    private final Stopwatch stopwatch = Stopwatch.createStarted();

    @Override
    public Integer call() throws IOException {
        Console console = invocation.console();
        MeasureName name = into == null ? null : Analyzer.measureName(into, where.group());

        try (Database database = where.open(console)) {
            List<Importer.Result> results;
            try (TerminalProgress progress = new TerminalProgress(console)) {
                results = new Importer(database, options.settings(), progress, notes::add)
                        .run(files, console.in(), name, where.givenGroup());
            } catch (RunfoldException | IOException e) {
                throw withOutcome(e);
            } finally {
                notes.forEach(console::note);
            }
            for (Importer.Result result : results) {
                if (result.created() != null) {
                    console.note(SqlText.createMeasure(result.created()) + ";");
                }
                console.note(summary(result));
            }
        }
        return 0;
    }

    /** A failure of unknown outcome says itself what may be stored. */
    private static RunfoldException withOutcome(Exception failure) {
        ErrorCode code = failure instanceof RunfoldException known ? known.code() : ErrorCode.INVALID_DATA;
        String message = Failures.describe(failure);
        return new RunfoldException(
                code,
                code == ErrorCode.OUTCOME_UNKNOWN
                        ? message
                        : message.replaceFirst("; nothing was stored$", "") + "\nNothing was stored.");
    }

    private String summary(Importer.Result result) {
        MeasureName name = result.name();
        LoadCounts counts = result.counts();
        String read = "Read " + count(counts.rows(), "row") + " in " + Printable.duration(stopwatch.elapsed()) + ": ";
        if (!result.kind().replacesRows()) {
            return read + count(counts.rows(), "row") + " added to " + name + ".";
        }
        String duplicates = count(counts.duplicates(), "duplicate");
        if (counts.changed() > 0) {
            duplicates += String.format(
                    Locale.ROOT,
                    " (%,d with different values; the %s was kept)",
                    counts.changed(),
                    result.versioned() ? "highest _version, then the last," : "latest");
        }
        return read + count(counts.rows() - counts.duplicates(), "point") + " stored in " + name + ", " + duplicates
                + ".";
    }
}
