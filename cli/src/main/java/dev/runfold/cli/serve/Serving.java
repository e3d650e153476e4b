package dev.runfold.cli.serve;

import com.google.common.primitives.Ints;
import dev.runfold.cli.console.Amounts;
import dev.runfold.cli.console.Console;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.report.Printable;
import dev.runfold.server.RunfoldServer;
import dev.runfold.server.ServerOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** The options and the life of a command that serves an engine to clients. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class Serving {

    /** This logger warns whenever a client leaves in mid-result. The reference keeps its level from being lost. */
    private static final Logger TRANSPORT_LOG = Logger.getLogger("io.grpc.netty");

    @Option(
            names = "--host",
            paramLabel = "HOST",
            defaultValue = "127.0.0.1",
            description = "The address to listen on. Any but loopback needs --users, and TLS.")
    private String host;

    @Option(names = "--port", paramLabel = "PORT", defaultValue = "17912", description = "0 picks a free port.")
    private int port;

    @Option(
            names = "--http-port",
            paramLabel = "PORT",
            description = "For collectors and /query; 'none' turns it off. Default: the port plus 1000.")
    private @Nullable String httpPort;

    @Option(
            names = "--query-memory",
            paramLabel = "SIZE",
            defaultValue = "256MiB",
            converter = Amounts.Size.class,
            description = "The memory that one query may use.")
    private long queryMemory;

    @Option(
            names = "--spill-limit",
            paramLabel = "SIZE",
            converter = Amounts.Size.class,
            description = "The disk space that all queries may spill to. Default: half of the free space.")
    private @Nullable Long spillLimit;

    @Option(
            names = "--query-timeout",
            paramLabel = "TIME",
            defaultValue = "5m",
            converter = Amounts.Time.class,
            description = "How long a query may run, the reading of its result included.")
    private Duration queryTimeout;

    @Option(names = "--tls-cert", paramLabel = "FILE", description = "A PEM certificate chain; turns TLS on.")
    private @Nullable Path certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "The certificate's PEM key, in PKCS #8 form.")
    private @Nullable Path key;

    @Option(
            names = "--users",
            paramLabel = "FILE",
            description = "Who may connect, and their rights; see 'runfold user'. Read again when it changes.")
    private @Nullable Path users;

    @Option(names = "--allow-clear-passwords", description = "Accept credentials from a network without TLS.")
    private boolean allowClearPasswords;

    @Option(
            names = "--metrics-port",
            paramLabel = "PORT",
            description = "Also serve /metrics on a port that has no data.")
    private @Nullable Integer metricsPort;

    @Option(
            names = "--slow-query",
            paramLabel = "TIME",
            defaultValue = "5s",
            converter = Amounts.Time.class,
            description = "Log the statements that take this long.")
    private Duration slowQuery;

    @Option(
            names = "--no-warm-up",
            description = "Do not run queries on generated data at the start; first queries are then slower.")
    private boolean noWarmUp;

    /** Serves until the process is told to stop, and runs {@code afterwards} once the engine is closed. */
    public int serve(Function<Settings, Engine> engines, Runnable afterwards, Console console)
            throws InterruptedException {
        TRANSPORT_LOG.setLevel(Level.SEVERE);
        ServerOptions options = new ServerOptions(
                host, port, certificate, key, users, allowClearPasswords, http(), metricsPort, slowQuery);
        // Refused before the engine makes or locks anything.
        options.safeAddress();
        Settings settings = Settings.defaults().withQueryMemory(queryMemory).withQueryTimeout(queryTimeout);
        Engine engine = engines.apply(spillLimit == null ? settings : settings.withSpillLimit(spillLimit));
        RunfoldServer server;
        try {
            server = RunfoldServer.start(engine, options);
        } catch (RuntimeException e) {
            engine.close();
            throw e;
        }
        GracefulShutdown.onSignal(console, () -> {
            console.note("stopping: finishing the calls in progress");
            try (engine) {
                server.close();
            } finally {
                afterwards.run();
            }
        });
        if (!noWarmUp) {
            server.warmUp();
        }
        if (server.metricsLocation() != null) {
            console.note("metrics on " + server.metricsLocation());
        }
        if (server.httpLocation() != null) {
            console.note("HTTP on " + server.httpLocation());
        }
        console.note("listening on " + server.location());
        new CountDownLatch(1).await();
        return ExitCode.OK;
    }

    private ServerOptions.@Nullable Http http() {
        if (httpPort == null) {
            return ServerOptions.Http.beside(port);
        }
        if (httpPort.equals("none")) {
            return null;
        }
        Integer number = Ints.tryParse(httpPort);
        if (number == null) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "--http-port must be a number or none, found " + Printable.quote(httpPort));
        }
        return new ServerOptions.Http(number, true);
    }
}
