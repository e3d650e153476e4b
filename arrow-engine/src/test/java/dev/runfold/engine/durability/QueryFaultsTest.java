package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Refuses each allocation of a query in turn, and cancels it at each allocation and each batch. */
@ExtendWith(NoLeaks.class)
class QueryFaultsTest {
    static final List<String> QUERIES = List.of(
            "SELECT COUNT(*), SUM(v), AVG(x), MIN(v), LAST(s) FROM g.m",
            "SELECT r, SUM(v * 2), COUNT(DISTINCT k) FROM g.m WHERE v % 3 = 0 GROUP BY r ORDER BY 2 DESC, 1 LIMIT 3",
            "SELECT TIME_BUCKET('100ns') AS t, k, MAX(x), COUNT(DISTINCT k) FROM g.m GROUP BY 1, 2 ORDER BY 1, 2",
            "SELECT TIME_BUCKET('1us'), COUNT(*), FIRST(v) FROM g.m WHERE r = 'r1' GROUP BY 1 HAVING COUNT(*) > 0",
            "SELECT * FROM g.m ORDER BY time",
            "SELECT k, UPPER(s), v FROM g.m WHERE s LIKE 's1%' ORDER BY v DESC LIMIT 10 OFFSET 2",
            "SELECT COUNT(DISTINCT s), SUM(n) FROM (SELECT s, COUNT(*) AS n FROM g.m GROUP BY s)",
            "SELECT TOP 2 v DESC, k, SUM(v) FROM m IN g GROUP BY k",
            "SELECT TIME_BUCKET('20us'), SUM(v) FROM g.large GROUP BY 1",
            "SELECT r, MEDIAN(v), MODE(s), STRING_AGG(DISTINCT s), CORR(v, x) > 0 FROM g.m GROUP BY r ORDER BY r",
            "SELECT k, INCREASE(v), (SELECT DELTA(v) + MEDIAN(v) FROM g.m) FROM g.m GROUP BY k ORDER BY k",
            "SELECT TIME_BUCKET_GAPFILL('50ns', time), LOCF(MAX(s)) FROM g.m WHERE time < TO_TIMESTAMP(1e-6) AND v % 200 < 9 GROUP BY 1",
            "SELECT LAG(s) OVER w, SUM(v) OVER w, MEDIAN(v) OVER w FROM g.m WHERE v < 90 WINDOW w AS (PARTITION BY k ORDER BY time ROWS 3 PRECEDING) ORDER BY time",
            "SELECT COUNT(b.s) FROM g.m a FULL JOIN g.m b USING (k, time) WHERE a.v + b.v NOT IN (SELECT UNNEST([1, 2]))",
            "WITH t AS (SELECT * FROM g.m ORDER BY v LIMIT 9) SELECT a.s FROM t a ASOF JOIN t b USING (k, time) UNION SELECT r FROM t ORDER BY 1");

    private static final RootAllocator ROOT = new RootAllocator();
    private static final AtomicLong ALLOCATIONS = new AtomicLong();
    private static volatile long faultAt = Long.MAX_VALUE;
    private static volatile Fault fault;
    private static volatile Runnable cancel;
    private static TestDatabase db;

    private enum Fault {
        REFUSE_ONE,
        REFUSE_THE_REST,
        CANCEL
    }

    @BeforeAll
    static void load() {
        db = new TestDatabase(
                new SimulatedDisk(1).path("/db"),
                Settings.defaults()
                        .withAllocator(faulty(ROOT))
                        .withThreads(3)
                        .withQueryMemory(1 << 20)
                        .withSpillLimit(1 << 30));
        db.rows("CREATE GROUP g WITH (shards = 2)");
        db.rows("CREATE MEASURE g.m (k INT TAG, r STRING TAG INDEXED, v INT, x FLOAT, s STRING, ENTITY (k))");
        // Large enough to be scanned on worker threads.
        db.rows("CREATE MEASURE g.large (k INT TAG, v INT, ENTITY (k))");
        db.write("g", "large", 150_000, i -> new Object[] {(long) i, i % 6L, i % 100L});
        db.write("g", "m", 1500, i -> new Object[] {(long) i, i % 6L, "r" + i % 4, (long) i, i / 4.0, "s" + i % 20});
        db.rows("FLUSH");
        db.write("g", "m", 100, i -> new Object[] {i * 7L, i * 7L % 6, "r1", -1L - i, null, null});
    }

    /** A query that kept a part would keep its file. */
    @AfterAll
    static void nothingIsHeld() throws IOException {
        db.rows("DROP MEASURE g.m");
        db.rows("DROP MEASURE g.large");
        assertThat(db.files("part-")).isEmpty();
        db.close();
        ROOT.close();
    }

    @ParameterizedTest
    @FieldSource("QUERIES")
    void aFaultAtAnyAllocationGivesTheAnswerOrAClearError(String sql) {
        List<List<Object>> expected = db.rows(sql);
        assertThat(expected).isNotEmpty();
        for (Fault each : Fault.values()) {
            fault = each;
            int errors = 0;
            boolean reached = true;
            for (long at = 0; reached; at++) {
                ALLOCATIONS.set(0);
                faultAt = at;
                try {
                    assertThat(TestDatabase.read(start(sql)).equals(expected))
                            .as("right after %s at %d", each, at)
                            .isTrue();
                } catch (RunfoldException e) {
                    assertThat(e.code())
                            .as("%s at %d: %s", each, at, e.getMessage())
                            .isEqualTo(each == Fault.CANCEL ? ErrorCode.CANCELLED : ErrorCode.RESOURCE_EXHAUSTED);
                    errors++;
                } finally {
                    faultAt = Long.MAX_VALUE;
                }
                reached = ALLOCATIONS.get() > at;
                assertThat(ROOT.getAllocatedMemory())
                        .as("held after %s at %d", each, at)
                        .isZero();
            }
            // The last run met no fault, and so shows that the next query works.
            assertThat(errors).isPositive();
        }
    }

    @ParameterizedTest
    @FieldSource("QUERIES")
    void aCancelAtAnyBatchIsNeverTakenForTheEnd(String sql) throws IOException {
        List<List<Object>> expected = db.rows(sql);
        for (int batches = 0; ; batches++) {
            try (ResultReader result = start(sql)) {
                for (int batch = 0; batch < batches; batch++) {
                    if (!result.loadNextBatch()) {
                        return;
                    }
                }
                result.cancel();
                assertThatThrownBy(result::loadNextBatch).hasMessage("the query was cancelled");
            }
            assertThat(ROOT.getAllocatedMemory()).isZero();
            assertThat(db.rows(sql)).isEqualTo(expected);
        }
    }

    private static ResultReader start(String sql) {
        return db.engine.run(
                db.engine.prepare(sql, Session.OWNER, List.of()), Session.OWNER, List.of(), stop -> cancel = stop);
    }

    /** Heap arrays are charged by {@code forceAllocate}, which takes the bytes even when it refuses them. */
    private static BufferAllocator faulty(BufferAllocator real) {
        return (BufferAllocator) Proxy.newProxyInstance(
                real.getClass().getClassLoader(), new Class<?>[] {BufferAllocator.class}, (self, method, arguments) -> {
                    if (Set.of("buffer", "wrapForeignAllocation").contains(method.getName()) && refuses()) {
                        throw new OutOfMemoryException("refused by the test");
                    }
                    Object result;
                    try {
                        result = method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                    return switch (method.getName()) {
                        case "newChildAllocator" -> faulty((BufferAllocator) result);
                        case "forceAllocate" -> !refuses() && (Boolean) result;
                        default -> result;
                    };
                });
    }

    private static boolean refuses() {
        long nth = ALLOCATIONS.getAndIncrement();
        if (fault == Fault.CANCEL && nth == faultAt) {
            cancel.run();
        }
        return fault == Fault.REFUSE_ONE ? nth == faultAt : fault == Fault.REFUSE_THE_REST && nth >= faultAt;
    }
}
