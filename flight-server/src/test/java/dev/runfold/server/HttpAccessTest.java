package dev.runfold.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.Settings;
import dev.runfold.server.TestServer.Client;
import dev.runfold.server.TestServer.Reply;
import dev.runfold.server.auth.Secret;
import io.grpc.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who is kept out, on a server with users and on one without. */
@Timeout(120)
class HttpAccessTest {
    private static final String SECRET = "classified";
    private static final String ADMIN = "Authorization: Bearer t-admin";

    @TempDir
    static Path directory;

    private static Path users;
    private static TestServer open;
    private static TestServer guarded;

    @BeforeAll
    static void start() throws IOException {
        users = Files.writeString(
                directory.resolve("users"),
                "ops " + Secret.ofPassword("pä:ss;").text() + " admin:*\n" + token("admin", "admin:*")
                        + token("nobody", "") + token("elsewhere", "admin:other") + token("reader", "read:g")
                        + token("writer", "write:g"));
        open = new TestServer(directory.resolve("open"), Settings.defaults(), null);
        guarded = new TestServer(directory.resolve("guarded"), Settings.defaults(), users);
        for (TestServer server : List.of(open, guarded)) {
            assertThat(server.post("/write?db=g", "m value=1\nsecrets s=\"" + SECRET + "\"", ADMIN)
                            .status())
                    .isEqualTo(204);
        }
    }

    @AfterAll
    static void stop() {
        open.close();
        guarded.close();
    }

    @ParameterizedTest
    @CsvSource({
        "X-None: 1, 401",
        "Authorization: Bearer wrong, 401",
        "Authorization: Token wrong, 401",
        "Cookie: runfold-session=t-admin, 401",
        "Authorization: Bearer t-nobody, 403",
        "Authorization: Token t-elsewhere, 403"
    })
    void aCallerWithNoRightCanNeitherReadNorWrite(String header, int status) throws IOException {
        assertKeptOut(guarded, status, header);
    }

    @Test
    void otlpByGrpcNeedsTheRightToo() throws IOException {
        assertThat(Samples.export(guarded, Samples.otlp(), "gzip", "database", "g")
                        .getCode())
                .isEqualTo(Status.Code.UNAUTHENTICATED);
        assertThat(Samples.export(guarded, Samples.otlp(), "gzip", "database", "g", "authorization", "Bearer t-reader")
                        .getCode())
                .isEqualTo(Status.Code.PERMISSION_DENIED);
        assertUnchanged(guarded);
    }

    @Test
    void eachRightAllowsOnlyItsOwn() throws IOException {
        for (Samples.Write write : Samples.writes()) {
            assertThat(write.to("g")
                            .post(guarded, "Authorization: Bearer t-reader")
                            .status())
                    .isEqualTo(403);
        }
        assertThat(guarded.post("/query?p=t-reader", "SELECT s FROM g.secrets").text())
                .contains(SECRET);
        assertThat(guarded.post("/query?p=t-writer", "SELECT s FROM g.secrets").status())
                .isEqualTo(403);
        assertThat(guarded.post("/write?db=g&p=t-writer", "secrets s=\"" + SECRET + "\"")
                        .status())
                .isEqualTo(204);
        assertThat(guarded.get("/metrics").status()).isEqualTo(401);
        assertThat(guarded.get("/health").status()).isEqualTo(200);
        assertUnchanged(guarded);
    }

    @Test
    void everySpellingOfCredentialsIsTaken() throws IOException {
        String basic = "Authorization: Basic " + Base64.getEncoder().encodeToString("ops:pä:ss;".getBytes(UTF_8));
        for (String header : List.of(basic, "Authorization: Token ops:pä:ss;", "Authorization: Token t-admin", ADMIN)) {
            assertThat(guarded.post("/query", "SELECT 1", header).status())
                    .as(header)
                    .isEqualTo(200);
        }
        assertThat(guarded.post("/query?u=ops&p=p%C3%A4:ss;", "SELECT 1").status())
                .isEqualTo(200);
        assertThat(guarded.post("/query?u=ops&p=p%C3%A4:ss", "SELECT 1").status())
                .isEqualTo(401);
    }

    /** What a browser adds to a form, to a fetch in any mode, and to a request from a file or a sandboxed frame. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "Origin: https://other.example",
                "Origin: null",
                "Origin: http://127.0.0.1:3000",
                "Sec-Fetch-Site: cross-site",
                "Sec-Fetch-Site: same-site"
            })
    void aWebPageCanNeitherReadNorWrite(String header) throws IOException {
        assertKeptOut(open, 403, header);
        // The browser may add a password that it remembers.
        assertKeptOut(guarded, 403, header, ADMIN);
        assertThat(open.get("/metrics", header).status()).isEqualTo(403);
        try (Client client = open.connect()) {
            Reply preflight = client.head("OPTIONS /query", header, "Access-Control-Request-Method: POST")
                    .read();
            assertThat(preflight.status()).isEqualTo(403);
            assertThat(preflight.headers().keySet()).noneMatch(name -> name.startsWith("access-control"));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rebound.example",
                "rebound.example:18912",
                "localhost.example",
                "127.0.0.1.example",
                "notlocalhost",
                "localhost:1:2"
            })
    void aReboundNameCanNeitherReadNorWrite(String name) throws IOException {
        assertKeptOut(open, 403, "Host: " + name);
        assertKeptOut(guarded, 401, "Host: " + name);
        assertThat(open.get("/metrics", "Host: " + name).status()).isEqualTo(403);
    }

    @Test
    void theServersOwnNamesAreAnswered() throws IOException {
        for (String name : List.of("localhost:18912", "LOCALHOST", "127.0.0.1", "[::1]:18912")) {
            assertThat(open.get("/metrics", "Host: " + name, "Sec-Fetch-Site: none")
                            .status())
                    .as(name)
                    .isEqualTo(200);
        }
        assertThat(guarded.post("/query", "SELECT 1", "Host: db.example", ADMIN).status())
                .isEqualTo(200);
    }

    @Test
    void aResultEndsWhenItsReaderIsRevoked() throws IOException {
        String before = Files.readString(users);
        Files.writeString(users, token("brief", "read:g"), StandardOpenOption.APPEND);
        TestServer.eventually()
                .until(() -> guarded.post("/query?p=t-brief", "SELECT 1").status() == 200);
        try (Client client = guarded.connect()) {
            client.post(
                            "/query?p=t-brief",
                            "SELECT s, n FROM generate_series(1, 100000000) t(n), g.secrets".getBytes(UTF_8))
                    .awaitReply();
            Files.writeString(users, before);
            TestServer.eventually().until(() -> guarded.engine.queryMemoryUsed() == 0);

            Reply reply = client.read();
            assertThat(reply.whole()).isFalse();
            assertThat(reply.text().substring(reply.text().length() - 100)).contains("were revoked");
        }
    }

    private static void assertKeptOut(TestServer server, int status, String... headers) throws IOException {
        for (String statement :
                List.of("SELECT s FROM g.secrets", "DELETE FROM g.m", "DROP GROUP g CASCADE", "q=CREATE+DATABASE+g")) {
            Reply reply = server.post("/query", statement, headers);
            assertThat(reply.status()).as(statement).isEqualTo(status);
            assertThat(reply.text()).doesNotContain(SECRET);
        }
        for (Samples.Write write : Samples.writes()) {
            assertThat(write.to("g").post(server, headers).status())
                    .as(write.target())
                    .isEqualTo(status);
            assertThat(write.to("fresh").post(server, headers).status())
                    .as(write.target())
                    .isEqualTo(status);
        }
        assertUnchanged(server);
    }

    private static void assertUnchanged(TestServer server) throws IOException {
        assertThat(server.rows("SELECT value FROM g.m")).containsExactly("1.0");
        assertThat(server.engine.catalog().groups()).containsOnlyKeys("public", "g");
    }

    private static String token(String name, String rights) {
        return name + " " + Secret.ofToken("t-" + name).text() + " " + rights + "\n";
    }
}
