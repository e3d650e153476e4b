package dev.runfold.bench.workload;

import dev.runfold.engine.catalog.Column;
import dev.runfold.memory.DataType;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The shape of the Time Series Benchmark Suite's cpu-only case: hosts with ten tags report ten percentages, each a
 * random walk, every 10 seconds for 12 hours.
 */
public final class CpuOnly implements Workload {
    private static final long START = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
    private static final int STEPS = 12 * 360;
    private static final List<String> FIELDS = List.of(
            "usage_user",
            "usage_system",
            "usage_idle",
            "usage_nice",
            "usage_iowait",
            "usage_irq",
            "usage_softirq",
            "usage_steal",
            "usage_guest",
            "usage_guest_nice");

    private final int hosts;
    private final int steps;
    private final List<Column> tags;

    /** 4,000 hosts at scale 1. */
    public CpuOnly(double scale) {
        this((int) (4000 * scale), STEPS);
    }

    /** For writing alone, since the queries expect 12 hours. */
    public CpuOnly(int hosts, int steps) {
        this.hosts = hosts;
        this.steps = steps;
        tags = List.of(
                tag("hostname", hosts),
                tag("region", 9),
                tag("datacenter", 27),
                tag("rack", 100),
                tag("os", 3),
                tag("arch", 2),
                tag("team", 4),
                tag("service", 20),
                tag("service_version", 2),
                tag("service_environment", 3));
    }

    @Override
    public String name() {
        return "tsbs";
    }

    @Override
    public List<Column> columns() {
        List<Column> columns = new ArrayList<>(tags);
        FIELDS.forEach(field -> columns.add(new Column(field, DataType.INT, 0)));
        return columns;
    }

    @Override
    public List<String> seriesColumns() {
        return List.of("hostname");
    }

    @Override
    public String createMeasure() {
        return "CREATE MEASURE points ("
                + tags.stream().map(tag -> tag.name() + " STRING TAG, ").collect(Collectors.joining())
                + each(FIELDS.size(), field -> field + " INT") + ", ENTITY (hostname))";
    }

    @Override
    public void generate(boolean settled, RowSink sink) {
        SplittableRandom random = new SplittableRandom(1);
        byte[][][] values = new byte[hosts][tags.size()][];
        double[][] levels = new double[hosts][];
        for (int host = 0; host < hosts; host++) {
            for (int tag = 0; tag < tags.size(); tag++) {
                String value = tag == 0
                        ? "host_" + host
                        : tags.get(tag).name() + "-"
                                + random.nextInt(tags.get(tag).values());
                values[host][tag] = value.getBytes(StandardCharsets.UTF_8);
            }
            levels[host] = random.doubles(FIELDS.size(), 0, 100).toArray();
        }
        for (int step = 0; step < steps; step++) {
            for (int host = 0; host < hosts; host++) {
                sink.startRow(START + step * 10_000L);
                for (byte[] value : values[host]) {
                    sink.add(value);
                }
                for (int field = 0; field < FIELDS.size(); field++) {
                    levels[host][field] = Math.max(0, Math.min(100, levels[host][field] + random.nextGaussian()));
                    sink.add((long) levels[host][field]);
                }
            }
        }
    }

    @Override
    public List<Query> queries() {
        int all = FIELDS.size();
        return List.of(
                singleGroupBy(1, 1, 1),
                singleGroupBy(1, 1, 12),
                singleGroupBy(1, 8, 1),
                singleGroupBy(5, 1, 1),
                singleGroupBy(5, 1, 12),
                singleGroupBy(5, 8, 1),
                doubleGroupBy("1", 1),
                doubleGroupBy("all", all),
                new Query(
                        "lastpoint",
                        "SELECT hostname, MAX(time), " + each(all, field -> "LAST(" + field + ")")
                                + " FROM points GROUP BY 1",
                        "SELECT hostname, time, " + each(all, field -> field)
                                + " FROM points WHERE (hostname, time) IN (SELECT hostname, MAX(time) FROM points GROUP BY 1)",
                        "SELECT hostname, time, " + each(all, field -> field)
                                + " FROM points LATEST ON time PARTITION BY hostname",
                        false),
                Query.of(
                        "groupby-orderby-limit",
                        "SELECT TIME_BUCKET('1m') AS t, MAX(usage_user) FROM points WHERE time < '2026-01-01T09:00:00' GROUP BY 1 ORDER BY t DESC LIMIT 5"));
    }

    private Query singleGroupBy(int fields, int hostCount, int hours) {
        String chosen = IntStream.rangeClosed(1, hostCount)
                .mapToObj(nth -> "'host_" + hosts * nth / 9 + "'")
                .collect(Collectors.joining(", "));
        String range = hours == 1
                ? "time >= '2026-01-01T05:00:00' AND time < '2026-01-01T06:00:00'"
                : "time >= '2026-01-01T00:00:00' AND time < '2026-01-01T12:00:00'";
        return Query.of(
                "single-groupby-" + fields + "-" + hostCount + "-" + hours,
                "SELECT TIME_BUCKET('1m') AS t, " + each(fields, field -> "MAX(" + field + ")")
                        + " FROM points WHERE hostname IN (" + chosen + ") AND " + range + " GROUP BY 1 ORDER BY t");
    }

    private static Query doubleGroupBy(String name, int fields) {
        return Query.of(
                "double-groupby-" + name,
                "SELECT TIME_BUCKET('1h') AS t, hostname, " + each(fields, field -> "AVG(" + field + ")")
                        + " FROM points GROUP BY 1, 2 ORDER BY t, hostname");
    }

    private static String each(int fields, UnaryOperator<String> text) {
        return FIELDS.stream().limit(fields).map(text).collect(Collectors.joining(", "));
    }

    private static Column tag(String name, int values) {
        return new Column(name, DataType.STRING, values);
    }
}
