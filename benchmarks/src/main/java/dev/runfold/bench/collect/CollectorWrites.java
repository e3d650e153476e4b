package dev.runfold.bench.collect;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.runfold.bench.workload.CpuOnly;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Sends the same bodies to each server, one server at a time, and checks afterwards that it has every row. */
@Command(
        name = "collectors",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        description = "Times line protocol and remote write, on the shape of TSBS's cpu-only case.")
public final class CollectorWrites implements Callable<Integer> {
    /** The first fifth of the bodies is not timed: it makes the series, and has the JVMs compile. */
    private static final int WARM_UP_PART = 5;

    private enum Server {
        RUNFOLD("Runfold", true),
        QUESTDB("QuestDB", false),
        QUESTDB_SYNC("QuestDB, `cairo.commit.mode=sync`", true),
        VICTORIA("VictoriaMetrics", false);

        final String title;
        final boolean syncs;

        Server(String title, boolean syncs) {
            this.title = title;
            this.syncs = syncs;
        }

        boolean takes(Protocol protocol) {
            return protocol == Protocol.LINES || this == RUNFOLD || this == VICTORIA;
        }

        Receiver start(Path directory) throws IOException, InterruptedException {
            return switch (this) {
                case RUNFOLD -> new RunfoldReceiver(directory);
                case QUESTDB, QUESTDB_SYNC -> new QuestDbReceiver(directory, syncs);
                case VICTORIA -> new VictoriaReceiver(directory);
            };
        }
    }

    @Option(names = "--protocols", split = ",", description = "Of lines and remote_write.")
    private List<Protocol> protocols = List.of(Protocol.values());

    @Option(names = "--servers", split = ",", description = "victoria needs victoria-metrics on the PATH.")
    private List<Server> servers = List.of(Server.values());

    @Option(names = "--hosts", description = "Each has ten tags and ten fields.")
    private int hosts = 4000;

    @Option(names = "--lines", description = "How many lines to send.")
    private int lines = 6_000_000;

    @Option(names = "--samples", description = "How many samples to send by remote write.")
    private int samples = 24_000_000;

    @Option(names = "--batch", description = "The lines or samples in a request.")
    private int batch = 10_000;

    @Option(names = "--connections", description = "How many requests are under way at once.")
    private int connections = 4;

    public static void main(String[] arguments) {
        System.exit(run(arguments));
    }

    static int run(String... arguments) {
        return new CommandLine(new CollectorWrites())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments);
    }

    @Override
    public Integer call() throws Exception {
        List<String> fields = Protocol.fields(new CpuOnly(hosts, 1));
        for (Protocol protocol : protocols) {
            int steps = (protocol == Protocol.LINES ? lines : samples / fields.size()) / hosts;
            List<Protocol.Body> bodies = protocol.bodies(new CpuOnly(hosts, steps), batch);
            System.out.printf(
                    "%n| %s, %s a second | Syncs | Acknowledged | Visible to queries | CPU µs each |%n|---|---|--:|--:|--:|%n",
                    protocol.title, protocol.unit);
            for (Server server : servers) {
                if (server.takes(protocol)) {
                    measure(server, protocol, bodies, fields);
                }
            }
        }
        return 0;
    }

    private void measure(Server server, Protocol protocol, List<Protocol.Body> bodies, List<String> fields)
            throws Exception {
        List<Protocol.Body> warmUp = bodies.subList(0, bodies.size() / WARM_UP_PART);
        List<Protocol.Body> timed = bodies.subList(warmUp.size(), bodies.size());
        Path directory = Files.createTempDirectory("runfold-collectors");
        try (Receiver receiver = server.start(directory)) {
            Sender.send(protocol, warmUp, receiver.port(), connections);
            receiver.awaitVisible(units(warmUp));

            Duration cpuBefore = cpu(receiver);
            long start = System.nanoTime();
            Sender.send(protocol, timed, receiver.port(), connections);
            long acknowledged = System.nanoTime() - start;
            receiver.awaitVisible(units(bodies));
            long visible = System.nanoTime() - start;
            long cpuNanos = cpu(receiver).minus(cpuBefore).toNanos();

            long stored = receiver.count(protocol, fields);
            if (stored != units(bodies)) {
                throw new IllegalStateException(
                        server.title + " has " + stored + " of " + units(bodies) + " " + protocol.unit);
            }
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %s | %,.0f | %,.0f | %.2f |%n",
                    server.title,
                    server.syncs ? "yes" : "no",
                    units(timed) * 1e9 / acknowledged,
                    units(timed) * 1e9 / visible,
                    cpuNanos / 1e3 / units(timed));
        } finally {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static long units(List<Protocol.Body> bodies) {
        return bodies.stream().mapToLong(Protocol.Body::units).sum();
    }

    private static Duration cpu(Receiver receiver) {
        return receiver.process().info().totalCpuDuration().orElse(Duration.ZERO);
    }
}
