package dev.runfold.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.generated.SubmitRequest;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Peer;
import dev.runfold.cluster.state.ShardCommands;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.StoredText;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Expr;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Deletes on three nodes, while copies are away and segments move. */
@Tag("slow")
class DeletesIT extends ThreeNodes {
    private static final String SECRET = "Vb81nTzR0aQe";

    @Test
    void aCopyThatReplaysADeleteStillHasTheColumnThatWasDroppedSince() {
        Sql.create(liaison, "g", "WITH (shards = 1, replicas = 2)");
        Sql.run(liaison, "ALTER MEASURE g.m ADD c INT");
        cluster.awaitSettled();
        cluster.stop(3);
        Sql.run(liaison, "INSERT INTO g.m VALUES (now(), 1, 1, 7), (now(), 2, 2, 7), (now(), 3, 4, NULL)");
        assertThat(delete("c = 7")).isEqualTo(2);
        Sql.run(liaison, "ALTER MEASURE g.m DROP c");
        cluster.start(3);
        cluster.awaitSettled();
        assertThat(rowsOfEachCopy()).containsExactly(1L, 1L, 1L);
    }

    @Test
    void aCopyThatFetchesTheFilesGetsNoDeletedRowAndCompactErasesItsOldOnes() throws IOException {
        Sql.run(liaison, """
                CREATE GROUP g WITH (shards = 1, replicas = 2);
                CREATE MEASURE g.m (k STRING TAG, s STRING, v INT, ENTITY (k));
                INSERT INTO g.m VALUES (now(), '#', 'a', 1), (now(), 'b', '#', 2), (now(), 'c', 'c', 4)""".replace("#", SECRET));
        cluster.awaitSettled();
        assertThat(rowsOfEachCopy()).containsExactly(3L, 3L, 3L);
        cluster.stop(3);
        assertThat(delete("k = '#' OR s = '#'".replace("#", SECRET))).isEqualTo(2);
        assertThat(StoredText.filesWith(cluster.directory(1).resolve("logs"), SECRET))
                .isNotEmpty();
        Sql.run(liaison, "COMPACT");
        assertThat(StoredText.filesWith(directory, SECRET))
                .isNotEmpty()
                .allMatch(file -> file.startsWith(cluster.directory(3)));
        cluster.start(3);
        cluster.awaitSettled();
        assertThat(rowsOfEachCopy()).containsExactly(1L, 1L, 1L);
        assertThat(delete("s = '" + SECRET + "'")).isZero();
        assertThat(StoredText.filesWith(directory, SECRET)).isEmpty();
        for (int node = 1; node <= 3; node++) {
            cluster.stop(node);
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[1, 4]");
            cluster.start(node);
            cluster.awaitSettled();
        }
    }

    @Test
    void noStageThatHadARowKeepsItOrBringsItBack() throws IOException {
        Sql.run(liaison, """
                CREATE GROUP g WITH (shards = 1, segment = '1h', ttl = '1d') STAGE warm;
                CREATE MEASURE g.m (k STRING TAG, v INT);
                INSERT INTO g.m VALUES (now(), 'a', 1), (now() - INTERVAL '3h', '#', 2), (now() - INTERVAL '9h', '#', 4)""".replace("#", SECRET));
        setTtl("2h");
        assertThat(delete("v = 4")).isEqualTo(1);
        setTtl("1d");
        assertThat(Sql.run(liaison, TOTALS)).containsExactly("[2, 3]");
        assertThat(delete("v = 2")).isEqualTo(1);
        assertThat(StoredText.filesWith(directory, SECRET)).isNotEmpty();
        Sql.run(liaison, "COMPACT");
        assertThat(StoredText.filesWith(directory, SECRET)).isEmpty();

        // The first stage has had no time to merge away what it moved on, when all of that is deleted and moves back.
        Sql.run(liaison, "INSERT INTO g.m VALUES (now() - INTERVAL '3h', 'b', 8)");
        setTtl("2h");
        assertThat(delete("v = 8")).isEqualTo(1);
        for (String ttl : List.of("1d", "2h")) {
            setTtl(ttl);
            assertThat(Sql.run(liaison, TOTALS)).as(ttl).containsExactly("[1, 1]");
        }
    }

    @Test
    void deletesBesideMovesCountEachRowOnce() {
        Sql.create(liaison, "g", "WITH (shards = 2, segment = '1h', ttl = '1d') STAGE warm");
        Sql.write(liaison, "g", 100_000, i -> NOW - i % 10 * HOUR - i, i -> i % 7, i -> i / 10);
        CompletableFuture<Void> moves = CompletableFuture.runAsync(
                () -> List.of("2h", "1d", "4h").forEach(this::setTtl), work -> new Thread(work).start());
        long value = 0;
        for (; !moves.isDone() && value < 9_000; value++) {
            assertThat(delete("v = " + value)).isEqualTo(10);
        }
        moves.join();
        assertThat(Sql.run(liaison, "SELECT COUNT(*), MIN(v) FROM g.m"))
                .containsExactly(List.of(100_000 - 10 * value, value).toString());
    }

    @Test
    void aDeleteThatIsSentAgainSparesLaterWritesAndGivesItsFirstCount() {
        Sql.create(liaison, "g", "WITH (shards = 1)");
        Topology topology = cluster.view().latest();
        Measure measure = topology.catalog().measures().get(new MeasureName("g", "m"));
        Placement placement = topology.placement(topology.groupOf(measure), Stage.HOT, 0);
        Peer leader = cluster.view().peer(placement.getMembers(0));
        assertThat(delete("TRUE")).isZero();
        for (long stored : List.of(0L, 5L)) {
            SubmitRequest request = SubmitRequest.newBuilder()
                    .setReplica(topology.ref(placement))
                    .setCommand(ShardCommands.delete(measure, TimeRange.ALL, Expr.Literal.TRUE, 1 << 26, HOUR)
                            .setEpoch(topology.layout(placement.getGroup()).getEpoch())
                            .setWriter("test")
                            .setSequence(stored + 1))
                    .build();
            for (int attempt = 0; attempt < 2; attempt++) {
                assertThat(leader.call(Calls.SUBMIT, request, Duration.ofMinutes(1))
                                .join()
                                .getDeleted())
                        .isEqualTo(stored);
                int first = attempt * 3;
                Sql.write(liaison, "g", 3 - attempt, i -> NOW, i -> first + i, i -> 1);
            }
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[5, 5]");
        }
    }

    private long delete(String condition) {
        try (ResultReader result = liaison.run("DELETE FROM g.m WHERE " + condition, Session.OWNER, List.of())) {
            return result.rowsWritten();
        }
    }

    /** For a group of one shard. */
    private List<Long> rowsOfEachCopy() {
        Sql.run(liaison, "COMPACT");
        return cluster.view().reports().values().stream()
                .flatMap(report -> report.getReplicasList().stream())
                .filter(copy -> copy.getPlacement()
                        == cluster.view()
                                .latest()
                                .placements(liaison.catalog().groups().get("g"))
                                .get(0)
                                .getId())
                .map(ReplicaReport::getRows)
                .toList();
    }
}
