package dev.runfold.engine.exec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.DataType;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A physical plan is cached, so nothing in it may come from the parameters, clock or data of an earlier run. */
class CachedPlanTest {
    private static final long SECOND = 1_000_000_000L;

    private long seconds = 10;
    private TestDatabase db;

    @BeforeEach
    void load(@TempDir Path directory) {
        db = new TestDatabase(directory, Settings.defaults().withClock(new Clock() {
            @Override
            public Instant instant() {
                return Instant.ofEpochSecond(seconds);
            }

            @Override
            public ZoneId getZone() {
                return ZoneOffset.UTC;
            }

            @Override
            public Clock withZone(ZoneId zone) {
                throw new UnsupportedOperationException();
            }
        }));
        db.rows("CREATE GROUP g WITH (ttl = '100s', segment = '1h')");
        db.rows("CREATE MEASURE g.m (k INT TAG, v INT, ENTITY (k))");
        db.write("g", "m", 10, i -> new Object[] {i * SECOND, (long) i, (long) i});
    }

    @AfterEach
    void close() {
        db.close();
    }

    @Test
    void eachRunHasItsOwnParameters() {
        for (Settings settings : List.of(db.settings, db.settings.withShortcuts(false), db.settings)) {
            for (long n = 1; n < 10; n++) {
                assertThat(value("SELECT SUM(v) FROM g.m WHERE k = ?", n, settings))
                        .isEqualTo(n);
                assertThat(value("SELECT v FROM g.m WHERE k = ?", n, settings)).isEqualTo(n);
                assertThat(value("SELECT SUM(v * ?) FROM g.m", n, settings)).isEqualTo(45 * n);
                assertThat(value("SELECT v FROM g.m ORDER BY v LIMIT 1 OFFSET ?", n, settings))
                        .isEqualTo(n);
                assertThat(value("SELECT k FROM g.m GROUP BY k HAVING MAX(v) = ?", n, settings))
                        .isEqualTo(n);
                assertThat(value("SELECT s FROM (SELECT k, SUM(v) AS s FROM g.m GROUP BY k) WHERE k = ?", n, settings))
                        .isEqualTo(n);
                assertThat(value(
                                "SELECT COUNT(*) FROM (SELECT * FROM (SELECT v FROM g.m LIMIT ?) LIMIT 9)",
                                n,
                                settings))
                        .isEqualTo(n);
                assertThat(value("SELECT ? + 1", n, settings)).isEqualTo(n + 1);
            }
        }
    }

    @Test
    void eachRunReadsTheClock() {
        for (; seconds < 14; seconds++) {
            assertThat(value("SELECT MIN(v) FROM g.m WHERE time >= now() - INTERVAL '5s'"))
                    .isEqualTo(seconds - 5);
            assertThat(value("SELECT now(), COUNT(*) FROM g.m")).isEqualTo(seconds * SECOND);
        }
        for (seconds = 100; seconds < 104; seconds++) {
            assertThat(value("SELECT MIN(v) FROM g.m")).isEqualTo(seconds - 100);
        }
    }

    @Test
    void eachRunSeesNewSeries() {
        String sql = "SELECT COUNT(DISTINCT k) FROM g.m WHERE k IN (9, 10)";
        assertThat(value(sql)).isEqualTo(1L);
        db.write("g", "m", 1, i -> new Object[] {0L, 10L, 0L});
        assertThat(value(sql)).isEqualTo(2L);
    }

    private Object value(String sql) {
        return db.rows(sql).get(0).get(0);
    }

    private Object value(String sql, long parameter, Settings settings) {
        List<Expr.Literal> parameters = List.of(new Expr.Literal(DataType.INT, parameter));
        return TestDatabase.read(db.engine.run(sql, Session.OWNER, parameters, settings))
                .get(0)
                .get(0);
    }
}
