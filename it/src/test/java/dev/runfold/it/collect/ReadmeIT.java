package dev.runfold.it.collect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.it.Processes;
import dev.runfold.it.ServerProcess;
import dev.runfold.server.ServerOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the README's first example. Only the ports differ: the server takes free ones. */
class ReadmeIT {
    private static final String OUTPUT = "# ";

    @Test
    void liveDataGoesInAndAQueryComesOut(@TempDir Path directory) throws Exception {
        Processes.installed("curl");
        List<String> lines = Files.readAllLines(Path.of(System.getProperty("runfold.root"), "README.md")).stream()
                .dropWhile(line -> !line.equals("```sh"))
                .skip(1)
                .takeWhile(line -> !line.equals("```"))
                .toList();
        assertThat(lines.get(0)).matches("\\./runfold serve +#.*");
        String script = lines.stream().skip(1).collect(Collectors.joining("\n"));
        String expected = lines.stream()
                .filter(line -> line.startsWith(OUTPUT + "[") || line.startsWith(OUTPUT + "{"))
                .map(line -> line.substring(OUTPUT.length()) + "\n")
                .collect(Collectors.joining());
        assertThat(expected).isNotEmpty();

        try (ServerProcess server = ServerProcess.start(directory)) {
            String address = "localhost:" + ServerOptions.Http.beside(17912).number();
            assertThat(script).contains(address);
            ProcessBuilder shell = new ProcessBuilder(
                    "sh",
                    "-ec",
                    script.replace(address, server.http().location().getAuthority()));
            shell.environment().put("no_proxy", "127.0.0.1");
            assertThat(Processes.run(shell, "")).isEqualTo(new Processes.Outcome(0, expected));
        }
    }
}
