package dev.runfold.engine.exec;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Enough short series to fill packs, zones and runs, against the same aggregation done on a map of the points. */
class ShortSeriesTest {
    private static final long MINUTE = 60_000_000_000L;
    private static final int SERIES = 1200;
    private static final int MINUTES = 2 * 1440;
    private static final Settings SETTINGS = Settings.defaults().withThreads(2);

    private static final List<Choice<Function<Point, Object>>> KEYS = List.of(
            new Choice<>("u", Point::user),
            new Choice<>("k", Point::key),
            new Choice<>("s", Point::status),
            new Choice<>("n % 3", point -> point.n() == null ? null : point.n() % 3));
    private static final List<Choice<Predicate<Point>>> FILTERS = List.of(
            new Choice<>("TRUE", point -> true),
            new Choice<>("x > 3.5", point -> point.x() > 3.5),
            new Choice<>("n <= 40", point -> point.n() != null && point.n() <= 40),
            new Choice<>(
                    "s <> 'ok'",
                    point -> point.status() != null && !point.status().equals("ok")),
            new Choice<>("u = 'u3' AND x <= 0", point -> "u3".equals(point.user()) && point.x() <= 0));

    private final Map<List<Object>, Point> points = new HashMap<>();
    private Random random;

    private record Point(long time, String user, String key, String status, Long n, double x, double rough) {}

    private record Choice<T>(String sql, T oracle) {}

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void answersAreThoseOfThePoints(long seed, @TempDir Path directory) {
        random = new Random(seed);
        try (TestDatabase db = new TestDatabase(directory, SETTINGS)) {
            db.rows("CREATE GROUP g WITH (shards = " + seed + ")");
            db.rows(
                    "CREATE MEASURE g.m (u STRING TAG, k STRING TAG, s STRING TAG, n INT, x FLOAT, rough FLOAT, ENTITY (u, k), SHARD BY (k))");
            write(db, 1, seed == 1);
            for (String step : List.of("FLUSH", "FLUSH", "COMPACT")) {
                db.rows(step);
                for (int query = 0; query < 12; query++) {
                    check(db);
                }
                write(db, 9, seed == 1);
            }
        }
    }

    /** Writes to one series in {@code every}. Later calls overwrite some points, and add others. */
    private void write(TestDatabase db, int every, boolean bornInOrder) {
        List<Point> batch = new ArrayList<>();
        for (int series = random.nextInt(every); series < SERIES; series += every) {
            long birth = (bornInOrder ? series : series * 769L % SERIES) * MINUTES / SERIES;
            int length = 1 + random.nextInt(random.nextInt(20) == 0 ? 200 : 60);
            int step = series % 50 == 0 ? 13 : 1;
            boolean steady = random.nextInt(4) == 0;
            boolean hasNulls = random.nextInt(8) == 0;
            for (int i = 0; i < length; i++) {
                boolean isNull = hasNulls && (steady || random.nextInt(5) == 0);
                batch.add(new Point(
                        (birth + (long) i * step) * MINUTE + (random.nextInt(40) == 0 ? 7 : 0),
                        series % 31 == 0 ? null : "u" + series % 7,
                        "k" + series,
                        isNull ? null : steady || random.nextInt(8) > 0 ? "ok" : "failed-" + random.nextInt(3),
                        isNull ? null : (Long) (steady ? series : random.nextLong(-20, 100)),
                        random.nextInt(-20, 30) / 4.0,
                        random.nextDouble()));
            }
        }
        batch.forEach(point -> points.put(List.of(point.key(), point.time()), point));
        db.write("g", "m", batch.size(), i -> {
            Point point = batch.get(i);
            return new Object[] {
                point.time(), point.user(), point.key(), point.status(), point.n(), point.x(), point.rough()
            };
        });
    }

    private void check(TestDatabase db) {
        long width = pick(List.of(1L, 7L, 60L, 1440L, 100_000L)) * MINUTE;
        long first = random.nextBoolean() ? 0 : random.nextInt(MINUTES / 2) * MINUTE;
        long end = first + (random.nextBoolean() ? 9L * MINUTES : random.nextInt(1, MINUTES / 2)) * MINUTE;
        Choice<Function<Point, Object>> key = pick(KEYS);
        Choice<Predicate<Point>> filter = pick(FILTERS);
        boolean distinct = random.nextBoolean();
        String query =
                "SELECT TIME_BUCKET('%dns'), %s, %%s FROM g.m WHERE time >= '%s' AND time < '%s' AND %s GROUP BY 1, 2"
                        .formatted(
                                width,
                                key.sql().replace("%", "%%"),
                                Instant.ofEpochSecond(0, first),
                                Instant.ofEpochSecond(0, end),
                                filter.sql());
        String sql = query.formatted(
                "COUNT(" + (distinct ? "DISTINCT " : "") + "k), COUNT(n), SUM(n), MIN(n), SUM(x), MAX(x), LAST(n)");

        List<List<Object>> expected = new ArrayList<>();
        points.values().stream()
                .filter(point -> point.time() >= first
                        && point.time() < end
                        && filter.oracle().test(point))
                .collect(groupingBy(point ->
                        Arrays.asList(point.time() / width * width, key.oracle().apply(point))))
                .forEach((group, members) -> expected.add(Stream.concat(group.stream(), aggregates(members, distinct))
                        .toList()));
        assertSameRows(sql, db.rows(sql), expected);
        if (width > 2 * MINUTES * MINUTE) {
            String unbucketed = sql.replaceFirst("TIME_BUCKET\\(.*?\\)", "0").replace("BY 1, 2", "BY 2");
            assertSameRows(unbucketed, db.rows(unbucketed), expected);
        }

        String rounding = query.formatted("SUM(rough)" + (distinct ? ", COUNT(DISTINCT k)" : ""));
        assertSameRows(rounding, db.rows(rounding, SETTINGS.withQueryMemory(2 << 20)), db.rows(rounding));
    }

    /** The floats are quarters, so their sums are exact in any order. */
    private static Stream<Object> aggregates(List<Point> members, boolean distinct) {
        List<Long> ns = members.stream().map(Point::n).filter(Objects::nonNull).toList();
        return Stream.of(
                distinct ? members.stream().map(Point::key).distinct().count() : (long) members.size(),
                (long) ns.size(),
                ns.stream().reduce(Long::sum).orElse(null),
                ns.stream().reduce(Math::min).orElse(null),
                members.stream().mapToDouble(Point::x).sum(),
                members.stream().mapToDouble(Point::x).max().orElseThrow(),
                members.stream()
                        .filter(point -> point.n() != null)
                        .max(Comparator.comparingLong(Point::time)
                                .thenComparing(Point::user, Comparator.nullsLast(Comparator.naturalOrder()))
                                .thenComparing(Point::key))
                        .map(Point::n)
                        .orElse(null));
    }

    private static void assertSameRows(String sql, List<List<Object>> actual, List<List<Object>> expected) {
        assertThat(actual.size()).as(sql).isEqualTo(expected.size());
        HashSet<List<Object>> missing = new HashSet<>(expected);
        actual.forEach(missing::remove);
        assertThat(missing).as(sql).isEmpty();
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
