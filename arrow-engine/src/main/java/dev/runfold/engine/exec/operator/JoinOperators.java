package dev.runfold.engine.exec.operator;

import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.exec.join.JoinRunner;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.plan.physical.Expansion;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.engine.plan.physical.PhysicalPlan;
import dev.runfold.engine.plan.physical.Spool;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.SpillCodec;
import dev.runfold.memory.SpillFile;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Builds the operators that start an input only when they need its rows. So the scans of a query do not all take memory at once,
 * and a join can narrow one by what it has read from another.
 */
final class JoinOperators {
    /** More keys than this are not worth sending to the shards. */
    private static final int MOST_FILTER_KEYS = 4096;

    private static final int MOST_FILTER_BYTES = 1 << 18;

    private JoinOperators() {}

    static Operators.Factory of(PhysicalPlan.Gathered node, QueryInputs first) {
        List<Operators.Factory> inputs =
                node.inputs().stream().map(input -> Operators.of(input, first)).toList();
        if (node instanceof HashJoin join) {
            HashJoin.Slices slices = join.slices();
            if (slices == null) {
                return wiring -> RowStream.later(() -> start(join, inputs, wiring))::next;
            }
            Operators.Factory counts = Operators.of(slices.counts(), first);
            return wiring -> {
                SeriesSlices ranges = new SeriesSlices(join, slices, counts, wiring);
                return RowStream.chain(() -> {
                    Wiring slice = ranges.next();
                    return slice == null ? null : start(join, inputs, slice).then(slice::free);
                })::next;
            };
        } else if (node instanceof Spool spool) {
            return wiring -> inTurn(
                    inputs,
                    input -> RowStream.of(
                            spooled(spool, input, wiring).copy(), spool.types(), wiring.account("the shared rows")));
        } else if (node instanceof Expansion expansion) {
            return wiring -> new UnnestOperator(inputs.get(0).open(wiring), expansion.source(), wiring.context());
        }
        return wiring -> inTurn(inputs, input -> {
            Wiring branch = wiring.branch();
            RowStream rows = branch.start(input)::next;
            return rows.then(branch::free);
        });
    }

    private static RowStream start(HashJoin join, List<Operators.Factory> inputs, Wiring wiring) {
        Operator build = wiring.start(inputs.get(join.buildsLeft() ? 0 : 1));
        return new JoinRunner(join, wiring.context()).start(build::next, held -> {
            if (held != null) {
                join.filters().forEach(filter -> wiring.narrow(filter.scan(), condition(filter, held)));
            }
            return wiring.start(inputs.get(join.buildsLeft() ? 1 : 0))::next;
        });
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
        long bytes = 0;
        for (int row = 0; row < held.rows(); row++) {
            boolean repeated = row > 0 && keys.same(row, keys, row - 1);
            if (!keys.isNull(row) && !repeated && args.add(new Expr.Literal(value.type(), Values.get(keys, row)))) {
                bytes += value.type().isBytes() ? keys.length(row) : 0;
                if (args.size() > MOST_FILTER_KEYS || bytes > MOST_FILTER_BYTES) {
                    return Expr.Literal.TRUE;
                }
            }
        }
        return args.size() == 1
                ? Expr.Literal.FALSE
                : new Expr.Call(args.size() == 2 ? Op.EQ : Op.IN, List.copyOf(args), DataType.BOOL);
    }
}
