package dev.runfold.it.cluster;

import dev.runfold.engine.Engine;
import dev.runfold.engine.script.EmbeddedDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** For tests that share three nodes and a liaison, and each make their own group {@code g}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ThreeNodes {
    static final long NOW = ChronoUnit.NANOS.between(Instant.EPOCH, EmbeddedDatabase.START);
    static final long HOUR = Duration.ofHours(1).toNanos();
    static final String TOTALS = "SELECT COUNT(*), SUM(v) FROM g.m";

    Path directory;
    LocalCluster cluster;
    Engine liaison;

    @BeforeAll
    void start(@TempDir Path root) {
        directory = root;
        cluster = new LocalCluster(directory, null, "", "", "");
        liaison = cluster.liaison();
    }

    @AfterAll
    void stop() {
        cluster.close();
    }

    @AfterEach
    void clear() {
        cluster.clear();
    }

    /** Returns once the segments are where the new ttl wants them. */
    void setTtl(String ttl) {
        Sql.run(liaison, "ALTER GROUP g SET (ttl = '" + ttl + "')");
        cluster.awaitMoves("g");
    }
}
