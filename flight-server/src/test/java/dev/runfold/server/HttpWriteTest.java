package dev.runfold.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Bytes;
import dev.runfold.server.TestServer.Client;
import dev.runfold.server.TestServer.Reply;
import dev.runfold.server.limit.Body;
import io.grpc.Status;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.xerial.snappy.Snappy;

class HttpWriteTest extends OpenServerFixture {
    private static final String PROTOBUF = "Content-Type: application/x-protobuf";

    @Test
    void everyPathCreatesItsGroupAndStores() throws IOException {
        int nth = 0;
        for (Samples.Write write : Samples.writes()) {
            String group = "every" + nth++;
            assertThat(write.to(group).post(http).status())
                    .as(write.target())
                    .isEqualTo(write.target().equals("/v1/metrics") ? 200 : 204);
            assertThat(http.rows("SELECT value FROM " + group + ".m WHERE time = '2026-01-01'"))
                    .containsExactly("7.0");
        }
        for (String compression : List.of("identity", "gzip")) {
            assertThat(Samples.export(http, Samples.otlp(), compression, "database", compression)
                            .getCode())
                    .isEqualTo(Status.Code.OK);
            assertThat(http.rows("SELECT value FROM " + compression + ".m")).containsExactly("7.0");
        }
        assertThat(Samples.call(http, "grpc.health.v1.Health/Check", new byte[] {10, 0}, "gzip")
                        .getCode())
                .isEqualTo(Status.Code.UNIMPLEMENTED);
    }

    @Test
    void aBodyHasNothingOfTheOneWhoseArrayItGets() throws IOException {
        for (int lines : new int[] {20_000, 19_000}) {
            StringBuilder body = new StringBuilder();
            for (int line = 0; line < lines; line++) {
                body.append("m v=")
                        .append(lines)
                        .append("i ")
                        .append(1_000_000 + line)
                        .append('\n');
            }
            byte[] plain = body.toString().getBytes(UTF_8);
            assertThat(http.post("/write?db=plain" + lines, plain).status()).isEqualTo(204);
            assertThat(http.post("/write?db=packed" + lines, TestServer.gzip(plain), "Content-Encoding: gzip")
                            .status())
                    .isEqualTo(204);
            for (String group : List.of("plain", "packed")) {
                assertThat(http.rows("SELECT COUNT(*), MAX(v) FROM " + group + lines + ".m"))
                        .containsExactly(lines + "|" + lines);
            }
        }
    }

    @Test
    void telegrafsRequestsSucceed() throws IOException {
        assertThat(http.post("/query", "q=CREATE+DATABASE+%22tele%5C%22graf%22"))
                .hasToString("200 {\"results\":[{\"statement_id\":0}]}");
        byte[] packed = TestServer.gzip("cpu,host=a idle=1.5 1767225600000000000\n".getBytes(UTF_8));
        try (Client client = http.connect()) {
            client.head("POST /write?db=tele%22graf", "Transfer-Encoding: chunked", "Content-Encoding: gzip")
                    .chunk(Arrays.copyOf(packed, 9))
                    .chunk(Arrays.copyOfRange(packed, 9, packed.length))
                    .chunk(new byte[0]);
            assertThat(client.read().status()).isEqualTo(204);
        }
        assertThat(http.rows("SELECT host, idle FROM \"tele\"\"graf\".cpu")).containsExactly("a|1.5");
        assertThat(http.post("/query?q=CREATE+DATABASE+x+WITH+DURATION+1d", "").status())
                .isEqualTo(400);
    }

    @ParameterizedTest
    @CsvSource({
        "/write?precision=h, 490896",
        "/write?precision=u, 1767225600000000",
        "/api/v2/write?precision=s, 1767225600",
        "/api/v3/write_lp, 1767225600000",
        "/api/v3/write_lp?precision=second, 1767225600"
    })
    void thePrecisionIsRead(String target, String time) throws IOException {
        String measure = "p" + Math.abs((long) target.hashCode());
        assertThat(http.post(target, measure + " v=1 " + time).status()).isEqualTo(204);
        assertThat(http.rows("SELECT v FROM " + measure + " WHERE time = '2026-01-01'"))
                .containsExactly("1.0");
    }

    @Test
    void aWriteThatAsksForAllOrNothingIsRefusedWhole() throws IOException {
        TestServer.Reply reply = http.post("/api/v3/write_lp?accept_partial=false", "whole v=1\nwhole v=");
        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.text()).contains("accept_partial=false");
        assertThat(http.rows("SHOW MEASURES")).noneMatch(row -> row.contains("whole"));
    }

    @Test
    void retentionPoliciesDoNotOverwriteEachOther() throws IOException {
        http.post("/write?db=d&rp=autogen", "m a=1 1767225600000000000");
        http.post("/api/v2/write?bucket=d/", "m b=2 1767225600000000000");
        http.post("/write?db=d&rp=year", "m a=3 1767225600000000000");
        http.post("/api/v2/write?bucket=d/year", "m b=4 1767225600000000000");
        assertThat(http.rows("SELECT a, b FROM d.m")).containsExactly("1.0|2.0");
        assertThat(http.rows("SELECT a, b FROM \"d/year\".m")).containsExactly("3.0|4.0");
    }

    @Test
    void aBadLineIsReportedAndCostsNoOther() throws IOException {
        Reply reply = http.post("/write?db=partial", "m,k=a v=1\nm,k=b v=\nm,k=c v=\"text\"\nm,k=d v=4");
        assertThat(reply.toString())
                .startsWith("400 {\"error\":\"partial write: ")
                .contains("line 2", "line 3");
        assertThat(http.rows("SELECT k FROM partial.m ORDER BY k")).containsExactly("a", "d");
        assertThat(http.post("/api/v2/write", "m v=").toString()).startsWith("400 {\"message\":\"partial write: ");
    }

    @Test
    void whatCannotBeReadIsRefusedForGood() throws IOException {
        assertThat(http.post("/write?precision=years", "m v=1 1").status()).isEqualTo(400);
        assertThat(http.post("/write", "m v=1", "Content-Encoding: br").status())
                .isEqualTo(415);
        assertThat(http.post(
                                "/write",
                                Arrays.copyOf(TestServer.gzip("m v=1\nm v=2\n".getBytes(UTF_8)), 22),
                                "Content-Encoding: gzip")
                        .status())
                .isEqualTo(400);
        assertThat(http.post("/api/v1/write", "not snappy").status()).isEqualTo(400);
        assertThat(http.post("/api/v1/write", "", "Content-Encoding: zstd").status())
                .isEqualTo(415);
        assertThat(http.post("/api/v1/write", "", PROTOBUF + ";proto=io.prometheus.write.v3.Request")
                        .status())
                .isEqualTo(415);
        assertThat(http.post(
                                "/api/v1/write",
                                Snappy.compress(Samples.remoteWrite()),
                                PROTOBUF + ";proto=io.prometheus.write.v2.Request")
                        .status())
                .isEqualTo(400);
        assertThat(http.post("/v1/metrics", "{}").status()).isEqualTo(415);
        assertThat(http.post("/v1/metrics", "{", "Content-Type: application/json")
                        .toString())
                .startsWith("400 {\"code\":3,");
        assertThat(com.google.rpc.Status.parseFrom(
                                http.post("/v1/metrics", "\n\n", PROTOBUF).bytes())
                        .getCode())
                .isEqualTo(3);
        assertThat(http.post("/query", "SELECT * FROM m").status()).isEqualTo(404);
    }

    @Test
    void aBodyPastTheLimitIsRefusedBeforeItIsReadOrUnpacked() throws IOException {
        try (Client client = http.connect()) {
            assertThat(client.head("POST /write", "Content-Length: " + (1L << 40))
                            .read()
                            .status())
                    .isEqualTo(413);
        }
        byte[] mebibyte = "#".repeat(1 << 20).getBytes(UTF_8);
        try (Client client = http.connect()) {
            client.head("POST /write", "Transfer-Encoding: chunked");
            for (int sent = 0; sent <= Body.MAX_BYTES; sent += mebibyte.length) {
                client.chunk(mebibyte);
            }
            assertThat(client.read().status()).isEqualTo(413);
        }

        // Members of a gzip file follow each other, so these 4 MB unpack to 4 GiB.
        byte[] bomb = Bytes.concat(
                Collections.nCopies(4096, TestServer.gzip(mebibyte)).toArray(byte[][]::new));
        assertThat(http.post("/write", bomb, "Content-Encoding: gzip").status()).isEqualTo(413);
        assertThat(Samples.export(http, bomb, "identity").getDescription()).contains("over the limit");
        assertThat(http.post("/api/v1/write", new byte[] {-1, -1, -1, -1, 15, 0})
                        .status())
                .isEqualTo(413);
        TestServer.eventually().until(() -> http.get("/metrics").text().contains("runfold_transit_memory_bytes 0.0"));
    }

    @Test
    @Tag("slow")
    void anOverloadedServerHasEverySenderRetry() throws IOException {
        // An earlier test's call that ended later would make room.
        awaitNoOpenCall();
        List<Client> waiting = new ArrayList<>();
        try {
            for (int status = 100; status == 100; ) {
                waiting.add(http.connect());
                status = Iterables.getLast(waiting)
                        .head("POST /write", "Content-Length: 1", "Expect: 100-continue")
                        .read()
                        .status();
            }
            assertThat(waiting).hasSizeBetween(1000, 1025);
            for (Samples.Write write : Samples.writes()) {
                Reply reply = write.to("busy").post(http);
                assertThat(reply.status()).as(write.target()).isEqualTo(503);
                assertThat(reply.headers()).containsKey("retry-after");
            }
            assertThat(Samples.export(http, Samples.otlp(), "identity").getCode())
                    .isEqualTo(Status.Code.UNAVAILABLE);
            assertThat(http.get("/health").status()).isEqualTo(200);
            assertThat(http.get("/metrics").text()).contains("runfold_calls_open 1024.0");
        } finally {
            for (Client client : waiting) {
                client.close();
            }
        }
        awaitNoOpenCall();
    }

    private static void awaitNoOpenCall() {
        TestServer.eventually().until(() -> http.get("/metrics").text().contains("runfold_calls_open 0.0"));
    }
}
