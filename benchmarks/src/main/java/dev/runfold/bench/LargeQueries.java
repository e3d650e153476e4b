package dev.runfold.bench;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.runfold.bench.contender.Contender.Asker;
import dev.runfold.bench.contender.DuckDbContender;
import dev.runfold.bench.contender.RunfoldContender;
import dev.runfold.bench.workload.ApiCalls;
import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.arrow.memory.RootAllocator;

/** Times a grouping and a sort that do not fit a query's default memory, beside DuckDB, which keeps its own defaults. */
public final class LargeQueries {
    private static final Workload WORKLOAD = ApiCalls.apikeys(0.4, 7);
    private static final List<Query> QUERIES = List.of(
            query(
                    "Top 5 of 4.9 million groups",
                    "SELECT CAST(FLOOR(latency * 10) AS BIGINT) AS tenths, requests, COUNT(*) AS n FROM points"
                            + " GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 5",
                    true),
            query("Sort of 20 million rows", "SELECT time, entity_id, latency FROM points ORDER BY latency", false));

    private LargeQueries() {}

    public static void main(String[] args) throws Exception {
        Path root = Files.createTempDirectory("runfold-benchmark");
        int threads = Runtime.getRuntime().availableProcessors();
        try (RootAllocator allocator = new RootAllocator();
                RunfoldContender runfold = new RunfoldContender(root.resolve("runfold"), WORKLOAD, threads);
                DuckDbContender duckDb = new DuckDbContender(root.resolve("duckdb"), WORKLOAD, threads, allocator)) {
            try (Dataset data = new Dataset(WORKLOAD, false, allocator)) {
                runfold.load(data);
                duckDb.load(data);
            }
            runfold.settle();
            System.out.println("| Query | Runfold, s | of CPU | DuckDB, s | of CPU |");
            System.out.println("|---|--:|--:|--:|--:|");
            for (Query query : QUERIES) {
                compare(
                        query,
                        runfold.askers(query).get(0),
                        duckDb.askers(query).get(0));
            }
        } finally {
            MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static Query query(String name, String sql, boolean ranked) {
        return new Query(name, sql, sql, sql, ranked);
    }

    /** A ranked answer is compared whole, and any other by its number of rows. */
    private static void compare(Query query, Asker runfold, Asker duckDb) throws Exception {
        long rows = duckDb.run();
        if (query.ranked() ? !runfold.answer().matches(duckDb.answer(), true) : runfold.run() != rows) {
            throw new IllegalStateException("the answers differ: " + query.name());
        }
        Timing.Cost own = Timing.cost(runfold, rows);
        Timing.Cost peer = Timing.cost(duckDb, rows);
        System.out.printf(
                Locale.ROOT,
                "| %s | %.2f | %.2f | %.2f | %.2f |%n",
                query.name(),
                own.millis() / 1000,
                own.cpuMillis() / 1000,
                peer.millis() / 1000,
                peer.cpuMillis() / 1000);
    }
}
