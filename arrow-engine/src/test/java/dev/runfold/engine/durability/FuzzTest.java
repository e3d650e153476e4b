package dev.runfold.engine.durability;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** {@code -Dfuzz.only=} blocks, log or statements gives the whole run to one of the three. */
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
    void parsersAndDecodersHoldUp(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        Fuzzer.run(
                FuzzTarget.class,
                List.of("dev.runfold.engine.sql.**", "dev.runfold.engine.expr.**", "dev.runfold.engine.storage.**"),
                SEEDS.stream().map(seed -> seed.getBytes(UTF_8)).toList(),
                folder);
    }
}
