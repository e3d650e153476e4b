package dev.runfold.bench;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.runfold.bench.contender.DuckDbContender;
import dev.runfold.bench.contender.RunfoldContender;
import dev.runfold.bench.workload.ApiCalls;
import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Workload;
import dev.runfold.engine.catalog.SqlText;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/**
 * Times {@code runfold import} of apikeys, JVM start included, beside DuckDB in this process. The arguments are csv or parquet,
 * and then the days, 2 by default. DuckDB writes the file.
 */
public final class FileImports {
    private FileImports() {}

    public static void main(String[] args) throws Exception {
        Launcher runfold = Launcher.ofCheckout();
        Path root = Files.createTempDirectory("runfold-benchmark");
        Path file = root.resolve("points." + args[0]);
        String name = SqlText.string(file.toString());
        Workload workload = ApiCalls.apikeys(1, args.length > 1 ? Integer.parseInt(args[1]) : 2);
        int threads = Runtime.getRuntime().availableProcessors();
        BufferAllocator allocator = new RootAllocator();
        try (DuckDbContender source = new DuckDbContender(root.resolve("source"), workload, threads, allocator);
                DuckDbContender duckDb = new DuckDbContender(root.resolve("duckdb"), workload, threads, allocator);
                Dataset data = new Dataset(workload, true, allocator)) {
            source.load(data);
            source.execute("COPY points TO " + name);
            double theirs =
                    Timing.seconds(() -> duckDb.execute("CREATE TABLE points AS FROM " + name + "; CHECKPOINT"));
            double ours = Timing.seconds(() -> runfold.run(
                    "import",
                    file.toString(),
                    "--into=points",
                    "--data=" + root.resolve("runfold"),
                    "--entity=service_id,entity_id",
                    "--tags=region,status"));
            try (RunfoldContender imported = new RunfoldContender(root.resolve("runfold"), workload, threads)) {
                Checks.requireSameAnswers(workload, imported, duckDb);
            }
            System.out.printf(
                    Locale.ROOT,
                    "%,d rows, %,d MB: Runfold %.1f s, DuckDB %.1f s%n",
                    data.rows(),
                    Files.size(file) / 1_000_000,
                    ours,
                    theirs);
        } finally {
            MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}
