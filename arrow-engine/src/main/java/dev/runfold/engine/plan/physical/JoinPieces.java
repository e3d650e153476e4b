package dev.runfold.engine.plan.physical;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Where the rows of both sides of a join fall into the same pieces by their keys, so that each pair of pieces can be joined alone.
 *
 * @param shards the number of shards, if rows with equal keys are in shards of one number; else 0
 * @param shardsHaveSeries whether each series is in one of those
 * @param bucketKey a key that is never null and ascends on both sides, or -1
 */
public record JoinPieces(int shards, boolean shardsHaveSeries, int bucketKey) {
    static final JoinPieces NONE = new JoinPieces(0, false, -1);

    /** The keys are the first columns of each side. */
    static JoinPieces of(PhysicalPlan left, PhysicalPlan right, int keyCount) {
        int bucketKey = IntStream.range(0, keyCount)
                .filter(key -> ascends(left, key) && ascends(right, key))
                .findFirst()
                .orElse(-1);
        List<Expr> leftKeys = Plan.columnsOf(left.types()).subList(0, keyCount);
        List<Expr> rightKeys = Plan.columnsOf(right.types()).subList(0, keyCount);
        Routing one = routing(left, leftKeys);
        Routing other = routing(right, rightKeys);
        return one != null && other != null && one.agreesWith(other)
                ? new JoinPieces(one.shards(), one.isBySeries() && other.isBySeries(), bucketKey)
                : new JoinPieces(0, false, bucketKey);
    }

    /** For the line of EXPLAIN. */
    String text() {
        return (shards == 0 ? "" : ", shard by shard") + (bucketKey < 0 ? "" : ", a few buckets at a time");
    }

    /** Whether a column is a bucket that the rows come by, or that moved by a constant. */
    private static boolean ascends(PhysicalPlan node, int column) {
        if (node instanceof PhysicalPlan.Project project) {
            return ascends(project.input(), project.outputs().get(column));
        } else if (node instanceof PhysicalPlan.Filter filter) {
            return ascends(filter.input(), column);
        }
        Expr value = new Expr.ColumnRef(column, node.types().get(column));
        return node.ordering().bucketsFollow(List.of(new SortKey(value, false, false)));
    }

    private static boolean ascends(PhysicalPlan input, Expr value) {
        if (value instanceof Expr.ColumnRef column) {
            return ascends(input, column.index());
        }
        return value instanceof Expr.Call call
                && call.type() == DataType.TIMESTAMP
                && (call.op() == Op.ADD || call.op() == Op.SUBTRACT)
                && call.args().get(1) instanceof Expr.Literal step
                && step.value() != null
                && ascends(input, call.args().get(0));
    }

    /** A measure, and the keys of a join as expressions over its own columns. */
    private record Routing(Measure measure, int shards, List<Expr> keys) {
        boolean isBySeries() {
            return measure.seriesTags().containsAll(measure.routingTags());
        }

        /** Whether both hash the same keys in the same way. 0.0 and -0.0 are equal keys, but might hash apart. */
        boolean agreesWith(Routing other) {
            int tags = measure.routingTags().size();
            return shards > 1
                    && shards == other.shards
                    && tags > 0
                    && tags == other.measure.routingTags().size()
                    && measure.firstRoutingTags() == other.measure.firstRoutingTags()
                    && IntStream.range(0, tags)
                            .allMatch(nth -> tag(nth).type() == other.tag(nth).type()
                                    && tag(nth).type() != DataType.FLOAT
                                    && meet(tag(nth), other, other.tag(nth)));
        }

        private Expr tag(int nth) {
            int column = measure.routingTags().get(nth);
            return new Expr.ColumnRef(column, measure.columns().get(column).type());
        }

        private boolean meet(Expr own, Routing other, Expr theirs) {
            return IntStream.range(0, keys.size())
                    .anyMatch(key ->
                            keys.get(key).equals(own) && other.keys.get(key).equals(theirs));
        }
    }

    /** Follows keys down to a scan, through nodes that treat rows with different keys apart. Null at any other node. */
    private static @Nullable Routing routing(PhysicalPlan node, List<Expr> keys) {
        if (node instanceof PhysicalPlan.Scan scan) {
            Plan.Member member = scan.source().members().get(0);
            return scan.source().members().size() > 1
                    ? null
                    : new Routing(member.measure(), member.group().shards(), below(keys, member.columns()));
        } else if (node instanceof PhysicalPlan.Project project) {
            return routing(project.input(), below(keys, project.outputs()));
        } else if (node instanceof PhysicalPlan.PartialAggregate partial) {
            return partial.limit() == Plan.ALL_ROWS ? routing(partial.input(), below(keys, partial.keys())) : null;
        }
        return node instanceof PhysicalPlan.Filter
                        || node instanceof PhysicalPlan.Exchange
                        || node instanceof PhysicalPlan.FinalAggregate
                        || node instanceof StateMerge.States
                ? routing(node.inputs().get(0), keys)
                : null;
    }

    /** What the keys that are bare columns among the first {@code outputs} stand for. The others become a constant. */
    private static List<Expr> below(List<Expr> keys, List<Expr> outputs) {
        return keys.stream()
                .map(key -> key instanceof Expr.ColumnRef column && column.index() < outputs.size()
                        ? outputs.get(column.index())
                        : Expr.Literal.TRUE)
                .toList();
    }
}
