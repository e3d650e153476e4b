package dev.runfold.it.cli;

import static dev.runfold.it.ServerProcess.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.it.Processes;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherIT {
    @TempDir
    Path folder;

    @Test
    void theArchiveRunsAnywhereThroughALinkAndPrintsNothingButTheResult() throws Exception {
        Path unpacked = Files.createDirectory(folder.resolve("with space"));
        try (DirectoryStream<Path> archives = Files.newDirectoryStream(Launcher.TARGET, "runfold-*.tar.gz")) {
            String archive = archives.iterator().next().toString();
            assertThat(Processes.run(new ProcessBuilder("tar", "-xzf", archive, "-C", unpacked.toString()), ""))
                    .isEqualTo(new Processes.Outcome(0, ""));
        }
        Path link = Files.createSymbolicLink(folder.resolve("rf"), unpacked.resolve("runfold/bin/runfold"));
        ProcessBuilder query = new Launcher(link, List.of()).command("query", "--format", "csv");
        query.directory(folder.toFile()).environment().put("LC_ALL", "C");

        assertThat(Processes.run(query, "SELECT 'é' AS s")).isEqualTo(new Processes.Outcome(0, "s\né\n"));
        assertThat(folder.resolve("runfold-data")).isDirectory();
    }

    @Test
    void theVectorKernelsAreUsedWithoutTheFlagThatWarns() throws Exception {
        // Many scans start their warm-up, and the last query keeps the process alive for it.
        String sql = "CREATE MEASURE m (v INT); INSERT INTO m VALUES (now(), 1);" + "SELECT SUM(v) FROM m;".repeat(1100)
                + "SELECT SUM(a.n * b.n % 7) FROM range(10000000) a(n), range(10000000) b(n)";
        ProcessBuilder query =
                Launcher.at("--data", folder.resolve("data").toString()).command("query", sql);
        Path loaded = Files.createFile(folder.resolve("classes.log"));
        Path output = folder.resolve("output");
        // By its name alone, since the options are split at spaces.
        query.directory(folder.toFile())
                .environment()
                .put("RUNFOLD_JAVA_OPTS", "-Xlog:class+load:file=classes.log::filecount=0");
        Process process =
                query.redirectErrorStream(true).redirectOutput(output.toFile()).start();
        try {
            eventually().until(() -> Files.readString(loaded).contains("kernel.SimdKernels"));
        } finally {
            process.destroyForcibly().waitFor();
        }
        assertThat(Files.readString(output)).contains("sum(v)").doesNotContain("WARN");
    }

    @Test
    void anImportTakesTheThroughputCollectorUnlessAnotherIsChosen() throws Exception {
        Path csv = Files.writeString(folder.resolve("in.csv"), "time,v\n2026-01-01,1\n");
        Launcher launcher = Launcher.at("--data", folder.resolve("data").toString());
        for (String chosen : List.of("", "-XX:+UseSerialGC")) {
            ProcessBuilder command = launcher.command("import", csv.toString(), "--into", "m");
            command.environment().put("RUNFOLD_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -Xlog:gc " + chosen);
            Processes.Outcome outcome = Processes.run(command, "");
            assertThat(outcome.status()).as(outcome.output()).isZero();
            assertThat(outcome.output()).contains(chosen.isEmpty() ? "Using Parallel" : "Using Serial");
        }
    }

    @Test
    void rowsSpreadOverYearsMakeFewFiles() throws Exception {
        long step = 12L * 365 * 86_400 / 10_000;
        Path csv = Files.writeString(
                folder.resolve("sparse.csv"),
                IntStream.range(0, 10_000)
                        .mapToObj(
                                row -> Instant.ofEpochSecond(1_300_000_000 + row * step) + ",h" + row % 20 + "," + row)
                        .collect(joining("\n", "time,host,v\n", "\n")));
        Path data = folder.resolve("data");
        Launcher launcher = Launcher.at("--data", data.toString());
        launcher.output("import", csv.toString(), "--into", "m");

        assertThat(launcher.output("query", "--format=csv", "FLUSH; SELECT COUNT(*) AS n, SUM(v) AS s FROM m"))
                .isEqualTo("n,s\n10000,49995000\n");
        try (Stream<Path> files = Files.walk(data)) {
            assertThat(files.filter(Files::isRegularFile)).hasSizeLessThan(100);
        }
    }
}
