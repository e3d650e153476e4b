package dev.runfold.server;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.kernel.WarmUp;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.server.auth.Grant;
import dev.runfold.server.auth.Secret;
import dev.runfold.server.auth.UserEntry;
import dev.runfold.server.auth.UsersFile;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.flight.auth2.BearerCredentialWriter;
import org.apache.arrow.flight.grpc.CredentialCallOption;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the JVM load and compile what queries need before a user sends one. It asks a server of its own, which has
 * generated points in a temporary directory, its own metrics, and loopback ports that take only a token known to nobody
 * else.
 */
public final class ServerWarmUp implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ServerWarmUp.class);
    private static final Duration LENGTH = Duration.ofSeconds(4);
    private static final int ROUNDS_PER_TEXT = 4;
    private static final Duration NEVER_SLOW = Duration.ofDays(1);

    private static final String CREATE =
            "CREATE MEASURE m (service STRING TAG, host STRING TAG, status INT TAG, calls INT,"
                    + " latency FLOAT, ENTITY (service, host), SHARD BY (host))";

    /** A point a minute for each of 200 series, with gaps, and a status that is mostly the same. */
    private static final String INSERT = """
            INSERT INTO m (time, service, host, status, calls, latency)
            SELECT TIMESTAMP '2026-01-01' + i * INTERVAL '1 minute', service, host,
                   CASE WHEN i * (s + 3) % 23 = 7 THEN 500 ELSE 200 END, i * (s + 7) % 101, i * (s + 13) % 4999 / 10.0
            FROM range(600) a(i), (SELECT s, 's' || s % 20 AS service, 'h' || s AS host FROM range(200) b(s))
            WHERE (i // 60 + s) % 5 > 0""";

    private static final List<String> QUERIES = List.of(
            "SELECT TIME_BUCKET('1h'), service, COUNT(DISTINCT host), SUM(calls), AVG(latency) FROM m GROUP BY 1, 2",
            "SELECT service, COUNT(*), SUM(calls) FROM m WHERE latency > 400 GROUP BY service",
            "SELECT TIME_BUCKET('1h'), status, COUNT(*), AVG(latency) FROM m GROUP BY 1, 2",
            "SELECT service, COUNT(DISTINCT host) AS n, MIN(latency), MAX(calls) FROM m GROUP BY 1 ORDER BY n DESC LIMIT 5",
            "SELECT TIME_BUCKET('5m'), MAX(latency) FROM m WHERE service = 's1' AND time < now() - INTERVAL '1h' GROUP BY 1",
            "SELECT COUNT(*) FROM m",
            "SELECT * FROM m WHERE host IN ('h1', 'h2') ORDER BY time DESC LIMIT 100");

    private final Thread thread = new Thread(this::runQuietly, "runfold-server-warm-up");
    private final long start = System.nanoTime();
    private final BooleanSupplier needless;
    private final int maxRounds;
    private volatile boolean closed;

    private ServerWarmUp(BooleanSupplier needless, int maxRounds) {
        this.needless = needless;
        this.maxRounds = maxRounds;
    }

    /** Runs in the background for a few seconds, or until it is {@code needless}. */
    static ServerWarmUp start(BooleanSupplier needless) {
        ServerWarmUp warmUp = new ServerWarmUp(needless, Integer.MAX_VALUE);
        warmUp.thread.setDaemon(true);
        warmUp.thread.start();
        return warmUp;
    }

    /** Asks each query once, on this thread, and raises what fails. */
    public static void runOnce() throws Exception {
        new ServerWarmUp(() -> false, 1).run();
    }

    /** Ends the warm-up, and waits until its directory is gone. */
    @Override
    public void close() {
        closed = true;
        Uninterruptibles.joinUninterruptibly(thread);
    }

    private void runQuietly() {
        try {
            WarmUp.start();
            run();
        } catch (Exception e) {
            LOG.debug("the warm-up failed, so the first queries are slower", e);
        }
    }

    private void run() throws Exception {
        Path directory = Files.createTempDirectory("runfold-warm-up");
        try (Engine engine = Engine.open(directory.resolve("data"), Settings.defaults())) {
            for (String sql : List.of(CREATE, INSERT)) {
                if (isEnded()) {
                    return;
                }
                engine.run(sql, Session.OWNER, List.of()).close();
            }
            serve(engine, directory.resolve("users"));
        } finally {
            DurableFiles.discard(directory);
        }
    }

    private void serve(Engine engine, Path users) throws Exception {
        String token = Secret.newToken();
        UsersFile.add(
                users, new UserEntry("warm-up", Secret.ofToken(token), List.of(new Grant(Right.READ, Group.PUBLIC))));
        ServerOptions options = new ServerOptions(
                "127.0.0.1", 0, null, null, users, false, new ServerOptions.Http(0, true), null, NEVER_SLOW);
        try (RunfoldServer server = RunfoldServer.start(engine, options);
                FlightClient client = FlightClient.builder(engine.allocator(), new Location(server.location()))
                        .build()) {
            URI http = URI.create(Objects.requireNonNull(server.httpLocation()));
            for (int round = 0; round < maxRounds && !isEnded() && (round == 0 || hasTime()); round++) {
                for (String query : QUERIES) {
                    // A new text is parsed and planned anew, as a user's first is.
                    askByFlight(client, token, query + " -- " + round / ROUNDS_PER_TEXT);
                }
                askByHttp(http, token, QUERIES.get(round % QUERIES.size()));
            }
        }
    }

    private boolean isEnded() {
        return closed || needless.getAsBoolean();
    }

    private boolean hasTime() {
        return System.nanoTime() - start < LENGTH.toNanos();
    }

    private static void askByFlight(FlightClient client, String token, String sql) throws Exception {
        try (FlightStream stream = client.getStream(
                new Ticket(sql.getBytes(StandardCharsets.UTF_8)),
                new CredentialCallOption(new BearerCredentialWriter(token)))) {
            while (stream.next()) {
                stream.getRoot().clear();
            }
        }
    }

    /** Asks on a plain socket, which no proxy setting can send elsewhere. */
    private static void askByHttp(URI server, String token, String sql) throws IOException {
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(server.getHost(), server.getPort()));
            String request = "POST /query HTTP/1.1\r\nHost: " + server.getAuthority() + "\r\nAuthorization: Bearer "
                    + token + "\r\nConnection: close\r\nContent-Length: " + sql.length() + "\r\n\r\n" + sql;
            socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            String response = new String(socket.getInputStream().readAllBytes(), StandardCharsets.US_ASCII);
            if (!response.startsWith("HTTP/1.1 200")) {
                throw new IOException(response);
            }
        }
    }
}
