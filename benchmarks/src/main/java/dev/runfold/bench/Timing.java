package dev.runfold.bench;

import dev.runfold.bench.contender.Contender.Asker;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Times queries, the same way for every engine. */
final class Timing {
    private static final long WARM_UP_NANOS = 1_000_000_000;
    private static final long MEASURE_NANOS = 500_000_000;
    private static final int FEWEST_RUNS = 3;
    private static final long MOST_COMPILER_NANOS = 30_000_000_000L;
    /** The compiler counts as idle once it works for less than this part of a round. */
    private static final int BUSY_DIVISOR = 20;

    private Timing() {}

    interface Work {
        void run() throws Exception;
    }

    static double seconds(Work work) throws Exception {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }

    /** A run's median time, and the process's CPU time for each second that passed applied to it. */
    record Cost(double millis, double cpuMillis) {}

    static void warmUp(Asker asker) throws Exception {
        warmUp(asker, 1);
    }

    /** Warms up one of a query's ways to ask, for its share of a second but twice if that fits in the whole. Returns the milliseconds of the fastest run. */
    static double warmUp(Asker asker, int ways) throws Exception {
        double least = Double.POSITIVE_INFINITY;
        long start = System.nanoTime();
        for (int runs = 0; System.nanoTime() - start < WARM_UP_NANOS / (runs < 2 ? 1 : ways); runs++) {
            least = Math.min(least, 1000 * seconds(asker::run));
        }
        return least;
    }

    /** Runs the queries in rounds for as long as the JVM's compiler is busy, which takes one of few cores; at most half a minute. */
    static void awaitCompiler(List<Asker> askers) throws Exception {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        for (long end = System.nanoTime() + MOST_COMPILER_NANOS; System.nanoTime() < end; ) {
            long compiled = compiler.getTotalCompilationTime();
            long start = System.nanoTime();
            do {
                for (Asker asker : askers) {
                    asker.run();
                }
            } while (System.nanoTime() - start < WARM_UP_NANOS);
            if ((compiler.getTotalCompilationTime() - compiled) * 1_000_000 * BUSY_DIVISOR
                    < System.nanoTime() - start) {
                return;
            }
        }
    }

    static Cost cost(Asker asker, long expectedRows) throws Exception {
        long cpu = cpuNanos();
        long start = System.nanoTime();
        double millis = medianMillis(asker, expectedRows);
        return new Cost(millis, millis * (double) (cpuNanos() - cpu) / (double) (System.nanoTime() - start));
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    /** The median in milliseconds of at least three runs and half a second. */
    static double medianMillis(Asker asker, long expectedRows) throws Exception {
        List<Long> nanos = new ArrayList<>();
        for (long end = System.nanoTime() + MEASURE_NANOS; nanos.size() < FEWEST_RUNS || System.nanoTime() < end; ) {
            long start = System.nanoTime();
            long rows = asker.run();
            nanos.add(System.nanoTime() - start);
            if (rows != expectedRows) {
                throw new IllegalStateException("a timed run gave " + rows + " rows instead of " + expectedRows);
            }
        }
        Collections.sort(nanos);
        return nanos.get(nanos.size() / 2) / 1e6;
    }

    /** Queries a second while each client asks them all {@code rounds} times, each starting at another. */
    static double throughput(List<Asker> askers, int clients, int rounds) throws Exception {
        List<Callable<Long>> work = IntStream.range(0, clients)
                .<Callable<Long>>mapToObj(client -> () -> {
                    long rows = 0;
                    for (int i = 0; i < rounds * askers.size(); i++) {
                        rows += askers.get((client + i) % askers.size()).run();
                    }
                    return rows;
                })
                .toList();
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        try {
            return clients
                    * rounds
                    * askers.size()
                    / seconds(() -> {
                        for (Future<Long> client : threads.invokeAll(work)) {
                            client.get();
                        }
                    });
        } finally {
            threads.shutdown();
        }
    }
}
