package dev.runfold.engine.exec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A part of a query frees its memory when it ends, even if a limit has left its operators halfway. */
@ExtendWith(NoLeaks.class)
class EndedPartsTest {
    private static final int PARTS = 40;
    private static TestDatabase db;

    @BeforeAll
    static void write(@TempDir Path directory) {
        db = new TestDatabase(directory, Settings.defaults().withQueryMemory(4 << 20));
        db.rows("CREATE MEASURE m (k INT TAG, s STRING, ENTITY (k))");
        db.write("public", "m", 10_000, i -> new Object[] {(long) i, i % 10L, "value " + i});
    }

    @AfterAll
    static void close() {
        db.close();
    }

    /** Each gives one row, whatever number stands for #. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 1 FROM m WHERE k < 100 + # GROUP BY s HAVING COUNT(*) = 1 LIMIT 1",
                "SELECT 1 FROM m a JOIN m b USING (s) WHERE a.k < 100 + # LIMIT 1",
                "SELECT ROW_NUMBER() OVER (ORDER BY s) FROM m WHERE k < 100 + # LIMIT 1"
            })
    void manyPartsFitWhereOneDoes(String template) {
        List<String> parts = IntStream.range(0, PARTS)
                .mapToObj(part -> "(" + template.replace("#", Integer.toString(part)) + ")")
                .toList();
        assertThat(db.rows(String.join(" UNION ALL ", parts))).hasSize(PARTS).containsOnly(List.of(1L));
        assertThat(db.rows("SELECT " + String.join(" + ", parts))).containsExactly(List.of((long) PARTS));
        assertThat(db.rows("SELECT COUNT(*) FROM " + String.join(", ", parts))).containsExactly(List.of(1L));
    }
}
