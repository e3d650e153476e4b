package dev.runfold.ingest.lines;

import dev.runfold.engine.arrow.ArrowOutput;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.ingest.design.Listings;
import dev.runfold.ingest.design.Target;
import dev.runfold.ingest.format.Exclusions;
import dev.runfold.ingest.format.LineFiles;
import dev.runfold.ingest.format.TempFile;
import dev.runfold.ingest.load.Loader;
import dev.runfold.ingest.load.Loading;
import dev.runfold.ingest.report.Printable;
import dev.runfold.ingest.report.Progress;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.ingest.settings.EpochUnit;
import dev.runfold.ingest.settings.ImportSettings;
import dev.runfold.memory.Account;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** The files of an import, if they are line protocol: reads them, and checks every line before any is stored. */
public final class LineImport extends LineFiles implements AutoCloseable {
    private final @Nullable MeasureName into;
    private final @Nullable String group;
    private final ImportSettings settings;
    private final Exclusions exclusions;
    private final Consumer<String> notes;
    private final TempFile merged = new TempFile();
    private @Nullable SortedLines sorted;
    private @Nullable LineReader reader;
    private @Nullable String table;

    /** The checked points of one measure. */
    public static final class Part {
        private final MergedPoints points;
        private final List<String> names;
        private final @Nullable Target target;
        private final @Nullable Measure missing;

        private Part(MergedPoints points, List<String> names, @Nullable Target target, @Nullable Measure missing) {
            this.points = points;
            this.names = names;
            this.target = target;
            this.missing = missing;
        }

        public MeasureName name() {
            return points.measurement.name;
        }

        /** Null if the measure is missing. */
        public @Nullable Target target() {
            return target;
        }

        /** The measure to create, if any. */
        public @Nullable Measure missing() {
            return missing;
        }

        public long points() {
            return points.points;
        }

        public LoadCounts load(Loading load, BufferAllocator allocator, Progress progress) {
            for (int nth = 0; nth < points.batches(); nth++) {
                try (Account account = Account.unlimited(allocator);
                        VectorSchemaRoot batch =
                                ArrowOutput.toRoot(names, points.batch(nth, account), allocator, account)) {
                    Loader.add(
                            load,
                            batch,
                            target == null ? names.size() : target.columns().size());
                    progress.advance(batch.getRowCount());
                }
            }
            return load.commit();
        }
    }

    /**
     * With no measure to go {@code into}, each measurement goes to one of its own name: in {@code group} if there is one,
     * else in the database that the file names, else in public.
     */
    public LineImport(
            @Nullable MeasureName into, @Nullable String group, ImportSettings settings, Consumer<String> notes) {
        this.into = into;
        this.group = group;
        this.settings = settings;
        exclusions = new Exclusions(settings.exclude);
        this.notes = notes;
    }

    @Override
    public void read(String file, InputStream in) throws IOException {
        if (table != null) {
            throw mixed(file, table);
        }
        if (settings.describesTable()) {
            throw Refusal.of(
                    file + " is line protocol, which says itself what its time, tags and types are; the options"
                            + " for it are --into, --group, --precision, --on-duplicate, --exclude and --shard-by");
        }
        if (reader == null) {
            sorted = new SortedLines();
            reader = new LineReader(into, group, exclusions, sorted);
        }
        reader.read(file, in);
    }

    @Override
    public void beforeTable(String file) {
        table = file;
        if (reader != null) {
            throw mixed(reader.places.files().get(0), file);
        }
        if (into == null) {
            throw Refusal.of("name the measure for " + file + " with --into; only line protocol names its own");
        }
    }

    @Override
    public boolean hasFiles() {
        return reader != null;
    }

    /** Merges the lines of each point, and fits the points to their measures. */
    public List<Part> check(Listings database, Progress progress) {
        LineReader lines = Objects.requireNonNull(reader);
        List<Measurement> measurements = lines.measurements();
        if (measurements.isEmpty()) {
            throw Refusal.of(Refusal.list(lines.places.files()) + ": there are no rows to import");
        }
        checkOptions(measurements);
        MergedPoints.Rules rules = new MergedPoints.Rules(
                unit(lines),
                Duration.between(Instant.EPOCH, Instant.now()).toNanos(),
                settings.duplicateRule() == OnDuplicate.LAST,
                lines.places);
        progress.startRows("Merging", lines(measurements));
        Objects.requireNonNull(sorted).sort();
        // A file may have thousands of measurements, and each asks for the same listings.
        Map<String, List<Map<String, String>>> answers = new HashMap<>();
        List<Part> parts = new ArrayList<>();
        for (Measurement measurement : measurements) {
            parts.add(merge(measurement, rules, sql -> answers.computeIfAbsent(sql, database::list)));
            progress.advance(measurement.lines);
        }
        long points = parts.stream().mapToLong(Part::points).sum();
        long replaced = parts.stream().mapToLong(part -> part.points.replaced).sum();
        if (points < lines(measurements)) {
            notes.accept("Lines with one series and time are one point, so "
                    + Printable.count(lines(measurements), "line")
                    + " make " + Printable.count(points, "row")
                    + (replaced == 0 ? "." : "; later lines replaced " + Printable.count(replaced, "value") + "."));
        }
        closeSorter();
        return parts;
    }

    @Override
    public void close() {
        try (merged) {
            closeSorter();
        }
    }

    private void closeSorter() {
        if (sorted != null) {
            sorted.close();
            sorted = null;
        }
    }

    private Part merge(Measurement measurement, MergedPoints.Rules rules, Listings database) {
        Target target = Target.find(database, measurement.name);
        if (target != null && target.time().isEmpty()) {
            throw measurement.refusal(
                    measurement.firstPlace, measurement.name + " is a plain table, which has no time");
        }
        List<String> names = new ArrayList<>(measurement.columnNames(target));
        names.add(target == null ? Column.TIME.name() : target.time());
        Measure missing = target == null ? measurement.design(settings.shardBy) : null;
        MergedPoints points = new MergedPoints(measurement, rules, merged);
        points.merge(Objects.requireNonNull(sorted));
        Target.requireLive(
                database,
                measurement.name.group(),
                points.oldestTime,
                () -> rules.places().text(points.oldestPlace));
        return new Part(points, names, target, missing);
    }

    private void checkOptions(List<Measurement> measurements) {
        exclusions.requireAllMet(measurements.stream()
                .flatMap(measurement -> measurement.attributes.stream())
                .map(attribute -> attribute.name)
                .distinct()
                .toList());
        if (!settings.shardBy.isEmpty()
                && measurements.stream()
                        .allMatch(each ->
                                each.design(settings.shardBy).shardingKey().isEmpty())) {
            throw Refusal.of("no measurement has the tags of " + Refusal.option("--shard-by", settings.shardBy));
        }
    }

    /** Taking seconds for nanoseconds, as InfluxDB would, would put all points into 1970 without a word. */
    private EpochUnit unit(LineReader lines) {
        LongSummaryStatistics range = lines.timestamps;
        if (settings.timeUnit != null) {
            return settings.timeUnit;
        } else if (lines.isExport || range.getCount() == 0) {
            return EpochUnit.NS;
        }
        EpochUnit unit = EpochUnit.fitting((double) range.getMin(), (double) range.getMax());
        if (unit == null) {
            throw Refusal.of(Refusal.list(lines.places.files()) + ": the timestamps run from " + range.getMin() + " to "
                    + range.getMax()
                    + ", which no unit puts between 1980 and 2100; name it with --precision s|ms|us|ns");
        }
        if (unit != EpochUnit.NS) {
            notes.accept("The timestamps count " + unit.plural + ".");
        }
        return unit;
    }

    private static long lines(List<Measurement> measurements) {
        return measurements.stream().mapToLong(measurement -> measurement.lines).sum();
    }

    private static RuntimeException mixed(String lines, String other) {
        return Refusal.of(lines + " is line protocol and " + other + " is not; import them one after the other");
    }
}
