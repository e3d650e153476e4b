package dev.runfold.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.runfold.engine.Settings;
import dev.runfold.server.TestServer.Client;
import dev.runfold.server.TestServer.Reply;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpQueryTest extends OpenServerFixture {
    private static final String ARROW = "application/vnd.apache.arrow.stream";
    private static final String ENDLESS =
            "SELECT a.n, b.n AS m FROM generate_series(1, 1000000) a(n), generate_series(1, 100000) b(n)";

    @Test
    void statementsRunAndResultsTakeTheAcceptedForm() throws IOException {
        assertThat(http.post("/query", "CREATE GROUP g")).hasToString("200 {\"rows_written\":0}");
        http.post("/query?db=g", "CREATE TABLE t (s STRING, v FLOAT);");
        assertThat(http.post("/query", "INSERT INTO t VALUES ('é\"', 1.5), ('=1+1', NULL), ('x', 0)", "Database: g"))
                .hasToString("200 {\"rows_written\":3}");
        assertThat(http.post("/query", "DELETE FROM g.t WHERE s = 'x'")).hasToString("200 {\"rows_deleted\":1}");

        String query = "SELECT * FROM g.t ORDER BY v";
        assertThat(http.post("/query", query, "Content-Type: application/x-www-form-urlencoded")
                        .text())
                .isEqualTo("[{\"s\":\"é\\\"\",\"v\":1.5},\n{\"s\":\"=1+1\",\"v\":null}]\n");
        assertThat(http.post("/query", query, "Accept: text/csv").text()).isEqualTo("s,v\n\"é\"\"\",1.5\n'=1+1,\n");
        assertThat(arrowRows(http.post("/query", query, "Accept: " + ARROW))).isEqualTo(2);
        assertThat(http.post("/query", "SELECT 1 AS n WHERE false")).hasToString("200 []");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "*/* | application/json",
                "text/html, image/gif, *; q=.2, */*; q=.2 | application/json",
                "*/*, text/csv | text/csv",
                "text/csv, application/json | text/csv",
                "text/csv;q=0.5, application/json | application/json",
                "application/json;q=0, application/* | application/vnd.apache.arrow.stream",
                "text/* | text/csv"
            })
    void acceptIsWeighed(String accept, String type) throws IOException {
        assertThat(http.post("/query", "SELECT 1", "Accept: " + accept)
                        .headers()
                        .get("content-type"))
                .startsWith(type);
    }

    @Test
    void aFailureHasItsStatusAndCode() throws IOException {
        assertThat(http.post("/query", "SELEC 1").toString()).startsWith("400").contains("SYNTAX_ERROR");
        assertThat(http.post("/query", "").status()).isEqualTo(400);
        assertThat(http.post("/query", new byte[] {(byte) 0xff}).toString())
                .startsWith("400")
                .contains("not UTF-8");
        assertThat(http.post("/query", "SELECT * FROM missing").toString())
                .startsWith("404")
                .contains("missing");
        assertThat(http.post("/query", "CREATE GROUP public").status()).isEqualTo(409);
        assertThat(http.post("/query", "SELECT 1", "Accept: text/html").status())
                .isEqualTo(406);
        assertThat(http.post("/query", "q=SHOW+DATABASES").toString())
                .startsWith("400")
                .contains("InfluxQL");
        assertThat(http.get("/query").headers()).containsEntry("allow", "POST");
        assertThat(http.get("/nothing").toString()).startsWith("404").contains("/api/v2/write");
    }

    @ParameterizedTest
    @ValueSource(strings = {"application/json", "text/csv", ARROW})
    void aLongResultIsWholeOrCannotBeTakenForWhole(String type) throws IOException {
        // The product overflows after 200,000 rows.
        String query = "SELECT n * " + Long.MAX_VALUE / 200_000 + " AS p FROM generate_series(1, %d) t(n)";
        Reply whole = http.post("/query", query.formatted(200_000), "Accept: " + type);
        assertThat(whole.whole()).isTrue();
        assertThat(whole.headers()).containsKey("transfer-encoding");
        assertThat(rows(type, whole)).isEqualTo(200_000);

        Reply broken = http.post("/query", query.formatted(200_001), "Accept: " + type);
        assertThat(broken.status()).isEqualTo(200);
        assertThat(broken.whole()).isFalse();
        assertThat(broken.text().substring(broken.text().length() - 300)).contains("error: OUT_OF_RANGE");
        assertThatThrownBy(() -> rows(type, broken)).isInstanceOfAny(IOException.class, NumberFormatException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {ENDLESS, "SELECT SUM(n + m) FROM (" + ENDLESS + ") t"})
    void aClientThatLeavesCancelsItsQuery(String query) throws IOException {
        try (Client client = http.connect()) {
            client.post("/query", query.getBytes(UTF_8));
            TestServer.eventually().until(() -> http.engine.queryMemoryUsed() > 0);
        }
        TestServer.eventually().until(() -> http.engine.queryMemoryUsed() == 0);
        TestServer.eventually()
                .untilAsserted(() -> assertThat(http.get("/metrics").text())
                        .contains(
                                "runfold_calls_open 0.0",
                                "runfold_transit_memory_bytes 0.0",
                                "runfold_calls_total{method=\"/query\",status=\"CANCELLED\"}"));
    }

    @Test
    void aClientThatStallsRunsOutOfTime() throws IOException {
        try (TestServer impatient = new TestServer(
                directory.resolve("impatient"), Settings.defaults().withQueryTimeout(Duration.ofSeconds(1)), null)) {
            // A cold server may run out of time before its first rows, and then answers with an error status.
            Reply begun = TestServer.eventually().until(() -> stall(impatient), reply -> reply.status() == 200);

            assertThat(begun.whole()).isFalse();
            assertThat(impatient.engine.catalog().measures()).isEmpty();
        }
    }

    /** Stalls a writer and a reader until both are out of time, and returns what the reader then gets. */
    private static Reply stall(TestServer impatient) throws IOException {
        try (Client reader = impatient.connect();
                Client writer = impatient.connect()) {
            reader.post("/query", ENDLESS.getBytes(UTF_8), "Accept: " + ARROW).awaitReply();
            writer.head("POST /write", "Content-Length: 100").send("m v=1\n");

            assertThat(writer.read().toString()).startsWith("503").contains("did not send the whole body");
            TestServer.eventually().until(() -> impatient.engine.queryMemoryUsed() == 0);
            return reader.read();
        }
    }

    @Test
    void aConnectionServesRequestsInTurnAndNeverMixesPipelinedOnes() throws IOException {
        try (Client client = http.connect()) {
            assertThat(client.head("GET /ping").read().headers()).containsKey("x-influxdb-version");
            assertThat(client.post("/query", "SELECT 1 AS n".getBytes(UTF_8)).read())
                    .hasToString("200 [{\"n\":1}]");
            assertThat(client.head("GET /health").read().toString())
                    .startsWith("200")
                    .contains("pass");

            String request = "POST /query HTTP/1.1\r\nContent-Length: 13\r\n\r\nSELECT %d AS n";
            assertThat(client.send(request.formatted(2) + request.formatted(3)).read())
                    .hasToString("200 [{\"n\":2}]");
            assertThat(client.isClosedByServer()).isTrue();
        }
    }

    @Test
    void oldAndMalformedRequestsAreAnswered() throws IOException {
        String query = "SELECT n FROM generate_series(1, 100000) t(n)";
        try (Client client = http.connect()) {
            client.send("POST /query HTTP/1.0\r\nAccept: text/csv\r\nContent-Length: " + query.length() + "\r\n\r\n"
                    + query);
            assertThat(rows("text/csv", client.read())).isEqualTo(100_000);
        }
        for (String malformed : List.of(
                "hello\r\n\r\n",
                "POST /write HTTP/1.1\r\nContent-Length: x\r\n\r\n",
                "POST /write HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n6\r\nm v=1\n\r\nzz\r\n")) {
            try (Client client = http.connect()) {
                assertThat(client.send(malformed).read().status()).as(malformed).isEqualTo(400);
            }
        }
        assertThat(http.post("/query", "SELECT * FROM m").status()).isEqualTo(404);
    }

    @Test
    void aPortThatIsTakenStopsTheServerOnlyIfItWasAskedFor() {
        try (RunfoldServer without = RunfoldServer.start(
                http.engine, TestServer.options(null, new ServerOptions.Http(http.httpPort(), false)))) {
            assertThat(without.httpLocation()).isNull();
        }
        assertThatThrownBy(() -> RunfoldServer.start(
                        http.engine, TestServer.options(null, new ServerOptions.Http(http.httpPort(), true))))
                .hasMessageContaining("cannot listen on 127.0.0.1:" + http.httpPort());
        assertThat(ServerOptions.Http.beside(17912).number()).isEqualTo(18912);
    }

    @Test
    void stoppingFinishesTheRequestsInProgress() throws Exception {
        try (TestServer stopping = new TestServer(directory.resolve("stopping"), Settings.defaults(), null);
                Client running = stopping.connect()) {
            assertThat(running.head("POST /write", "Content-Length: 5", "Expect: 100-continue")
                            .read()
                            .status())
                    .isEqualTo(100);
            try (Client idle = stopping.connect()) {
                assertThat(idle.head("GET /health").read().status()).isEqualTo(200);
                CompletableFuture<Void> stopped = CompletableFuture.runAsync(stopping.server::close);
                TestServer.eventually()
                        .until(() -> idle.head("GET /health").read().status() == 503);

                assertThat(running.send("m v=1").read().status()).isEqualTo(204);
                stopped.join();
            }
            assertThat(stopping.rows("SELECT v FROM m")).containsExactly("1.0");
        }
    }

    private static long rows(String type, Reply reply) throws IOException {
        return switch (type) {
            case ARROW -> arrowRows(reply);
            case "text/csv" ->
                reply.text()
                        .lines()
                        .skip(1)
                        .mapToLong(Long::parseLong)
                        .filter(value -> value > 0)
                        .count();
            default -> new ObjectMapper().readTree(reply.bytes()).size();
        };
    }

    private static long arrowRows(Reply reply) throws IOException {
        try (BufferAllocator allocator = new RootAllocator();
                ArrowStreamReader reader = new ArrowStreamReader(new ByteArrayInputStream(reply.bytes()), allocator)) {
            long rows = 0;
            while (reader.loadNextBatch()) {
                rows += reader.getVectorSchemaRoot().getRowCount();
            }
            return rows;
        }
    }
}
