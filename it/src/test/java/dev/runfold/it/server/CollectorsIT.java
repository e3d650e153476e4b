package dev.runfold.it.server;

import static dev.runfold.it.ServerProcess.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.influxdb.client.InfluxDBClient;
import com.influxdb.client.InfluxDBClientFactory;
import com.influxdb.client.WriteApiBlocking;
import com.influxdb.client.domain.WritePrecision;
import com.influxdb.client.write.Point;
import com.influxdb.exceptions.BadRequestException;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.engine.durability.SimulatedDisk;
import dev.runfold.it.Http;
import dev.runfold.it.Processes;
import dev.runfold.it.ServerProcess;
import dev.runfold.server.RunfoldServer;
import dev.runfold.server.ServerOptions;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.metrics.DoubleHistogram;
import io.opentelemetry.api.metrics.Meter;
import io.opentelemetry.exporter.otlp.http.metrics.OtlpHttpMetricExporter;
import io.opentelemetry.exporter.otlp.metrics.OtlpGrpcMetricExporter;
import io.opentelemetry.sdk.metrics.SdkMeterProvider;
import io.opentelemetry.sdk.metrics.export.MetricExporter;
import io.opentelemetry.sdk.metrics.export.PeriodicMetricReader;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import javax.net.ssl.HttpsURLConnection;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real senders, with credentials. */
@Tag("slow")
class CollectorsIT {
    private static final String BEARER = "Bearer " + Setup.TOKEN;
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

    @TempDir
    Path directory;

    @Test
    void influxDbsJavaClientWrites() throws Exception {
        String url = Setup.USERS.server().http().location().toString();
        try (InfluxDBClient client =
                InfluxDBClientFactory.create(url, Setup.TOKEN.toCharArray(), "org", "influx_java")) {
            assertThat(client.ping()).isTrue();
            WriteApiBlocking writes = client.enableGzip().getWriteApiBlocking();
            writes.writePoint(Point.measurement("disk io")
                    .addTag("path", "/a b,c=d")
                    .addField("reads", 3)
                    .addField("share", 0.25)
                    .addField("ok", true)
                    .addField("note", "say \"é\"")
                    .time(START, WritePrecision.MS));
            assertThatThrownBy(() -> writes.writeRecords(WritePrecision.S, List.of("m v=", "m v=2 1767225600")))
                    .isInstanceOf(BadRequestException.class)
                    .hasMessageContaining("line 1");
        }
        assertThat(query("SELECT time, path, reads, share, ok, note FROM influx_java.\"disk io\""))
                .isEqualTo(
                        "[{'time':'2026-01-01T00:00:00Z','path':'/a b,c=d','reads':3,'share':0.25,'ok':true,'note':'say \\'é\\''}]");
        assertThat(query("SELECT v FROM influx_java.m")).isEqualTo("[{'v':2.0}]");
    }

    @Test
    void theInfluxCommandImportsAnExport() throws Exception {
        String influx = Processes.installed("influx");
        String lines = IntStream.range(0, 12_000)
                .mapToObj(n -> "weather,city=c" + n % 7 + " n=" + n + "i " + (START.getEpochSecond() + n))
                .collect(Collectors.joining("\n"));
        Path export = Files.writeString(directory.resolve("export.txt"), """
                # DDL
                CREATE DATABASE imported WITH NAME autogen
                # DML
                # CONTEXT-DATABASE:imported
                # CONTEXT-RETENTION-POLICY:autogen
                """ + lines + "\n");
        String port = Integer.toString(Setup.USERS.server().http().location().getPort());

        Processes.Outcome outcome = Processes.run(
                new ProcessBuilder(
                        influx,
                        "-host",
                        "127.0.0.1",
                        "-port",
                        port,
                        "-username",
                        Setup.USER,
                        "-password",
                        Setup.PASSWORD,
                        "-import",
                        "-path",
                        export.toString(),
                        "-precision",
                        "s"),
                "");

        assertThat(outcome.status()).as(outcome.output()).isZero();
        assertThat(outcome.output())
                .contains("Processed 12000 inserts", "Failed 0 inserts")
                .doesNotContain("error");
        assertThat(query(
                        "SELECT COUNT(DISTINCT city) AS cities, SUM(n) AS total, MIN(time) AS t FROM imported.weather"))
                .isEqualTo("[{'cities':7,'total':71994000,'t':'2026-01-01T00:00:00Z'}]");
    }

    @ParameterizedTest
    @CsvSource({"http, none, USERS", "grpc, none, USERS", "http, gzip, TLS_AND_USERS", "grpc, gzip, TLS_AND_USERS"})
    void openTelemetrysExporterWrites(String protocol, String compression, Setup setup) throws Exception {
        String group = "otel_" + protocol;
        byte[] trusted = Files.readAllBytes(Secrets.certificate().chain());
        MetricExporter exporter = protocol.equals("http")
                ? OtlpHttpMetricExporter.builder()
                        .setEndpoint(setup.server().http().location() + "/v1/metrics?db=" + group)
                        .addHeader("Authorization", BEARER)
                        .setTimeout(PATIENCE)
                        .setCompression(compression)
                        .setTrustedCertificates(trusted)
                        .build()
                : OtlpGrpcMetricExporter.builder()
                        .setEndpoint((setup.tls ? "https" : "http") + "://127.0.0.1:"
                                + setup.server().port())
                        .addHeader("authorization", BEARER)
                        .addHeader("database", group)
                        .setTimeout(PATIENCE)
                        .setCompression(compression)
                        .setTrustedCertificates(trusted)
                        .build();
        try (SdkMeterProvider provider = SdkMeterProvider.builder()
                .registerMetricReader(PeriodicMetricReader.builder(exporter)
                        .setInterval(Duration.ofDays(1))
                        .build())
                .build()) {
            Meter meter = provider.get("test");
            meter.counterBuilder("requests").build().add(5, Attributes.of(AttributeKey.stringKey("route"), "/a"));
            meter.gaugeBuilder("temperature").build().set(21.5);
            DoubleHistogram latency = meter.histogramBuilder("latency")
                    .setExplicitBucketBoundariesAdvice(List.of(1.0, 10.0))
                    .build();
            DoubleStream.of(0.5, 2, 3, 50).forEach(latency::record);
            // Closing exports too, but gives up after a few seconds.
            assertThat(provider.forceFlush()
                            .join(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                            .isSuccess())
                    .isTrue();
        }

        List<String> queries = List.of(
                "SELECT route, MAX(value) FROM requests GROUP BY 1",
                "SELECT MAX(value) FROM temperature",
                "SELECT le, MAX(value) FROM latency_bucket GROUP BY 1 ORDER BY 2");
        List<String> rows = new ArrayList<>();
        for (String sql : queries) {
            rows.addAll(csv(setup, group, sql));
        }
        assertThat(rows).containsExactly("/a,5.0", "21.5", "1,1.0", "10,3.0", "'+Inf,4.0");
    }

    @Test
    void credentialsInParametersAreNeverLoggedOrEchoed() throws Exception {
        Path users = Files.writeString(directory.resolve("users"), Secrets.passwordEntry("ops", "hunter2", "admin:*"));
        try (ServerProcess server =
                ServerProcess.start(directory.resolve("data"), "--users", users.toString(), "--slow-query", "1ns")) {
            StringBuilder replies = new StringBuilder();
            for (String target : List.of(
                    "/query?u=ops&p=hunter2",
                    "/write?u=ops&p=hunter2",
                    "/write?u=who&p=hunter2",
                    "/nothing?p=hunter2",
                    "/write?p=hunter2&db=%zz",
                    "/write?p=hunter2 x",
                    "/write?p=hunter2" + "2".repeat(20_000))) {
                try (Socket socket = new Socket(
                        InetAddress.getLoopbackAddress(),
                        server.http().location().getPort())) {
                    socket.getOutputStream()
                            .write(("POST " + target
                                            + " HTTP/1.1\r\nConnection: close\r\nContent-Length: 8\r\n\r\nSELECT 1")
                                    .getBytes(UTF_8));
                    // After a malformed request the server waits 10 s and more for the client to stop sending.
                    replies.append((char) socket.getInputStream().read());
                    socket.shutdownOutput();
                    replies.append(new String(socket.getInputStream().readAllBytes(), UTF_8));
                }
            }
            assertThat(replies)
                    .contains("200 OK", "401 Unauthorized", "404 Not Found", "400 Bad Request")
                    .doesNotContain("hunter2");
            assertThat(eventually().until(server::log, log -> log.contains("slow query")))
                    .doesNotContain("hunter2");
        }
    }

    @Test
    void theMetricsPortHasNoDataAndHttpCanBeTurnedOff() throws Exception {
        try (ServerProcess server = ServerProcess.start(directory, "--http-port", "none", "--metrics-port", "0")) {
            assertThat(server.log()).doesNotContain("HTTP on");
            assertThat(server.metric("runfold_calls_open")).isZero();
            assertThat(new Http(server.metricsLocation())
                            .post("/query", "SELECT 1")
                            .statusCode())
                    .isEqualTo(404);
        }
    }

    @Test
    void largeBodiesTakeTurnsInASmallHeap() throws Exception {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write((("#" + "x".repeat(1000) + "\n").repeat(14_000) + "m v=1 1").getBytes(UTF_8));
        }
        List<String> jvm = List.of("-Xmx128m", "-XX:TieredStopAtLevel=1", "-XX:+ExitOnOutOfMemoryError");
        try (ServerProcess server = ServerProcess.start(jvm, directory)) {
            HttpRequest write = HttpRequest.newBuilder(server.http().location().resolve("/write"))
                    .header("Content-Encoding", "gzip")
                    .POST(HttpRequest.BodyPublishers.ofByteArray(packed.toByteArray()))
                    .build();
            HttpClient client =
                    HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
            List<CompletableFuture<HttpResponse<String>>> replies = Stream.generate(
                            () -> client.sendAsync(write, HttpResponse.BodyHandlers.ofString()))
                    .limit(30)
                    .toList();
            assertThat(replies).extracting(reply -> reply.join().statusCode()).containsOnly(204);
        }
    }

    @Test
    void aFullDiskHasTheSenderRetryAndLosesNothing() throws Exception {
        SimulatedDisk disk = new SimulatedDisk(1);
        ServerOptions options = new ServerOptions(
                "127.0.0.1", 0, null, null, null, false, new ServerOptions.Http(0, true), null, Duration.ofMinutes(1));
        try (Engine engine = Engine.open(disk.path("/db"), Settings.defaults());
                RunfoldServer server = RunfoldServer.start(engine, options)) {
            Http http = new Http(URI.create(server.httpLocation()));
            List<String> bodies = List.of(
                    IntStream.range(0, 50_000)
                            .mapToObj(n -> "m v=" + n + " " + n)
                            .collect(Collectors.joining("\n")),
                    "other v=1");
            assertThat(http.post("/write", "m v=0 0").statusCode()).isEqualTo(204);

            disk.fillUp();
            for (String body : bodies) {
                assertThat(http.post("/write", body).statusCode()).isEqualTo(503);
            }
            disk.freeSpace();
            for (String body : bodies) {
                assertThat(http.post("/write", body).statusCode()).isEqualTo(204);
            }
            assertThat(http.query("SELECT (SELECT COUNT(*) FROM m) + (SELECT COUNT(*) FROM other) AS n"))
                    .hasToString("[{\"n\":50001}]");
        }
    }

    private static String query(String sql) throws Exception {
        return Setup.USERS
                .server()
                .http()
                .query(sql, "Authorization", BEARER)
                .toString()
                .replace('"', '\'');
    }

    /** The rows of a result. */
    private static List<String> csv(Setup setup, String group, String sql) throws Exception {
        HttpURLConnection connection = (HttpURLConnection) setup.server()
                .http()
                .location()
                .resolve("/query?db=" + group)
                .toURL()
                .openConnection(Proxy.NO_PROXY);
        if (connection instanceof HttpsURLConnection encrypted) {
            SslContext tls = SslContextBuilder.forClient()
                    .sslProvider(SslProvider.JDK)
                    .trustManager(Secrets.certificate().chain().toFile())
                    .build();
            encrypted.setSSLSocketFactory(((JdkSslContext) tls).context().getSocketFactory());
        }
        connection.setRequestProperty("Authorization", BEARER);
        connection.setRequestProperty("Accept", "text/csv");
        connection.setDoOutput(true);
        connection.getOutputStream().write(sql.getBytes(UTF_8));
        return new String(connection.getInputStream().readAllBytes(), UTF_8)
                .lines()
                .skip(1)
                .toList();
    }
}
