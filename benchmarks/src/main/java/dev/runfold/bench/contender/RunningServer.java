package dev.runfold.bench.contender;

import com.google.common.base.Splitter;
import dev.runfold.cli.Main;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** A server or a playground in other processes, with a Flight client. Closing it sends SIGTERM and waits. */
public final class RunningServer implements AutoCloseable {
    private static final String LISTENING = "listening on ";

    private static final String HTTP = "HTTP on ";

    private final Process process;
    private int httpPort;
    private final URI address;
    private final FlightClient client;

    /** {@code command} starts {@code serve} or {@code playground}, and lacks only the directory and the port. A {@code liaison} has no directory. */
    public RunningServer(List<String> command, @Nullable Path directory, BufferAllocator allocator) throws IOException {
        List<String> line = new ArrayList<>(command);
        line.addAll(List.of("--port", "0"));
        if (directory != null) {
            line.addAll(List.of("--data", directory.toString()));
        }
        process = new ProcessBuilder(line).start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        BufferedReader log = process.errorReader();
        String location = "";
        while (!location.startsWith(LISTENING) && !location.startsWith("error")) {
            location = Objects.requireNonNullElse(log.readLine(), "error: it ended");
            if (location.startsWith(HTTP)) {
                httpPort = URI.create(location.substring(HTTP.length())).getPort();
            }
        }
        if (!location.startsWith(LISTENING)) {
            throw new IOException("the server did not start: " + location);
        }
        // A full pipe would stop the server at its next warning.
        Thread warnings = new Thread(() -> log.lines().forEach(System.err::println));
        warnings.setDaemon(true);
        warnings.start();
        address = URI.create(location.substring(LISTENING.length()));
        client = FlightClient.builder(allocator, new Location(address)).build();
    }

    /** The command line that runs this build with a heap such as {@code 1g}, on as many cores as this process has. */
    public static List<String> thisBuild(String heap, List<String> arguments) {
        List<String> line = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heap,
                "-XX:ActiveProcessorCount=" + Runtime.getRuntime().availableProcessors(),
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "--add-exports=java.base/jdk.internal.module=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        line.addAll(arguments);
        return line;
    }

    /** {@code serve} of this build with a heap of 1 GiB. The property {@code server.options} adds JVM options. */
    public static List<String> serve() {
        List<String> command = thisBuild("1g", List.of("serve"));
        command.addAll(2, Splitter.on(' ').omitEmptyStrings().splitToList(System.getProperty("server.options", "")));
        return command;
    }

    public FlightClient client() {
        return client;
    }

    public int port() {
        return address.getPort();
    }

    public int httpPort() {
        return httpPort;
    }

    public ProcessHandle process() {
        return process.toHandle();
    }

    public void ask(String sql, Consumer<VectorSchemaRoot> batches) throws Exception {
        try (FlightStream stream = client.getStream(new Ticket(sql.getBytes(StandardCharsets.UTF_8)))) {
            while (stream.next()) {
                batches.accept(stream.getRoot());
            }
        }
    }

    @Override
    public void close() {
        try {
            client.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        // Through the handle, which leaves the log's pipe open for its last words.
        process.toHandle().destroy();
        process.onExit().join();
    }
}
