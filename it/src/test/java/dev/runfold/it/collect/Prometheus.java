package dev.runfold.it.collect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.runfold.it.Http;
import dev.runfold.it.Processes;
import dev.runfold.it.cluster.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** A real Prometheus on loopback, which scrapes itself and writes what it finds to a server. */
final class Prometheus implements AutoCloseable {
    private final Process process;
    private final Http api;
    private final Path log;

    /** One value of a series, whose labels include its name. */
    record Sample(Map<String, String> labels, long millis, double value) {}

    Prometheus(Path directory, URI remote) throws IOException {
        int port = Ports.freePair().getPort();
        Path configuration = Files.writeString(directory.resolve("prometheus.yml"), """
                global: {scrape_interval: 500ms}
                scrape_configs:
                  - job_name: self
                    static_configs: [{targets: ['127.0.0.1:%d']}]
                remote_write:
                  - url: %s
                    queue_config: {batch_send_deadline: 200ms, max_backoff: 500ms}
                    metadata_config: {send_interval: 1s}
                """.formatted(port, remote));
        log = directory.resolve("prometheus.log");
        process = new ProcessBuilder(
                        Processes.installed("prometheus"),
                        "--config.file=" + configuration,
                        "--storage.tsdb.path=" + directory.resolve("prometheus"),
                        "--web.listen-address=127.0.0.1:" + port,
                        "--web.external-url=http://127.0.0.1:" + port)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        api = new Http(URI.create("http://127.0.0.1:" + port));
    }

    /** All that it has stored, up to and including this time. */
    Set<Sample> samplesUntil(long millis) throws IOException, InterruptedException {
        Set<Sample> samples = new HashSet<>();
        for (JsonNode series : ask("{__name__=~\".+\"}[1h]", millis)) {
            Map<String, String> labels = new HashMap<>();
            series.get("metric")
                    .properties()
                    .forEach(
                            label -> labels.put(label.getKey(), label.getValue().asText()));
            for (JsonNode point : series.get("values")) {
                samples.add(new Sample(
                        labels,
                        Math.round(point.get(0).asDouble() * 1000),
                        Double.parseDouble(point.get(1).asText().replace("Inf", "Infinity"))));
            }
        }
        return samples;
    }

    /** The present value of an expression that has one, or 0. */
    double value(String expression) throws IOException, InterruptedException {
        return ask(expression, System.currentTimeMillis()).at("/0/value/1").asDouble();
    }

    String log() throws IOException {
        return Files.readString(log);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private JsonNode ask(String expression, long millis) throws IOException, InterruptedException {
        String form = "time=" + Instant.ofEpochMilli(millis) + "&query=" + URLEncoder.encode(expression, UTF_8);
        return new ObjectMapper()
                .readTree(api.post("/api/v1/query", form, "Content-Type", "application/x-www-form-urlencoded")
                        .body())
                .at("/data/result");
    }
}
