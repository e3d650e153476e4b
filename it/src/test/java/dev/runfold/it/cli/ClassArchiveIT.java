package dev.runfold.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.it.Processes;
import dev.runfold.it.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ClassArchiveIT {
    @TempDir
    Path folder;

    @Test
    void commandsThatStartTogetherMakeOneArchiveAndOneThatIsUnusableIsPassedOver() throws Exception {
        Path home = folder.resolve("runfold");
        String built = Launcher.TARGET.resolve("dist/runfold").toString();
        assertThat(Processes.run(new ProcessBuilder("cp", "-R", built, home.toString()), "")
                        .status())
                .isZero();
        Path cache = folder.resolve("cache");

        List<Process> together =
                List.of(query(home, "a", cache).start(), query(home, "b", cache).start());
        for (Process process : together) {
            assertThat(process.waitFor()).isZero();
        }
        ServerProcess.eventually()
                .until(() -> names(cache).size() == 1 && names(cache).get(0).endsWith(".jsa"));
        assertThat(usesArchive(home, cache)).isTrue();

        Path archive = cache.resolve(names(cache).get(0));
        Files.delete(archive);
        Files.writeString(archive, "no archive");
        assertThat(usesArchive(home, cache)).isFalse();

        // A file in place of the directory keeps another archive from being made.
        Path unusable = Files.createFile(folder.resolve("file"));
        assertThat(usesArchive(home, unusable)).isFalse();
    }

    private ProcessBuilder query(Path home, String database, Path cache) {
        ProcessBuilder command = new Launcher(
                        home.resolve("bin/runfold"), List.of("--data=" + folder.resolve(database)))
                .command("query", "--format=csv", "SELECT 1 AS n");
        command.environment().put("RUNFOLD_CACHE", cache.toString());
        return command;
    }

    /** Either way the command must print its result and nothing else. */
    private boolean usesArchive(Path home, Path cache) throws Exception {
        ProcessBuilder command = query(home, "a", cache).directory(folder.toFile());
        command.environment().put("RUNFOLD_JAVA_OPTS", "-Xlog:class+load:file=loaded::filecount=0");
        assertThat(Processes.run(command, "")).isEqualTo(new Processes.Outcome(0, "n\n1\n"));
        return Files.readString(folder.resolve("loaded"))
                .contains("dev.runfold.engine.Engine source: shared objects file");
    }

    private static List<String> names(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }
}
