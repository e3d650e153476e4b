package dev.runfold.engine.exec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What scans remember of superseded rows and of a part's text changes no answer. */
class RememberedWorkTest {
    private static final int SERIES = 5;
    private static final int MINUTES = 3000;
    private static final long MINUTE = 60_000_000_000L;
    private static final String HOURLY = "SELECT SUM(n) FROM m WHERE n % 3 != 0 GROUP BY TIME_BUCKET('1h')";

    private final Map<Integer, Long> points = new TreeMap<>();

    @Test
    void supersededRowsFollowEveryOverwriteAndDelete(@TempDir Path directory) {
        SplittableRandom random = new SplittableRandom(1);
        try (TestDatabase db = new TestDatabase(directory, Settings.defaults())) {
            db.rows("CREATE MEASURE m (k INT TAG, n INT, ENTITY (k))");
            write(db, IntStream.range(0, SERIES * MINUTES).toArray(), random);
            db.rows("FLUSH");
            for (int step = 0; step < 24; step++) {
                List<List<Object>> before = hourlySums(0);
                try (ResultReader begun = db.engine.run(HOURLY, Session.OWNER, List.of())) {
                    int from = random.nextInt(SERIES * MINUTES - 2000);
                    write(db, random.ints(200, from, from + 2000).distinct().toArray(), random);
                    if (step % 5 == 4) {
                        long rest = random.nextInt(40);
                        db.rows("DELETE FROM m WHERE n % 40 = " + rest);
                        points.values().removeIf(n -> n % 40 == rest);
                    }
                    int hour = random.nextInt(MINUTES / 60);
                    for (int run = 0; run < 2; run++) {
                        assertThat(db.rows(
                                        HOURLY.replace("WHERE", "WHERE time >= TO_TIMESTAMP(" + hour * 3600 + ") AND")))
                                .isEqualTo(hourlySums(hour));
                        assertThat(db.rows(HOURLY)).isEqualTo(hourlySums(0));
                    }
                    assertThat(TestDatabase.read(begun)).isEqualTo(before);
                }
            }
        }
    }

    @Test
    void aSecondScanComparesNoTimes(@TempDir Path directory) {
        try (TestDatabase db = new TestDatabase(directory, Settings.defaults())) {
            db.rows("CREATE GROUP one WITH (shards = 1)");
            db.rows("CREATE MEASURE one.m (k INT TAG, x FLOAT, ENTITY (k))");
            db.write("one", "m", 100_000, i -> new Object[] {i / 1000 * MINUTE, i % 1000L, 1.0 / (1 + i)});
            db.rows("FLUSH");
            db.write("one", "m", 1000, i -> new Object[] {50 * MINUTE + i % 2, (long) i, 0.1});
            String sql = "SELECT k, SUM(x) FROM one.m GROUP BY k ORDER BY k";
            List<List<Object>> first = db.rows(sql);
            assertThat(db.profile(sql, db.settings)).contains("1000 overlapped", "bytes decoded: 0 of time");
            assertThat(db.rows(sql)).isEqualTo(first);
        }
    }

    @Test
    void textIsGroupedAndFilteredByTheCodesOfEachPart(@TempDir Path directory) {
        // Parts number their values differently. The last values never repeat, and so go to compressed pages.
        IntFunction<String> path =
                i -> i % 40_000 > 30_000 ? "/once/" + i : "/path/" + (long) i * i % (997 + i / 40_000);
        int rows = 120_000;
        try (TestDatabase db = new TestDatabase(directory, Settings.defaults())) {
            db.rows("CREATE TABLE m (time TIMESTAMP, path STRING)");
            for (int first = 0; first < rows; first += 40_000) {
                int base = first;
                db.rows("FLUSH");
                db.write("public", "m", 40_000, i -> new Object[] {(base + i) * MINUTE / 60, path.apply(base + i)});
            }
            Map<Object, Object> counts = new HashMap<>(IntStream.range(0, rows)
                    .mapToObj(path)
                    .filter(text -> text.contains("7"))
                    .collect(Collectors.groupingBy(text -> text, Collectors.counting())));
            for (long budget : new long[] {256 << 20, 2 << 20}) {
                assertThat(db
                                .rows(
                                        "SELECT path, COUNT(*) FROM m WHERE path LIKE '%7%' GROUP BY 1",
                                        db.settings.withQueryMemory(budget))
                                .stream()
                                .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1))))
                        .isEqualTo(counts);
                assertThat(db.rows(
                                "SELECT COUNT(DISTINCT path) FROM m GROUP BY TIME_BUCKET('60000s')",
                                db.settings.withQueryMemory(budget)))
                        .containsExactly(
                                List.of(IntStream.range(0, 60_000)
                                        .mapToObj(path)
                                        .distinct()
                                        .count()),
                                List.of(IntStream.range(60_000, rows)
                                        .mapToObj(path)
                                        .distinct()
                                        .count()));
            }
        }
    }

    private void write(TestDatabase db, int[] numbers, SplittableRandom random) {
        for (int point : numbers) {
            points.put(point, random.nextLong(1000));
        }
        db.write("public", "m", numbers.length, i ->
                new Object[] {numbers[i] / SERIES * MINUTE, (long) numbers[i] % SERIES, points.get(numbers[i])});
    }

    private List<List<Object>> hourlySums(int firstHour) {
        Map<Integer, Long> sums = new TreeMap<>();
        points.forEach((point, n) -> {
            if (n % 3 != 0 && point / SERIES / 60 >= firstHour) {
                sums.merge(point / SERIES / 60, n, Long::sum);
            }
        });
        List<List<Object>> rows = new ArrayList<>();
        sums.values().forEach(sum -> rows.add(List.of(sum)));
        return rows;
    }
}
