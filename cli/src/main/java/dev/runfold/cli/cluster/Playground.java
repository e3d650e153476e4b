package dev.runfold.cli.cluster;

import com.google.common.net.HostAndPort;
import dev.runfold.cli.console.Console;
import dev.runfold.cli.console.Invocation;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.ClusterSecret;
import dev.runfold.cluster.net.ClusterTls;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.state.Placer;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.backend.DirectoryLock;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The node processes of a playground. One that ends stays down. */
final class Playground {

    /** After this long the playground goes on with the nodes that serve, if any does. */
    private static final Duration START_LIMIT = Duration.ofMinutes(1);

    private static final Duration STOP_LIMIT = Duration.ofSeconds(20);

    private final Path root;
    private final Console console;
    private final Class<?> mainClass;
    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private @Nullable DirectoryLock lock;
    private boolean resumed;
    private volatile boolean ready;
    private volatile boolean stopping;

    Playground(Path root, Invocation invocation) {
        this.root = root;
        console = invocation.console();
        mainClass = invocation.mainClass();
    }

    /** Starts the processes, and returns their addresses and secret. */
    synchronized Seeds start(@Nullable Integer nodes, List<String> labels) {
        try {
            lock = DirectoryLock.acquire(root);
            resumed = Files.exists(root.resolve("playground"));
            PlaygroundLayout layout = new PlaygroundLayout(root.resolve("playground"), nodes, labels);
            ClusterTls tls = secret();
            List<HostAndPort> seeds = IntStream.rangeClosed(1, layout.nodes())
                    .mapToObj(layout::address)
                    .toList();
            for (int node = 1; node <= layout.nodes(); node++) {
                Path directory = directory(node);
                Files.createDirectories(directory);
                List<String> arguments = new ArrayList<>(List.of(
                        "node",
                        "--data",
                        directory.toString(),
                        "--name",
                        "node-" + node,
                        "--port",
                        Integer.toString(layout.address(node).getPort()),
                        "--seeds",
                        seeds.stream().map(HostAndPort::toString).collect(Collectors.joining(","))));
                if (!tls.key().equals(ClusterSecret.defaultFile())) {
                    arguments.add("--cluster-secret=" + tls.key());
                }
                if (!layout.labels(node).isEmpty()) {
                    arguments.add("--labels=" + layout.labels(node));
                }
                Process process = new ProcessBuilder(command(arguments, layout.nodes()))
                        .redirectErrorStream(true)
                        .redirectOutput(directory.resolve("log").toFile())
                        .start();
                processes.add(process);
                Files.writeString(directory.resolve("pid"), process.pid() + "\n");
                console.note("node-" + node + " has pid " + process.pid() + ": runfold " + String.join(" ", arguments));
            }
            return ClusterOptions.seeds(seeds, tls);
        } catch (IOException e) {
            throw DurableFiles.unwritable(root, e);
        }
    }

    /** Waits until the nodes serve, and the catalog has all its voters. A playground that resumes may lack some. */
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the notes.
    void awaitReady(Seeds seeds) {
        awaitNodes();
        try (Cluster cluster = seeds.connect(Backoff.DEFAULT_LIMIT)) {
            Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
            while (!hasItsVoters(cluster) && backoff.again()) {
                cluster.recheck(cluster.allPeers());
            }
        }
        for (int node = 1; node <= processes.size(); node++) {
            int number = node;
            processes.get(node - 1).onExit().thenRun(() -> {
                if (!stopping) {
                    console.note(
                            "node-" + number + " has ended, and stays down; its log ends with: " + lastLogLine(number));
                }
            });
        }
        ready = true;
    }

    /** Once the playground is ready, the liaison stops it instead, after finishing its calls. */
    void stopIfStarting() {
        if (!ready) {
            stop();
        }
    }

    synchronized void stop() {
        stopping = true;
        processes.forEach(Process::destroy);
        CompletableFuture.allOf(processes.stream().map(Process::onExit).toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> true)
                .completeOnTimeout(false, STOP_LIMIT.toSeconds(), TimeUnit.SECONDS)
                .join();
        for (int node = 1; node <= processes.size(); node++) {
            processes.get(node - 1).destroyForcibly().onExit().join();
            DurableFiles.discard(directory(node).resolve("pid"));
        }
        processes.clear();
        try {
            if (lock != null) {
                lock.close();
                lock = null;
            }
        } catch (IOException e) {
            throw DurableFiles.unwritable(root, e);
        }
    }

    static RunfoldException refusal(String message) {
        return new RunfoldException(ErrorCode.FAILED_PRECONDITION, message);
    }

    /** The user's secret, which other commands find by themselves, or the playground's own if there is no home. */
    private ClusterTls secret() {
        Path shared = ClusterSecret.defaultFile();
        boolean usable = Files.exists(shared)
                || Files.isWritable(shared.toAbsolutePath().resolveSibling(".").normalize());
        return ClusterTls.ofSecret(usable ? shared : root.resolve("secret"));
    }

    private void awaitNodes() {
        long began = System.nanoTime();
        boolean told = false;
        for (Backoff backoff = new Backoff(ChronoUnit.FOREVER.getDuration()); ; backoff.again()) {
            List<String> starting = new ArrayList<>();
            int alive = 0;
            for (int node = 1; node <= processes.size(); node++) {
                if (processes.get(node - 1).isAlive()) {
                    alive++;
                    if (!log(node).contains(NodeCommand.READY)) {
                        starting.add("node-" + node);
                    }
                } else if (!resumed || (node == processes.size() && alive == 0)) {
                    throw refusal("node-" + node + " did not start: " + lastLogLine(node));
                }
            }
            long waited = System.nanoTime() - began;
            if (starting.isEmpty() || (starting.size() < alive && waited > START_LIMIT.toNanos())) {
                return;
            }
            if (!told && waited > Backoff.DEFAULT_LIMIT.toNanos()) {
                console.note("waiting for the nodes: still starting are " + String.join(", ", starting));
                told = true;
            }
        }
    }

    private static boolean hasItsVoters(Cluster cluster) {
        Topology topology = cluster.latest();
        Placement catalog = topology.catalogPlacement();
        return catalog.getSettled()
                && catalog.getMembersCount()
                        >= Math.min(Placer.CATALOG_VOTERS, cluster.allPeers().size());
    }

    /** This JVM's own options come last, so that an -Xmx among them wins. */
    private List<String> command(List<String> arguments, int nodes) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("-XX:MaxRAMPercentage=" + Math.min(25.0, 50.0 / nodes));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass.getName()));
        command.addAll(arguments);
        command.add("--stop-with-parent");
        return command;
    }

    private Path directory(int node) {
        return root.resolve("node-" + node);
    }

    private String lastLogLine(int node) {
        return log(node).lines().reduce("nothing", (earlier, later) -> later);
    }

    private String log(int node) {
        try {
            return Files.readString(directory(node).resolve("log"));
        } catch (IOException e) {
            return "";
        }
    }
}
