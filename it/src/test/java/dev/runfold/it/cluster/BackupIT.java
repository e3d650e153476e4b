package dev.runfold.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.cli.Main;
import dev.runfold.cli.console.Console;
import dev.runfold.cluster.liaison.ClusterStore;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Restore;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.Backup;
import dev.runfold.engine.script.EmbeddedDatabase;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.RunfoldServer;
import dev.runfold.server.ServerOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Backups through a liaison, and restores into clusters. The engine's RestoreTest has the refusals and bad chunks. */
@Tag("slow")
class BackupIT extends ThreeNodes {
    private static final List<String> QUESTIONS = List.of(
            "SELECT time, _version, k, v FROM g.m ORDER BY time, k",
            "SELECT COUNT(*), SUM(v) FROM g.m ON (warm) STAGES",
            "SELECT time, v FROM g.m WHERE k = 7 ORDER BY time",
            "SELECT * FROM g.events ORDER BY time, k",
            "SELECT * FROM g.latest ORDER BY k",
            "SELECT * FROM plain ORDER BY ALL",
            "SELECT * FROM g.totals",
            "SHOW MEASURES",
            "DESCRIBE g.events");

    @TempDir
    private Path folder;

    @Test
    void aClustersBackupIsRestoredWholeIntoOneServerAndIntoASmallerCluster() throws IOException {
        Sql.create(
                liaison,
                "g",
                "WITH (shards = 2, replicas = 2, segment = '1h', ttl = '9h') STAGE warm WITH (ttl = '9h')");
        Sql.write(liaison, "g", 3_000, i -> NOW - i / 100 * HOUR / 2, i -> i % 100, i -> i);
        String now = "TIMESTAMP '" + EmbeddedDatabase.START + "'";
        Sql.run(liaison, """
                CREATE MEASURE g.events (k INT TAG, user STRING TAG, gone INT, tags STRING[] TAG, ENTITY (k), SHARD BY (user))
                  WITH (append_mode = true);
                INSERT INTO g.events VALUES (#, 1, 'a', 1, ['x', 'y']), (#, 1, 'a', 1, ['x', 'y']),
                  (# - INTERVAL '12 hours', NULL, 'b', 2, NULL);
                ALTER MEASURE g.events DROP gone; ALTER MEASURE g.events ADD gone FLOAT;
                CREATE MEASURE g.latest (k INT TAG, s STRING TAG, ENTITY (k)) WITH (index_mode = true);
                INSERT INTO g.latest VALUES (# - INTERVAL '12 hours', 1, 'old'), (# - INTERVAL '12 hours', 2, 'only');
                INSERT INTO g.latest VALUES (#, 1, 'new');
                CREATE TABLE plain AS SELECT n, n % 2 = 0 AS even FROM generate_series(1, 5) AS numbers(n);
                INSERT INTO g.m (time, _version, k, v) VALUES (#, 5, 7, -7);
                DELETE FROM g.m WHERE v % 11 = 0;
                CREATE VIEW g.totals AS SELECT COUNT(*), SUM(v) FROM m""".replace("#", now));
        // The oldest points expire, and others change their stage while they are read.
        cluster.setClock(EmbeddedDatabase.START.plus(Duration.ofHours(4)));
        List<List<String>> expected = answers(liaison);
        AtomicBoolean moved = new AtomicBoolean();
        Backups.backUp(liaison, folder.resolve("backup"), chunk -> {
            if (chunk.hasPoints() && !moved.getAndSet(true)) {
                cluster.awaitMoves("g");
            }
        });

        Backup.restore(folder.resolve("backup"), folder.resolve("server"));
        try (Engine server = Engine.open(folder.resolve("server"), liaison.settings())) {
            assertThat(server.catalog()).isEqualTo(liaison.catalog());
            checkAndWrite(server, expected);
        }
        try (LocalCluster smaller = new LocalCluster(folder, null, "", "");
                Engine other = smaller.liaison(liaison.settings())) {
            assertThat(Backups.restore(folder.resolve("backup"), other).notes())
                    .containsExactly("stage hot of group g has replicas = 1, since there are too few nodes for 2");
            checkAndWrite(other, expected);
        }
    }

    @Test
    void aBackupGoesOnWhenACopyBreaksOffAndHasOneSnapshotOfIt() throws IOException {
        Sql.create(liaison, "g", "WITH (shards = 1, replicas = 2)");
        Sql.run(liaison, "CREATE TABLE g.rows AS SELECT n FROM generate_series(1, 200000) AS numbers(n)");
        AtomicInteger messages = new AtomicInteger();
        cluster.nodes()
                .forEach(node -> node.beforeMessage(() -> {
                    if (messages.incrementAndGet() == 20) {
                        Sql.run(liaison, "DELETE FROM g.rows WHERE n % 2 = 0");
                        throw new RunfoldException(ErrorCode.UNAVAILABLE, "the test breaks the stream");
                    }
                }));
        AtomicInteger restarts = new AtomicInteger();
        Backups.backUp(
                liaison,
                folder.resolve("backup"),
                chunk -> restarts.addAndGet(chunk.getPoints().getStartsOver() ? 1 : 0));

        assertThat(restarts).hasValue(1);
        try (Engine copy = Engine.open(folder.resolve("backup"), liaison.settings())) {
            assertThat(Sql.run(copy, "SELECT COUNT(*), COUNT(DISTINCT n), MIN(n % 2) FROM g.rows"))
                    .containsExactly("[100000, 100000, 1]");
        }

        assertThatThrownBy(() -> Backups.backUp(liaison, folder.resolve("spoiled"), chunk -> {
                    Sql.run(liaison, "DROP MEASURE IF EXISTS g.rows");
                }))
                .hasMessageContaining("g.rows or one of its columns was dropped during the backup");
        assertThat(folder.resolve("spoiled")).doesNotExist();
        assertThat(liaison.queryMemoryUsed()).isZero();
    }

    @Test
    void aRestoreWhoseLiaisonDiesShowsNothingAndCanBeRunAgainWithANodeDown() throws IOException {
        try (Engine server = Engine.open(folder.resolve("server"), liaison.settings())) {
            Sql.create(server, "g", "WITH (shards = 2, replicas = 2, nodes = 'type=gone')");
            Sql.write(server, "g", 1_000, i -> NOW, i -> i, i -> i);
            Backups.backUp(server, folder.resolve("backup"), chunk -> {});
        }
        try (Engine dying = ClusterStore.engine(cluster.seeds(), Duration.ZERO, liaison.settings())) {
            Restore.read(folder.resolve("backup"), dying.settings(), dying.restore(Session.OWNER)::add);
        }
        assertThat(liaison.catalog().measures()).isEmpty();

        cluster.stop(3);
        assertThat(Backups.restore(folder.resolve("backup"), liaison).rows()).isEqualTo(1_000);
        assertThat(Sql.run(liaison, TOTALS)).containsExactly("[1000, 499500]");
        assertThat(liaison.catalog().groups().get("g").stages().get(0).nodes()).isEmpty();
        cluster.start(3);
        cluster.awaitSettled();
    }

    @Test
    void theCommandsWorkThroughALiaisonsPort() {
        Sql.create(liaison, "g", "WITH (shards = 1, replicas = 2)");
        Sql.write(liaison, "g", 100_000, i -> i / 100, i -> i % 100, i -> i);
        String backup = folder.resolve("backup").toString();
        try (RunfoldServer server = RunfoldServer.start(liaison, ServerOptions.onLoopback(0))) {
            String connect = "--connect=" + server.location();
            assertThat(command("backup", backup, connect)).contains("no damage");
            assertThat(command("restore", backup, connect)).contains("not empty: it has g.m");
            Sql.run(liaison, "DROP MEASURE g.m");
            assertThat(command("restore", backup, connect)).contains("Restored 100000 rows in 1 measure.");
        }
        assertThat(Sql.run(liaison, TOTALS)).containsExactly("[100000, 4999950000]");
    }

    /** Returns what the command tells the user. */
    private static String command(String... arguments) {
        StringWriter told = new StringWriter();
        Main.run(
                new Console(
                        InputStream.nullInputStream(),
                        Writer.nullWriter(),
                        OutputStream.nullOutputStream(),
                        new PrintWriter(told),
                        Set.of(),
                        Map.of()),
                arguments);
        return told.toString();
    }

    /** A version that was lost would let the lower one win, and routing that differs would add a second point. */
    private static void checkAndWrite(Engine restored, List<List<String>> expected) {
        assertThat(answers(restored)).isEqualTo(expected);
        Sql.run(
                restored,
                "INSERT INTO g.m (time, _version, k, v) VALUES ('" + EmbeddedDatabase.START + "', 4, 7, 0); COMPACT");
        assertThat(answers(restored)).isEqualTo(expected);
    }

    private static List<List<String>> answers(Engine engine) {
        return QUESTIONS.stream().map(question -> Sql.run(engine, question)).toList();
    }
}
