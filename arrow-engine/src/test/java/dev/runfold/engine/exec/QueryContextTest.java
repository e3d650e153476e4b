package dev.runfold.engine.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.QueryRuntime;
import dev.runfold.engine.Settings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QueryContextTest {
    @Test
    void aCleanUpThatFailsDoesNotKeepTheOthersFromRunning(@TempDir Path directory) {
        try (QueryRuntime runtime = new QueryRuntime(Settings.defaults(), directory)) {
            QueryContext context = runtime.admit(Settings.defaults());
            List<String> ran = new ArrayList<>();
            context.afterClose(() -> ran.add("last"));
            context.onClose(() -> ran.add("second"));
            context.onClose(() -> {
                throw new IllegalStateException("first");
            });
            assertThatThrownBy(context::close).hasMessage("first");
            assertThat(ran).containsExactly("second", "last");
        }
    }
}
