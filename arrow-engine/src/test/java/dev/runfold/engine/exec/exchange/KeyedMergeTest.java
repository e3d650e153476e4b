package dev.runfold.engine.exec.exchange;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.Engine;
import dev.runfold.engine.QueryRuntime;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.LoadWriter;
import dev.runfold.engine.backend.Store;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.operator.Deletion;
import dev.runfold.engine.exec.operator.PieceMerge;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The final merge, fed by shards that send what each test tells them to. */
class KeyedMergeTest {
    private static final String BY_BUCKET = "SELECT TIME_BUCKET('1ns') AS t, k, COUNT(*) FROM g.m GROUP BY 1, 2";
    private static final String BY_KEY = "SELECT COUNT(*), SUM(n) FROM (SELECT k, COUNT(*) AS n FROM g.m GROUP BY k)";

    private final List<Fragment> asked = new ArrayList<>();
    private Function<Integer, Stream<List<Object>>> shardRows = shard -> Stream.of();
    private long rowsSent;
    private Engine engine;

    @BeforeEach
    void open() {
        engine = new Engine(Settings.defaults(), runtime -> new ScriptedShards());
        run("CREATE GROUP g WITH (shards = 2)");
        run("CREATE MEASURE g.m (k STRING TAG, j STRING TAG, v FLOAT, ENTITY (j))");
    }

    @AfterEach
    void nothingIsHeld() {
        assertThat(engine.queryMemoryUsed()).isZero();
        engine.close();
    }

    @Test
    void inputsMayLackBucketsAndGroupsAndOrderThemFreely() {
        shardRows = shard -> shard == 0
                ? Stream.of(row(2, "a", 1), row(2, "b", 2), row(3, "a", 4))
                : Stream.of(row(1, "c", 8), row(2, "c", 16), row(2, "b", 32), row(2, "a", 64));
        assertThat(run(BY_BUCKET))
                .containsExactly(row(1, "c", 8), row(2, "a", 65), row(2, "b", 34), row(2, "c", 16), row(3, "a", 4));
    }

    @Test
    void bucketsWithoutKeysMergeAcrossFramesAndAreCheckedToo() {
        String sql = "SELECT TIME_BUCKET('1ns') AS t, COUNT(*) FROM g.m GROUP BY 1";
        shardRows = shard -> LongStream.range(0, 15_000)
                .filter(bucket -> bucket % (2 + shard) == 0)
                .mapToObj(bucket -> List.of(bucket, 1L + shard));
        assertThat(run(sql))
                .isEqualTo(LongStream.range(0, 15_000)
                        .filter(bucket -> bucket % 2 == 0 || bucket % 3 == 0)
                        .mapToObj(bucket -> List.of(bucket, (bucket % 2 == 0 ? 1L : 0) + (bucket % 3 == 0 ? 2 : 0)))
                        .toList());
        shardRows = shard -> LongStream.of(1, 2, 4, 3, 5).mapToObj(bucket -> List.of(bucket, 1L));
        assertThatThrownBy(() -> run(sql)).hasMessageContaining("a bucket that is closed");
        shardRows = shard -> LongStream.of(1, 2, 3, 3, 5).mapToObj(bucket -> List.of(bucket, 1L));
        assertThatThrownBy(() -> run(sql)).hasMessageContaining("has a key twice");
    }

    @Test
    void aRowForAClosedBucketFailsLoudly() {
        shardRows = shard -> Stream.of(row(2, "a", 1), row(1, "a", 1));
        assertThatThrownBy(() -> run(BY_BUCKET)).hasMessageContaining("shard 0 has a row for a bucket that is closed");
    }

    @Test
    void aRepeatedKeyFailsLoudly() {
        shardRows = shard -> Stream.of(row(1, "a", 1), row(1, "b", 1), row(1, "a", 1));
        assertThatThrownBy(() -> run(BY_BUCKET)).hasMessageContaining("has a key twice");
    }

    @Test
    void theFirstBucketComesOutBeforeTheShardsEnd() {
        shardRows = shard -> LongStream.iterate(0, bucket -> bucket + 1).mapToObj(bucket -> row(bucket, "a", 1));
        assertThat(run(BY_BUCKET + " LIMIT 2")).containsExactly(row(0, "a", 2), row(1, "a", 2));
        assertThat(rowsSent).isLessThanOrEqualTo(2 * ScriptedShards.FRAME_ROWS);
    }

    @Test
    void closedBucketsHoldNoMemory() {
        shardRows = shard -> LongStream.range(0, 300_000).mapToObj(n -> row(n / 100, "key-" + n, 1));
        String total = "SELECT COUNT(*) FROM (" + BY_BUCKET + ")";
        assertThat(run(total, 2 << 20)).containsExactly(List.of(300_000L));
    }

    @Test
    void manyGroupsAreRightInAnyBudget() {
        String last = "SELECT k, COUNT(*) FROM g.m GROUP BY k ORDER BY k DESC LIMIT 1";
        shardRows = shard -> LongStream.range(100_000, 200_000).mapToObj(n -> List.of("key-" + n, 1L));
        assertThat(run(last, 16 << 20)).containsExactly(List.of("key-199999", 2L));
        shardRows = shard -> LongStream.range(1_000_000, 2_000_000).mapToObj(n -> List.of("key-" + n, 1L));
        assertThat(run(BY_KEY, 256 << 20)).containsExactly(List.of(1_000_000L, 2_000_000L));
        assertThat(run(last, 4 << 20)).containsExactly(List.of("key-1999999", 2L));
    }

    @Test
    void fragmentsSurviveTheWire() {
        run(
                "SELECT DATE_TRUNC('month', time, 'Europe/Berlin'), LOWER(k), COUNT(DISTINCT j), AVG(v * -0.5), LAST(v), MAX(time) FROM g.m"
                        + " WHERE time > '1960-01-01' AND (k IN ('a', NULL, '') OR v IS NULL) GROUP BY 1, 2");
        run("SELECT k, v FROM g.m ORDER BY v + 1 DESC NULLS FIRST LIMIT 5");
        assertThat(asked)
                .hasSize(4)
                .allSatisfy(
                        fragment -> assertThat(FragmentCodec.decode(FragmentCodec.encode(fragment), fragment.measure()))
                                .isEqualTo(fragment));
    }

    @Test
    void aPieceThatCannotStartStopsThoseBeforeIt() {
        shardRows = shard -> Stream.empty();
        List.of("v", "SUM(v)", "MEDIAN(v)").forEach(output -> run("SELECT " + output + " FROM g.m"));
        Set<Partial> running = new HashSet<>();
        PartialSource works = (fragment, context) -> {
            Partial partial = new Partial() {
                @Override
                public Batch next() {
                    return null;
                }

                @Override
                public void close() {
                    running.remove(this);
                }
            };
            running.add(partial);
            return partial;
        };
        PartialSource fails = (fragment, context) -> {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "its node is down");
        };
        assertThat(asked).hasSize(6);
        try (QueryRuntime runtime = new QueryRuntime(Settings.defaults());
                QueryContext context = runtime.admit(Settings.defaults())) {
            for (Fragment whole : asked) {
                List<PartialInput> pieces =
                        List.of(new PartialInput(whole, works, context), new PartialInput(whole, fails, context));
                assertThatThrownBy(() -> PieceMerge.of(whole, pieces, context)).hasMessage("its node is down");
                assertThat(running).isEmpty();
            }
        }
    }

    private static List<Object> row(long bucket, String key, long count) {
        return List.of(bucket, key, count);
    }

    private List<List<Object>> run(String sql) {
        return run(sql, Settings.defaults().queryMemory());
    }

    private List<List<Object>> run(String sql, long memory) {
        return TestDatabase.read(
                engine.run(sql, Session.OWNER, List.of(), Settings.defaults().withQueryMemory(memory)));
    }

    private final class ScriptedShards implements Store {
        static final int FRAME_ROWS = 1000;

        private Catalog catalog = Catalog.initial();

        @Override
        public Partial open(Fragment fragment, QueryContext context) {
            asked.add(fragment);
            Iterator<List<Object>> rows =
                    shardRows.apply(fragment.identity().getShard()).iterator();
            Batch frame = Batch.empty(fragment.types(), Account.unlimited());
            return new Partial() {

                @Override
                public Batch next() {
                    for (frame.clear(); rows.hasNext() && frame.rows() < FRAME_ROWS; frame.setRows(frame.rows() + 1)) {
                        List<Object> row = rows.next();
                        for (int column = 0; column < row.size(); column++) {
                            Values.append(frame.column(column), row.get(column));
                        }
                        rowsSent++;
                    }
                    return frame.rows() == 0 ? null : frame;
                }

                @Override
                public void close() {}
            };
        }

        @Override
        public long delete(Deletion deletion, QueryContext context) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Catalog catalog() {
            return catalog;
        }

        @Override
        public void change(CatalogChange change) {
            catalog = CatalogRules.apply(catalog, change);
        }

        @Override
        public LoadWriter load(Measure measure, long id) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void write(List<Share> shares) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void write(WriteRequest request) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void maintain(Group group, boolean compact) {
            throw new UnsupportedOperationException();
        }

        @Override
        public List<List<Expr>> list(SystemTable table, Predicate<String> visibleGroups) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {}
    }
}
