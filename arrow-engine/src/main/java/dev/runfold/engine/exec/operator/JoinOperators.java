package dev.runfold.engine.exec.operator;

import com.google.common.primitives.Ints;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.exec.exchange.LocalExchange;
import dev.runfold.engine.exec.join.BucketSlices;
import dev.runfold.engine.exec.join.JoinRunner;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.engine.plan.physical.PhysicalPlan;
import dev.runfold.engine.plan.physical.Spool;
import dev.runfold.engine.plan.physical.Unnesting;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.SpillCodec;
import dev.runfold.memory.SpillFile;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the operators that start an input only when they need its rows. So the scans of a query do not all take memory at once,
 * and a join can narrow one by what it has read from another.
 */
final class JoinOperators {
    /** More keys than this are not worth sending to the shards. Those of a series tag are each looked up, and spare less. */
    private static final int MAX_FILTER_KEYS = 1 << 14;

    private static final int MAX_SERIES_KEYS = 1 << 12;

    private static final int MAX_FILTER_BYTES = 1 << 18;

    private static final long MIN_LANE_BYTES = 8 << 20;

    private JoinOperators() {}

    static Operators.Factory of(PhysicalPlan.Gathered node, QueryInputs first) {
        List<Operators.Factory> inputs =
                node.inputs().stream().map(input -> Operators.of(input, first)).toList();
        if (node instanceof HashJoin join) {
            HashJoin.Slices slices = join.slices();
            if (slices == null) {
                return wiring -> RowStream.later(() -> byShard(join, inputs, wiring))::next;
            }
            Operators.Factory counts = Operators.of(slices.counts(), first);
            return wiring -> {
                SeriesSlices ranges = new SeriesSlices(join, slices, counts, wiring);
                return RowStream.chain(() -> {
                    Wiring slice = ranges.next();
                    return slice == null
                            ? null
                            : start(join, inputs, slice.context().operatorShare(), slice)
                                    .then(slice::free);
                })::next;
            };
        } else if (node instanceof Spool spool) {
            return wiring -> inTurn(
                    inputs,
                    input -> RowStream.of(
                            spooled(spool, input, wiring).copy(), spool.types(), wiring.account("the shared rows")));
        } else if (node instanceof Unnesting unnesting) {
            return wiring -> new UnnestOperator(inputs.get(0).open(wiring), unnesting.source(), wiring.context());
        }
        return wiring -> inTurn(inputs, input -> {
            Wiring branch = wiring.branch();
            RowStream rows = branch.start(input)::next;
            return rows.then(branch::free);
        });
    }

    /**
     * Joins shard by shard on the workers, if no row can match one of another shard. It does not where there are far
     * more threads than shards and likely few rows, since the threads could then not split the scans by series.
     */
    private static RowStream byShard(HashJoin join, List<Operators.Factory> inputs, Wiring wiring) {
        int shards = join.pieces().shards();
        int threads = wiring.context().tuning().threads();
        long share = wiring.context().operatorShare();
        if (shards == 0
                || !wiring.inputs().shards().isLocal()
                || (threads >= 2 * shards && join.pieces().shardsHaveSeries())) {
            return start(join, inputs, share, wiring);
        }
        int lanes = Ints.constrainToRange(
                Ints.saturatedCast(wiring.context().budget().capacity() / MIN_LANE_BYTES),
                1,
                Math.min(threads, shards));
        // Merging one shard's rows takes almost no memory, so the joins divide the merge's share as well.
        long each = Math.max(1, Math.min(share, 2 * share / lanes));
        // The workers read what narrows the scans, so they get a copy that no other join adds to.
        Wiring all = wiring.branch();
        List<RowStream> streams = new ArrayList<>();
        for (int first = 0; first < lanes; first++) {
            QueryContext lane = lanes == 1 ? all.context() : all.context().branchOnWorker();
            List<Integer> numbers = IntStream.iterate(first, shard -> shard < shards, shard -> shard + lanes)
                    .boxed()
                    .toList();
            streams.add(inTurn(numbers, number -> {
                Wiring shard = all.forShard(number, lane);
                return start(join, inputs, each, shard).then(shard::free);
            })::next);
        }
        return (lanes == 1 ? streams.get(0) : new LocalExchange(streams, join.types(), "the join", all.context()))
                .then(all::free);
    }

    private static RowStream start(HashJoin join, List<Operators.Factory> inputs, long share, Wiring whole) {
        boolean byBucket = join.pieces().bucketKey() >= 0;
        // One side may be left unread when the other's buckets end, so a branch is needed to free it.
        Wiring wiring = byBucket ? whole.branch() : whole;
        RowStream first = wiring.start(inputs.get(join.buildsLeft() ? 0 : 1))::next;
        Function<@Nullable Batch, RowStream> second = held -> {
            if (held != null) {
                join.filters().forEach(filter -> wiring.narrow(filter.scan(), condition(filter, held)));
            }
            return wiring.start(inputs.get(join.buildsLeft() ? 1 : 0))::next;
        };
        JoinRunner runner = new JoinRunner(join, share, wiring.context());
        return byBucket
                ? RowStream.chain(new BucketSlices(join, runner, first, second, wiring.context())::next)
                        .then(wiring::free)
                : runner.start(first, second);
    }

    /** Whether some node of a plan starts an input late. */
    static boolean occurIn(PhysicalPlan node) {
        return node.inputs().size() > 1
                || node instanceof Spool
                || node.inputs().stream().anyMatch(JoinOperators::occurIn);
    }

    private static <T> Operator inTurn(List<T> parts, Function<T, RowStream> start) {
        Iterator<T> rest = parts.iterator();
        return RowStream.chain(() -> rest.hasNext() ? start.apply(rest.next()) : null)::next;
    }

    private static SpillFile.Stream spooled(Spool spool, Operators.Factory input, Wiring wiring) {
        SpillFile.Stream stream = wiring.spools().get(spool.id());
        if (stream != null) {
            return stream;
        }
        stream = wiring.spoolOwner()
                .spillFile("the shared rows", Profile.Counter.SPILLED_JOIN_BYTES)
                .newStream();
        write(wiring.start(input), stream, wiring);
        wiring.spools().put(spool.id(), stream);
        return stream;
    }

    /** Writes all of an operator's rows to a stream. */
    static void write(Operator rows, SpillFile.Stream stream, Wiring wiring) {
        try (Account account = wiring.account("the shared rows")) {
            SpillCodec codec = new SpillCodec(account);
            int[] all = {};
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                wiring.context().check();
                all = account.identity(all, batch.rows());
                stream.write(codec, batch, all, 0, batch.rows());
            }
        }
    }

    /** What a row of the filter's scan must meet to match one of the held rows. */
    private static Expr condition(HashJoin.KeyFilter filter, Batch held) {
        ColumnVector keys = held.column(filter.key());
        Expr value = filter.value();
        if (filter.isRange()) {
            LongSummaryStatistics times = IntStream.range(0, held.rows())
                    .filter(row -> !keys.isNull(row))
                    .mapToLong(keys::word)
                    .summaryStatistics();
            return Expr.allOf(List.of(
                    new Expr.Call(Op.GE, List.of(value, new Expr.Literal(value.type(), times.getMin())), DataType.BOOL),
                    new Expr.Call(
                            Op.LE, List.of(value, new Expr.Literal(value.type(), times.getMax())), DataType.BOOL)));
        }
        Set<Expr> args = new LinkedHashSet<>(List.of(value));
        int maxKeys = filter.scan().isSeriesValue(value) ? MAX_SERIES_KEYS : MAX_FILTER_KEYS;
        long bytes = 0;
        for (int row = 0; row < held.rows(); row++) {
            boolean repeated = row > 0 && keys.same(row, keys, row - 1);
            if (!keys.isNull(row) && !repeated && args.add(new Expr.Literal(value.type(), Values.get(keys, row)))) {
                bytes += value.type().isBytes() ? keys.length(row) : 0;
                if (args.size() > maxKeys || bytes > MAX_FILTER_BYTES) {
                    return Expr.Literal.TRUE;
                }
            }
        }
        return args.size() == 1
                ? Expr.Literal.FALSE
                : new Expr.Call(args.size() == 2 ? Op.EQ : Op.IN, List.copyOf(args), DataType.BOOL);
    }
}
