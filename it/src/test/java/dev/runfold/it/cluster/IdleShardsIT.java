package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.cluster.admin.Drain;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.engine.Engine;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A shard whose Raft group rests, through reads, writes, restarts and moves. Its placement is 1. */
@Tag("slow")
class IdleShardsIT {

    private static final String IDLE = "runfold.idleMillis";
    private static final String TOTALS = "SELECT COUNT(*), SUM(v) FROM g.m";

    @TempDir
    private Path directory;

    @BeforeEach
    void restSoon() {
        System.setProperty(IDLE, "100");
    }

    @AfterEach
    void restAsUsual() {
        System.clearProperty(IDLE);
    }

    @Test
    void itIsReadAtRestAndWokenToBeWrittenOrToCatchUp() throws IOException {
        try (LocalCluster cluster = new LocalCluster(directory, null, "", "", "")) {
            Engine liaison = cluster.liaison();
            Sql.create(liaison, "g", "WITH (shards = 1, replicas = 2)");
            Sql.write(liaison, "g", 10, i -> 0, i -> i, i -> 1);
            long term = awaitRest(cluster, 3);
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[10, 10]");
            assertThat(Sql.run(liaison, "SHOW SHARDS"))
                    .singleElement()
                    .asString()
                    .endsWith("true]");
            assertThat(awaitRest(cluster, 3)).as("no election was held").isEqualTo(term);
            String group = new UUID(1, 1).toString().substring(24);
            eventually()
                    .until(() -> Thread.getAllStackTraces().keySet().stream()
                            .noneMatch(thread -> thread.getName().contains("group-" + group)));

            // The points are in the logs alone, and no leader says that they are committed.
            for (int node = 1; node <= 3; node++) {
                cluster.crash(node);
            }
            for (int node = 1; node <= 3; node++) {
                cluster.start(node);
            }
            eventually().until(() -> cluster.copies(1).size() == 3);
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[10, 10]");
            cluster.stop(1);
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[10, 10]");

            Sql.write(liaison, "g", 10, i -> 1, i -> i, i -> 1);
            awaitRest(cluster, 2);
            cluster.start(1);
            // The liaison asks n1 first.
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[20, 20]");
            awaitRest(cluster, 3);

            cluster.stop(3);
            Sql.run(liaison, "DELETE FROM g.m WHERE k < 5");
            awaitRest(cluster, 2);
            // Nothing asks for the shard, and still the copy that is behind catches up.
            cluster.start(3);
            awaitRest(cluster, 3);

            // Nor does anything ask for it when a copy returns with its log cut.
            Sql.write(liaison, "g", 5, i -> 2, i -> i, i -> 1);
            awaitRest(cluster, 3);
            cluster.crash(3);
            RaftLogs.harm(RaftLogs.of(cluster.directory(3), 1), RaftLogs.Harm.DELETE_NEWEST, new Random(1));
            cluster.start(3);
            awaitRest(cluster, 3);

            cluster.add("");
            Drain.run(cluster.view(), "n1", line -> {});
            cluster.stop(1);
            cluster.stop(2);
            assertThat(Sql.run(liaison, "COMPACT; " + TOTALS)).containsExactly("[15, 15]");
        }
    }

    @Test
    void smallWritesThatEachWakeItLeaveFewLogFiles() {
        int writes = 11;
        try (LocalCluster cluster = new LocalCluster(directory, null, "")) {
            Sql.create(cluster.liaison(), "g", "WITH (shards = 1)");
            for (int write = 0; write < writes; write++) {
                long time = write;
                Sql.write(cluster.liaison(), "g", 1, i -> time, i -> 0, i -> 1);
                awaitRest(cluster, 1);
            }
            File log = cluster.directory(1)
                    .resolve("logs/" + new UUID(1, 1) + "/current")
                    .toFile();
            eventually().until(() -> log.list((parent, name) -> name.startsWith("log_")).length < writes);
            assertThat(Sql.run(cluster.liaison(), TOTALS)).containsExactly("[11, 11]");
        }
    }

    /** Waits until so many copies rest at one entry, and returns its term. */
    private static long awaitRest(LocalCluster cluster, int count) {
        List<ReplicaReport> copies = eventually()
                .until(
                        () -> cluster.copies(1),
                        all -> all.size() == count
                                && all.stream()
                                        .allMatch(copy -> copy.getResting()
                                                && copy.getLastIndex()
                                                        == all.get(0).getLastIndex()));
        return copies.get(0).getLastTerm();
    }
}
