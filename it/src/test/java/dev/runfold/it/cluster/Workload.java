package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.cluster.liaison.ClusterStore;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Two writers and a reader, each through a liaison of its own, that run until closed and check every answer. */
final class Workload implements AutoCloseable {

    private static final Duration PACE = Duration.ofMillis(400);

    private final List<History> histories;
    private final List<Engine> liaisons = new ArrayList<>();
    private final ScheduledExecutorService clients = Executors.newScheduledThreadPool(4);
    private final List<Future<?>> running = new ArrayList<>();
    private final AtomicInteger asked = new AtomicInteger();
    private final AtomicInteger answered = new AtomicInteger();

    /** When the latest query and the latest write that succeeded began. */
    private volatile long answeredSince = System.nanoTime();

    private volatile long acknowledgedSince = answeredSince;

    Workload(Seeds seeds, long seed) {
        histories = List.of(new History(0, seed), new History(1, seed));
        IntStream.rangeClosed(0, histories.size())
                .forEach(client -> liaisons.add(ClusterStore.engine(seeds, Duration.ZERO, Settings.defaults())));
        Sql.run(reader(), History.SCHEMA);
        Measure measure = reader().catalog().measures().get(new MeasureName("g", "m"));
        for (History history : histories) {
            Engine liaison = liaisons.get(histories.indexOf(history));
            repeat(PACE, () -> {
                long began = System.nanoTime();
                if (history.writeNext(liaison, measure)) {
                    acknowledgedSince = began;
                }
            });
        }
        repeat(PACE, this::query);
        repeat(Duration.ofSeconds(10), () -> attempt("FLUSH"));
    }

    /** Waits until a write and a query that began after the moment have succeeded, and returns how long that took. */
    Duration awaitService(long since) {
        eventually().until(() -> {
            raiseFailure();
            return answeredSince - since > 0 && acknowledgedSince - since > 0;
        });
        return Duration.ofNanos(System.nanoTime() - since);
    }

    double answeredShare() {
        return answered.get() / (double) asked.get();
    }

    @Override
    public String toString() {
        return answered + " of " + asked + " queries answered, "
                + histories.stream().mapToLong(History::acknowledged).sum() + " of "
                + histories.stream().mapToLong(History::finished).sum() + " writes acknowledged";
    }

    @Override
    public void close() {
        clients.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(clients);
        liaisons.forEach(Engine::close);
        raiseFailure();
    }

    private void query() {
        long began = System.nanoTime();
        List<Long> before = histories.stream().map(History::finished).toList();
        List<List<Object>> rows = attempt(History.QUERY);
        asked.incrementAndGet();
        if (rows != null) {
            IntStream.range(0, histories.size())
                    .forEach(writer -> histories.get(writer).check(rows, before.get(writer)));
            answered.incrementAndGet();
            answeredSince = began;
        }
    }

    /** Null if the cluster was unavailable. */
    private List<List<Object>> attempt(String sql) {
        try {
            return Sql.rows(reader(), sql);
        } catch (RunfoldException e) {
            System.out.println("  read: " + e.getMessage());
            assertThat(e.code()).as(e.getMessage()).isEqualTo(ErrorCode.UNAVAILABLE);
            return null;
        }
    }

    private Engine reader() {
        return Iterables.getLast(liaisons);
    }

    private void repeat(Duration pause, Runnable work) {
        running.add(clients.scheduleWithFixedDelay(work, 0, pause.toMillis(), TimeUnit.MILLISECONDS));
    }

    private void raiseFailure() {
        running.stream()
                .filter(client -> client.isDone() && !client.isCancelled())
                .forEach(com.google.common.util.concurrent.Futures::getUnchecked);
    }
}
