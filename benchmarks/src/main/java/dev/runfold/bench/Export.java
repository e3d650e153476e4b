package dev.runfold.bench;

import com.google.common.base.Verify;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.runfold.bench.contender.Contender;
import dev.runfold.bench.contender.DuckDbContender;
import dev.runfold.bench.contender.RunfoldContender;
import dev.runfold.bench.workload.ApiCalls;
import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import dev.runfold.engine.Engine;
import dev.runfold.server.RunfoldServer;
import dev.runfold.server.ServerOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Times {@code SELECT *} of apikeys from a server to a pyarrow client, beside DuckDB handing Arrow batches to this process. Both
 * drop each batch. The arguments are a Python that has pyarrow, and then the days, 2 by default.
 */
public final class Export {
    private static final Query ALL = Query.of("all", "SELECT * FROM points");

    /** Prints the rows and the sum of the requests, and then the median seconds. */
    private static final String CLIENT = """
            import statistics, sys, time
            from pyarrow import compute, flight

            client = flight.connect(sys.argv[1])
            batches = lambda: (chunk.data for chunk in client.do_get(flight.Ticket(sys.argv[2])))
            print(*map(sum, zip(*((b.num_rows, compute.sum(b["requests"]).as_py() or 0) for b in batches()))))
            seconds = []
            for _ in range(7):
                start = time.perf_counter()
                for batch in batches():
                    pass
                seconds.append(time.perf_counter() - start)
            print(statistics.median(seconds[2:]))
            """;

    private Export() {}

    public static void main(String[] args) throws Exception {
        Workload workload = ApiCalls.apikeys(1, args.length > 1 ? Integer.parseInt(args[1]) : 2);
        int threads = Runtime.getRuntime().availableProcessors();
        BufferAllocator allocator = new RootAllocator();
        Path root = Files.createTempDirectory("runfold-benchmark");
        try (DuckDbContender duckDb = new DuckDbContender(root.resolve("duckdb"), workload, threads, allocator);
                RunfoldContender runfold = new RunfoldContender(root.resolve("runfold"), workload, threads);
                Dataset data = new Dataset(workload, true, allocator)) {
            duckDb.load(data);
            runfold.load(data);
            runfold.settle();
            Contender.Asker asker = duckDb.askers(ALL).get(0);
            Timing.warmUp(asker);
            double theirs = Timing.medianMillis(asker, data.rows()) / 1000;
            List<String> lines = askFromPython(args[0], runfold.engine());
            Verify.verify(lines.get(0).equals(data.rows() + " " + requests(data)), "the client got other rows");
            System.out.printf(
                    Locale.ROOT,
                    "%,d rows: Runfold to pyarrow %.2f s, DuckDB to Arrow %.2f s%n",
                    data.rows(),
                    Double.parseDouble(lines.get(1)),
                    theirs);
        } finally {
            MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static List<String> askFromPython(String python, Engine engine) throws Exception {
        try (RunfoldServer server = RunfoldServer.start(engine, ServerOptions.onLoopback(0))) {
            Process client = new ProcessBuilder(python, "-c", CLIENT, server.location(), ALL.runfold())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            List<String> lines = client.inputReader().lines().toList();
            Verify.verify(client.waitFor() == 0, "the client failed");
            return lines;
        }
    }

    private static long requests(Dataset data) {
        long sum = 0;
        for (VectorSchemaRoot batch : data.batches()) {
            BigIntVector requests = (BigIntVector) batch.getVector("requests");
            for (int row = 0; row < batch.getRowCount(); row++) {
                sum += requests.get(row);
            }
        }
        return sum;
    }
}
