package dev.runfold.engine.script;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.runfold.engine.sql.parse.Scripts;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs a page's sql blocks in order. A text block right after one is its last statement's result, or its error. */
class DocsTest {
    private static final Pattern EXAMPLE =
            Pattern.compile("```sql\n(.*?)```\n(?:\n```text\n(.*?)```)?", Pattern.DOTALL);
    private static final Pattern ERROR = Pattern.compile("([A-Z_]+): (.*)", Pattern.DOTALL);

    @ParameterizedTest
    @ValueSource(strings = {"language.md", "data-model.md", "recipes.md"})
    void examplesGiveWhatThePageShows(String page, @TempDir Path directory) throws IOException {
        Matcher example = EXAMPLE.matcher(Files.readString(Path.of("../docs", page)));
        int examples = 0;
        try (Database database = new EmbeddedDatabase(directory, EmbeddedDatabase.Mode.IN_MEMTABLES)) {
            for (; example.find(); examples++) {
                List<String> statements = Scripts.split(example.group(1));
                statements.subList(0, statements.size() - 1).forEach(database::run);
                check(statements.get(statements.size() - 1), example.group(2), database);
            }
        }
        assertThat(examples).isGreaterThan(3);
    }

    private static void check(String sql, String shown, Database database) {
        Matcher error = ERROR.matcher(shown == null ? "" : shown);
        if (error.matches()) {
            RunfoldException thrown = catchThrowableOfType(RunfoldException.class, () -> database.run(sql));
            assertThat(thrown).as(sql).isNotNull();
            assertThat(thrown.code() + ": " + thrown.getMessage()).isEqualToNormalizingWhitespace(shown);
            return;
        }
        Table result = database.run(sql);
        if (shown != null) {
            Script.assertSameLines(result.lines(), shown.lines().toList());
        }
    }
}
