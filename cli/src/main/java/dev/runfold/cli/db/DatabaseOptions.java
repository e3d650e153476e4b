package dev.runfold.cli.db;

import com.google.common.net.InetAddresses;
import dev.runfold.cli.console.Amounts;
import dev.runfold.cli.console.Console;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.Verification;
import dev.runfold.engine.catalog.Group;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Objects;
import org.apache.arrow.flight.Location;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which database a command works on. No secret is ever an argument, where others could see it. */
public final class DatabaseOptions {
    private static final int DEFAULT_PORT = 17912;
    private static final String PASSWORD = "RUNFOLD_PASSWORD";
    private static final String TOKEN = "RUNFOLD_TOKEN";

    @Option(names = "--data", paramLabel = "DIR", description = "The database to open. Default: ./runfold-data.")
    private @Nullable Path data;

    @Option(names = "--group", description = "The group of measures named without one. Default: public.")
    private @Nullable String group;

    @Option(
            names = "--query-memory",
            paramLabel = "SIZE",
            converter = Amounts.Size.class,
            description = "The memory of one query, with --data. Default: 256MiB.")
    private @Nullable Long queryMemory;

    @Option(
            names = "--spill-limit",
            paramLabel = "SIZE",
            converter = Amounts.Size.class,
            description = "The disk space that queries may spill to, with --data. Default: half of the free space.")
    private @Nullable Long spillLimit;

    @Option(
            names = "--query-timeout",
            paramLabel = "TIME",
            converter = Amounts.Time.class,
            description = "The time of one query, with --data. Default: 5m.")
    private @Nullable Duration queryTimeout;

    @Option(
            names = "--connect",
            paramLabel = "URL",
            description = "Use a server instead: grpc://host[:port], or grpc+tls://host[:port]. A bearer token"
                    + " comes from " + TOKEN + ".")
    private @Nullable String connect;

    @Option(names = "--user", description = "The user, whose password comes from " + PASSWORD + " or a prompt.")
    private @Nullable String user;

    @Option(names = "--token-file", paramLabel = "FILE", description = "A file that holds a bearer token.")
    private @Nullable Path tokenFile;

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            description = "PEM certificates to trust, instead of the system's.")
    private @Nullable Path tlsCa;

    @Option(names = "--allow-clear-passwords", description = "Send a password or token to another host without TLS.")
    private boolean allowClearPasswords;

    public String group() {
        return group == null ? Group.PUBLIC : group;
    }

    /** Null unless the user named one. */
    public @Nullable String givenGroup() {
        return group;
    }

    public Database open(Console console) throws IOException {
        Database server = connect(console);
        return server == null ? embedded(console) : server;
    }

    /** Null if the options name a {@link #directory()}. */
    public @Nullable FlightDatabase connect(Console console) throws IOException {
        if (connect == null) {
            require(
                    user == null && tokenFile == null && tlsCa == null,
                    "--user, --token-file and --tls-ca need --connect");
            return null;
        }
        require(data == null, "give --data or --connect, not both");
        require(
                queryMemory == null && spillLimit == null && queryTimeout == null,
                "a server sets its own limits; give --query-memory, --spill-limit and --query-timeout to serve");
        URI url = parse(connect);
        boolean tls = url.getScheme().equals("grpc+tls");
        require(tls || tlsCa == null, "--tls-ca needs a URL that starts with grpc+tls://");
        boolean hasSecret =
                user != null || tokenFile != null || !variable(console, TOKEN).isEmpty();
        require(
                !hasSecret || tls || allowClearPasswords || isLoopback(url.getHost()),
                "the password or token would travel to " + url.getHost() + " in the clear; use grpc+tls://, or add"
                        + " --allow-clear-passwords");
        int port = url.getPort() < 0 ? DEFAULT_PORT : url.getPort();
        Location location =
                tls ? Location.forGrpcTls(url.getHost(), port) : Location.forGrpcInsecure(url.getHost(), port);
        return FlightDatabase.connect(location, tlsCa == null ? null : read(tlsCa), authorization(console), group());
    }

    /** As {@link #open}, but a mistyped directory does not become a new, empty database. */
    public Database openExisting(Console console) throws IOException {
        if (connect == null) {
            Verification.requireDatabase(directory());
        }
        return open(console);
    }

    public Path directory() {
        return Objects.requireNonNullElse(data, Path.of("runfold-data"));
    }

    private Database embedded(Console console) {
        Settings settings = Settings.defaults();
        settings = queryMemory == null ? settings : settings.withQueryMemory(queryMemory);
        settings = spillLimit == null ? settings : settings.withSpillLimit(spillLimit);
        settings = queryTimeout == null ? settings : settings.withQueryTimeout(queryTimeout);
        boolean existed = Files.exists(directory().resolve("catalog"));
        Engine engine = Engine.open(directory(), settings);
        // Else a mistyped path, or another working directory, would look like lost data.
        if (!existed && console.errIsTerminal()) {
            console.note(
                    "Started a new database in " + directory().toAbsolutePath().normalize());
        }
        return new EmbeddedDatabase(engine, new Session(group(), Session.OWNER.rights()));
    }

    private @Nullable String authorization(Console console) throws IOException {
        if (user != null) {
            require(tokenFile == null, "give --user or --token-file, not both");
            String pair = user + ":" + password(console);
            return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(StandardCharsets.UTF_8));
        }
        String token = (tokenFile == null
                        ? variable(console, TOKEN)
                        : new String(read(tokenFile), StandardCharsets.UTF_8))
                .strip();
        require(token.matches("[!-~]*"), "the token must be one word of ASCII characters");
        return token.isEmpty() ? null : "Bearer " + token;
    }

    @SuppressWarnings("SystemConsoleNull")
    private String password(Console console) {
        String password = variable(console, PASSWORD);
        if (!password.isEmpty()) {
            return password;
        }
        java.io.Console terminal = console.inIsTerminal() ? System.console() : null;
        char[] typed = terminal == null ? null : terminal.readPassword("Password for %s: ", user);
        if (typed == null) {
            throw invalid("--user needs a password: set " + PASSWORD + ", or run in a terminal to be asked");
        }
        return new String(typed);
    }

    private static byte[] read(Path file) throws IOException {
        require(!Files.isDirectory(file), file + " is a directory, not a file");
        return Files.readAllBytes(file);
    }

    private static String variable(Console console, String name) {
        return console.environment().getOrDefault(name, "");
    }

    /** The message leaves the URL out, since a wrong one may hold a password. */
    private static URI parse(String text) {
        String expected = "--connect takes grpc://host[:port] or grpc+tls://host[:port]; a user goes in --user";
        try {
            URI url = new URI(text.contains("://") ? text : "grpc://" + text);
            require(
                    url.getHost() != null
                            && url.getUserInfo() == null
                            && url.getPort() < 1 << 16
                            && url.getPath().length() <= 1
                            && url.getScheme().matches("grpc(\\+tcp|\\+tls)?"),
                    expected);
            return url;
        } catch (URISyntaxException e) {
            throw invalid(expected);
        }
    }

    private static boolean isLoopback(String host) {
        return host.equals("localhost")
                || (InetAddresses.isUriInetAddress(host)
                        && InetAddresses.forUriString(host).isLoopbackAddress());
    }

    private static void require(boolean holds, String message) {
        if (!holds) {
            throw invalid(message);
        }
    }

    private static RunfoldException invalid(String message) {
        return new RunfoldException(ErrorCode.FAILED_PRECONDITION, message);
    }
}
