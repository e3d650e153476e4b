package dev.runfold.it.server;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.base.Stopwatch;
import dev.runfold.it.ServerProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** An overloaded server with a small heap and the default options, for {@code -Dsoak.seconds}. */
@EnabledOnOs(OS.LINUX)
class SoakIT {
    private static final Duration LENGTH = Duration.ofSeconds(Long.getLong("soak.seconds", 4));
    private static final long MIB = 1 << 20;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<?>> running = new ArrayList<>();
    /** How many milliseconds the turns of each kind took. */
    private final Map<String, LongSummaryStatistics> turns = new TreeMap<>();

    private volatile boolean over;

    private interface Turn {
        void take(Client client) throws Exception;
    }

    @AfterEach
    void stop() {
        over = true;
        threads.shutdownNow();
    }

    @Test
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void answersStayRightAndMemoryFlat(@TempDir Path data) throws Exception {
        // With the whole heap resident from the start, whatever grows outside it shows.
        List<String> jvm = List.of("-Xmx512m", "-Xms512m", "-XX:+AlwaysPreTouch", "-XX:+ExitOnOutOfMemoryError");
        try (ServerProcess server = ServerProcess.start(jvm, data, "--metrics-port", "0", "--spill-limit", "64MiB");
                Client client = new Client(server.port())) {
            SoakClients clients = new SoakClients(server.port());
            for (int writer = 0; writer < SoakClients.WRITERS - 1; writer++) {
                int own = writer;
                start(server, "writes", 1, connection -> clients.write(connection, own));
            }
            start(
                    server,
                    "dropped connections",
                    1,
                    connection -> clients.dropConnection(connection, SoakClients.WRITERS - 1));
            start(server, "small queries", 28, clients::smallQuery);
            start(server, "large queries", 4, clients::largeQuery);
            start(server, "over-budget queries", 3, clients::overBudgetQuery);

            List<Long> peaks = new ArrayList<>();
            for (int quarter = 0; quarter < 4; quarter++) {
                peaks.add(peakResidentMib(server, LENGTH.dividedBy(4)));
            }
            over = true;
            for (Future<?> work : running) {
                assertThat(catchThrowable(work::get))
                        .as(() -> complaints(server))
                        .doesNotThrowAnyException();
            }

            long points = clients.checkEverything(client);
            for (String metric : List.of("calls_open", "query_memory", "upload_memory", "transit_memory")) {
                eventually().alias(metric).until(() -> server.metric("runfold_" + metric) == 0);
            }
            client.run("FLUSH");
            server.jcmd("GC.run");
            long heap = (long) server.metric("jvm_memory_used_bytes{area=\"heap\"") / MIB;
            turns.forEach((kind, times) -> System.out.printf(
                    "%d %s, in a mean of %.0f ms and at most %d ms%n",
                    times.getCount(), kind, times.getAverage(), times.getMax()));
            System.out.println(clients.crowdedOut() + " large queries and downloads were refused for want of memory");
            System.out.println(points + " points; peak resident MiB by quarter " + peaks + "; " + heap
                    + " MiB of heap left in use");
            assertThat(complaints(server)).isEmpty();
            assertThat(heap).isLessThan(128);
            assertThat(peaks).allMatch(peak -> peak < 1024);
            // Until then the compilers and the network's buffer pools are still growing.
            if (LENGTH.toMinutes() >= 2) {
                assertThat(peaks.get(3)).isLessThan(Math.max(peaks.get(0), peaks.get(1)) + 48);
            }
        }
    }

    /** Each client has a connection of its own, and takes at least one turn. */
    private void start(ServerProcess server, String kind, int clients, Turn turn) {
        LongSummaryStatistics times = turns.computeIfAbsent(kind, first -> new LongSummaryStatistics());
        for (int started = 0; started < clients; started++) {
            running.add(threads.submit(() -> {
                try (Client client = new Client(server.port())) {
                    do {
                        Stopwatch watch = Stopwatch.createStarted();
                        turn.take(client);
                        synchronized (times) {
                            times.accept(watch.elapsed().toMillis());
                        }
                    } while (!over);
                }
                return null;
            }));
        }
    }

    private static String complaints(ServerProcess server) {
        return server.log().replaceAll("(?m)^(HTTP on|metrics on|listening on|.* slow query:).*\\n", "");
    }

    /** Ends early if a client has failed. */
    private long peakResidentMib(ServerProcess server, Duration span) {
        LongSummaryStatistics samples = new LongSummaryStatistics();
        Stopwatch watch = Stopwatch.createStarted();
        eventually().ignoreExceptions().forever().until(() -> {
            if (running.stream().anyMatch(Future::isDone)) {
                return true;
            }
            samples.accept(server.residentBytes() / MIB);
            return watch.elapsed().compareTo(span) >= 0;
        });
        return samples.getMax();
    }
}
