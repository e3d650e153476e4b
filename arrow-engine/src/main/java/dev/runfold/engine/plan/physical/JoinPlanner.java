package dev.runfold.engine.plan.physical;

import com.google.common.collect.Lists;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Regroup;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans a {@link HashJoin}: its keys, the side to hold, and the scans that this side's keys can narrow. */
final class JoinPlanner {
    /** There are no statistics, so these guesses of rows only rank the kinds of input. The join corrects a bad one as it runs. */
    private static final double POINTS = 1e9;

    private static final double BUCKETED_GROUPS = 1e6;
    private static final double GROUPS = 1e4;
    private static final double TABLE_ROWS = 1e3;
    private static final double ROWS_PER_MATCH = 1e3;

    private JoinPlanner() {}

    /** A series' points come in the order of time, so where two measures meet on a series tag and a time, that is searched for and not hashed. */
    static HashJoin plan(Join join) {
        HashJoin hashed = plan(join, null);
        Join.Key time = join.keys().stream()
                .filter(key -> key.left().type() == DataType.TIMESTAMP
                        && !key.nullsMatch()
                        && (key.left() instanceof Expr.ColumnRef || key.right() instanceof Expr.ColumnRef))
                .findFirst()
                .orElse(null);
        return hashed.slices() == null || join.asOf() != null || time == null ? hashed : plan(join, time);
    }

    private static HashJoin plan(Join join, Join.@Nullable Key equalTime) {
        int width = join.leftWidth();
        List<Join.Key> keys = new ArrayList<>();
        List<Expr> residual = new ArrayList<>();
        boolean guarded = false;
        for (Expr term : join.condition().conjuncts()) {
            Join.Key key = Join.Key.of(term, width);
            // Keys are computed for all rows, so a term that can fail stays a residual after a possible guard.
            if (key != null && !(guarded && Fallibility.canFail(term))) {
                keys.add(key);
            } else {
                residual.add(term);
                guarded |= Join.readsOnlyLeft(term, width) || Join.readsOnlyRight(term, width);
            }
        }
        boolean searchesEqual = keys.remove(equalTime);
        if (keys.isEmpty()) {
            keys.add(new Join.Key(Expr.Literal.TRUE, Expr.Literal.TRUE, false));
        }
        List<Expr> leftKeys = new ArrayList<>(Lists.transform(keys, Join.Key::left));
        List<Expr> rightKeys =
                new ArrayList<>(Lists.transform(keys, key -> key.right().shift(-width)));
        Join.AsOf asOf = join.asOf();
        if (asOf != null) {
            leftKeys.add(asOf.left());
            rightKeys.add(asOf.right().shift(-width));
        } else if (equalTime != null && searchesEqual) {
            leftKeys.add(equalTime.left());
            rightKeys.add(equalTime.right().shift(-width));
        }
        HashJoin.Side left = side(join.left(), leftKeys);
        HashJoin.Side right = side(join.right(), rightKeys);
        boolean buildsLeft = asOf == null && rows(join.left()) < rows(join.right());
        List<HashJoin.KeyFilter> filters = new ArrayList<>();
        for (int key = 0; key < keys.size() + (searchesEqual ? 1 : 0); key++) {
            if ((key == keys.size() || !keys.get(key).nullsMatch())
                    && !(buildsLeft ? join.kind().keepsRight() : join.kind().keepsLeft())) {
                findScans((buildsLeft ? right : left).rows(), key, key, filters);
            }
        }
        HashJoin.Slices slices = slices(buildsLeft ? left : right, buildsLeft ? right : left, keys.size());
        return new HashJoin(
                join.kind(),
                left,
                right,
                keys.stream().map(Join.Key::nullsMatch).toList(),
                Expr.allOf(residual),
                asOf == null ? null : asOf.op(),
                asOf != null || searchesEqual,
                buildsLeft,
                filters,
                slices,
                slices == null ? JoinPieces.of(left.rows(), right.rows(), keys.size()) : JoinPieces.NONE,
                Set.of());
    }

    /** Null unless both sides are the points of a measure, and some key is a series tag of both. The last such key is taken, as the finest. */
    private static HashJoin.@Nullable Slices slices(HashJoin.Side held, HashJoin.Side other, int keyCount) {
        for (int key = keyCount - 1; key >= 0 && arePoints(held.rows()) && arePoints(other.rows()); key--) {
            List<HashJoin.KeyFilter> scans = new ArrayList<>();
            findScans(held.rows(), key, key, scans);
            findScans(other.rows(), key, key, scans);
            if (scans.size() == 2 && scans.stream().allMatch(scan -> scan.scan().isSeriesValue(scan.value()))) {
                Expr tag = scans.get(0).value();
                Plan counts = new Plan.FinalAggregate(new Plan.Aggregate(
                        scans.get(0).scan(), List.of(tag), List.of(AggregateCall.of("count", AggregateCall.STAR))));
                return new HashJoin.Slices(
                        PhysicalPlanner.plan(new Plan.Sort(
                                counts, List.of(new SortKey(new Expr.ColumnRef(0, tag.type()), false, false)))),
                        scans);
            }
        }
        return null;
    }

    private static boolean arePoints(PhysicalPlan node) {
        return node instanceof PhysicalPlan.Scan scan
                ? scan.source().members().get(0).measure().hasTime()
                : (node instanceof PhysicalPlan.Project || node instanceof PhysicalPlan.Exchange)
                        && arePoints(node.inputs().get(0));
    }

    private static HashJoin.Side side(Plan input, List<Expr> keys) {
        List<Expr> columns = Plan.columnsOf(input.types());
        List<Expr> layout = Stream.concat(keys.stream(), columns.stream().filter(column -> !keys.contains(column)))
                .toList();
        return new HashJoin.Side(
                PhysicalPlanner.plan(new Plan.Project(input, layout)),
                columns.stream().map(layout::indexOf).toList());
    }

    private static double rows(Plan node) {
        if (node instanceof Plan.Scan scan) {
            return scan.members().get(0).measure().hasTime()
                    ? scan.filter().conjuncts().stream()
                            .mapToDouble(
                                    term -> term instanceof Expr.Call call && call.op() == Op.EQ ? ROWS_PER_MATCH : 2)
                            .reduce(POINTS, (rows, divisor) -> Math.max(2 * TABLE_ROWS, rows / divisor))
                    : TABLE_ROWS;
        } else if (node instanceof Plan.Rows values) {
            return values.rows().size();
        } else if (node instanceof Plan.FinalAggregate merge) {
            return rows(merge.partial());
        } else if (node instanceof Regroup.States states) {
            return rows(states.folded());
        }
        double read =
                node.inputs().stream().mapToDouble(JoinPlanner::rows).max().orElse(TABLE_ROWS);
        if (node instanceof Plan.Aggregate aggregate) {
            boolean byTime = aggregate.keys().stream().anyMatch(key -> key.type() == DataType.TIMESTAMP);
            return aggregate.keys().isEmpty() ? 1 : Math.min(read, byTime ? BUCKETED_GROUPS : GROUPS);
        } else if (node instanceof Plan.Limit limit) {
            return Math.min(read, (double) limit.kept());
        } else if (node instanceof Plan.TopN top) {
            return Math.min(read, (double) top.kept());
        }
        return node instanceof Unnest ? Math.max(read, TABLE_ROWS) : read;
    }

    /** Follows a column down through the nodes whose other rows stay the same if those with some values of it are left out. */
    private static void findScans(PhysicalPlan node, int column, int key, List<HashJoin.KeyFilter> found) {
        if (node instanceof PhysicalPlan.Scan scan) {
            follow(scan, new Expr.ColumnRef(column, scan.types().get(column)), key, found);
        } else if (node instanceof PhysicalPlan.Project project) {
            follow(project.input(), project.outputs().get(column), key, found);
        } else if (node instanceof PhysicalPlan.PartialAggregate partial) {
            // A counter's step starts at the point before, which may be in any group of its series.
            boolean takesSteps =
                    partial.calls().stream().anyMatch(call -> call.function().takesSteps());
            if (column < partial.keys().size()
                    && partial.limit() == Plan.ALL_ROWS
                    && (!takesSteps
                            || partial.input()
                                    .source()
                                    .isSeriesValue(partial.keys().get(column)))) {
                follow(partial.input(), partial.keys().get(column), key, found);
            }
        } else if (node instanceof PhysicalPlan.HashAggregate aggregate) {
            if (column < aggregate.keys().size()) {
                follow(aggregate.input(), aggregate.keys().get(column), key, found);
            }
        } else if (node instanceof HashJoin join) {
            int width = join.left().columns().size();
            if (column < width) {
                findScans(join.left().rows(), join.left().columns().get(column), key, found);
            } else if (join.kind() == Join.Kind.INNER && join.asOf() == null) {
                findScans(join.right().rows(), join.right().columns().get(column - width), key, found);
            }
        } else if (node instanceof PhysicalPlan.Filter
                || node instanceof PhysicalPlan.Exchange
                || node instanceof PhysicalPlan.FinalAggregate
                || node instanceof StateMerge.States
                || node instanceof UnionAll) {
            node.inputs().forEach(input -> findScans(input, column, key, found));
        }
    }

    private static void follow(PhysicalPlan input, Expr value, int key, List<HashJoin.KeyFilter> found) {
        if (input instanceof PhysicalPlan.Scan scan) {
            if (Plan.Scan.isBucket(value)
                    || (value instanceof Expr.ColumnRef column && narrows(scan.source(), column))) {
                found.add(new HashJoin.KeyFilter(key, scan.source(), value));
            }
        } else if (value instanceof Expr.ColumnRef column) {
            findScans(input, column.index(), key, found);
        }
    }

    /** Whether a test of the column spares reading points: it is the time, a series tag or indexed. */
    private static boolean narrows(Plan.Scan scan, Expr.ColumnRef column) {
        Plan.Member member = scan.members().get(0);
        Measure measure = member.measure();
        return column.type().isOrdered()
                && member.columns().get(column.index()) instanceof Expr.ColumnRef own
                && (own.index() == Measure.TIME
                        || measure.seriesTags().contains(own.index())
                        || measure.columns().get(own.index()).indexed());
    }
}
