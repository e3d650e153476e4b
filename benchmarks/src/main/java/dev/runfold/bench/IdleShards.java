package dev.runfold.bench;

import dev.runfold.bench.contender.RunningServer;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.flight.FlightRuntimeException;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What many shards cost a cluster that nobody uses, and how long it takes to restart with them. */
@Command(
        name = "benchmarks/run idle",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        description =
                "Fills a playground of 3 nodes with groups of 4 shards and 3 copies, watches it idle, kills it, and times its restart.")
public final class IdleShards implements Callable<Integer> {

    private static final int NODES = 3;
    private static final int SERIES = 32;
    private static final Duration PATIENCE = Duration.ofMinutes(15);

    @Option(names = "--groups", description = "How many groups.")
    private int groups = 46;

    @Option(
            names = "--settle",
            paramLabel = "SECONDS",
            description = "From the last write until the nodes are watched.")
    private int settle = 45;

    @Option(names = "--watch", paramLabel = "SECONDS", description = "How long they are watched.")
    private int watch = 20;

    @Option(
            names = "--launcher",
            paramLabel = "FILE",
            description = "The runfold command of another release, to measure that.")
    private @Nullable Path script;

    public static void main(String[] args) {
        System.exit(new CommandLine(new IdleShards()).execute(args));
    }

    @Override
    public Integer call() throws Exception {
        Launcher launcher = script == null
                ? Launcher.ofCheckout()
                : new Launcher(script.toAbsolutePath().toString());
        Path root = Files.createTempDirectory("runfold-benchmark");
        try (BufferAllocator allocator = new RootAllocator()) {
            try (RunningServer server =
                    new RunningServer(launcher.command("playground", "--nodes=" + NODES), root, allocator)) {
                for (int group = 0; group < groups; group++) {
                    ask(server, "CREATE GROUP IF NOT EXISTS g" + group + " WITH (shards = 4, replicas = 2)");
                    ask(server, "CREATE MEASURE IF NOT EXISTS g" + group + ".m (k INT TAG, v INT, ENTITY (k))");
                    write(server, group, 0);
                }
                Thread.sleep(Duration.ofSeconds(settle).toMillis());
                List<ProcessHandle> nodes = server.process().descendants().toList();
                watch(nodes);
                nodes.forEach(ProcessHandle::destroyForcibly);
                server.process().destroyForcibly();
                nodes.forEach(node -> node.onExit().join());
            }
            restart(launcher, root, allocator);
        } finally {
            DurableFiles.discard(root);
        }
        return 0;
    }

    private void watch(List<ProcessHandle> nodes) throws IOException, InterruptedException {
        List<Duration> before = nodes.stream().map(IdleShards::cpu).toList();
        long began = System.nanoTime();
        Thread.sleep(Duration.ofSeconds(watch).toMillis());
        double nanos = (double) (System.nanoTime() - began);
        for (int node = 0; node < nodes.size(); node++) {
            try (Stream<Path> threads =
                    Files.list(Path.of("/proc", Long.toString(nodes.get(node).pid()), "task"))) {
                System.out.printf(
                        Locale.ROOT,
                        "an idle node: %.3f of a core, %d threads%n",
                        (double) cpu(nodes.get(node)).minus(before.get(node)).toNanos() / nanos,
                        threads.count());
            }
        }
    }

    /** Starts each process by itself, since the playground of an earlier release gives its nodes only a minute. */
    private void restart(Launcher launcher, Path root, BufferAllocator allocator) throws Exception {
        Properties layout = new Properties();
        layout.load(new StringReader(Files.readString(root.resolve("playground"))));
        String seeds = IntStream.rangeClosed(1, NODES)
                .mapToObj(node -> "127.0.0.1:" + layout.getProperty("port." + node))
                .collect(Collectors.joining(",", "--seeds=", ""));
        List<Process> nodes = new ArrayList<>();
        long began = System.nanoTime();
        try {
            for (int node = 1; node <= NODES; node++) {
                Path data = root.resolve("node-" + node);
                String port = layout.getProperty("port." + node);
                nodes.add(new ProcessBuilder(launcher.command(
                                "node", "--data=" + data, "--name=node-" + node, "--port=" + port, seeds))
                        .redirectErrorStream(true)
                        .redirectOutput(data.resolve("log").toFile())
                        .start());
            }
            for (int node = 1; node <= NODES; node++) {
                awaitServing(nodes.get(node - 1), root.resolve("node-" + node).resolve("log"));
            }
            report("every node serves", began);
            try (RunningServer liaison = new RunningServer(launcher.command("liaison", seeds), null, allocator)) {
                checkAll(liaison, SERIES);
                report("every shard has been read", began);
                for (int group = 0; group < groups; group++) {
                    write(liaison, group, 1);
                }
                report("every shard has been written", began);
                checkAll(liaison, 2 * SERIES);
            }
        } finally {
            nodes.forEach(node -> node.destroyForcibly().onExit().join());
        }
    }

    private static void awaitServing(Process node, Path log) throws IOException, InterruptedException {
        while (!Files.readString(log).contains("serves its cluster")) {
            if (node.waitFor(50, TimeUnit.MILLISECONDS)) {
                throw new IOException("a node did not start: " + Files.readString(log));
            }
        }
    }

    private void checkAll(RunningServer server, long points) throws Exception {
        for (int group = 0; group < groups; group++) {
            long found = ask(server, "SELECT k FROM g" + group + ".m");
            if (found != points) {
                throw new IllegalStateException("group g" + group + " has " + found + " points of " + points);
            }
        }
    }

    private static void write(RunningServer server, int group, int minute) throws Exception {
        ask(
                server,
                IntStream.range(0, SERIES)
                        .mapToObj(series -> "('2026-01-01 00:0" + minute + "', " + series + ", 1)")
                        .collect(Collectors.joining(", ", "INSERT INTO g" + group + ".m VALUES ", "")));
    }

    /** Repeats a statement until it succeeds, and counts its rows. */
    private static long ask(RunningServer server, String sql) throws Exception {
        for (long began = System.nanoTime(); ; Thread.sleep(200)) {
            AtomicLong rows = new AtomicLong();
            try {
                server.ask(sql, batch -> rows.addAndGet(batch.getRowCount()));
                return rows.get();
            } catch (FlightRuntimeException e) {
                if (System.nanoTime() - began > PATIENCE.toNanos()) {
                    throw e;
                }
                System.err.println("trying again: " + e.getMessage());
            }
        }
    }

    private static void report(String what, long began) {
        Duration used =
                ProcessHandle.current().descendants().map(IdleShards::cpu).reduce(Duration.ZERO, Duration::plus);
        System.out.printf(
                Locale.ROOT,
                "after the restart, %s: %.1f s, and %.1f s of CPU%n",
                what,
                (System.nanoTime() - began) / 1e9,
                used.toMillis() / 1e3);
    }

    private static Duration cpu(ProcessHandle process) {
        return process.info().totalCpuDuration().orElseThrow();
    }
}
