package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.cluster.admin.Reform;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.engine.Engine;
import dev.runfold.error.ErrorCode;
import dev.runfold.it.cluster.RaftLogs.Harm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Copies whose Raft logs have lost acknowledged writes while their nodes were down. The one shard's placement is 1. */
class CutLogsIT {

    private static final String TOTALS = "SELECT COUNT(*), SUM(v) FROM g.m";

    private final Random random = new Random(1);

    @TempDir
    private Path directory;

    @Test
    void theOnlyCopySaysWhatItHasLostAndHowToGoOn() throws IOException {
        try (LocalCluster cluster = new LocalCluster(directory, null, "")) {
            Engine liaison = start(cluster, 0);
            Sql.write(liaison, "g", 10, i -> 1, i -> i, i -> 1);
            cluster.crash(1);
            RaftLogs.harm(RaftLogs.of(cluster.directory(1), 1), Harm.DELETE_NEWEST, random);
            cluster.start(1);

            Path receipt = Path.of(RaftLogs.of(cluster.directory(1), 1) + ".receipt");
            for (String statement : List.of(TOTALS, "INSERT INTO g.m VALUES (now(), 1, 1)")) {
                assertThat(Sql.refusal(liaison, statement, ErrorCode.DATA_CORRUPTED))
                        .contains("shard 0 of group g", "cut short", "no other copy", "delete " + receipt);
            }
            Files.delete(receipt);
            eventually()
                    .ignoreExceptions()
                    .untilAsserted(() -> assertThat(Sql.run(liaison, TOTALS)).containsExactly("[10, 10]"));
        }
    }

    /** Without the receipt, the cut copy and the one that missed the write would elect one of themselves. */
    @Test
    @Tag("slow")
    void aCutCopyElectsNoOneWhoLacksWhatItHad() throws IOException {
        try (LocalCluster cluster = new LocalCluster(directory, null, "", "", "")) {
            Engine liaison = start(cluster, 2);
            cluster.stop(3);
            Sql.write(liaison, "g", 10, i -> 1, i -> i, i -> 1);
            cluster.crash(2);
            cluster.stop(1);
            RaftLogs.harm(RaftLogs.of(cluster.directory(2), 1), Harm.DELETE_ALL, random);
            cluster.start(2);
            cluster.start(3);

            eventually().until(() -> cluster.view().reports().size() == 2);
            assertThat(Sql.refusal(liaison, TOTALS, ErrorCode.UNAVAILABLE)).contains("n2: its log has been cut short");
            assertThatThrownBy(() -> Reform.run(cluster.view(), List.of("n1"), false))
                    .hasMessageContaining("--accept-data-loss");

            cluster.start(1);
            awaitWhole(cluster, 3);
            cluster.stop(1);
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[20, 20]");
        }
    }

    @Test
    @Tag("slow")
    void oneOfAPairIsMendedByTheOtherAndDoesNotAnswerBefore() throws IOException {
        try (LocalCluster cluster = new LocalCluster(directory, null, "", "")) {
            Engine liaison = start(cluster, 1);
            int points = 10;
            for (Harm harm : List.of(Harm.ZERO_NEWEST, Harm.DELETE_NEWEST)) {
                int time = points;
                int node = 1 + harm.ordinal() % 2;
                Sql.write(liaison, "g", 10, i -> time, i -> i, i -> 1);
                points += 10;
                cluster.crash(node);
                RaftLogs.harm(RaftLogs.of(cluster.directory(node), 1), harm, random);
                cluster.start(node);
                assertThat(Sql.run(liaison, TOTALS)).containsExactly("[" + points + ", " + points + "]");
                awaitWhole(cluster, 2);
            }
            Sql.write(liaison, "g", 10, i -> -1, i -> i, i -> 1);
            // One of a pair answers alone only for a log that it has seen committed since it started.
            Sql.run(liaison, "CREATE GROUP h");
            cluster.stop(2);
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[40, 40]");
        }
    }

    /** Makes the shard, with ten points in its files. */
    private static Engine start(LocalCluster cluster, int replicas) {
        Engine liaison = cluster.liaison();
        Sql.create(liaison, "g", "WITH (shards = 1, replicas = " + replicas + ")");
        cluster.awaitSettled();
        Sql.write(liaison, "g", 10, i -> 0, i -> i, i -> 1);
        Sql.run(liaison, "FLUSH");
        return liaison;
    }

    private static void awaitWhole(LocalCluster cluster, int copies) {
        eventually().until(() -> {
            List<ReplicaReport> reports = cluster.copies(1);
            return reports.size() == copies
                    && reports.stream().noneMatch(ReplicaReport::getCut)
                    && reports.stream().anyMatch(ReplicaReport::getLeader);
        });
    }
}
