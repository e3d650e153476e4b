package dev.runfold.bench;

import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.runfold.bench.contender.Answer;
import dev.runfold.bench.contender.Contender;
import dev.runfold.bench.contender.DuckDbContender;
import dev.runfold.bench.contender.RunfoldContender;
import dev.runfold.bench.workload.ApiCalls;
import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import dev.runfold.engine.catalog.SqlText;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** Times {@code runfold import} of two days of apikeys as CSV, JVM start included, beside DuckDB in this process. */
public final class CsvImport {
    private CsvImport() {}

    public static void main(String[] args) throws Exception {
        // The command builds itself on first use.
        runfold("--version");
        Path root = Files.createTempDirectory("runfold-benchmark");
        Path csv = root.resolve("points.csv");
        Workload workload = ApiCalls.apikeys(1, 2);
        int threads = Runtime.getRuntime().availableProcessors();
        BufferAllocator allocator = new RootAllocator();
        try (DuckDbContender source = new DuckDbContender(root.resolve("source"), workload, threads, allocator);
                DuckDbContender duckDb = new DuckDbContender(root.resolve("duckdb"), workload, threads, allocator);
                Dataset data = new Dataset(workload, true, allocator)) {
            source.load(data);
            source.execute("COPY points TO " + SqlText.string(csv.toString()));
            double theirs = Timing.seconds(() -> duckDb.execute(
                    "CREATE TABLE points AS FROM read_csv(" + SqlText.string(csv.toString()) + "); CHECKPOINT"));
            double ours = Timing.seconds(() -> runfold(
                    "import",
                    csv.toString(),
                    "--into",
                    "points",
                    "--data",
                    root.resolve("runfold").toString(),
                    "--entity",
                    "service_id,entity_id",
                    "--tags",
                    "region,status"));
            try (RunfoldContender imported = new RunfoldContender(root.resolve("runfold"), workload, threads)) {
                requireSameAnswers(workload, imported, duckDb);
            }
            System.out.printf(
                    Locale.ROOT,
                    "%,d rows, %,d MB: Runfold %.1f s, DuckDB %.1f s%n",
                    data.rows(),
                    Files.size(csv) / 1_000_000,
                    ours,
                    theirs);
        } finally {
            MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static void requireSameAnswers(Workload workload, Contender ours, Contender theirs) throws Exception {
        for (Query query : workload.queries()) {
            Answer expected = theirs.askers(query).get(0).answer();
            if (!ours.askers(query).get(0).answer().matches(expected, query.ranked())) {
                throw new IllegalStateException("the imported points give another answer to " + query.name());
            }
        }
    }

    /** Runs the checkout's own command, with this JVM's heap. */
    private static void runfold(String... args) throws Exception {
        ProcessBuilder command = new ProcessBuilder(Lists.asList("./runfold", args)).inheritIO();
        command.environment()
                .put("RUNFOLD_JAVA_OPTS", "-Xmx" + Runtime.getRuntime().maxMemory());
        if (command.start().waitFor() != 0) {
            throw new IllegalStateException("runfold " + args[0] + " failed");
        }
    }
}
