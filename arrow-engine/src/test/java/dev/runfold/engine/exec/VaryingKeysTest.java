package dev.runfold.engine.exec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys and filters that a scan works out once for each value or step of time give what they give row by row. */
class VaryingKeysTest {
    private static final int SERIES = 12;
    private static final int ROWS = 60_000;
    private static final long STEP = 97_000_000_007L;
    private static final long START = Instant.parse("2021-03-25T22:00:00Z").getEpochSecond() * 1_000_000_000L;
    private static final Settings DEFAULTS = Settings.defaults().withThreads(2);
    private static TestDatabase db;

    @BeforeAll
    static void load(@TempDir Path directory) {
        db = new TestDatabase(directory, DEFAULTS);
        db.rows("CREATE GROUP g WITH (shards = 2)");
        db.rows("CREATE MEASURE g.m (k INT TAG, method STRING TAG, status INT TAG, small INT, strided INT, wide INT,"
                + " price FLOAT, odd FLOAT, ENTITY (k))");
        double[] odd = {-0.0, 0.0, Double.NaN, 1 / 3.0, -1e300, Double.POSITIVE_INFINITY, 2.5};
        Random random = new Random(5);
        db.write("g", "m", ROWS, i -> new Object[] {
            START + i / SERIES * STEP,
            (long) i % SERIES,
            random.nextInt(5) > 0 ? "GET" : "other " + random.nextInt(4),
            random.nextInt(8) > 0 ? 200L : 400L + random.nextInt(9),
            i % SERIES == 0 || random.nextInt(6) == 0 ? null : (Long) (1L + random.nextInt(900)),
            (long) random.nextInt(40) << 32,
            random.nextLong(),
            random.nextInt(-3000, 3000) / 100.0,
            odd[random.nextInt(odd.length)]
        });
        db.rows("COMPACT");
    }

    @AfterAll
    static void close() {
        assertThat(db.engine.queryMemoryUsed()).isZero();
        db.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "method",
                "k, status",
                "method, status, k % 2",
                "small",
                "1000 % small, small IS NULL",
                "strided",
                "wide % 7",
                "wide, k",
                "price, small",
                "FLOOR(price / 5), CASE WHEN price < 0 THEN 'low' WHEN price < 29 THEN 'middle' END",
                "CAST(odd AS STRING)",
                "status + small",
                "hour(time), dayofweek(time)",
                "hour(time), status",
                "TIME_BUCKET('7h'), minute(time) / 20",
                "hour(time AT TIME ZONE 'Europe/Berlin')",
                "hour(time AT TIME ZONE 'Asia/Kathmandu'), k",
                "strftime(time AT TIME ZONE 'Europe/London', '%a')",
                "day(time + INTERVAL '150 minutes'), day(time - INTERVAL '7 minutes')",
                "date_trunc('day', time, 'Europe/Berlin'), date_trunc('week', time)",
                "time < '2021-03-27 10:00:01', time = '2021-03-25 22:00:00'"
            })
    void keys(String keys) {
        assertSameByRow("SELECT " + keys + ", COUNT(*), SUM(small), MAX(price) FROM g.m GROUP BY ALL ORDER BY ALL");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "status IN (401, 408)",
                "status <> 200",
                "small <> 7",
                "small BETWEEN 10 AND 500 AND small < 400 AND price BETWEEN -2 AND 9",
                "small > 500 AND small < 400",
                "small IS NULL OR 1000 % small = 0",
                "small IS NULL",
                "small IS NOT NULL AND price > 0",
                "price > CASE WHEN k % 3 = 0 THEN 10 WHEN k > 4 THEN -10 END",
                "small <= status",
                "odd >= price",
                "method <> 'GET' OR small = 1",
                "strided % 3 = 0",
                "wide % 3 = 0",
                "ROUND(price) = 4",
                "odd IN (0, 2.5) OR isnan(odd)",
                "hour(time AT TIME ZONE 'Europe/Berlin') BETWEEN 2 AND 3",
                "dayofweek(time) IN (0, 6) AND status = 400"
            })
    void filters(String condition) {
        assertSameByRow("SELECT COUNT(*), SUM(small), MIN(time), MAX(price) FROM g.m WHERE " + condition);
    }

    @Test
    void theLastValueOfABlockWithNullsComesFromItsHeader() {
        String sql =
                "SELECT k, LAST(small), LAST(price), COUNT(*) FILTER (WHERE method = 'GET') FROM g.m GROUP BY 1 ORDER BY 1";
        assertThat(db.rows(sql))
                .isEqualTo(db.rows(sql.replaceAll("LAST\\((\\w+)\\)", "ARG_MAX($1, time)")
                        .replace("g.m", "(SELECT * FROM g.m LIMIT " + ROWS + ")")));
        assertThat(db.profile("SELECT k, LAST(small) FROM g.m WHERE k > 0 GROUP BY 1", DEFAULTS))
                .doesNotContain(" 0 header only");
    }

    @Test
    void hoursOfTheDayAreFoldedInSpans() {
        assertThat(db.profile("SELECT hour(time), SUM(price) FROM g.m GROUP BY 1", DEFAULTS))
                .contains(" 0 by row")
                .containsPattern("spans: 1\\d{3}\n");
    }

    /** A limit keeps the filter and the grouping out of the scan. */
    private static void assertSameByRow(String sql) {
        List<List<Object>> expected = db.rows(sql.replace("g.m", "(SELECT * FROM g.m LIMIT " + ROWS + ")"));
        assertThat(expected).isNotEmpty();
        assertThat(db.rows(sql)).isEqualTo(expected);
        assertThat(db.rows(sql, DEFAULTS.withQueryMemory(3 << 20))).isEqualTo(expected);
    }
}
