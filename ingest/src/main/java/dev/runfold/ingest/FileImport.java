package dev.runfold.ingest;

import dev.runfold.Runfold;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.sql.Analyzer;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.report.Progress;
import dev.runfold.ingest.settings.ImportSettings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code runfold import} does, for a database in this JVM.
 *
 * @param measures those that rows went to, each as group.name
 * @param rows how many rows were read, which is the points stored plus the duplicates
 * @param notes what was decided for the caller, such as the unit of times
 */
public record FileImport(List<String> measures, long rows, long duplicates, List<String> notes) {
    /** Imports files into {@code [group.]measure}, working out all settings from their content. */
    public static FileImport run(Runfold database, @Nullable String measure, Path... files) {
        return run(database, measure, new ImportSettings(), files);
    }

    /**
     * Imports files, all or nothing for each measure. Every failure is a {@link RunfoldException}, and only with
     * OUTCOME_UNKNOWN may rows be stored. For line protocol the measure may be null, which gives each measurement its own.
     */
    public static FileImport run(Runfold database, @Nullable String measure, ImportSettings settings, Path... files) {
        MeasureName into = measure == null ? null : Analyzer.measureName(measure, Session.OWNER.defaultGroup());
        // A file named "-" must not be taken for standard input.
        List<String> names = Stream.of(files)
                .map(file -> file.toString().equals("-") ? "./-" : file.toString())
                .toList();
        List<String> notes = new ArrayList<>();
        Importer importer = new Importer(
                new EngineDestination(database.engine(), Session.OWNER), settings, Progress.NONE, notes::add);
        try {
            List<Importer.Result> results = importer.run(names, InputStream.nullInputStream(), into, null);
            return new FileImport(
                    results.stream().map(result -> result.name().toString()).toList(),
                    results.stream().mapToLong(result -> result.counts().rows()).sum(),
                    results.stream()
                            .mapToLong(result -> result.counts().duplicates())
                            .sum(),
                    List.copyOf(notes));
        } catch (NoSuchFileException e) {
            throw new RunfoldException(ErrorCode.NOT_FOUND, e.getMessage() + ": no such file", e);
        } catch (IOException e) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "cannot read " + e.getMessage(), e);
        }
    }
}
