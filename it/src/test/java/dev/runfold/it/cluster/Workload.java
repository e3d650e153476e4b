package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.it.cluster.LiaisonClient.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Writers and readers on every liaison, which run until closed and check every answer. They work on a group of many
 * shards and two stages, on a group of one shard, which can lie on the smaller side of a partition, and on the catalog.
 */
final class Workload implements AutoCloseable {
    static final String ONE_SHARD = "one";

    /** In a partition, writes go on while earlier ones hang, since that keeps a leader that is cut off from noticing. */
    private static final int WRITES_AT_ONCE = 30;

    private static final int READS_AT_ONCE = 4;

    private static final int RECENT_POINTS = 300;
    private static final int KEPT_MEASURES = 3;
    private static final String MEASURE_PREFIX = "made_";

    private enum Task {
        WRITE_BATCH,
        READ_BATCHES,
        WRITE_POINT,
        READ_POINTS,
        CHANGE_SCHEMA,
        READ_SCHEMA
    }

    private final List<LiaisonClient> liaisons;
    private final Alterations alterations;
    private final Deletions deletions;
    private final Scrapes scrapes;
    private final SeldomWrites seldom;
    private final List<History> histories = new ArrayList<>();
    private final Ledger points = new Ledger();
    private final Ledger measures = new Ledger();
    private final Clients clients = new Clients();
    private final Tally reads = new Tally();
    private final Tally writes = new Tally();

    /** When the latest success of a liaison and task began. */
    private final Map<List<Object>, Long> succeededSince = new ConcurrentHashMap<>();

    /** Empty during a partition. */
    private volatile Optional<Long> calmSince = Optional.of(System.nanoTime());

    private record Tally(AtomicInteger tried, AtomicInteger done) {
        Tally() {
            this(new AtomicInteger(), new AtomicInteger());
        }

        void count(boolean success) {
            tried.incrementAndGet();
            done.addAndGet(success ? 1 : 0);
        }

        @Override
        public String toString() {
            return done + " of " + tried;
        }
    }

    Workload(List<LiaisonClient> liaisons, long seed) {
        this.liaisons = liaisons;
        alterations = new Alterations(liaisons);
        LiaisonClient first = liaisons.get(0);
        History.SCHEMA.forEach(first::rows);
        deletions = new Deletions(liaisons, seed);
        scrapes = new Scrapes(liaisons, seed);
        seldom = new SeldomWrites(liaisons);
        first.rows("CREATE GROUP one WITH (shards = 1, replicas = 2)");
        // In append mode, a retry that is applied twice shows as a second row.
        first.rows("CREATE MEASURE one.m (k INT TAG, v INT, ENTITY (k)) WITH (append_mode = true)");
        IntStream.range(0, liaisons.size()).forEach(writer -> histories.add(new History(writer, seed)));
        for (LiaisonClient liaison : liaisons) {
            History history = histories.get(liaisons.indexOf(liaison));
            clients.repeat(Duration.ofSeconds(1), () -> {
                long began = System.nanoTime();
                wrote(liaison, Task.WRITE_BATCH, began, history.writeNext(liaison));
            });
            clients.repeat(Duration.ofSeconds(1), () -> readBatches(liaison));
            clients.repeat(Duration.ofMillis(400), atOnce(WRITES_AT_ONCE), () -> writePoint(liaison));
            clients.repeat(
                    Duration.ofMillis(400),
                    atOnce(READS_AT_ONCE),
                    () -> readPoints(liaison, points.drawn() - RECENT_POINTS));
            clients.repeat(Duration.ofSeconds(2), () -> deletions.check(liaison));
            clients.repeat(Duration.ofSeconds(2), () -> scrapes.check(liaison));
            clients.repeat(Duration.ofMillis(700), () -> seldom.check(liaison));
            clients.repeat(Duration.ofSeconds(1), () -> changeSchema(liaison));
            clients.repeat(Duration.ofMillis(500), atOnce(READS_AT_ONCE), () -> readSchema(liaison));
        }
        clients.repeat(Duration.ofSeconds(2), alterations::runRound);
        clients.repeat(Duration.ofSeconds(1), deletions::runRound);
        clients.repeat(Duration.ofSeconds(1), scrapes::write);
        clients.repeat(Duration.ofSeconds(8), seldom::write);
        clients.repeat(Duration.ofSeconds(10), () -> first.write("FLUSH"));
        clients.repeat(Duration.ofSeconds(25), () -> first.write("COMPACT g"));
    }

    /** Waits until each liaison has served each kind of statement anew, and returns how long that took. */
    Duration awaitService() {
        return awaitService(liaisons);
    }

    Duration awaitService(List<LiaisonClient> through) {
        long since = System.nanoTime();
        eventually().until(() -> {
            clients.raiseFailure();
            return through.stream()
                    .allMatch(liaison -> List.of(Task.values()).stream()
                            .allMatch(task -> succeededSince.getOrDefault(List.of(liaison, task), since) - since > 0));
        });
        return Duration.ofNanos(System.nanoTime() - since);
    }

    /** Waits until the clients have begun this many more writes to the one shard, of which each liaison gets 5 in 2 s. */
    void awaitAttempts(int count) {
        long goal = points.drawn() + count;
        eventually().until(() -> {
            clients.raiseFailure();
            return points.drawn() >= goal;
        });
    }

    /** A partition counts until service is back after it. */
    void setPartitioned(boolean partitioned) {
        checkAllAnswered();
        calmSince = partitioned ? Optional.empty() : calmSince.or(() -> Optional.of(System.nanoTime()));
    }

    /** No query may have failed since the last partition, as at most one node has been down at a time. */
    void checkAllAnswered() {
        calmSince.ifPresent(since -> assertThat(liaisons)
                .flatExtracting(LiaisonClient::unanswered)
                .filteredOn(query -> query.began() - since > 0)
                .as("the queries that failed outside partitions")
                .isEmpty());
    }

    /** Reads all that was ever written to the one shard. */
    void checkAllPoints() {
        eventually().until(() -> readPoints(liaisons.get(0), 0));
        eventually().until(() -> alterations.checked() > 0);
        eventually().until(() -> seldom.acknowledged() > 0 && seldom.check(liaisons.get(0)));
        eventually().until(() -> deletions.acknowledged() > 0 && deletions.check(liaisons.get(0)));
        eventually().until(() -> scrapes.check(liaisons.get(0)));
    }

    @Override
    public String toString() {
        return reads + " queries answered, " + writes + " writes acknowledged, "
                + alterations.checked() + " rounds of alterations checked, " + deletions.acknowledged()
                + " deletes acknowledged, " + scrapes.checked() + " joins of scrapes checked";
    }

    @Override
    public void close() {
        clients.close();
    }

    /** Outside partitions a client waits for its answer, so that a busy machine is not given ever more work. */
    private IntSupplier atOnce(int inPartition) {
        return () -> calmSince.isPresent() ? 1 : inPartition;
    }

    private void readBatches(LiaisonClient liaison) {
        List<Long> before = histories.stream().map(History::finished).toList();
        read(
                liaison,
                Task.READ_BATCHES,
                History.QUERY,
                rows -> IntStream.range(0, histories.size())
                        .forEach(writer -> histories.get(writer).check(rows, before.get(writer))));
    }

    private void writePoint(LiaisonClient liaison) {
        long began = System.nanoTime();
        long number = points.draw();
        Outcome outcome = liaison.write(
                "INSERT INTO one.m VALUES ('%s', 0, %d)".formatted(Instant.ofEpochSecond(number), number));
        points.added(number, outcome);
        wrote(liaison, Task.WRITE_POINT, began, outcome);
    }

    private boolean readPoints(LiaisonClient liaison, long least) {
        long began = System.nanoTime();
        return read(liaison, Task.READ_POINTS, "SELECT v FROM one.m WHERE v >= " + least, rows -> {
            Set<Long> found = rows.stream().map(row -> (Long) row.get(0)).collect(Collectors.toSet());
            if (found.size() != rows.size()) {
                throw new AssertionError("a read through " + liaison.name() + " has a point twice");
            }
            points.check("a read of points through " + liaison.name(), began, least, found);
        });
    }

    private void changeSchema(LiaisonClient liaison) {
        long began = System.nanoTime();
        long number = measures.draw();
        Outcome outcome =
                liaison.write("CREATE MEASURE one." + MEASURE_PREFIX + number + " (k INT TAG, v INT, ENTITY (k))");
        measures.added(number, outcome);
        wrote(liaison, Task.CHANGE_SCHEMA, began, outcome);
        long old = number - KEPT_MEASURES;
        if (measures.beginRemoval(old)
                && liaison.write("DROP MEASURE one." + MEASURE_PREFIX + old) == Outcome.ACKNOWLEDGED) {
            measures.removed(old);
        }
    }

    private void readSchema(LiaisonClient liaison) {
        long began = System.nanoTime();
        read(liaison, Task.READ_SCHEMA, "SHOW MEASURES", rows -> {
            Set<Long> found = rows.stream()
                    .flatMap(List::stream)
                    .map(String::valueOf)
                    .filter(name -> name.startsWith(MEASURE_PREFIX))
                    .map(name -> Long.valueOf(name.substring(MEASURE_PREFIX.length())))
                    .collect(Collectors.toSet());
            measures.check("a read of measures through " + liaison.name(), began, 0, found);
        });
    }

    private boolean read(LiaisonClient liaison, Task task, String sql, Consumer<List<List<Object>>> check) {
        long began = System.nanoTime();
        Optional<List<List<Object>>> rows = liaison.read(sql);
        reads.count(rows.isPresent());
        rows.ifPresent(check.andThen(checked -> succeeded(liaison, task, began)));
        return rows.isPresent();
    }

    private void wrote(LiaisonClient liaison, Task task, long began, Outcome outcome) {
        writes.count(outcome == Outcome.ACKNOWLEDGED);
        if (outcome == Outcome.ACKNOWLEDGED) {
            succeeded(liaison, task, began);
        }
    }

    private void succeeded(LiaisonClient liaison, Task task, long began) {
        succeededSince.merge(List.of(liaison, task), began, (one, other) -> one - other > 0 ? one : other);
    }
}
