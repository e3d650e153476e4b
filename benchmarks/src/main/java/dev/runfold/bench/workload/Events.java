package dev.runfold.bench.workload;

import dev.runfold.engine.catalog.Column;
import dev.runfold.memory.DataType;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.IntStream;

/** Requests at random times, with much text that seldom or never repeats: the workload events. */
public final class Events implements Workload {
    private static final long START = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
    private static final int REQUESTS_PER_WEEK = 30_000_000;
    private static final int SERVICES = 40;
    private static final int USERS = 2_000_000;
    private static final int PATHS = 100_000;
    private static final long[] OTHER_STATUSES = {301, 400, 404, 429, 500, 503};
    private static final String[] RESOURCES =
            "accounts articles carts comments files invoices orders payments products projects reports search sessions teams tickets users"
                    .split(" ", -1);
    private static final String[] ACTIONS = {
        "", "/details", "/export", "/history", "/items", "/settings", "/share", "/status"
    };

    private final int requests;
    private final int users;
    private final long millis;

    /** At scale 1, 30 million requests a week from 2 million users. */
    public Events(double scale, int days) {
        requests = (int) (REQUESTS_PER_WEEK * scale * days / 7);
        users = Math.max(1, (int) (USERS * scale));
        millis = Duration.ofDays(days).toMillis();
    }

    @Override
    public String name() {
        return "events";
    }

    @Override
    public List<Column> columns() {
        return List.of(
                new Column("service", DataType.STRING, SERVICES),
                new Column("user_id", DataType.STRING, users),
                new Column("path", DataType.STRING, PATHS),
                new Column("request_id", DataType.STRING, 0),
                new Column("status", DataType.INT, 0),
                new Column("latency", DataType.FLOAT, 0));
    }

    @Override
    public List<String> seriesColumns() {
        return List.of("service");
    }

    @Override
    public String createMeasure() {
        return """
                CREATE MEASURE points (
                  service STRING TAG, user_id STRING TAG, path STRING TAG, request_id STRING TAG INDEXED, status INT TAG,
                  latency FLOAT, ENTITY (service), SHARD BY (user_id)) WITH (append_mode = true)""";
    }

    /** Arrivals are a Poisson process. Services, users and paths are skewed, and drawn independently. */
    @Override
    public void generate(boolean settled, RowSink sink) {
        byte[][] services = IntStream.range(0, SERVICES)
                .mapToObj(service -> utf8("service-" + service))
                .toArray(byte[][]::new);
        byte[][] paths =
                IntStream.range(0, PATHS).mapToObj(path -> utf8(path(path))).toArray(byte[][]::new);
        SplittableRandom random = new SplittableRandom(1);
        double time = 0;
        for (int request = 0; request < requests; request++) {
            time += random.nextExponential() * millis / requests;
            sink.startRow(START + (long) time)
                    .add(services[skewed(random, SERVICES, 2)])
                    .add(utf8(user(skewed(random, users, 3))))
                    .add(paths[skewed(random, PATHS, 3)])
                    .add(utf8(requestId(request)))
                    .add(random.nextInt(10) > 0 ? 200 : OTHER_STATUSES[random.nextInt(OTHER_STATUSES.length)])
                    .add(Math.round(100 * Math.exp(3.5 + random.nextGaussian())) / 100.0);
        }
    }

    @Override
    public List<Query> queries() {
        Query retention = Query.of("retention", """
                WITH active AS (SELECT TIME_BUCKET('24h') AS t, user_id, COUNT(*) AS n FROM points GROUP BY 1, 2)
                SELECT a.t, COUNT(*), COUNT(b.n)
                FROM (SELECT t, t + INTERVAL '1 day' AS next_day, user_id FROM active) a
                LEFT JOIN active b ON b.user_id = a.user_id AND b.t = a.next_day GROUP BY 1 ORDER BY 1""");
        // Every row is sorted, but only a few are handed over, since checking them all would take minutes. An OFFSET
        // would
        // not do, as Runfold then sorts only the rows near it.
        String sorted = "SELECT * FROM points QUALIFY ROW_NUMBER() OVER (ORDER BY latency, request_id) % "
                + (requests / 100) + " = 0";
        return List.of(
                Query.of(
                        "active-users",
                        "SELECT TIME_BUCKET('24h') AS t, COUNT(DISTINCT user_id) FROM points GROUP BY 1 ORDER BY t"),
                // QuestDB's percentiles are approximate.
                Query.of(
                                "p99",
                                "SELECT TIME_BUCKET('5m') AS t, service, QUANTILE_CONT(latency, 0.99) FROM points GROUP BY 1, 2 ORDER BY t")
                        .withQuestDb(null),
                Query.of(
                        "error-rate",
                        "SELECT TIME_BUCKET('1h') AS t, service, AVG(CASE WHEN status >= 500 THEN 1 ELSE 0 END) FROM points GROUP BY 1, 2 ORDER BY t"),
                Query.of(
                        "top-paths",
                        "SELECT path, COUNT(*) AS n FROM points GROUP BY 1 ORDER BY n DESC, path LIMIT 10"),
                Query.of(
                        "top-users",
                        "SELECT user_id, COUNT(*) AS n FROM points GROUP BY 1 ORDER BY n DESC, user_id LIMIT 10"),
                Query.of("path-like", "SELECT service, COUNT(*) FROM points WHERE path LIKE '%/export%' GROUP BY 1"),
                Query.of("one-request", "SELECT * FROM points WHERE request_id = '" + requestId(requests / 2) + "'"),
                Query.of("slowest", "SELECT * FROM points ORDER BY latency DESC, request_id LIMIT 100"),
                retention.withQuestDb(Objects.requireNonNull(retention.questDb())
                        .replace("t + INTERVAL '1 day'", "dateadd('d', 1, t)")),
                Query.withoutQuestDb("sorted", sorted));
    }

    /** A number under {@code count}. The higher the power, the more often it is a small one. */
    private static int skewed(SplittableRandom random, int count, int power) {
        return (int) (count * Math.pow(random.nextDouble(), power));
    }

    /** Numbers are scattered, so that the busiest users have ids like any other. */
    private static String user(int user) {
        return "user-" + (1_000_000 + user * 7_368_787L % 9_000_000);
    }

    private static String path(int path) {
        SplittableRandom random = new SplittableRandom(path);
        return "/api/v" + random.nextInt(1, 4) + "/" + RESOURCES[random.nextInt(RESOURCES.length)] + "/"
                + path * 738_919L % 1_000_000 + ACTIONS[random.nextInt(ACTIONS.length)];
    }

    /** A random UUID, of version 4. */
    private static String requestId(int request) {
        SplittableRandom random = new SplittableRandom(~request);
        return new UUID((random.nextLong() & ~0xf000L) | 0x4000, (random.nextLong() >>> 2) | Long.MIN_VALUE).toString();
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
