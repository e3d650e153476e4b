package dev.runfold.engine.differential;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.runfold.engine.differential.Subject.Mode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The smallest form of each fault that the comparison with DuckDB has shown, since a seed's meaning can change. */
class FoundFaultsTest {
    @TempDir
    Path directory;

    @Test
    void anOverwriteOutsideTheTimeRangeIsLeftAlone() {
        assertAnswer("""
                CREATE MEASURE m (k STRING TAG, v INT, ENTITY (k));
                INSERT INTO m (time, k, v) VALUES ('2026-01-01 09:00', 'a', 1), ('2026-01-01 09:01', 'a', 2), ('2026-01-01 09:02', 'a', 4);
                FLUSH;
                INSERT INTO m (time, k, v) VALUES ('2026-01-01 09:00', 'a', 8);
                FLUSH
                """, "SELECT SUM(v) FROM m WHERE time >= '2026-01-01 09:01'", List.of(List.of(6L)));
    }

    private void assertAnswer(String setup, String query, List<List<Object>> expected) {
        try (Subject subject = new EmbeddedSubject(directory, 0, 1 << 20)) {
            Splitter.on(';').split(setup).forEach(subject::execute);
            for (Mode mode : List.of(Mode.DEFAULT, Mode.RULES_OFF)) {
                List<List<Object>> rows = new ArrayList<>();
                subject.query(query, List.of(), mode, batch -> Cells.addRows(batch, rows));
                assertThat(rows).as(mode.name()).isEqualTo(expected);
            }
        }
    }
}
