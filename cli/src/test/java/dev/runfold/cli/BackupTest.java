package dev.runfold.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.BackupWriter;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.server.RunfoldServer;
import dev.runfold.server.ServerOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands backup, restore and verify. */
class BackupTest {
    private static final String CREATE = "CREATE MEASURE m (k INT TAG, v INT, s STRING, ENTITY (k))";

    @TempDir
    Path folder;

    @Test
    void aBackupHasViewsRenamesAndDrops() {
        Cli original = Cli.on(folder.resolve("original"));
        original.rows(CREATE + "; INSERT INTO m VALUES ('2026-01-01', 1, 2, 'old'); FLUSH;"
                + " ALTER MEASURE m DROP s; ALTER MEASURE m ADD s STRING; ALTER MEASURE m RENAME v TO w;"
                + " ALTER MEASURE m RENAME TO n; CREATE VIEW totals AS SELECT SUM(w), COUNT(s) FROM n");
        original.run("backup", path("backup")).succeeded();

        Cli restored = Cli.on(folder.resolve("restored"));
        restored.run("restore", path("backup")).succeeded();
        assertThat(restored.rows("SELECT * FROM totals")).containsExactly("2,0");
        restored.rows("COMPACT");
        restored.run("verify").succeeded();
        assertThat(restored.rows("SELECT * FROM totals")).containsExactly("2,0");
    }

    @Test
    void aBackupDuringWritesRestoresAllThatWasAcknowledgedBeforeIt() throws IOException {
        Path served = folder.resolve("served");
        long before;
        try (Engine engine = Engine.open(served, Settings.defaults().withMemtableBytes(1 << 10));
                RunfoldServer server = RunfoldServer.start(engine, ServerOptions.onLoopback(0))) {
            run(engine, CREATE);
            // A part of several chunks.
            String noise = new Random(1)
                    .ints(900_000, 'a', 'z')
                    .mapToObj(Character::toString)
                    .collect(Collectors.joining());
            for (int i = 0; i < 3; i++) {
                run(engine, "INSERT INTO m (time, k, s) VALUES ('2025-01-0" + (i + 1) + "', -1, '" + i + noise + "')");
            }
            run(engine, "COMPACT");
            AtomicLong acknowledged = new AtomicLong();
            AtomicBoolean done = new AtomicBoolean();
            Runnable write = () -> {
                long v = acknowledged.get() + 1;
                run(
                        engine,
                        IntStream.range(0, 8)
                                .mapToObj(k ->
                                        "(TIMESTAMP '2026-01-01' + INTERVAL '" + v + " seconds', " + k + ", " + v + ")")
                                .collect(Collectors.joining(", ", "INSERT INTO m (time, k, v) VALUES ", "")));
                acknowledged.set(v);
            };
            IntStream.range(0, 10).forEach(i -> write.run());
            CompletableFuture<Void> writer = CompletableFuture.runAsync(
                    () -> {
                        while (!done.get()) {
                            write.run();
                        }
                    },
                    task -> new Thread(task).start());
            try {
                before = acknowledged.get();
                Cli.at("--connect", server.location())
                        .run("backup", path("backup"))
                        .succeeded();
            } finally {
                done.set(true);
                writer.join();
            }
            assertThat(served).isDirectoryNotContaining("glob:**/backup-*");
            assertThat(Cli.on(served).run("verify").failure()).contains("already open");
        }
        Cli restored = Cli.on(folder.resolve("restored"));
        restored.run("restore", path("backup")).succeeded();
        assertThat(restored.rows(
                        "SELECT COUNT(*) = MAX(v) AND MAX(v) >= " + before + " FROM m WHERE k >= 0 GROUP BY k"))
                .hasSize(8)
                .containsOnly("true");
        assertThat(restored.rows("SELECT SUM(LENGTH(s)) FROM m")).containsExactly("2700003");
        assertThat(restored.run("restore", path("backup")).failure()).contains("is not empty");
    }

    @Test
    void backupAndRestoreNeedTheAdminRightOnAllGroups() {
        Path users = folder.resolve("users");
        String some = Cli.at()
                .run("user", "some", "--users=" + users, "--token", "--read=*", "--admin=public")
                .succeeded()
                .out();
        String all = Cli.at()
                .run("user", "all", "--users=" + users, "--token", "--admin=*")
                .succeeded()
                .out();
        ServerOptions options =
                new ServerOptions("127.0.0.1", 0, null, null, users, false, null, null, Duration.ofMinutes(1));
        try (Engine engine = Engine.open(folder.resolve("served"), Settings.defaults());
                RunfoldServer server = RunfoldServer.start(engine, options)) {
            Cli remote = Cli.at("--connect", server.location());
            assertThat(remote.withVariable("RUNFOLD_TOKEN", some)
                            .run("backup", path("backup"))
                            .failure())
                    .contains("admin right");
            assertThat(folder.resolve("backup")).doesNotExist();
            remote.withVariable("RUNFOLD_TOKEN", all)
                    .run("backup", path("backup"))
                    .succeeded();

            assertThat(remote.withVariable("RUNFOLD_TOKEN", some)
                            .run("restore", path("backup"))
                            .failure())
                    .contains("admin right");
            remote.withVariable("RUNFOLD_TOKEN", all)
                    .run("restore", path("backup"))
                    .succeeded();
        }
    }

    @Test
    void aServerTakesASoundBackupOnceAndNoOther() throws IOException {
        Cli original = Cli.on(folder.resolve("original"));
        original.rows(CREATE + "; CREATE VIEW totals AS SELECT COUNT(*), SUM(v), SUM(LENGTH(s)) FROM m;"
                + " INSERT INTO m (time, k, v, s) SELECT TIMESTAMP '2026-01-01', n, n, repeat('x', 200000)"
                + " FROM generate_series(1, 60) AS numbers(n)");
        original.run("backup", path("backup")).succeeded();
        original.run("backup", path("damaged")).succeeded();
        original.run("backup", path("unfinished")).succeeded();
        Files.write(files(folder.resolve("damaged"), "part-").get(0), new byte[100]);
        Files.createFile(folder.resolve("unfinished/incomplete"));

        try (Engine engine = Engine.open(folder.resolve("served"), Settings.defaults());
                RunfoldServer server = RunfoldServer.start(engine, ServerOptions.onLoopback(0))) {
            Cli remote = Cli.at("--connect", server.location());
            assertThat(remote.run("restore", path("damaged")).failure()).contains("part-", "nothing was restored");
            assertThat(remote.run("restore", path("unfinished")).failure()).contains("did not finish");
            assertThat(remote.run("restore", path("typo")).failure()).contains("no standalone database");

            assertThat(remote.run("restore", path("backup")).succeeded().err()).contains("60 rows in 1 measure");
            assertThat(remote.run("restore", path("backup")).failure())
                    .contains("not empty", "public.m", "nothing was restored");
            assertThat(remote.rows("SELECT * FROM totals")).containsExactly("60,1830,12000000");
        }
    }

    @Test
    void damageIsNamedByVerifyAndBackupAndIsNotRestored() throws IOException {
        Path data = folder.resolve("data");
        Cli cli = Cli.on(data);
        cli.run("query", CREATE + "; INSERT INTO m (time, k, v) VALUES ('2026-01-01', 1, 2)")
                .succeeded();
        assertThat(cli.run("verify").succeeded().err()).contains("Checked 6 files");
        Path part = files(data, "part-").get(0);
        byte[] bytes = Files.readAllBytes(part);
        bytes[20]++;
        Files.write(part, bytes);

        assertThat(cli.run("verify").failure()).contains(part + " is damaged", "public.m", "1 file in");
        assertThat(cli.run("backup", path("backup")).failure())
                .contains("was kept", part.getFileName() + " is damaged");
        assertThat(Cli.on(folder.resolve("restored"))
                        .run("restore", path("backup"))
                        .failure())
                .contains(part.getFileName() + " is damaged", "nothing was restored");
        assertThat(folder.resolve("restored")).doesNotExist();
    }

    @Test
    void aMistypedDirectoryIsNotTakenForAnEmptyDatabase() {
        Cli cli = Cli.on(folder.resolve("typo"));
        assertThat(cli.run("verify").failure()).contains("no standalone database");
        assertThat(cli.run("backup", path("backup")).failure()).contains("no standalone database");
        assertThat(cli.run("restore", path("backup")).failure()).contains("no standalone database");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void anUnfinishedCopyDoesNotOpenAndTakesOnlyADatabasesFiles() throws IOException {
        Path copy = folder.resolve("copy");
        try (BackupWriter writer = new BackupWriter(copy)) {
            for (String name : List.of("../catalog", path("catalog"), "group-0/../../catalog", "")) {
                assertThatThrownBy(() -> writer.accept(
                                BackupChunk.newBuilder().setFile(name).build()))
                        .hasMessageContaining("no part of a database");
            }
            writer.accept(
                    BackupChunk.newBuilder().setFile("group-0/shard-0/manifest").build());
            assertThatThrownBy(writer::finish).hasMessageContaining("ended before its last file");
            assertThat(Cli.on(copy).run("verify").failure()).contains("did not finish");
        }
        assertThat(folder).isEmptyDirectory();
    }

    private String path(String name) {
        return folder.resolve(name).toString();
    }

    private static void run(Engine engine, String sql) {
        engine.run(sql, Session.OWNER, List.of()).close();
    }

    private static List<Path> files(Path directory, String prefix) throws IOException {
        try (Stream<Path> all = Files.walk(directory)) {
            return all.filter(file -> file.getFileName().toString().startsWith(prefix))
                    .toList();
        }
    }
}
