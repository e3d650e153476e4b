package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.it.Processes;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code runfold playground}, as a Flight client sees it. */
@Tag("slow")
class PlaygroundIT {

    private static final Pattern LISTENING = Pattern.compile("listening on (\\S+)\n");

    @TempDir
    private Path directory;

    private Process playground;
    private String location;

    @AfterEach
    void stop() {
        playground.descendants().forEach(ProcessHandle::destroyForcibly);
        playground.destroyForcibly().onExit().join();
    }

    @Test
    void leavesAKilledNodeDownStopsAllOnSigtermAndResumes() throws Exception {
        start("--nodes", "3", "--labels", "3:type=warm", "--metrics-port", "0");
        run("CREATE GROUP g WITH (replicas = 2)");
        run("CREATE MEASURE g.m (k INT TAG, v INT, ENTITY (k))");
        run("INSERT INTO g.m VALUES (now(), 1, 1), (now(), 2, 2), (now(), 3, 4)");
        List<ProcessHandle> nodes = new ArrayList<>();
        for (int node = 1; node <= 3; node++) {
            nodes.add(ProcessHandle.of(Long.parseLong(Files.readString(directory.resolve("data/node-" + node + "/pid"))
                            .strip()))
                    .orElseThrow());
        }
        nodes.get(0).destroyForcibly();
        eventually().until(() -> log().contains("node-1 has ended, and stays down"));
        run("INSERT INTO g.m VALUES (now(), 4, 8)");
        assertThat(run("SELECT SUM(v) FROM g.m")).contains("\n15\n");
        assertThat(run("SHOW NODES")).containsPattern("node-1\t.*\tdown").containsPattern("node-3\t.*\ttype=warm\tup");
        assertThat(metrics())
                .contains("runfold_files{node=\"node-2\"}", "runfold_write_stalls_total{node=\"node-3\"} 0")
                .doesNotContain("node-1");

        playground.destroy();
        assertThat(playground.waitFor()).as(log()).isZero();
        assertThat(nodes).noneMatch(ProcessHandle::isAlive);
        assertThat(log() + Files.readString(directory.resolve("data/node-2/log")))
                .doesNotContain("\tat ");

        start();
        assertThat(run("SELECT SUM(v) FROM g.m")).contains("\n15\n");
    }

    private void start(String... options) throws IOException {
        List<String> arguments = new ArrayList<>(
                List.of("playground", "--data", directory.resolve("data").toString(), "--port", "0"));
        arguments.addAll(List.of(options));
        playground = Processes.runfold(NodeProcess.SMALL_JVM, arguments)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile())
                .start();
        eventually()
                .until(() -> !playground.isAlive() || LISTENING.matcher(log()).find());
        Matcher listening = LISTENING.matcher(log());
        assertThat(listening.find()).as(log()).isTrue();
        location = listening.group(1);
    }

    private String run(String sql) throws Exception {
        StringBuilder rows = new StringBuilder();
        try (BufferAllocator allocator = new RootAllocator();
                FlightClient client =
                        FlightClient.builder(allocator, new Location(location)).build();
                FlightStream stream = client.getStream(new Ticket(sql.getBytes(StandardCharsets.UTF_8)))) {
            while (stream.next()) {
                rows.append(stream.getRoot().contentToTSVString());
            }
        }
        return rows.toString();
    }

    private String metrics() throws IOException {
        Matcher metrics = Pattern.compile("metrics on (\\S+)\n").matcher(log());
        assertThat(metrics.find()).isTrue();
        try (InputStream in = URI.create(metrics.group(1)).toURL().openStream()) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private String log() throws IOException {
        return Files.readString(directory.resolve("log"));
    }
}
