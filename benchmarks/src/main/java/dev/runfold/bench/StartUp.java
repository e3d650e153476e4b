package dev.runfold.bench;

import com.google.common.base.Verify;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.math.Quantiles;
import dev.runfold.bench.contender.Answer;
import dev.runfold.bench.contender.Contender;
import dev.runfold.bench.contender.FlightAccess;
import dev.runfold.bench.contender.RunfoldContender;
import dev.runfold.bench.contender.RunningServer;
import dev.runfold.bench.workload.ApiCalls;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/**
 * Times what a start costs, on apikeys: {@code runfold query} for a count, and each query as the first of a server that began
 * to listen 5 s before. An argument names another launcher, such as an earlier release's, whose count is timed in turns.
 */
public final class StartUp {
    private static final int COUNT_RUNS = 5;
    private static final long IDLE_MILLIS = 5000;
    private static final List<String> FIRST_QUERIES = List.of("Q4", "Q6", "Q7");

    private StartUp() {}

    public static void main(String[] args) throws Exception {
        List<Launcher> launchers = Stream.concat(
                        Stream.of(Launcher.ofCheckout()), Stream.of(args).map(Launcher::new))
                .toList();
        Path root = Files.createTempDirectory("runfold-benchmark");
        try {
            timeCounts(launchers, root);
            timeFirstQueries(launchers.get(0), root.resolve("served"));
        } finally {
            MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static void timeCounts(List<Launcher> launchers, Path root) throws Exception {
        IntFunction<String> data = at -> "--data=" + root.resolve("counted-" + at);
        double[][] seconds = new double[launchers.size()][COUNT_RUNS];
        for (int at = 0; at < launchers.size(); at++) {
            launchers.get(at).run("demo", data.apply(at));
        }
        Set<String> answers = new HashSet<>();
        for (int run = 0; run < COUNT_RUNS; run++) {
            for (int at = 0; at < launchers.size(); at++) {
                Launcher launcher = launchers.get(at);
                String[] count = {"query", data.apply(at), "SELECT COUNT(*) AS n FROM runfold_demo.api_calls"};
                seconds[at][run] = Timing.seconds(() -> answers.add(launcher.run(count)));
            }
        }
        Verify.verify(answers.size() == 1, "the counts differ: %s", answers);
        for (int at = 0; at < launchers.size(); at++) {
            System.out.printf(
                    Locale.ROOT,
                    "%s query: %.2f s%n",
                    launchers.get(at).script(),
                    Quantiles.median().compute(seconds[at]));
        }
    }

    private static void timeFirstQueries(Launcher launcher, Path directory) throws Exception {
        Workload workload = ApiCalls.apikeys(1, 7);
        List<Query> queries = workload.queries().stream()
                .filter(query -> FIRST_QUERIES.contains(query.name()))
                .toList();
        BufferAllocator allocator = new RootAllocator();
        List<Answer> expected = new ArrayList<>();
        try (RunfoldContender runfold =
                new RunfoldContender(directory, workload, Runtime.getRuntime().availableProcessors())) {
            runfold.generate();
            runfold.settle();
            // This also warms the client, whose start is not what is timed.
            try (FlightAccess flight = new FlightAccess(runfold.engine(), allocator)) {
                for (Query query : queries) {
                    expected.add(flight.askers(query).get(0).answer());
                }
            }
        }
        for (int at = 0; at < queries.size(); at++) {
            Query query = queries.get(at);
            try (RunningServer server = new RunningServer(launcher.command("serve"), directory, allocator)) {
                Contender.Asker asker = FlightAccess.asker(server.client(), query);
                Thread.sleep(IDLE_MILLIS);
                double first = 1000 * Timing.seconds(asker::run);
                Verify.verify(asker.answer().matches(expected.get(at), query.ranked()), "%s differs", query.name());
                Timing.warmUp(asker);
                Timing.warmUp(asker);
                double warm = Timing.medianMillis(asker, expected.get(at).size());
                System.out.printf(Locale.ROOT, "%s: first %.0f ms, warm %.0f ms%n", query.name(), first, warm);
            }
        }
    }
}
