package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.it.cluster.LiaisonClient.Outcome;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** What two liaisons answer while the network between three nodes is broken in a chosen place. */
@Tag("slow")
class PartitionsIT {
    private static final Duration PACE = Duration.ofMillis(300);
    private static ProcessCluster cluster;
    private static LiaisonClient a;
    private static LiaisonClient b;

    @BeforeAll
    static void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws IOException {
        cluster = new ProcessCluster(directory);
        cluster.start();
        a = cluster.liaisons.get(0);
        b = cluster.liaisons.get(1);
    }

    @AfterEach
    void heal() {
        cluster.network.heal();
        cluster.awaitHealed();
        for (LiaisonClient liaison : cluster.liaisons) {
            eventually()
                    .until(() -> liaison.read("SHOW NODES")
                            .filter(rows -> !rows.toString().contains("down"))
                            .isPresent());
        }
    }

    @AfterAll
    static void stop() throws Exception {
        cluster.stop();
    }

    @Test
    void aLeaderThatIsCutOffWithItsLiaisonGivesNoOldValue() {
        String leader = create("cut_off", 2);
        cluster.network.cut(flow -> flow.crosses(List.of(leader, a.name())));
        assertNoOldValue("cut_off");
    }

    /** The liaison's catalog is then confirmed, so only the shard's own check stands in the way. */
    @Test
    void aLeaderThatIsCutOffFromTheNodesGivesNoOldValue() {
        // A liaison asks the first node by name first.
        String group = "";
        for (int tries = 0; group.isEmpty(); tries++) {
            group = create("deposed" + tries, 2).equals("n1") ? "deposed" + tries : "";
        }
        cluster.network.cut(
                flow -> flow.crosses(List.of("n1")) && !flow.caller().equals(a.name()));
        assertNoOldValue(group);
    }

    @Test
    void aLeaderThatHearsNoAnswersGivesWayWhileWritesKeepArriving() {
        String leader = create("deaf", 2);
        cluster.network.cut(flow -> flow.to().equals(leader) && flow.from().startsWith("n"));
        AtomicBoolean acknowledged = new AtomicBoolean();
        try (Clients clients = new Clients()) {
            clients.repeat(
                    PACE,
                    () -> 500,
                    () -> acknowledged.compareAndSet(false, a.write(set("deaf", 1, 1)) == Outcome.ACKNOWLEDGED));
            try {
                eventually().untilTrue(acknowledged);
            } finally {
                cluster.network.heal();
            }
        }
    }

    @Test
    void theSmallerSideNeitherReadsNorWritesByASchemaThatTheLargerHasChanged() {
        create("everywhere", 2);
        String holder = create("alone", 0);
        cluster.network.cut(flow -> flow.crosses(List.of(holder, a.name())));
        for (String change : List.of(
                "ALTER GROUP everywhere SET (ttl = '36500d')",
                "ALTER MEASURE alone.m ADD w INT",
                "DROP MEASURE IF EXISTS alone.m",
                "CREATE MEASURE IF NOT EXISTS alone.m (k INT TAG, v INT, ENTITY (k))")) {
            eventually().until(() -> b.write(change) == Outcome.ACKNOWLEDGED);
            for (String statement : List.of("SELECT * FROM alone.m", "SHOW GROUPS", set("alone", 0, 2))) {
                assertThatThrownBy(() -> a.rows(statement), "%s after %s", statement, change)
                        .hasMessageContaining("the catalog has no quorum");
            }
        }
        assertThat(a.rows("SHOW NODES")).anyMatch(node -> node.toString().endsWith("down]"));
        cluster.network.heal();
        assertThat(eventually().until(() -> a.read("SELECT * FROM alone.m"), Optional::isPresent))
                .contains(List.of());
    }

    @Test
    void oneOfAPairDoesNotTakeBackWhatTheOtherHasShown() {
        String leader = create("pair", 1);
        Placement placement = cluster.placement("pair");
        String followerId = placement.getMembersList().stream()
                .filter(id -> !cluster.view().current().nameOf(id).equals(leader))
                .findFirst()
                .orElseThrow();
        String follower = cluster.view().current().nameOf(followerId);
        ReplicaReport before = cluster.copies(placement).byNode().get(followerId);

        // The follower gets the write, and the leader its answer, but the follower never hears that it is committed.
        cluster.network.cut(flow -> flow.from().equals(follower) && flow.to().equals(leader));
        CompletableFuture<Outcome> write =
                CompletableFuture.supplyAsync(() -> a.write(set("pair", 0, 2)), work -> new Thread(work).start());
        eventually()
                .until(() -> cluster.copies(placement).byNode().get(followerId).getLastIndex() > before.getLastIndex());
        cluster.network.cut(flow -> (flow.from().equals(leader) && flow.to().equals(follower))
                || (flow.caller().equals(a.name()) && flow.callee().equals(follower))
                || (flow.caller().equals(b.name()) && flow.callee().equals(leader)));

        Optional<Long> shown = value(a, "pair");
        assertThat(shown).isPresent();
        value(b, "pair").ifPresent(later -> assertThat(later).isGreaterThanOrEqualTo(shown.get()));
        cluster.network.heal();
        assertThat(write.join()).isNotEqualTo(Outcome.REFUSED);
    }

    /** Keeps writes arriving through a, and reads through it from the moment that b has stored a new value. */
    private static void assertNoOldValue(String group) {
        try (Clients clients = new Clients()) {
            clients.repeat(PACE, () -> 200, () -> a.write(set(group, 1, 1)));
            try {
                eventually().until(() -> b.write(set(group, 0, 2)) == Outcome.ACKNOWLEDGED);
                assertThat(value(a, group)).isIn(Optional.empty(), Optional.of(2L));
                assertThat(eventually().until(() -> value(b, group), Optional::isPresent))
                        .contains(2L);
            } finally {
                cluster.network.heal();
            }
        }
        assertThat(eventually().until(() -> value(a, group), Optional::isPresent))
                .contains(2L);
    }

    /** Makes a group of one shard, writes and reads the value 1 through a, and names the shard's leader. */
    private static String create(String group, int replicas) {
        a.rows("CREATE GROUP " + group + " WITH (shards = 1, replicas = " + replicas + ")");
        a.rows("CREATE MEASURE " + group + ".m (k INT TAG, v INT, ENTITY (k))");
        eventually().until(() -> cluster.placement(group).getSettled());
        a.rows(set(group, 0, 1));
        assertThat(value(a, group)).contains(1L);
        return cluster.leader(cluster.placement(group));
    }

    private static String set(String group, int key, int value) {
        return "INSERT INTO %s.m (time, k, v) VALUES ('2026-01-01', %d, %d)".formatted(group, key, value);
    }

    private static Optional<Long> value(LiaisonClient liaison, String group) {
        return liaison.read("SELECT v FROM " + group + ".m WHERE k = 0")
                .map(rows -> (Long) rows.get(0).get(0));
    }
}
