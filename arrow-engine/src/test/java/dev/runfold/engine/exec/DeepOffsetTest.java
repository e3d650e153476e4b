package dev.runfold.engine.exec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pages far into a sort, beside the same rows of the whole sort. */
@ExtendWith(NoLeaks.class)
class DeepOffsetTest {
    private static final int ROWS = 12_000;

    private static TestDatabase db;

    /** So little memory that the sample has only some of the rows. */
    private static Settings tight;

    @BeforeAll
    static void open(@TempDir Path directory) {
        db = new TestDatabase(directory, Settings.defaults());
        tight = db.settings.withQueryMemory(2 << 20);
        db.rows("CREATE MEASURE m (k INT TAG, i INT, few INT, f FLOAT, s STRING, ENTITY (k))");
        db.rows("""
                INSERT INTO m SELECT TO_TIMESTAMP(i), i %% 7, i, NULLIF(i %% 4, 0),
                  CASE i %% 11 WHEN 0 THEN NULL WHEN 1 THEN 'NaN' WHEN 2 THEN -0.0 WHEN 3 THEN 0.0 ELSE i * 7919 %% 1009 - 500.5 END,
                  'é' || NULLIF(i * i %% 4001, 1)
                FROM range(%d) i""".formatted(ROWS));
        db.rows("FLUSH");
    }

    @AfterAll
    static void close() {
        db.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"f", "f DESC", "f NULLS FIRST", "f DESC NULLS FIRST", "s DESC", "few", "few DESC NULLS FIRST"})
    void aPageHasTheRowsOfTheWholeSort(String key) {
        String sorted = "SELECT i, s FROM m WHERE i != 5 ORDER BY " + key + ", i DESC";
        List<List<Object>> all = db.rows(sorted);
        for (int offset : new int[] {1090, 5000, 9900, 10_890, ROWS - 20, ROWS - 1}) {
            List<List<Object>> expected = all.subList(offset, Math.min(all.size(), offset + 40));
            assertThat(db.rows(sorted + " LIMIT 40 OFFSET " + offset, tight)).isEqualTo(expected);
        }
        assertThat(db.rows(sorted + " OFFSET 11000", tight)).isEqualTo(all.subList(11_000, all.size()));
    }

    @Test
    void onlyTheRowsNearThePageAreSorted() {
        String page = "SELECT * FROM m ORDER BY s, i LIMIT 10 OFFSET 8000";
        assertThat(db.profile(page, tight)).doesNotContain("spilled");
        assertThat(db.profile("SELECT * FROM m ORDER BY s, i", tight)).contains("spilled");
    }

    @Test
    void everyPassSeesTheRowsOfTheQuerysStart() {
        db.rows("CREATE MEASURE late (k INT TAG, i INT, ENTITY (k))");
        db.rows("INSERT INTO late SELECT time, k, i FROM m");
        try (ResultReader result =
                db.engine.run("SELECT i FROM late ORDER BY i LIMIT 1 OFFSET 9000", Session.OWNER, List.of(), tight)) {
            db.rows("DELETE FROM late WHERE i < 100");
            assertThat(TestDatabase.read(result)).containsExactly(List.of(9000L));
        }
    }
}
