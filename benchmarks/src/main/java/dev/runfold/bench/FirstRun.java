package dev.runfold.bench;

import dev.runfold.bench.contender.Contender;
import dev.runfold.bench.contender.DuckDbContender;
import dev.runfold.bench.contender.RunfoldContender;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.memory.RootAllocator;

/** Times the first query of a new process, once that has opened the database. The files are in the operating system's cache. */
public final class FirstRun {
    private FirstRun() {}

    /** Returns the milliseconds. {@code way} is the place of the asker among the query's. No other process may have the database open. */
    static double millis(WorkloadChoice choice, String engine, Path directory, int threads, String query, int way)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        Stream.of(
                        "-cp",
                        System.getProperty("java.class.path"),
                        FirstRun.class.getName(),
                        choice.name(),
                        choice.scale(),
                        choice.days(),
                        engine,
                        directory,
                        threads,
                        query,
                        way)
                .forEach(argument -> command.add(argument.toString()));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        List<String> lines = process.inputReader().lines().toList();
        if (process.waitFor() != 0) {
            throw new IllegalStateException("the first run of " + query + " failed: " + String.join("\n", lines));
        }
        return Double.parseDouble(lines.get(lines.size() - 1));
    }

    public static void main(String[] args) throws Exception {
        Workload workload =
                new WorkloadChoice(args[0], Double.parseDouble(args[1]), Integer.parseInt(args[2])).workload();
        Path directory = Path.of(args[4]);
        int threads = Integer.parseInt(args[5]);
        Query query = workload.queries().stream()
                .filter(each -> each.name().equals(args[6]))
                .findFirst()
                .orElseThrow();
        double seconds;
        try (Contender contender = args[3].equals(Results.DUCKDB)
                ? new DuckDbContender(directory, workload, threads, new RootAllocator())
                : new RunfoldContender(directory, workload, threads)) {
            seconds = Timing.seconds(contender.askers(query).get(Integer.parseInt(args[7]))::run);
        }
        System.out.println(1000 * seconds);
    }
}
