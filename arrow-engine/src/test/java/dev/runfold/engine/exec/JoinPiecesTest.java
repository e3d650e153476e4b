package dev.runfold.engine.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.error.RunfoldException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Joins that run shard by shard or a few buckets at a time, beside the same joins of tables, which do neither. */
@ExtendWith(NoLeaks.class)
class JoinPiecesTest {
    private static final String HOURLY = "SELECT TIME_BUCKET('1h') AS t, u, COUNT(*) AS n FROM g.%s GROUP BY 1, 2";

    private static TestDatabase db;

    @BeforeAll
    static void open(@TempDir Path directory) {
        db = new TestDatabase(directory, Settings.defaults().withThreads(2));
        db.rows("CREATE GROUP g WITH (shards = 3)");
        for (String name : List.of("a", "b")) {
            db.rows("CREATE MEASURE g." + name
                    + " (s INT TAG, u STRING TAG, v INT, ENTITY (s), SHARD BY (u)) WITH (append_mode = true)");
        }
        db.rows("CREATE MEASURE g.c (s INT TAG, u STRING TAG, v INT, ENTITY (s)) WITH (append_mode = true)");
        db.rows("INSERT INTO g.a SELECT TO_TIMESTAMP(i * 5), i % 3, 'u' || NULLIF(i * i % 997, 0), i"
                + " FROM range(6000) i WHERE i NOT BETWEEN 2000 AND 3700");
        db.rows("INSERT INTO g.b SELECT time + INTERVAL '150m', s, u, v FROM g.a WHERE v % 3 > 0");
        db.rows("INSERT INTO g.c SELECT * FROM g.b");
        db.rows("FLUSH");
        db.rows("CREATE TABLE hourly_a AS SELECT * FROM (" + HOURLY.formatted("a") + ")");
        db.rows("CREATE TABLE hourly_b AS SELECT * FROM (" + HOURLY.formatted("b") + ")");
    }

    @AfterAll
    static void close() {
        db.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM x JOIN y ON x.u = y.u AND x.t = y.t",
                "SELECT x.n, y.t FROM x LEFT JOIN y ON x.u = y.u AND x.t + INTERVAL '1h' = y.t AND x.n <= y.n",
                "SELECT * FROM x RIGHT JOIN y ON x.u IS NOT DISTINCT FROM y.u AND x.t = y.t - INTERVAL '2h'",
                "SELECT * FROM x FULL JOIN y ON x.u = y.u AND x.t - INTERVAL '3h' = y.t",
                "SELECT * FROM x FULL JOIN y ON x.u = y.u AND x.t + INTERVAL '30h' = y.t",
                "SELECT x.u FROM x LEFT JOIN y ON x.u = y.u AND x.t = y.t WHERE y.n IS NULL",
                "SELECT * FROM x WHERE EXISTS (SELECT 1 FROM y WHERE x.u = y.u AND x.t = y.t)",
                "SELECT t, u, NOT EXISTS (SELECT 1 FROM y WHERE x.u = y.u AND x.t = y.t) FROM x"
            })
    void everyKindGivesTheRowsOfAPlainJoin(String join) {
        String sql = with("a", "b", join);
        Multiset<List<Object>> expected = HashMultiset.create(
                db.rows("WITH x AS (SELECT t, u, n FROM hourly_a), y AS (SELECT t, u, n FROM hourly_b) " + join));
        assertThat(expected).isNotEmpty();
        assertThat(db.profile(sql, db.settings)).contains("shard by shard, a few buckets at a time");
        for (Settings settings :
                List.of(db.settings, db.settings.withSpillAlways(true), db.settings.withQueryMemory(2 << 20))) {
            assertThat(HashMultiset.create(db.rows(sql, settings))).isEqualTo(expected);
        }
    }

    @Test
    void sidesThatAreRoutedOrOrderedOtherwiseAreJoinedWhole() {
        String count = "SELECT COUNT(*) FROM x JOIN y ON x.t = y.t AND ";
        assertThat(db.profile(with("a", "c", count + "x.u = y.u"), db.settings))
                .contains("a few buckets")
                .doesNotContain("shard by shard");
        assertThat(db.rows(with("a", "c", count + "x.u = y.u")))
                .isEqualTo(db.rows(with("a", "b", count + "x.u = y.u")));
        assertThat(db.profile(with("a", "b", count + "x.u || '0' = y.u"), db.settings))
                .doesNotContain("shard by shard");
        String byText = "SELECT COUNT(*) FROM x JOIN y ON x.u = y.u AND CAST(x.t AS STRING) = CAST(y.t AS STRING)";
        assertThat(db.profile(with("a", "b", byText), db.settings))
                .contains("shard by shard")
                .doesNotContain("a few buckets");
    }

    @Test
    void theWorkersStopWhenNoMoreRowsAreWantedOrOneFails() {
        assertThat(db.rows(with("a", "b", "SELECT * FROM x JOIN y USING (u) LIMIT 3")))
                .hasSize(3);
        String failing = "SELECT (SELECT COUNT(*) FROM x JOIN y ON x.u = y.u AND CAST(x.u || y.n AS INT) > 0)";
        assertThatThrownBy(() -> db.rows(with("a", "b", failing)))
                .isInstanceOf(RunfoldException.class)
                .hasMessageContaining("INT");
    }

    private static String with(String left, String right, String query) {
        return "WITH x AS (" + HOURLY.formatted(left) + "), y AS (" + HOURLY.formatted(right) + ") " + query;
    }
}
