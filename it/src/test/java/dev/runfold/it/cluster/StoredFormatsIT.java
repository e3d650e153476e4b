package dev.runfold.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.net.HostAndPort;
import dev.runfold.cluster.liaison.ClusterStore;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.node.DataNode;
import dev.runfold.cluster.node.NodeOptions;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.engine.backend.Backup;
import dev.runfold.engine.script.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Opens the killed cluster and the backup that {@code formats/write.sh} had each release write. */
class StoredFormatsIT {
    private static final String ZEROS = "0".repeat(300_000);

    // In release 2, a write made the columns that it left out null, as for d.
    private static final List<String> KEYED = List.of(
            "2025-06-01T00:00:00Z | 0 | a | north | -5 | 0.1 | false | old | 0x05 | NULL",
            "2026-01-01T10:00:00Z | 0 | a | east | 11 | 11.5 | false | replaced | 0x0b | NULL",
            "2026-01-01T10:00:00Z | 0 | b | south | 2 | -2.25 | false | 日本 | 0x00ff | NULL",
            "2026-01-01T10:00:00Z | 5 | c | north | 9223372036854775807 | NULL | NULL | '' | NULL | NULL",
            "2026-01-01T10:00:00Z | 0 | d | NULL | 44 | NULL | NULL | NULL | NULL | NULL",
            "2026-01-01T11:00:00Z | 0 | e | west | 7 | 7.5 | true | second of one write | 0x07 | NULL",
            "2026-01-01T11:00:00Z | 0 | f | NULL | NULL | NULL | NULL | (zeros) | NULL | 8");
    private static final List<String> LATEST = List.of(
            "2026-01-01T11:00:00Z | a | a2",
            "2026-01-01T10:00:00Z | b | b1",
            "2026-01-01T10:00:00Z | c | c1",
            "2026-01-01T11:00:00Z | d | d1");
    private static final List<String> PAIRED =
            List.of("2026-01-01T10:00:00Z | 1 | 10", "2026-01-01T10:00:00Z | 2 | 21", "2026-01-01T11:00:00Z | 3 | 30");

    private final List<String> keyed = new ArrayList<>(KEYED);
    private final List<String> latest = new ArrayList<>(LATEST);
    private final List<String> paired = new ArrayList<>(PAIRED);

    @TempDir
    private Path directory;

    static List<Path> releases() throws IOException {
        return MoreFiles.listFiles(Path.of("src/test/resources/formats")).stream()
                .filter(Files::isDirectory)
                .toList();
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aKilledClusterOpensWholeTakesWritesAndRestarts(Path release) throws IOException {
        unzip(release.resolve("cluster.zip"), directory);
        List<Path> nodes =
                List.of(directory.resolve("node-1"), directory.resolve("node-2"), directory.resolve("node-3"));
        List<HostAndPort> addresses = StoredNodes.readdress(nodes);
        inCluster(nodes, addresses, this::checkAndWriteMore);
        inCluster(nodes, addresses, this::checkAndCompact);
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aBackupIsRestoredWholeTakesWritesAndRestarts(Path release) throws IOException {
        unzip(release.resolve("backup.zip"), directory.resolve("backup"));
        Backup.restore(directory.resolve("backup"), directory.resolve("data"));
        try (Engine engine = Engine.open(directory.resolve("data"), Settings.defaults())) {
            checkAndWriteMore(engine);
        }
        try (Engine engine = Engine.open(directory.resolve("data"), Settings.defaults())) {
            checkAndCompact(engine);
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aBackupIsRestoredWholeIntoARunningDatabaseAndIsLeftAsItWas(Path release) throws IOException {
        Path backup = directory.resolve("backup");
        unzip(release.resolve("backup.zip"), backup);
        Map<Path, String> files = Backups.contents(backup);
        try (Engine engine = Engine.open(directory.resolve("data"), Settings.defaults())) {
            Backups.restore(backup, engine);
            checkAndWriteMore(engine);
        }
        assertThat(Backups.contents(backup)).isEqualTo(files);
    }

    @ParameterizedTest
    @MethodSource("releases")
    @Tag("slow")
    void aBackupIsRestoredWholeIntoACluster(Path release) throws IOException {
        unzip(release.resolve("backup.zip"), directory.resolve("backup"));
        try (LocalCluster cluster = new LocalCluster(directory, null, "", "")) {
            Backups.restore(directory.resolve("backup"), cluster.liaison());
            checkAndWriteMore(cluster.liaison());
            checkAndCompact(cluster.liaison());
        }
    }

    private void checkAndWriteMore(Engine engine) {
        check(engine);
        Sql.run(engine, """
                INSERT INTO g.keyed VALUES ('2026-01-01 10:00', 'b', 'south', 22, 0.5, true, 'again', X'16', 1),
                  ('2026-01-01 12:00', 'g', 'east', 9, 9.5, false, 'new', X'09', 2);
                INSERT INTO g.latest VALUES ('2026-01-01 12:00', 'c', 'c2');
                INSERT INTO h.m VALUES ('2026-01-01 11:00', 3, 31);
                CREATE MEASURE g.later (k INT TAG, v INT, ENTITY (k));
                INSERT INTO g.later VALUES ('2026-01-01 12:00', 1, 2)""");
        keyed.set(2, "2026-01-01T10:00:00Z | 0 | b | south | 22 | 0.5 | true | again | 0x16 | 1");
        keyed.add("2026-01-01T12:00:00Z | 0 | g | east | 9 | 9.5 | false | new | 0x09 | 2");
        latest.set(2, "2026-01-01T12:00:00Z | c | c2");
        paired.set(2, "2026-01-01T11:00:00Z | 3 | 31");
        check(engine);
    }

    private void checkAndCompact(Engine engine) {
        check(engine);
        assertThat(lines(engine, "SELECT * FROM g.later")).containsExactly("2026-01-01T12:00:00Z | 1 | 2");
        Sql.run(engine, "COMPACT");
        check(engine);
    }

    private void check(Engine engine) {
        assertThat(lines(
                        engine,
                        "SELECT time, _version, k, region, i, f, b, s, bytes, added FROM g.keyed ORDER BY time, k"))
                .isEqualTo(keyed);
        assertThat(lines(engine, "SELECT * FROM g.latest ORDER BY k")).isEqualTo(latest);
        assertThat(lines(engine, "SELECT * FROM h.m ORDER BY k")).isEqualTo(paired);
        // These go by the stored routing and index.
        assertThat(lines(engine, "SELECT i FROM g.keyed WHERE k = 'a' ORDER BY time"))
                .containsExactly("-5", "11");
        assertThat(lines(engine, "SELECT k FROM g.keyed WHERE region = 'north' ORDER BY k"))
                .containsExactly("a", "c");
    }

    private static List<String> lines(Engine engine, String query) {
        return new Table(List.of(), Sql.rows(engine, query))
                .lines().stream()
                        .skip(1)
                        .map(line -> line.replace(ZEROS, "(zeros)"))
                        .toList();
    }

    private static void inCluster(List<Path> nodes, List<HostAndPort> addresses, Consumer<Engine> work)
            throws IOException {
        Seeds seeds = LocalCluster.seedsAt(addresses);
        try (Closer running = Closer.create()) {
            for (Path node : nodes) {
                NodeOptions options = new NodeOptions(
                        node, node.getFileName().toString(), addresses.get(nodes.indexOf(node)), List.of(), seeds);
                running.register(DataNode.start(options, Settings.defaults())::close);
            }
            try (Engine liaison = ClusterStore.engine(seeds, Duration.ZERO, Settings.defaults())) {
                work.accept(liaison);
            }
        }
    }

    private static void unzip(Path archive, Path target) throws IOException {
        try (ZipInputStream in = new ZipInputStream(Files.newInputStream(archive))) {
            for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
                Path path = target.resolve(entry.getName());
                Files.createDirectories(entry.isDirectory() ? path : path.getParent());
                if (!entry.isDirectory()) {
                    Files.copy(in, path);
                }
            }
        }
    }
}
