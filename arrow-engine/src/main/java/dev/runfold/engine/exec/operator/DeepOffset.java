package dev.runfold.engine.exec.operator;

import com.google.common.math.LongMath;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.RowOrder;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.physical.PhysicalPlan;
import dev.runfold.engine.plan.physical.PhysicalPlanner;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.RowSorter;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * A large OFFSET into a measure's sorted rows, which sorts only those near the wanted ones. A sample of the first key suggests two
 * values of it that enclose them. Exact counts then confirm each, and tell how many rows come before the first.
 */
final class DeepOffset {
    private static final String CONSUMER = "the search for an offset";

    /** Shards can simply hold the skipped rows while each has at least this many bytes of an operator's share. */
    private static final int SHARE_PER_SKIPPED_ROW = 512;

    private static final int MAX_SAMPLES = 1 << 16;
    private static final int MIN_SAMPLES = 16;
    private static final int SHARE_PER_SAMPLE = 256;

    /** How many standard deviations of a sample's rank a bound keeps away from the wanted rows. */
    private static final int MARGIN = 4;

    /** A longer value is not worth sending to the shards. */
    private static final int LONGEST_BOUND = 1 << 12;

    private static final Set<DataType> KEY_TYPES =
            Set.of(DataType.INT, DataType.FLOAT, DataType.TIMESTAMP, DataType.STRING);

    private final PhysicalPlan.Limit limit;
    private final PhysicalPlan.Scan scan;

    /** Over the scan's columns. */
    private final SortKey key;

    private DeepOffset(PhysicalPlan.Limit limit, PhysicalPlan.Scan scan, SortKey key) {
        this.limit = limit;
        this.scan = scan;
        this.key = key;
    }

    /** Null unless the shards must read all their rows to sort them, which they need not by time or series tag. */
    static @Nullable DeepOffset of(PhysicalPlan.Limit limit) {
        if (limit.skipped() == 0 || limit.kept() == 0 || !(limit.input() instanceof PhysicalPlan.Exchange exchange)) {
            return null;
        }
        PhysicalPlan sorted = exchange.input() instanceof PhysicalPlan.Limit cut ? cut.input() : exchange.input();
        if (!(sorted instanceof PhysicalPlan.Sort sort)) {
            return null;
        }
        List<Expr> outputs =
                sort.input() instanceof PhysicalPlan.Project project ? project.outputs() : Plan.columnsOf(sort.types());
        PhysicalPlan read = sort.input() instanceof PhysicalPlan.Project project ? project.input() : sort.input();
        SortKey first = sort.keys().get(0);
        Expr value = first.expr().mapColumns(outputs::get);
        return read instanceof PhysicalPlan.Scan scan
                        && KEY_TYPES.contains(value.type())
                        && !(value instanceof Expr.ColumnRef column && column.index() == Measure.TIME)
                        && !scan.source().isSeriesValue(value)
                        && outputs.stream().noneMatch(Fallibility::canFail)
                ? new DeepOffset(limit, scan, first.with(value))
                : null;
    }

    boolean paysOff(QueryContext context) {
        return limit.skipped() > context.operatorShare() / SHARE_PER_SKIPPED_ROW;
    }

    /** The limit's rows. The scan for the sample starts with the query, and so takes the snapshots that the others read too. */
    RowStream open(Operators.Factory sorted, Wiring wiring) {
        PhysicalPlan keys = new PhysicalPlan.Exchange(new PhysicalPlan.Project(scan, List.of(key.expr())));
        Operator values = Operators.of(keys, wiring.inputs()).open(wiring);
        return RowStream.later(() -> {
            long before;
            try (Account account = wiring.account(CONSUMER)) {
                Sample sample =
                        new Sample(key.expr().type(), wiring.context().budget().capacity() / 4, account);
                for (Batch batch = values.next(); batch != null; batch = values.next()) {
                    sample.offer(batch.column(0), batch.rows());
                }
                if (sample.offered <= limit.skipped()) {
                    return RowStream.EMPTY;
                }
                before = narrow(sample, wiring);
            }
            return new LimitOperator(
                    wiring.start(sorted),
                    limit.types(),
                    limit.skipped() - before,
                    limit.kept(),
                    wiring.account("the limit"))::next;
        });
    }

    /** Narrows the scan by the bounds that hold, and returns how many of the skipped rows that leaves out. */
    private long narrow(Sample sample, Wiring wiring) {
        long end = LongMath.saturatedAdd(limit.skipped(), limit.kept());
        int[] order = sample.sort(key);
        Expr from = bound(sample, order, limit.skipped(), -1);
        Expr to = end >= sample.offered ? null : bound(sample, order, end, 1);
        long before = from == null ? 0 : sample.offered - count(from, wiring);
        if (to != null && count(to, wiring) >= end) {
            wiring.narrow(scan.source(), to);
        }
        if (from == null || before > limit.skipped()) {
            return 0;
        }
        wiring.narrow(scan.source(), from);
        return before;
    }

    /** Bounds the rows from a little before a rank or, if {@code side} is 1, a little after it. Null for no bound. */
    private @Nullable Expr bound(Sample sample, int[] order, long rank, int side) {
        ColumnVector values = sample.values;
        double part = (double) rank / (double) sample.offered;
        double margin = sample.gap == 1 ? 0 : MARGIN * (1 + Math.sqrt(values.size() * part * (1 - part)));
        long place = Math.round(part * values.size() + side * margin);
        if (place < 0 || place >= values.size()) {
            return null;
        }
        int row = order[(int) place];
        Expr isNull = new Expr.Call(Op.IS_NULL, List.of(key.expr()), DataType.BOOL);
        boolean keepsNulls = key.nullsFirst() == (side > 0);
        if (values.isNull(row)) {
            return keepsNulls ? isNull : null;
        } else if (values.type().isBytes() && values.length(row) > LONGEST_BOUND) {
            return null;
        }
        Expr value = new Expr.Literal(values.type(), Values.get(values, row));
        Expr test = new Expr.Call(
                key.descending() == (side > 0) ? Op.GE : Op.LE, List.of(key.expr(), value), DataType.BOOL);
        return keepsNulls && sample.mayHaveNulls ? new Expr.Call(Op.OR, List.of(test, isNull), DataType.BOOL) : test;
    }

    private long count(Expr condition, Wiring wiring) {
        Plan.Scan passing = scan.source().with(Expr.allOf(List.of(scan.source().filter(), condition)));
        Plan count = new Plan.FinalAggregate(
                new Plan.Aggregate(passing, List.of(), List.of(AggregateCall.of("count", AggregateCall.STAR))));
        Wiring branch = wiring.branch();
        Operator rows = branch.start(Operators.of(PhysicalPlanner.plan(count), wiring.inputs()));
        long counted = Objects.requireNonNull(rows.next()).column(0).word(0);
        branch.free();
        return counted;
    }

    /** Values taken at random gaps. Whenever they are too many, every other one is dropped and the gaps double. */
    private static final class Sample {
        private final Account account;
        private final long maxValues;
        private final long maxBytes;
        private final SplittableRandom random = new SplittableRandom(0);
        private ColumnVector values;
        private ColumnVector spare;
        private long gap = 1;
        private long next;
        private long offered;
        private boolean mayHaveNulls;

        Sample(DataType type, long share, Account account) {
            this.account = account;
            maxValues = Math.max(MIN_SAMPLES, Math.min(MAX_SAMPLES, share / SHARE_PER_SAMPLE));
            maxBytes = share / 8;
            values = new ColumnVector(type, account);
            spare = new ColumnVector(type, account);
        }

        void offer(ColumnVector column, int rows) {
            mayHaveNulls |= column.hasNulls();
            for (; next < offered + rows; next += 1 + random.nextLong(2 * gap - 1)) {
                values.append(column, (int) (next - offered));
                if (values.size() >= maxValues || values.dataSize() > maxBytes) {
                    halve();
                }
            }
            offered += rows;
        }

        /** The values' row numbers in the order of a key. */
        int[] sort(SortKey by) {
            ColumnVector[] columns = {values};
            RowOrder order = new RowOrder(List.of(by.with(new Expr.ColumnRef(0, values.type()))));
            int[] rows = account.identity(new int[0], values.size());
            new RowSorter(account).sort(rows, 0, values.size(), (a, b) -> order.compare(columns, a, columns, b));
            return rows;
        }

        private void halve() {
            ColumnVector kept = spare;
            kept.clear();
            for (int row = 1; row < values.size(); row += 2) {
                kept.append(values, row);
            }
            spare = values;
            values = kept;
            gap *= 2;
        }
    }
}
