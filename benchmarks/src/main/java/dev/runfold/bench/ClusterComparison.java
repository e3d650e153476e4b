package dev.runfold.bench;

import dev.runfold.bench.contender.Answer;
import dev.runfold.bench.contender.Contender;
import dev.runfold.bench.contender.ServerContender;
import dev.runfold.bench.workload.ApiCalls;
import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import dev.runfold.engine.storage.file.DurableFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What a cluster costs, when it has the same cores as one server. */
@Command(
        name = "benchmarks/run cluster",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        description =
                "Loads apikeys into one server and into a playground, checks that their answers agree, and times them.")
public final class ClusterComparison implements Callable<Integer> {

    @Option(names = "--nodes", description = "The playground's nodes.")
    private int nodes = 2;

    @Option(names = "--replicas", description = "How many more copies of each shard the playground keeps.")
    private int replicas;

    @Option(names = "--queries", description = "A regular expression for the names of the queries to run.")
    private String queries = ".*";

    @Option(names = "--scale", description = "A factor on the number of series.")
    private double scale = 1;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "How long the queries run before they are timed; every process has its own JIT.")
    private int warmUp = 20;

    @Option(
            names = "--keep",
            paramLabel = "DIR",
            description = "Keep the databases here, and use those that are there.")
    private @Nullable Path keep;

    public static void main(String[] args) {
        System.exit(new CommandLine(new ClusterComparison()).execute(args));
    }

    @Override
    public Integer call() throws Exception {
        Workload workload = ApiCalls.apikeys(scale, 7);
        List<Query> chosen = workload.queries().stream()
                .filter(query -> query.name().matches(queries))
                .toList();
        Path root = keep == null ? Files.createTempDirectory("runfold-benchmark") : keep;
        Map<Query, Answer> answers = new HashMap<>();
        try {
            List<Double> alone = time(List.of("serve"), root.resolve("server-" + scale), workload, chosen, answers);
            List<Double> together = time(
                    List.of("playground", "--nodes=" + nodes),
                    root.resolve(nodes + "-nodes-" + replicas + "-replicas-" + scale),
                    workload,
                    chosen,
                    answers);
            System.out.printf(
                    Locale.ROOT,
                    "| Query | One server, ms | A liaison and %d nodes, ms | Ratio |%n|---|---|---|---|%n",
                    nodes);
            for (int query = 0; query < chosen.size(); query++) {
                System.out.printf(
                        Locale.ROOT,
                        "| %s | %.1f | %.1f | %.2f |%n",
                        chosen.get(query).name(),
                        alone.get(query),
                        together.get(query),
                        together.get(query) / alone.get(query));
            }
        } finally {
            if (keep == null) {
                DurableFiles.discard(root);
            }
        }
        return 0;
    }

    private List<Double> time(
            List<String> command, Path directory, Workload workload, List<Query> chosen, Map<Query, Answer> answers)
            throws Exception {
        Path loaded = directory.resolveSibling(directory.getFileName() + ".loaded");
        try (BufferAllocator allocator = new RootAllocator();
                ServerContender server = new ServerContender(
                        Launcher.ofCheckout().command(command.toArray(String[]::new)),
                        directory,
                        workload,
                        allocator)) {
            if (!Files.exists(loaded)) {
                if (command.contains("playground")) {
                    server.execute("ALTER GROUP public SET (replicas = " + replicas + ")");
                }
                try (Dataset data = new Dataset(workload, false, allocator)) {
                    System.out.printf(
                            Locale.ROOT,
                            "%s loaded %,d points in %.1f s%n",
                            command.get(0),
                            data.rows(),
                            Timing.seconds(() -> server.load(data)));
                }
                server.settle();
                Files.createFile(loaded);
            }
            List<Contender.Asker> askers =
                    chosen.stream().map(query -> server.askers(query).get(0)).toList();
            for (int query = 0; query < chosen.size(); query++) {
                Answer answer = askers.get(query).answer();
                if (!answer.matches(
                        answers.computeIfAbsent(chosen.get(query), first -> answer),
                        chosen.get(query).ranked())) {
                    throw new IllegalStateException(
                            "the cluster's answer to " + chosen.get(query).name() + " is not the server's");
                }
            }
            for (long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(warmUp); System.nanoTime() < end; ) {
                for (Contender.Asker asker : askers) {
                    asker.run();
                }
            }
            List<Double> millis = new ArrayList<>();
            for (int query = 0; query < chosen.size(); query++) {
                millis.add(Timing.medianMillis(
                        askers.get(query),
                        Objects.requireNonNull(answers.get(chosen.get(query))).size()));
            }
            return millis;
        }
    }
}
