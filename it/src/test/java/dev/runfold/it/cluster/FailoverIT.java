package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.cluster.liaison.ClusterStore;
import dev.runfold.cluster.node.DataNode;
import dev.runfold.engine.Engine;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.script.EmbeddedDatabase;
import dev.runfold.engine.script.Table;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Copies break off in the middle of their streams. Each break comes with a write that gives every point a new value, so
 * an answer that is made of two snapshots equals neither the one before nor the one after.
 */
@Tag("slow")
class FailoverIT extends ThreeNodes {
    private static final int POINTS = 4_000;
    private static final int SERIES = 20;
    private static final long SECOND = 1_000_000_000L;

    /** Makes frames small, and so many. */
    private static final long MEMORY = 2 << 20;

    private static final List<String> QUERIES = List.of(
            "SELECT time, k, v FROM g.m",
            "SELECT time, k, v FROM g.m ORDER BY time DESC, k",
            "SELECT time, k, v FROM g.m ORDER BY v LIMIT 3900 OFFSET 7",
            "SELECT COUNT(*), SUM(v), MIN(v), MAX(v) FROM (SELECT v FROM g.m LIMIT 100000)",
            "SELECT COUNT(*), SUM(v), COUNT(DISTINCT k) FROM g.m",
            "SELECT TIME_BUCKET('1s'), k, SUM(v) FROM g.m GROUP BY 1, 2",
            "SELECT v, COUNT(DISTINCT v % 7) FROM g.m GROUP BY v",
            "SELECT k, MEDIAN(v), DELTA(v) FROM g.m GROUP BY k",
            "SELECT time, k, SUM(v) OVER (PARTITION BY k ORDER BY time) FROM g.m",
            "SELECT a.time, a.k, a.v, b.v FROM g.m a JOIN g.m b ON a.time = b.time AND a.k = b.k",
            "SELECT v FROM g.m WHERE k < 9 UNION ALL SELECT -v FROM g.m WHERE k > 9",
            "SELECT v - (SELECT MIN(v) FROM g.m), v FROM g.m");

    private final AtomicLong writes = new AtomicLong();

    @AfterEach
    void leavesNothingRunning() {
        onEachMessage(node -> {});
        eventually()
                .until(() -> cluster.nodes().stream()
                        .allMatch(node -> node.runningFragments() == 0 && node.queryMemoryUsed() == 0));
        assertThat(liaison.queryMemoryUsed()).isZero();
        assertThat(liaison.spillBytesUsed()).isZero();
    }

    @Test
    void aStreamThatBreaksBeforeAnyOfItsMessagesChangesNoAnswer() {
        create("shards = 1, replicas = 2");
        Settings tight = liaison.settings().withQueryMemory(MEMORY);
        for (String query : QUERIES) {
            assertThat(breakEachMessage(query, () -> rows(liaison, query, tight)))
                    .as(query)
                    .isGreaterThanOrEqualTo(3);
        }

        String copy = "CREATE OR REPLACE TABLE g.copied AS SELECT time, k, v FROM g.m";
        breakEachMessage(copy, () -> {
            rows(liaison, copy, tight);
            onEachMessage(node -> {});
            return rows(liaison, "SELECT * FROM g.copied", tight);
        });

        breakAt(2, () -> {});
        assertThat(Sql.run(liaison, "EXPLAIN ANALYZE SELECT v FROM g.m").toString())
                .contains("started over: shard 0 of group g", "rows: " + POINTS);
    }

    @Test
    void norDoesItWhenOtherShardsRunOnOrAllIsSpilled() {
        create("shards = 3, replicas = 1");
        Settings spilling = liaison.settings().withQueryMemory(MEMORY).withSpillAlways(true);
        String query = "SELECT time, k, v, repeat('x', v % 50) FROM g.m ORDER BY time, k";
        List<String> expected = rows(liaison, query, spilling);
        for (int message = 0; ; message++) {
            AtomicInteger left = breakAt(message, () -> {});
            assertThat(rows(liaison, query, spilling)).isEqualTo(expected);
            if (!hasBroken(left)) {
                assertThat(message).isGreaterThan(9);
                return;
            }
        }
    }

    @Test
    void aNodeThatStopsWhileItStreamsOrWhileTheClientReadsFailsNoQuery() throws IOException {
        create("shards = 3, replicas = 2");
        Sql.write(liaison, "g", 300_000, i -> i / SERIES * SECOND, i -> i % SERIES, i -> i);
        CompletableFuture<Void> streaming = new CompletableFuture<>();
        CompletableFuture<Void> gone = new CompletableFuture<>();
        AtomicInteger messages = new AtomicInteger();
        cluster.node(1).beforeMessage(() -> {
            if (messages.incrementAndGet() == 4) {
                streaming.complete(null);
                gone.join();
            }
        });
        CompletableFuture<Void> stopped =
                streaming.thenRunAsync(() -> cluster.stop(1), work -> new Thread(work).start());
        try (ResultReader result = liaison.run("SELECT v FROM g.m", Session.OWNER, List.of())) {
            assertThat(result.loadNextBatch()).isTrue();
            assertThat(streaming).isDone();
            gone.complete(null);
            stopped.join();
            // The one node that is left has no quorum, and none is needed any more.
            cluster.stop(2);
            long sum = 0;
            do {
                for (int row = 0; row < result.getVectorSchemaRoot().getRowCount(); row++) {
                    sum += (Long) result.getVectorSchemaRoot().getVector(0).getObject(row);
                }
            } while (result.loadNextBatch());
            assertThat(sum).isEqualTo(299_999L * 300_000 / 2);
        } finally {
            gone.complete(null);
        }
        cluster.start(1);
        cluster.start(2);
        cluster.awaitSettled();
    }

    /** The subquery reads one shard, and the other has moved its times by when it is first asked. */
    @Test
    void aStageMoveDuringAQueryGivesNoShardASecondSnapshot() {
        Sql.create(liaison, "g", "WITH (shards = 2, segment = '1h', ttl = '3h') STAGE warm");
        Sql.write(liaison, "g", SERIES, i -> NOW, i -> i, i -> 1);
        AtomicBoolean moved = new AtomicBoolean();
        onEachMessage(node -> {
            if (!moved.getAndSet(true)) {
                Sql.write(liaison, "g", SERIES, i -> NOW, i -> i, i -> 2);
                cluster.setClock(EmbeddedDatabase.START.plus(Duration.ofHours(5)));
                cluster.awaitMoves("g");
            }
        });
        assertThat(Sql.run(liaison, """
                        SELECT v - (SELECT MAX(v) FROM g.m WHERE k = 0) FROM g.m WHERE k = 0
                        UNION ALL SELECT COUNT(*) FROM g.m""")).containsExactly("[0]", "[" + SERIES + "]");
    }

    @Test
    void aCopyThatIsDamagedInTheMiddleIsLeftForAnotherAndAllOfThemAreAnError() {
        create("shards = 1, replicas = 2");
        String query = "SELECT time, k, v FROM g.m";
        Settings tight = liaison.settings().withQueryMemory(MEMORY);
        List<String> expected = rows(liaison, query, tight);
        for (int node = 1; node <= 3; node++) {
            AtomicInteger messages = new AtomicInteger();
            cluster.node(node).beforeMessage(() -> {
                if (messages.incrementAndGet() % 3 == 0) {
                    throw new RunfoldException(ErrorCode.DATA_CORRUPTED, "part-1 is damaged");
                }
            });
            if (node < 3) {
                assertThat(rows(liaison, query, tight)).isEqualTo(expected);
            }
        }
        assertThatThrownBy(() -> rows(liaison, query, tight)).hasMessageContaining("part-1 is damaged");
    }

    @Test
    void aResultThatHasNoRoomToBeHeldStreamsAndThenFailsRatherThanMixSnapshots() throws IOException {
        create("shards = 1, replicas = 2");
        Sql.write(liaison, "g", 200_000, i -> i / SERIES * SECOND, i -> i % SERIES, i -> i);
        String query = "SELECT time, k, v FROM g.m";
        for (long limit : new long[] {0, 1 << 20}) {
            onEachMessage(node -> {});
            Settings small = liaison.settings().withQueryMemory(MEMORY).withSpillLimit(limit);
            try (Engine cramped = ClusterStore.engine(cluster.seeds(), Duration.ZERO, small)) {
                AtomicInteger messages = new AtomicInteger();
                onEachMessage(node -> messages.incrementAndGet());
                List<String> streamed = rows(cramped, query, small);
                breakAt(messages.get() - 1, () -> {});
                try (ResultReader result = cramped.run(query, Session.OWNER, List.of())) {
                    assertThat(result.loadNextBatch()).isTrue();
                    assertThat(cramped.spillBytesUsed()).isLessThanOrEqualTo(limit * 3 / 4);
                    assertThatThrownBy(() -> Table.read(result)).hasMessageContaining("shard 0 of group g");
                }
                assertThat(streamed.equals(rows(liaison, query, liaison.settings())))
                        .isTrue();
            }
        }
    }

    /** Breaks the first message of a run, then the second of the next, and so on. Returns how many there were. */
    private int breakEachMessage(String query, Supplier<List<String>> run) {
        List<String> before = run.get();
        for (int message = 0; ; message++) {
            AtomicInteger left = breakAt(message, this::overwrite);
            List<String> answer = run.get();
            if (!hasBroken(left)) {
                return message;
            }
            List<String> after = run.get();
            assertThat(after.equals(before)).as(query).isFalse();
            assertThat(answer.equals(after) || answer.equals(before))
                    .as("%s, broken before message %d, has one snapshot", query, message)
                    .isTrue();
            before = after;
        }
    }

    /** The count is negative once the stream has been broken. */
    private AtomicInteger breakAt(int message, Runnable first) {
        AtomicInteger left = new AtomicInteger(message);
        onEachMessage(node -> {
            synchronized (this) {
                if (left.getAndDecrement() == 0) {
                    first.run();
                    throw new RunfoldException(ErrorCode.UNAVAILABLE, "the test breaks the stream of " + node.name());
                }
            }
        });
        return left;
    }

    /** Waits for a break that is under way, since a query with a limit does not, and calls off one that is not. */
    private synchronized boolean hasBroken(AtomicInteger left) {
        return left.getAndSet(-1) < 0;
    }

    private void onEachMessage(Consumer<DataNode> step) {
        cluster.nodes().forEach(node -> node.beforeMessage(() -> step.accept(node)));
    }

    private void create(String settings) {
        Sql.create(liaison, "g", "WITH (" + settings + ")");
        overwrite();
    }

    private void overwrite() {
        long round = writes.incrementAndGet();
        Sql.write(liaison, "g", POINTS, i -> i / SERIES * SECOND, i -> i % SERIES, i -> (i + 1) * round);
    }

    /** Sorted, unless the query has an order. */
    private static List<String> rows(Engine engine, String query, Settings settings) {
        try (ResultReader result = engine.run(query, Session.OWNER, List.of(), settings)) {
            Stream<String> rows = Table.read(result).rows().stream().map(Object::toString);
            return (query.matches(".*g.m ORDER BY.*") ? rows : rows.sorted()).toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
