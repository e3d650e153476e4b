package dev.runfold.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import dev.runfold.engine.Engine;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** A server in this process, and a client that speaks HTTP over a socket, so that a test controls every byte. */
final class TestServer implements AutoCloseable {
    final Engine engine;
    final RunfoldServer server;

    record Reply(int status, Map<String, String> headers, byte[] bytes, boolean whole) {
        String text() {
            return new String(bytes, UTF_8);
        }

        @Override
        public String toString() {
            return status + " " + text().strip();
        }
    }

    TestServer(Path directory, Settings settings, Path users) {
        engine = Engine.open(directory, settings);
        server = RunfoldServer.start(engine, options(users, new ServerOptions.Http(0, true)));
    }

    static ServerOptions options(Path users, ServerOptions.Http http) {
        return new ServerOptions("127.0.0.1", 0, null, null, users, false, http, null, Duration.ofMinutes(1));
    }

    static ConditionFactory eventually() {
        return Awaitility.await()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1));
    }

    static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(plain);
        }
        return packed.toByteArray();
    }

    int httpPort() {
        return URI.create(server.httpLocation()).getPort();
    }

    Client connect() throws IOException {
        return new Client(httpPort());
    }

    Reply get(String target, String... headers) throws IOException {
        try (Client client = connect()) {
            return client.head("GET " + target, headers).read();
        }
    }

    Reply post(String target, String body, String... headers) throws IOException {
        return post(target, body.getBytes(UTF_8), headers);
    }

    Reply post(String target, byte[] body, String... headers) throws IOException {
        try (Client client = connect()) {
            return client.post(target, body, headers).read();
        }
    }

    /** The rows of a query as the engine has them, with values joined by "|". */
    List<String> rows(String sql) throws IOException {
        List<String> rows = new ArrayList<>();
        try (ResultReader result = engine.run(sql, Session.OWNER, List.of())) {
            while (result.loadNextBatch()) {
                result.getVectorSchemaRoot()
                        .contentToTSVString()
                        .lines()
                        .skip(1)
                        .forEach(row -> rows.add(row.replace('\t', '|')));
            }
        }
        return rows;
    }

    @Override
    public void close() {
        server.close();
        engine.close();
    }

    static final class Client implements AutoCloseable {
        private final Socket socket;
        private final InputStream in;

        private Client(int port) throws IOException {
            socket = new Socket(InetAddress.getLoopbackAddress(), port);
            socket.setTcpNoDelay(true);
            in = new BufferedInputStream(socket.getInputStream());
        }

        Client send(byte[] bytes) throws IOException {
            socket.getOutputStream().write(bytes);
            return this;
        }

        Client send(String text) throws IOException {
            return send(text.getBytes(UTF_8));
        }

        Client head(String methodAndTarget, String... headers) throws IOException {
            List<String> lines = new ArrayList<>(List.of(headers));
            if (lines.stream().noneMatch(line -> line.startsWith("Host:"))) {
                lines.add("Host: 127.0.0.1:" + socket.getPort());
            }
            return send(methodAndTarget + " HTTP/1.1\r\n" + String.join("\r\n", lines) + "\r\n\r\n");
        }

        Client post(String target, byte[] body, String... headers) throws IOException {
            return head("POST " + target, ObjectArrays.concat(headers, "Content-Length: " + body.length))
                    .send(body);
        }

        Client chunk(byte[] bytes) throws IOException {
            return send(Integer.toHexString(bytes.length) + "\r\n").send(bytes).send("\r\n");
        }

        /** Waits for the first byte of a reply, and takes none. */
        void awaitReply() throws IOException {
            in.mark(1);
            assertThat(in.read()).isPositive();
            in.reset();
        }

        boolean isClosedByServer() throws IOException {
            return in.read() < 0;
        }

        Reply read() throws IOException {
            int status = Integer.parseInt(line().substring(9, 12));
            Map<String, String> headers = new HashMap<>();
            for (String line = line(); !line.isEmpty(); line = line()) {
                int colon = line.indexOf(':');
                headers.put(
                        line.substring(0, colon).toLowerCase(Locale.ROOT),
                        line.substring(colon + 1).strip());
            }
            if (!headers.containsKey("transfer-encoding")) {
                String length = headers.getOrDefault("content-length", status == 200 ? "" + Integer.MAX_VALUE : "0");
                return new Reply(status, headers, in.readNBytes(Integer.parseInt(length)), true);
            }
            ByteArrayOutputStream body = new ByteArrayOutputStream();
            String size = line();
            for (; !size.isEmpty() && !size.equals("0"); size = line()) {
                body.writeBytes(in.readNBytes(Integer.parseInt(size, 16)));
                line();
            }
            line();
            return new Reply(status, headers, body.toByteArray(), size.equals("0"));
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }

        private String line() throws IOException {
            StringBuilder line = new StringBuilder();
            for (int next = in.read(); next >= 0 && next != '\n'; next = in.read()) {
                line.append((char) next);
            }
            return line.toString().strip();
        }
    }
}
