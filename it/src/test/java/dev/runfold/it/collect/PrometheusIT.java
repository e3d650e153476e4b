package dev.runfold.it.collect;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.runfold.it.Http;
import dev.runfold.it.Processes;
import dev.runfold.it.ServerProcess;
import dev.runfold.it.cluster.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Prometheus writes through a failure, and afterwards Runfold has exactly the samples that Prometheus has. */
@Tag("slow")
class PrometheusIT {
    private static final List<String> SMALL_JVM = List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    private static final String WRITE = "/api/v1/write?db=prom";

    /** Prometheus reports nearly 400 series about itself. */
    private static final int LEAST_PER_SCRAPE = 100;

    @TempDir
    Path directory;

    @BeforeAll
    static void needsPrometheus() {
        Processes.installed("prometheus");
    }

    @Test
    void aServerIsKilledAndStartedAgain() throws Exception {
        Path data = directory.resolve("data");
        // Below the ports of outgoing connections, one of which could take it while the server is down.
        String port = Integer.toString(Ports.freePair().getPort());
        try (ServerProcess first = ServerProcess.start(data, "--http-port", port);
                Prometheus prometheus =
                        new Prometheus(directory, first.http().location().resolve(WRITE))) {
            awaitScrapes(first.http(), 4);
            first.kill();
            long missed = nextScrape(prometheus);
            eventually().until(() -> prometheus.value("prometheus_remote_storage_samples_retried_total") > 0);

            try (ServerProcess second = ServerProcess.start(data, "--http-port", port)) {
                assertSameSamples(prometheus, second.http(), missed);
            }
        }
    }

    @Test
    void aNodeDiesBehindALiaison() throws Exception {
        Path data = directory.resolve("data");
        try (ServerProcess playground = ServerProcess.start("playground", SMALL_JVM, data, "--nodes", "3")) {
            Http liaison = playground.http();
            liaison.query("CREATE GROUP prom WITH (shards = 3, replicas = 2)");
            try (Prometheus prometheus =
                    new Prometheus(directory, liaison.location().resolve(WRITE))) {
                awaitScrapes(liaison, 4);
                long pid = Long.parseLong(
                        Files.readString(data.resolve("node-1/pid")).strip());
                ProcessHandle.of(pid).orElseThrow().destroyForcibly();
                long missed = nextScrape(prometheus);
                eventually().until(() -> playground.log().contains("node-1 has ended"));

                assertSameSamples(prometheus, liaison, missed);
            }
        }
    }

    private static void awaitScrapes(Http runfold, int count) {
        eventually()
                .pollInterval(Duration.ofMillis(250))
                .untilAsserted(() -> assertThat(runfold.query("SELECT time FROM prom.up WHERE value = 1"))
                        .hasSizeGreaterThanOrEqualTo(count));
    }

    /** Waits for a successful scrape that begins after this call, and returns its time. */
    private static long nextScrape(Prometheus prometheus) {
        long called = System.currentTimeMillis();
        return eventually()
                .until(
                        () -> Math.round(prometheus.value("timestamp(up) and up == 1") * 1000),
                        scrape -> scrape > called);
    }

    private static void awaitStored(Http runfold, long scrape) {
        String sql = "SELECT time FROM prom.up WHERE time >= '" + Instant.ofEpochMilli(scrape) + "'";
        eventually()
                .pollInterval(Duration.ofMillis(250))
                .untilAsserted(() -> assertThat(runfold.query(sql)).isNotEmpty());
    }

    /** Compares from the first scrape, through the one that met the failure, to one after writes have resumed. */
    private static void assertSameSamples(Prometheus prometheus, Http runfold, long missed) throws Exception {
        awaitStored(runfold, missed);
        long until = nextScrape(prometheus);
        Set<Prometheus.Sample> expected = prometheus.samplesUntil(until);
        assertThat(expected).filteredOn(sample -> sample.millis() < missed).hasSizeGreaterThan(4 * LEAST_PER_SCRAPE);
        assertThat(expected).filteredOn(sample -> sample.millis() == missed).hasSizeGreaterThan(LEAST_PER_SCRAPE);
        assertThat(expected).filteredOn(sample -> sample.millis() == until).hasSizeGreaterThan(LEAST_PER_SCRAPE);

        // Its queues may be out of step, so one late sample does not prove that all earlier ones have come.
        awaitStored(runfold, until + 1);
        eventually().pollInterval(Duration.ofMillis(250)).untilAsserted(() -> {
            List<Prometheus.Sample> stored = samplesUntil(runfold, until);
            assertThat(Iterables.limit(Sets.symmetricDifference(expected, Set.copyOf(stored)), 10))
                    .isEmpty();
            assertThat(stored.size()).isEqualTo(expected.size());
        });
        assertThat(prometheus.log()).doesNotContain("non-recoverable");
    }

    private static List<Prometheus.Sample> samplesUntil(Http runfold, long millis) throws Exception {
        List<Prometheus.Sample> samples = new ArrayList<>();
        for (JsonNode measure : runfold.query("SHOW MEASURES IN prom")) {
            String name = measure.get("measure").asText();
            for (JsonNode row : runfold.query(
                    "SELECT * FROM prom.\"" + name + "\" WHERE time <= '" + Instant.ofEpochMilli(millis) + "'")) {
                Map<String, String> labels = new HashMap<>(Map.of("__name__", name));
                row.properties().stream()
                        .filter(column -> !column.getValue().isNull())
                        .forEach(column ->
                                labels.put(column.getKey(), column.getValue().asText()));
                long time = Instant.parse(labels.remove("time")).toEpochMilli();
                double value = Double.parseDouble(labels.remove("value"));
                samples.add(new Prometheus.Sample(labels, time, value));
            }
        }
        return samples;
    }
}
