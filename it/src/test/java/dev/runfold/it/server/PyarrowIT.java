package dev.runfold.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.it.Processes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Stock pyarrow. RUNFOLD_TEST_PYTHON names a Python that has it, with pandas, matplotlib and nbconvert. */
@EnabledIfEnvironmentVariable(named = "RUNFOLD_TEST_PYTHON", matches = ".+")
class PyarrowIT {
    private static final Path ROOT = Path.of(System.getProperty("runfold.root")).normalize();

    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource
    void writesAndReads(Setup setup) throws Exception {
        ProcessBuilder python =
                python(setup, ROOT.resolve("it/src/test/python/test_pyarrow.py").toString());
        Map<String, String> environment = python.environment();
        if (setup.tls) {
            environment.put("CERTIFICATE", Secrets.certificate().chain().toString());
        }
        if (setup.users) {
            environment.put("TOKEN", Setup.TOKEN);
        }
        assertThat(run(python)).contains("\nOK");
    }

    @Test
    void theExampleScriptRuns() throws Exception {
        String output = run(
                python(Setup.OPEN, ROOT.resolve("examples/python/api_calls.py").toString()));
        assertThat(output).contains("active_keys");
        assertThat(directory.resolve("series.png")).isNotEmptyFile();
    }

    @Test
    void theExampleNotebookRuns() throws Exception {
        String notebook = ROOT.resolve("examples/python/api_calls.ipynb").toString();
        String output = run(python(Setup.OPEN, "-m", "nbconvert", "--execute", "--to=notebook", "--stdout", notebook));
        assertThat(output).contains("image/png");
    }

    private ProcessBuilder python(Setup setup, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getenv("RUNFOLD_TEST_PYTHON")));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
        builder.environment().put("RUNFOLD_URL", setup.server().location());
        return builder;
    }

    private static String run(ProcessBuilder python) throws Exception {
        Processes.Outcome outcome = Processes.run(python, "");
        assertThat(outcome.status()).as(outcome.output()).isZero();
        return outcome.output();
    }
}
