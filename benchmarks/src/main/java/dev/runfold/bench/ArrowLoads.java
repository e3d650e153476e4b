package dev.runfold.bench;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.runfold.bench.contender.DuckDbContender;
import dev.runfold.bench.contender.RunfoldContender;
import dev.runfold.bench.workload.ApiCalls;
import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/**
 * Times durable loads of apikeys from Arrow batches in memory, beside DuckDB: all batches in one transaction, and each in one
 * of its own. The first round also waits for the JVM's compiler. The argument is the days, 3 by default.
 */
public final class ArrowLoads {
    private static final int ROUNDS = 3;

    private ArrowLoads() {}

    public static void main(String[] args) throws Exception {
        Workload workload = ApiCalls.apikeys(1, args.length > 0 ? Integer.parseInt(args[0]) : 3);
        BufferAllocator allocator = new RootAllocator();
        try (Dataset data = new Dataset(workload, true, allocator)) {
            System.out.printf(
                    Locale.ROOT,
                    "%,d rows in %d batches%n",
                    data.rows(),
                    data.batches().size());
            for (int round = 1; round <= ROUNDS; round++) {
                compare(workload, data, round, true, allocator);
                compare(workload, data, round, false, allocator);
            }
        }
    }

    private static void compare(Workload workload, Dataset data, int round, boolean atOnce, BufferAllocator allocator)
            throws Exception {
        int threads = Runtime.getRuntime().availableProcessors();
        Path root = Files.createTempDirectory("runfold-benchmark");
        try (DuckDbContender duckDb = new DuckDbContender(root.resolve("duckdb"), workload, threads, allocator);
                RunfoldContender runfold = new RunfoldContender(root.resolve("runfold"), workload, threads)) {
            double theirs = Timing.seconds(atOnce ? () -> duckDb.load(data) : () -> duckDb.loadBatchByBatch(data));
            double ours = Timing.seconds(atOnce ? () -> runfold.loadAtOnce(data) : () -> runfold.load(data));
            if (round == ROUNDS) {
                Checks.requireSameAnswers(workload, runfold, duckDb);
            }
            System.out.printf(
                    Locale.ROOT,
                    "round %d, %s: Runfold %.2f s, DuckDB %.2f s%n",
                    round,
                    atOnce ? "one commit" : "a commit for each batch",
                    ours,
                    theirs);
        } finally {
            MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}
