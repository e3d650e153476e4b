package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.runfold.cluster.generated.Layout;
import dev.runfold.cluster.liaison.ClusterStore;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.Engine;
import dev.runfold.engine.catalog.Group;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Group gN stops its stage move after N steps, so that one SIGKILL of every node meets a move at each of its steps. */
@Tag("slow")
class MoveCrashIT {
    private static final long HOUR = Duration.ofHours(1).toNanos();
    private static final long NOW = StallingNode.SETTINGS.now();
    private static final int SERIES = 8;
    /** Ages in hours. With a ttl of 2 hours, points of the first age stay and the others move. */
    private static final int RECENT = 1;

    private static final int OLD = 5;
    private static final int OLDEST = 6;

    /** For each group, the acknowledged value of each time and series. */
    private final Map<String, Map<List<Object>, Long>> history = new LinkedHashMap<>();

    private final List<NodeProcess> nodes = new ArrayList<>();
    /** For each group, the sum of the values that its append-mode measure was given. */
    private final Map<String, Long> appended = new HashMap<>();

    private long lastValue;

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path directory;

    @AfterEach
    void kill() {
        nodes.forEach(NodeProcess::kill);
    }

    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void everyPointIsThereOnceAfterACrashAtAnyStep() throws IOException {
        nodes.addAll(List.of(new NodeProcess(directory, "hot"), new NodeProcess(directory, "warm")));
        start();
        Seeds seeds = LocalCluster.seedsAt(List.of(nodes.get(0).address()));
        try (Cluster view = seeds.connect(Duration.ofMinutes(2));
                Engine liaison = ClusterStore.engine(seeds, Duration.ofMinutes(2), StallingNode.SETTINGS)) {
            eventually()
                    .ignoreExceptions()
                    .until(() -> view.latest().state().getNodesCount() == 2 && LocalCluster.isSettled(view));
            int steps = 0;
            while (!movesWithin(steps, liaison, view)) {
                steps++;
            }
            // Beginning, flipping and ending, and for each of two shards three fences, and two steps for each measure.
            assertThat(steps).isGreaterThanOrEqualTo(17);
            history.keySet().forEach(group -> write(liaison, group, RECENT, SERIES / 2));
            check(liaison);

            crash(liaison);
            for (String group : history.keySet()) {
                permit(group, 10 * steps);
            }
            for (String group : history.keySet()) {
                // It waits for the move, and no copy that is made again may undo it.
                eventually()
                        .ignoreExceptionsInstanceOf(RunfoldException.class)
                        .untilAsserted(() -> write(liaison, group, OLD, SERIES / 2));
            }
            eventually().until(() -> history.keySet().stream().allMatch(group -> hasMoved(view, group)));
            check(liaison);

            Map<Object, Long> stored = new HashMap<>();
            Sql.rows(liaison, "COMPACT; SHOW SHARDS")
                    .forEach(shard -> stored.merge(shard.get(3), (Long) shard.get(6), Long::sum));
            long each = 2L * SERIES * history.size();
            assertThat(stored).isEqualTo(Map.of("hot", each, "warm", 2 * each));
            check(liaison);
        }
    }

    /** Makes a group whose move is allowed so many steps, and returns whether that is enough. */
    private boolean movesWithin(int steps, Engine liaison, Cluster view) throws IOException {
        String group = "g" + steps;
        permit(group, steps);
        Sql.create(
                liaison,
                group,
                "WITH (shards = 2, segment = '1h', ttl = '1d', nodes = 'hot') STAGE warm WITH (nodes = 'warm')");
        history.put(group, new HashMap<>());
        List.of(RECENT, OLD, OLDEST).forEach(age -> write(liaison, group, age, SERIES));
        Sql.run(
                liaison,
                "CREATE MEASURE " + group + ".events (k INT TAG, v INT, ENTITY (k)) WITH (append_mode = true)");
        Sql.run(liaison, "INSERT INTO " + group + ".events SELECT * FROM " + group + ".m");
        appended.put(
                group,
                history.get(group).values().stream().mapToLong(value -> value).sum());
        Sql.run(liaison, "FLUSH " + group);
        write(liaison, group, OLDEST, SERIES / 2);
        Sql.run(liaison, "ALTER GROUP " + group + " SET (ttl = '2h')");
        eventually()
                .until(() -> Files.exists(directory.resolve("permits/" + group + ".stalled")) || hasMoved(view, group));
        return hasMoved(view, group);
    }

    private void start() throws IOException {
        for (NodeProcess node : nodes) {
            node.start(
                    StallingNode.class,
                    List.of(
                            directory.toString(),
                            node.name(),
                            node.address().toString(),
                            nodes.get(0).address().toString()));
        }
    }

    /** The nodes may be unavailable until they are back, but never wrong. */
    private void crash(Engine liaison) throws IOException {
        kill();
        start();
        eventually().until(() -> {
            Throwable failure = catchThrowable(() -> check(liaison));
            if (failure instanceof RunfoldException known && known.code() == ErrorCode.UNAVAILABLE) {
                return false;
            }
            assertThat(failure).doesNotThrowAnyException();
            return true;
        });
    }

    private void permit(String group, int steps) throws IOException {
        Path permits = Files.createDirectories(directory.resolve("permits").resolve(group));
        for (int step = 0; step < steps; step++) {
            Files.createTempFile(permits, "step", "");
        }
    }

    private void write(Engine liaison, String group, int age, int series) {
        long value = ++lastValue;
        long time = NOW - age * HOUR;
        Sql.write(liaison, group, series, i -> time, i -> i, i -> value);
        LongStream.range(0, series)
                .forEach(k -> history.get(group).put(List.of(Instant.EPOCH.plusNanos(time), k), value));
    }

    private void check(Engine liaison) {
        history.forEach((group, points) -> {
            assertThat(Sql.rows(liaison, "SELECT time, k, v FROM " + group + ".m"))
                    .as(group)
                    .containsExactlyInAnyOrderElementsOf(points.entrySet().stream()
                            .map(point -> List.of(
                                    point.getKey().get(0), point.getKey().get(1), point.getValue()))
                            .toList());
            assertThat(Sql.run(liaison, "SELECT COUNT(*) FROM " + group + ".m ON (warm) STAGES"))
                    .as(group)
                    .containsExactly("[" + 2 * SERIES + "]");
            assertThat(Sql.rows(liaison, "SELECT COUNT(*), SUM(v) FROM " + group + ".events"))
                    .as(group)
                    .containsExactly(List.of(3L * SERIES, appended.get(group)));
        });
    }

    private static boolean hasMoved(Cluster view, String name) {
        Topology topology = view.latest();
        Group group = topology.catalog().groups().get(name);
        Layout layout = topology.layout(group.id());
        return !layout.hasMove() && Layouts.nextMove(layout, group, NOW).isEmpty();
    }
}
