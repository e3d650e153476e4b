package dev.runfold.engine.function;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each of these would take many minutes over a single value, if only whole rows could be ended. */
@ExtendWith(NoLeaks.class)
class PatternTimeTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "s LIKE '%' || REPEAT('a_', 200000) || 'b'",
                "s ~ (REPEAT('[ab]{1,900}', 10) || 'c')",
                "LEN(REGEXP_REPLACE(s, 'a*b|a', '', 'g')) > 0"
            })
    void theTimeLimitEndsAMatchWithinOneValue(String test, @TempDir Path directory) {
        try (TestDatabase db = new TestDatabase(directory, Settings.defaults())) {
            db.rows("CREATE TABLE t AS SELECT REPEAT('a', 1000000) AS s");
            Settings brief = db.settings.withQueryTimeout(Duration.ofMillis(300));
            assertThatThrownBy(() -> db.rows("SELECT COUNT(*) FROM t WHERE " + test, brief))
                    .hasMessageContaining("the query ran longer than 300ms");
        }
    }
}
