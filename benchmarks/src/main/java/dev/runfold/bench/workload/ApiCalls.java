package dev.runfold.bench.workload;

import dev.runfold.memory.DataType;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Calls to an API by key, a point a minute: the workloads apikeys, wide and churn. */
public final class ApiCalls implements Workload {
    private static final long START = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
    private static final int MINUTES_PER_DAY = 24 * 60;
    private static final int DAY_4 = 3 * MINUTES_PER_DAY;
    private static final int SHORT_LIFE_MINUTES = 30;
    private static final long[] OTHER_STATUSES = {400, 404, 429, 500};
    private static final int REGIONS = 8;

    private final String name;
    private final int keys;
    private final int users;
    private final int minutes;
    private final boolean shortLived;
    private final boolean overwrites;

    private enum Draw {
        ACTIVE,
        BIRTH,
        REGION,
        TIME,
        OVERWRITTEN,
        FIRST_VALUES,
        SECOND_VALUES
    }

    private ApiCalls(String name, int keys, int users, int days, boolean shortLived, boolean overwrites) {
        this.name = name;
        this.keys = keys;
        this.users = users;
        this.shortLived = shortLived;
        this.overwrites = overwrites;
        minutes = days * MINUTES_PER_DAY;
    }

    /** 10,000 keys at scale 1, each active in half of its hours. */
    public static ApiCalls apikeys(double scale, int days) {
        return new ApiCalls("apikeys", (int) (10_000 * scale), 200, days, false, false);
    }

    /** A million keys at scale 1, each with 30 points. */
    public static ApiCalls wide(double scale, int days) {
        return new ApiCalls("wide", (int) (1_000_000 * scale), 20_000, days, true, false);
    }

    /** As apikeys, with one point in twenty overwritten after all were written. */
    public static ApiCalls churn(double scale, int days) {
        return new ApiCalls("churn", (int) (10_000 * scale), 200, days, false, true);
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean overwrites() {
        return overwrites;
    }

    @Override
    public List<Column> columns() {
        return List.of(
                new Column("service_id", DataType.STRING, users),
                new Column("entity_id", DataType.STRING, keys),
                new Column("region", DataType.STRING, REGIONS),
                new Column("status", DataType.INT, 0),
                new Column("requests", DataType.INT, 0),
                new Column("latency", DataType.FLOAT, 0));
    }

    @Override
    public List<String> seriesColumns() {
        return List.of("service_id", "entity_id");
    }

    @Override
    public String createMeasure() {
        // One batch can hold the last of the points and the first of their overwrites.
        return """
                CREATE MEASURE points (
                  service_id STRING TAG, entity_id STRING TAG, region STRING TAG INDEXED, status INT TAG,
                  requests INT, latency FLOAT, ENTITY (service_id, entity_id), SHARD BY (entity_id))""" + (overwrites ? " WITH (on_duplicate = 'last')" : "");
    }

    @Override
    public void generate(boolean settled, RowSink sink) {
        byte[][][] tags = IntStream.range(0, keys)
                .mapToObj(key -> new byte[][] {
                    utf8(user(key)),
                    utf8(key(key)),
                    utf8("region-" + random(Draw.REGION, key, 0).nextInt(REGIONS))
                })
                .toArray(byte[][][]::new);
        forEachPoint((key, minute) -> write(sink, tags[key], key, minute, settled && isOverwritten(key, minute)));
        if (overwrites && !settled) {
            forEachPoint((key, minute) -> {
                if (isOverwritten(key, minute)) {
                    write(sink, tags[key], key, minute, true);
                }
            });
        }
    }

    @Override
    public List<Query> queries() {
        String day4 = "time >= '2026-01-04T00:00:00' AND time < '2026-01-05T00:00:00'";
        int key = IntStream.range(keys / 2, keys)
                .filter(candidate -> isActive(candidate, DAY_4 + 6 * 60))
                .findFirst()
                .orElse(0);
        return List.of(
                Query.of(
                        "Q1",
                        "SELECT COUNT(DISTINCT entity_id) FROM points WHERE service_id = '" + user(keys / 2) + "'"),
                Query.of(
                                "Q2",
                                "SELECT service_id, COUNT(DISTINCT entity_id) AS n FROM points GROUP BY 1 ORDER BY n DESC, service_id LIMIT 20 OFFSET 40")
                        .withQuestDb(
                                "SELECT service_id, COUNT(DISTINCT entity_id) AS n FROM points GROUP BY 1 ORDER BY n DESC, service_id LIMIT 40, 60"),
                Query.of(
                        "Q3",
                        "SELECT TIME_BUCKET('5m') AS t, service_id, COUNT(DISTINCT entity_id) FROM points WHERE " + day4
                                + " GROUP BY 1, 2 ORDER BY t"),
                Query.of(
                        "Q4",
                        "SELECT TIME_BUCKET('1h') AS t, service_id, region, COUNT(DISTINCT entity_id), SUM(requests), AVG(latency) FROM points GROUP BY 1, 2, 3 ORDER BY t"),
                Query.of(
                        "Q5",
                        "SELECT service_id, SUM(requests), MIN(requests), MAX(requests), AVG(latency) FROM points GROUP BY 1"),
                Query.of(
                        "Q6",
                        "SELECT TIME_BUCKET('1h') AS t, status, COUNT(*), AVG(latency) FROM points GROUP BY 1, 2 ORDER BY t"),
                Query.of("Q7", "SELECT service_id, COUNT(*), SUM(requests) FROM points WHERE latency > 400 GROUP BY 1"),
                Query.of(
                        "Q8",
                        "SELECT TIME_BUCKET('1m') AS t, MAX(latency) FROM points WHERE entity_id = '" + key(key)
                                + "' AND time >= '2026-01-04T00:00:00' AND time < '2026-01-04T12:00:00' GROUP BY 1 ORDER BY t"),
                Query.of(
                        "Q9",
                        "SELECT TIME_BUCKET('1h') AS t, entity_id, AVG(latency) FROM points GROUP BY 1, 2 ORDER BY t"),
                Query.of(
                        "Q10",
                        "SELECT TIME_BUCKET('1m') AS t, service_id, SUM(requests) FROM points WHERE " + day4
                                + " GROUP BY 1, 2 ORDER BY t"));
    }

    private interface PointAction {
        void at(int key, int minute);
    }

    private void forEachPoint(PointAction action) {
        List<Integer> unborn = new ArrayList<>(
                IntStream.range(0, shortLived ? keys : 0).boxed().toList());
        unborn.sort(Comparator.comparingInt(this::birth));
        int[] active = unborn.stream().mapToInt(Integer::intValue).toArray();
        int from = 0;
        int to = 0;
        for (int minute = 0; minute < minutes; minute++) {
            int now = minute;
            if (!shortLived && minute % 60 == 0) {
                active = IntStream.range(0, keys)
                        .filter(key -> isActive(key, now))
                        .toArray();
                to = active.length;
            }
            while (shortLived && to < keys && birth(active[to]) <= minute) {
                to++;
            }
            while (shortLived && from < to && !isActive(active[from], minute)) {
                from++;
            }
            for (int i = from; i < to; i++) {
                action.at(active[i], minute);
            }
        }
    }

    private boolean isActive(int key, int minute) {
        return shortLived
                ? minute >= birth(key) && minute < birth(key) + SHORT_LIFE_MINUTES
                : random(Draw.ACTIVE, key, minute / 60).nextBoolean();
    }

    private int birth(int key) {
        return random(Draw.BIRTH, key, 0).nextInt(minutes - SHORT_LIFE_MINUTES + 1);
    }

    private boolean isOverwritten(int key, int minute) {
        return overwrites && random(Draw.OVERWRITTEN, key, minute).nextInt(20) == 0;
    }

    private static void write(RowSink sink, byte[][] tags, int key, int minute, boolean second) {
        SplittableRandom time = random(Draw.TIME, key, minute);
        SplittableRandom values = random(second ? Draw.SECOND_VALUES : Draw.FIRST_VALUES, key, minute);
        sink.startRow(START + minute * 60_000L + (time.nextInt(100) == 0 ? time.nextInt(1, 60_000) : 0))
                .add(tags[0])
                .add(tags[1])
                .add(tags[2])
                .add(values.nextInt(10) > 0 ? 200 : OTHER_STATUSES[values.nextInt(OTHER_STATUSES.length)])
                .add((long) values.nextInt(1000))
                .add(values.nextInt(50_000) / 100.0);
    }

    /** Each point has a generator of its own, so that it comes out the same in any order. */
    private static SplittableRandom random(Draw draw, int key, int minute) {
        return new SplittableRandom(((long) draw.ordinal() << 56) | ((long) key << 28) | minute);
    }

    private String user(int key) {
        double share = (double) key / keys;
        return String.format(Locale.ROOT, "user-%03d", (int) (users * share * share));
    }

    private static String key(int key) {
        return String.format(Locale.ROOT, "key-%05d", key);
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
