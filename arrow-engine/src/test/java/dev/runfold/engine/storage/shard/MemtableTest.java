package dev.runfold.engine.storage.shard;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.runfold.engine.Engine;
import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.LocalStore;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.memory.DataType;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Queries on points that no flush has taken, however writers have merged them. */
@ExtendWith(NoLeaks.class)
class MemtableTest {
    private static final List<String> NAMES = List.of("time", "k", "s", "v", "f", "_version");

    @TempDir
    Path directory;

    private final StorageMemory memory = new StorageMemory(64 << 20);

    @SuppressWarnings("ImmutableEnumChecker") // A type never changes.
    enum Kind {
        KEYED("on_duplicate = 'last'", DataType.FLOAT),
        APPEND("append_mode = true", DataType.FLOAT),
        /** It can have no float, so its column f is an integer tag that stays null. */
        INDEX("index_mode = true", DataType.INT);

        final String setting;
        final DataType f;

        Kind(String setting, DataType f) {
            this.f = f;
            this.setting = setting;
        }
    }

    private record Point(long time, long k, String s, Long v, Double f, long version) {}

    private TestDatabase open(String name, Kind kind) {
        TestDatabase db = new TestDatabase(directory.resolve(name), Settings.defaults());
        db.engine.close();
        db.engine =
                new Engine(db.settings, runtime -> LocalStore.open(directory.resolve(name), memory, db.settings::now));
        db.rows("CREATE GROUP g WITH (shards = 1)");
        db.rows("CREATE MEASURE g.m (k INT TAG, s STRING TAG INDEXED, v INT TAG INDEXED, f "
                + (kind == Kind.INDEX ? "INT TAG" : "FLOAT") + ", ENTITY (k)) WITH (" + kind.setting + ")");
        return db;
    }

    @ParameterizedTest
    @EnumSource(Kind.class)
    void everyWriteIsReadAtOnceAndAsAFlushStoresIt(Kind kind) {
        Random random = new Random(kind.ordinal());
        List<Point> written = new ArrayList<>();
        try (TestDatabase db = open("db", kind)) {
            for (int step = 0; step < 60; step++) {
                List<Point> batch = batch(random, step, kind);
                write(db, batch, kind);
                written.addAll(batch);
                check(db, live(written, kind), random);
                if (step == 20) {
                    db.rows("FLUSH");
                }
            }
            db.rows("FLUSH");
            check(db, live(written, kind), random);
        }
    }

    @ParameterizedTest
    @EnumSource(Kind.class)
    void writesThatOvertakeEachOtherAreReadInOrder(Kind kind) {
        Random random = new Random(kind.ordinal());
        List<Long> times = new ArrayList<>(LongStream.range(0, 200).boxed().toList());
        Collections.shuffle(times, random);
        List<Point> written = new ArrayList<>();
        try (TestDatabase db = open("db", kind)) {
            for (List<Long> some : Lists.partition(times, 10)) {
                List<Point> batch = new ArrayList<>();
                for (long k = 0; k < 5; k++) {
                    for (long time : some) {
                        // Only the last series meets a time twice.
                        batch.add(new Point(k < 4 ? time : time / 2, k, "x", random.nextLong(9), null, 0));
                    }
                }
                write(db, batch, kind);
                written.addAll(batch);
            }
            check(db, live(written, kind), random);
            db.rows("FLUSH");
            check(db, live(written, kind), random);
        }
    }

    @Test
    void floatsDoNotDependOnTheQueriesBetweenWrites() {
        String sums = "SELECT k % 3, SUM(f), STDDEV(f) FROM g.m GROUP BY 1 ORDER BY 1";
        try (TestDatabase watched = open("watched", Kind.KEYED);
                TestDatabase unwatched = open("unwatched", Kind.KEYED)) {
            for (long time = 0; time < 30; time++) {
                long now = time;
                for (TestDatabase db : List.of(watched, unwatched)) {
                    Random random = new Random(now);
                    db.write("g", "m", 50, k ->
                            new Object[] {now, (long) k, null, null, Math.exp(20 * random.nextGaussian())});
                }
                watched.rows(sums);
            }
            assertThat(watched.rows(sums)).isEqualTo(unwatched.rows(sums));
        }
    }

    @Test
    void scrapesMakeFewBlocksThatHeadersAnswerAndQueriesAddNoBytes() {
        try (TestDatabase db = open("db", Kind.KEYED)) {
            for (long time = 0; time < 89; time++) {
                long now = time;
                db.write("g", "m", 100, k -> new Object[] {now, (long) k, "phase " + k % 7, now, null});
            }
            long held = memory.memtableBytes();
            assertThat(db.profile("SELECT s, SUM(v) FROM g.m GROUP BY s", db.settings))
                    .containsPattern(" [1-4]00 header only, 0 time only, 0 by span, 0 by row");
            assertThat(memory.memtableBytes()).isEqualTo(held).isPositive();
            db.rows("FLUSH");
            assertThat(memory.memtableBytes()).isZero();
        }
    }

    @Test
    void bulkWritesAreReadBeforeAndAfterTheyAreMerged() {
        try (TestDatabase db = open("db", Kind.KEYED)) {
            for (long writes = 1; writes <= 13; writes++) {
                long first = (writes - 1) * 50;
                db.write("g", "m", 5000, i -> new Object[] {first + i / 100, i % 100L, "x", first + i / 100, 0.5});
                long times = writes * 50;
                assertThat(db.rows("SELECT COUNT(*), SUM(v), MAX(v), SUM(f) FROM g.m"))
                        .containsExactly(List.of(100 * times, 50 * times * (times - 1), times - 1, 50.0 * times));
            }
            assertThat(db.profile("SELECT SUM(v) FROM g.m", db.settings)).contains(" 200 header only");
        }
    }

    @Test
    void replacedPointsStillCountTowardsAFlush() {
        try (TestDatabase db = open("db", Kind.INDEX)) {
            for (long time = 0; time < 50; time++) {
                long now = time;
                db.write("g", "m", 1000, k -> new Object[] {now, (long) k, null, now, null});
            }
            assertThat(memory.memtableBytes()).isGreaterThanOrEqualTo(50 * 1000 * 16);
        }
    }

    @Test
    void anOpenQueryKeepsItsRowsThroughWritesAFlushAndADrop() {
        try (TestDatabase db = open("db", Kind.KEYED)) {
            db.write("g", "m", 100_000, i -> new Object[] {i / 100L, i % 100L, "old", 1L, null});
            ResultReader open = db.engine.run("SELECT s, v FROM g.m", Session.OWNER, List.of());
            db.write("g", "m", 100_000, i -> new Object[] {i / 100L, i % 100L, "new", 2L, null});
            db.rows("FLUSH");
            db.rows("DROP MEASURE g.m");
            assertThat(TestDatabase.read(open)).isEqualTo(Collections.nCopies(100_000, List.of("old", 1L)));
        }
    }

    @Test
    void aColumnThatIsAddedIsNullInEarlierWrites() {
        try (TestDatabase db = open("db", Kind.KEYED)) {
            db.write("g", "m", 40, i -> new Object[] {(long) i, 1L, "x", 1L, null});
            db.rows("ALTER MEASURE g.m ADD w INT");
            db.rows("ALTER MEASURE g.m ADD note STRING");
            db.write("g", "m", 40, i -> new Object[] {40L + i, 1L, "x", 1L, null, 1000L + i, "n"});
            assertThat(db.rows("SELECT COUNT(*), COUNT(w), SUM(w), MIN(w), COUNT(note) FROM g.m"))
                    .containsExactly(List.of(80L, 40L, 40_780L, 1000L, 40L));
        }
    }

    @Test
    void longValuesAreReadInASmallBudget() {
        try (TestDatabase db = open("db", Kind.KEYED)) {
            String filler = "x".repeat(10_000);
            for (long first = 0; first < 3000; first += 500) {
                long start = first;
                db.write("g", "m", 500, i -> new Object[] {start + i, 1L, (start + i) + filler, null, null});
            }
            assertThat(db.rows("SELECT COUNT(*) FROM g.m WHERE s LIKE '%9x%'", db.settings.withQueryMemory(8 << 20)))
                    .containsExactly(List.of(300L));
        }
    }

    /** A scrape, a long stretch of few series, or late points and overwrites, with the series in any order. */
    private static List<Point> batch(Random random, int step, Kind kind) {
        int shape = step == 30 ? 3 : random.nextInt(3);
        int series = shape == 0 ? 40 : shape == 3 ? 1 : 3;
        int times = new int[] {1, 60, 20, 9000}[shape];
        List<Long> keys = new ArrayList<>(LongStream.range(0, 40).boxed().toList());
        Collections.shuffle(keys, random);
        boolean nulls = random.nextInt(4) == 0;
        long scale = random.nextInt(8) == 0 ? 1L << 45 : 1;
        List<Point> points = new ArrayList<>();
        for (int nth = 0; nth < times; nth++) {
            for (long k : keys.subList(0, series)) {
                points.add(new Point(
                        shape == 2 ? 100L * random.nextInt(step + 1) + random.nextInt(2) : 100L * step + nth,
                        k,
                        nulls && random.nextBoolean()
                                ? null
                                : k % 2 == 0 ? "of " + k % 6 : "v".repeat(random.nextInt(12)),
                        nulls && random.nextBoolean() ? null : Long.valueOf(scale * (random.nextInt(9) - 4)),
                        kind == Kind.INDEX || (nulls && random.nextBoolean())
                                ? null
                                : Double.valueOf(random.nextInt(64) / 4.0 - 8),
                        shape == 2 && kind != Kind.APPEND ? random.nextInt(3) : 0));
            }
        }
        return points;
    }

    private static void write(TestDatabase db, List<Point> batch, Kind kind) {
        int columns = kind == Kind.APPEND ? NAMES.size() - 1 : NAMES.size();
        db.withBatch(
                NAMES.subList(0, columns),
                List.of(DataType.TIMESTAMP, DataType.INT, DataType.STRING, DataType.INT, kind.f, DataType.INT)
                        .subList(0, columns),
                batch.stream()
                        .map(p -> Arrays.<Object>asList(p.time(), p.k(), p.s(), p.v(), p.f(), p.version())
                                .subList(0, columns))
                        .toList(),
                rows -> db.engine.append(new MeasureName("g", "m"), rows, null, Session.OWNER, 1));
    }

    /** By series, time and order of writing. */
    private static List<Point> live(List<Point> written, Kind kind) {
        List<Point> sorted = new ArrayList<>(written);
        sorted.sort(Comparator.comparingLong(Point::k)
                .thenComparingLong(Point::time)
                .thenComparingLong(Point::version));
        List<Point> live = new ArrayList<>();
        for (int i = 0; i < sorted.size(); i++) {
            Point next = i + 1 < sorted.size() ? sorted.get(i + 1) : null;
            boolean replaced = kind != Kind.APPEND
                    && next != null
                    && next.k() == sorted.get(i).k()
                    && (kind == Kind.INDEX || next.time() == sorted.get(i).time());
            if (!replaced) {
                live.add(sorted.get(i));
            }
        }
        return live;
    }

    private static void check(TestDatabase db, List<Point> live, Random random) {
        Point some = live.get(random.nextInt(live.size()));
        check(db, "true", live, point -> true);
        check(db, "s = 'of 2'", live, point -> "of 2".equals(point.s()));
        check(db, "v IN (-4, 1)", live, point -> point.v() != null && (point.v() == -4 || point.v() == 1));
        check(db, "f > 7.5", live, point -> point.f() != null && point.f() > 7.5);
        check(
                db,
                "time >= '" + Instant.ofEpochSecond(0, some.time()) + "'",
                live,
                point -> point.time() >= some.time());
        assertThat(db.rows("SELECT s, v, f FROM g.m WHERE k = " + some.k() + " ORDER BY time"))
                .isEqualTo(live.stream()
                        .filter(point -> point.k() == some.k())
                        .map(point -> Arrays.<Object>asList(point.s(), point.v(), point.f()))
                        .toList());
    }

    private static void check(TestDatabase db, String filter, List<Point> live, Predicate<Point> passes) {
        List<List<Object>> expected = new ArrayList<>();
        live.stream()
                .filter(passes)
                .collect(Collectors.groupingBy(Point::k, TreeMap::new, Collectors.toList()))
                .forEach((k, points) -> expected.add(Arrays.asList(
                        k,
                        (long) points.size(),
                        points.stream().filter(point -> point.s() != null).count(),
                        reduce(points, Point::s, (earlier, later) -> later),
                        reduce(points, Point::v, Long::sum),
                        reduce(points, Point::v, Math::min),
                        reduce(points, Point::f, Double::sum),
                        reduce(points, Point::f, Math::max))));
        assertThat(db.rows("SELECT k, COUNT(*), COUNT(s), LAST(s), SUM(v), MIN(v), SUM(f), MAX(f) FROM g.m WHERE "
                        + filter + " GROUP BY k ORDER BY k"))
                .as(filter)
                .isEqualTo(expected);
    }

    private static <T> T reduce(List<Point> points, Function<Point, T> value, BinaryOperator<T> combine) {
        return points.stream()
                .map(value)
                .filter(Objects::nonNull)
                .reduce(combine)
                .orElse(null);
    }
}
