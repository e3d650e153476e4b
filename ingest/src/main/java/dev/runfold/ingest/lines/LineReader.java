package dev.runfold.ingest.lines;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import dev.runfold.collect.Series;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.collector.BadPoint;
import dev.runfold.ingest.collector.LineKeys;
import dev.runfold.ingest.collector.LineParser;
import dev.runfold.ingest.format.Exclusions;
import dev.runfold.ingest.lines.Measurement.Attribute;
import dev.runfold.ingest.report.Printable;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.memory.DataType;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads files of line protocol into {@link SortedLines}, and learns their measurements. The first bad line stops it. */
final class LineReader {
    private static final int MAX_LINE_BYTES = 4 << 20;
    private static final long CACHE_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);
    private static final int CACHE_ENTRY_BYTES = 160;
    private static final byte[] BYTE_ORDER_MARK = "\ufeff".getBytes(UTF_8);
    private static final String DATABASE = "# CONTEXT-DATABASE:";
    private static final String POLICY = "# CONTEXT-RETENTION-POLICY:";

    final Places places = new Places();
    final LongSummaryStatistics timestamps = new LongSummaryStatistics();

    /** Whether InfluxDB wrote a file, which it does in nanoseconds. */
    boolean isExport;

    private final @Nullable MeasureName into;
    private final @Nullable String group;
    private final Exclusions exclusions;
    private final SortedLines sorted;
    private final Map<MeasureName, Measurement> measurements = new LinkedHashMap<>();
    private final Map<String, Boolean> excluded = new HashMap<>();
    private final Map<ByteBuffer, SortedLines.Series> byKey = new HashMap<>();
    private final PackedValues packed = new PackedValues();

    /** Every line starts with at least {@link #MAX_LINE_BYTES} of the file after it here, or all that is left. */
    private final byte[] window = new byte[3 * MAX_LINE_BYTES];

    private final ByteBuffer probe = ByteBuffer.wrap(window);
    private long cachedBytes;
    private boolean inDdl;
    private String database = "";
    private String policy = "";

    /** The parameters are as for {@link LineImport}. */
    LineReader(@Nullable MeasureName into, @Nullable String group, Exclusions exclusions, SortedLines sorted) {
        this.into = into;
        this.group = group;
        this.exclusions = exclusions;
        this.sorted = sorted;
    }

    /** In the order of their ids. */
    List<Measurement> measurements() {
        return List.copyOf(measurements.values());
    }

    void read(String file, InputStream in) throws IOException {
        places.startFile(file);
        inDdl = false;
        setContext("", "");
        LineParser parser = new LineParser();
        int filled = in.readNBytes(window, 0, window.length);
        int mark = BYTE_ORDER_MARK.length;
        int start = filled >= mark && Arrays.equals(window, 0, mark, BYTE_ORDER_MARK, 0, mark) ? mark : 0;
        while (true) {
            boolean isLast = filled < window.length;
            parser.open(window, start, filled);
            while (parser.nextLine() && (isLast || parser.position() < filled - MAX_LINE_BYTES)) {
                readLine(parser);
            }
            if (isLast) {
                return;
            }
            int left = filled - parser.position();
            System.arraycopy(window, parser.position(), window, 0, left);
            filled = left + in.readNBytes(window, left, window.length - left);
            start = 0;
        }
    }

    private void readLine(LineParser parser) {
        long place = places.of(parser.line());
        int start = parser.position();
        boolean isComment = parser.isComment();
        String problem = null;
        try {
            if (isComment || inDdl) {
                parser.skipLine();
            } else {
                parser.parse();
            }
        } catch (BadPoint e) {
            problem = e.reason();
        }
        if (parser.position() - start >= MAX_LINE_BYTES) {
            throw refusal(place, "the line is longer than 4 MiB");
        } else if (problem != null) {
            throw refusal(place, problem);
        } else if (isComment || inDdl) {
            readHeader(new String(window, start, parser.position() - start, UTF_8).strip(), place);
        } else {
            addPoint(parser, place);
        }
    }

    /** Statements are passed over, since the import creates what it needs. A point among them must not be. */
    private void readHeader(String line, long place) {
        isExport |= line.startsWith("# INFLUXDB EXPORT");
        if (line.equals("# DDL") || line.equals("# DML")) {
            inDdl = line.equals("# DDL");
        } else if (line.startsWith(DATABASE)) {
            setContext(line.substring(DATABASE.length()).strip(), "");
        } else if (line.startsWith(POLICY)) {
            setContext(database, line.substring(POLICY.length()).strip());
        } else if (!line.startsWith("#") && !line.matches("(?is)(CREATE|ALTER|DROP|GRANT|USE)\\s+[^\\s=]+(\\s.*)?")) {
            throw refusal(place, "expected a statement or # DML after # DDL, found " + Printable.quote(line));
        }
    }

    private void setContext(String newDatabase, String newPolicy) {
        database = newDatabase;
        policy = newPolicy.equals("autogen") ? "" : newPolicy;
        forgetKeys();
    }

    private void addPoint(LineParser parser, long place) {
        SortedLines.Series series = byKey.get(probe.limit(parser.keyEnd()).position(parser.keyStart()));
        if (series == null) {
            series = addSeries(Arrays.copyOfRange(window, parser.keyStart(), parser.keyEnd()), place);
        }
        Measurement measurement = series.measurement();
        packed.reset(0);
        for (int field = 0; field < parser.fields(); field++) {
            if (isExcluded(parser.name(field))) {
                continue;
            }
            Attribute attribute = measurement.attribute(parser.name(field), false, parser.type(field), place);
            if (parser.type(field) == DataType.STRING) {
                addText(attribute, parser.strings(), parser.stringStart(field), parser.stringLength(field), place);
            } else {
                packed.add(attribute.index, parser.type(field), parser.word(field));
            }
        }
        if (parser.hasTimestamp()) {
            timestamps.accept(parser.timestamp());
        }
        measurement.lines++;
        sorted.add(series, parser.hasTimestamp(), parser.timestamp(), place, packed);
    }

    private SortedLines.Series addSeries(byte[] key, long place) {
        Series parsed;
        try {
            parsed = LineKeys.FORMAT.parse(key);
        } catch (RunfoldException e) {
            throw refusal(place, String.valueOf(e.getMessage()));
        }
        Measurement measurement = measurement(parsed.measure(), place);
        Map<Integer, String> tags = new TreeMap<>();
        parsed.tags().forEach((name, value) -> {
            if (!isExcluded(name)) {
                tags.put(measurement.attribute(name, true, DataType.STRING, place).index, value);
            }
        });
        packed.reset(0);
        tags.forEach((index, value) -> {
            byte[] text = value.getBytes(UTF_8);
            addText(measurement.attributes.get(index), text, 0, text.length, place);
        });
        if (cachedBytes > CACHE_BYTES) {
            forgetKeys();
        }
        SortedLines.Series series = sorted.series(measurement, packed);
        byKey.put(ByteBuffer.wrap(key), series);
        cachedBytes += CACHE_ENTRY_BYTES + key.length;
        return series;
    }

    /** Lines of two origins never share a measure, where their points would be added up. */
    private Measurement measurement(String written, long place) {
        MeasureName name = into != null
                ? into
                : new MeasureName(group != null ? group : database.isEmpty() ? Group.PUBLIC : database, written);
        String origin = Printable.quote(written)
                + (database.isEmpty() ? "" : " of database " + Printable.quote(database))
                + (policy.isEmpty() ? "" : " in retention policy " + Printable.quote(policy));
        Measurement measurement = measurements.get(name);
        if (measurement == null) {
            measurement = new Measurement(measurements.size(), name, origin, place, places);
            measurements.put(name, measurement);
        } else if (!measurement.origin.equals(origin)) {
            throw refusal(
                    place,
                    "the measurements " + measurement.origin + " and " + origin + " would both go to "
                            + Printable.line(name.toString()) + "; "
                            + (into != null
                                    ? "leave out --into to give each a measure"
                                    : "import each into a --group of its own"));
        }
        return measurement;
    }

    private void addText(Attribute attribute, byte[] text, int from, int length, long place) {
        if (length > Measure.MAX_VALUE_BYTES || !Utf8.isWellFormed(text, from, length)) {
            throw refusal(
                    place,
                    attribute + (length > Measure.MAX_VALUE_BYTES ? " is longer than 1 MiB" : " is not valid UTF-8"));
        }
        packed.add(attribute.index, text, from, length);
    }

    private boolean isExcluded(String name) {
        Boolean known = excluded.get(name);
        return known != null ? known : excluded.computeIfAbsent(name, exclusions::excludes);
    }

    private void forgetKeys() {
        byKey.clear();
        cachedBytes = 0;
    }

    private RunfoldException refusal(long place, String problem) {
        return Refusal.of(places.text(place) + ": " + problem);
    }
}
