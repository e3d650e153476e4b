package dev.runfold.engine.durability;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs Jazzer on {@link FuzzTarget} in a JVM of its own, since it rewrites classes and ends the process. */
class FuzzTest {
    private static final List<String> SEEDS = List.of(
            "0 runs of values, of which each takes eleven bytes",
            "1\u007fxy",
            "2SELECT TIME_BUCKET('5m') AS t, k, COUNT(DISTINCT k), AVG(x) FROM m WHERE v IN (1, 2) GROUP BY 1, 2 ORDER BY t",
            "2SELECT TOP 2 v DESC, k, SUM(v) FROM MEASURE m IN public TIME > '-30m' WHERE k != \"a\" GROUP BY k",
            "2WITH a AS (SELECT CASE WHEN x < 1e3 THEN CAST(v AS STRING) END AS s FROM m) SELECT * FROM a LIMIT 3 OFFSET 1",
            "2SELECT DATE_TRUNC('month', time + INTERVAL '1 day', 'Europe/Berlin'), ROUND(x / v, 2) FROM m WHERE k LIKE 'k%'",
            "2CREATE GROUP g WITH (shards = 2, ttl = '3d') STAGE warm WITH (ttl = '1w')",
            "2INSERT INTO m (time, k, v) VALUES ('2026-01-01T09:00:00Z', 'a', -1)");

    @Test
    void parsersAndDecodersHoldUp(@TempDir Path folder) throws Exception {
        Path corpus = Files.createDirectory(folder.resolve("corpus"));
        for (int seed = 0; seed < SEEDS.size(); seed++) {
            Files.writeString(corpus.resolve("seed-" + seed), SEEDS.get(seed));
        }
        int runs = Integer.getInteger("fuzz.runs", 1000);
        Process jazzer = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--add-opens=java.base/java.nio=ALL-UNNAMED",
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx512m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + FuzzTarget.class.getName(),
                        "--instrumentation_includes=dev.runfold.engine.sql.**:dev.runfold.engine.expr.**:dev.runfold.engine.storage.**",
                        "--custom_hook_includes=dev.runfold.engine.sql.**",
                        "-seed=" + Integer.getInteger("fuzz.seed", 1),
                        "-runs=" + runs,
                        "-timeout=120",
                        corpus.toString())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try {
            String output = new String(jazzer.getInputStream().readAllBytes(), UTF_8);
            assertThat(jazzer.waitFor())
                    .as(output.replaceAll("(?m)^(INFO: Instrumented|#\\d).*\n", ""))
                    .isZero();
            assertThat(output).contains("Done " + runs + " runs");
        } finally {
            jazzer.destroyForcibly();
        }
    }
}
