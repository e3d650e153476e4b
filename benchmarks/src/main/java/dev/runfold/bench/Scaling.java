package dev.runfold.bench;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.runfold.bench.contender.Contender.Asker;
import dev.runfold.bench.contender.RunfoldContender;
import dev.runfold.bench.workload.ApiCalls;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Times apikeys beside the same data with a tenth of the keys, and with ten times the days. */
public final class Scaling {
    private static final List<Workload> SIZES =
            List.of(ApiCalls.apikeys(0.1, 7), ApiCalls.apikeys(1, 7), ApiCalls.apikeys(1, 70));

    private record Cost(double millis, double mebibytes) {}

    private Scaling() {}

    public static void main(String[] args) throws Exception {
        Path root = Files.createTempDirectory("runfold-benchmark");
        List<RunfoldContender> engines = new ArrayList<>();
        try {
            for (Workload size : SIZES) {
                RunfoldContender engine = new RunfoldContender(
                        root.resolve("size-" + engines.size()),
                        size,
                        Runtime.getRuntime().availableProcessors());
                engines.add(engine);
                engine.generate();
                engine.settle();
            }
            report(engines);
        } finally {
            engines.forEach(RunfoldContender::close);
            MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static void report(List<RunfoldContender> engines) throws Exception {
        for (int size = 0; size < SIZES.size(); size++) {
            for (Query query : SIZES.get(size).queries()) {
                Timing.warmUp(engines.get(size).askers(query).get(0));
            }
        }
        System.out.println(
                "| Query | Time, 10 times the keys | Time, 10 times the days | Peak MiB, 7 days | Peak MiB, 70 days |");
        System.out.println("|---|--:|--:|--:|--:|");
        for (int query = 0; query < SIZES.get(0).queries().size(); query++) {
            List<Cost> costs = new ArrayList<>();
            for (int size = 0; size < SIZES.size(); size++) {
                costs.add(cost(engines.get(size), SIZES.get(size).queries().get(query)));
            }
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %.1f | %.1f | %s | %s |%n",
                    SIZES.get(0).queries().get(query).name(),
                    costs.get(1).millis() / costs.get(0).millis(),
                    costs.get(2).millis() / costs.get(1).millis(),
                    Results.figure(costs.get(1).mebibytes()),
                    Results.figure(costs.get(2).mebibytes()));
        }
    }

    private static Cost cost(RunfoldContender engine, Query query) throws Exception {
        Asker asker = engine.askers(query).get(0);
        return new Cost(
                Timing.medianMillis(asker, asker.run()),
                engine.usage(query.runfold()).peakBytes() / 1048576.0);
    }
}
