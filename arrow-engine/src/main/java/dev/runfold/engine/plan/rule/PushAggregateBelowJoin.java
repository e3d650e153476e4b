package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Plans;
import dev.runfold.engine.plan.logical.Regroup;
import dev.runfold.engine.plan.logical.Union;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets shards fold the points below a join or a union, by the columns that the joins and the keys read. A join on series tags
 * then looks up each series and not each point. States pass through the join unfinished, so the answers are those of one fold.
 */
final class PushAggregateBelowJoin implements Rule {
    /** With more keys that vary within a series, few points would share a group. */
    private static final int MAX_VARYING_KEYS = 2;

    /** The aggregates whose state, if all its columns are null, is that of no value. */
    private static final Set<String> EMPTY_IF_NULL = Set.of("count", "sum", "avg", "min", "max");

    /** Rows that have the values that were asked for, and then the states of {@code calls}, which read {@code scan}. */
    private record Folded(Plan plan, List<AggregateCall> calls, Plan.Scan scan) {
        Folded with(Plan other) {
            return new Folded(other, calls, scan);
        }
    }

    @Override
    public @Nullable Plan apply(Plan node) {
        if (!(node instanceof Plan.Aggregate aggregate) || !combines(aggregate.input())) {
            return null;
        }
        List<Expr> values = new ArrayList<>();
        UnaryOperator<Expr> asValue = expr -> expr.columns().isEmpty() ? expr : columnFor(expr, values);
        List<Expr> keys = aggregate.keys().stream().map(asValue).toList();
        List<AggregateCall> calls = aggregate.calls().stream()
                .map(call -> isDistinct(call) ? call.map(asValue) : call)
                .toList();
        List<AggregateCall> plain =
                calls.stream().filter(call -> !isDistinct(call)).toList();
        Folded folded = plain.stream()
                        .allMatch(call -> call.function().foldsInShards()
                                && !call.function().takesSteps()
                                && !call.function().collectsValues())
                ? fold(aggregate.input(), values, plain)
                : null;
        if (folded == null) {
            return null;
        }
        Iterator<AggregateCall> overScan = folded.calls().iterator();
        return new Regroup(
                folded.plan(),
                keys,
                calls.stream()
                        .map(call -> isDistinct(call) ? call : overScan.next())
                        .toList(),
                values.size(),
                folded.scan().names());
    }

    private static boolean combines(Plan node) {
        return node instanceof Join
                || node instanceof Union
                || ((node instanceof Plan.Project || node instanceof Plan.Filter)
                        && combines(node.inputs().get(0)));
    }

    /** Null if the rows of a node cannot be folded in shards. */
    private static @Nullable Folded fold(Plan node, List<Expr> values, List<AggregateCall> calls) {
        if (node instanceof Plan.Scan scan) {
            return foldScan(scan, values, calls);
        } else if (node instanceof Plan.Project project) {
            UnaryOperator<Expr> inline = Inliner.of(
                    project,
                    Stream.concat(values.stream(), calls.stream().flatMap(AggregateCall::expressions))
                            .toList());
            return inline == null
                    ? null
                    : fold(
                            project.input(),
                            values.stream().map(inline).toList(),
                            calls.stream().map(call -> call.map(inline)).toList());
        } else if (node instanceof Union union) {
            return foldUnion(union, values, calls);
        } else if (node instanceof Plan.Filter filter
                && values.stream().allMatch(PushAggregateBelowJoin::isSafe)
                && areSafe(calls)) {
            Folded below = fold(
                    filter.input(),
                    Stream.concat(values.stream(), Stream.of(filter.condition()))
                            .toList(),
                    calls);
            return below == null
                    ? null
                    : below.with(Plans.without(
                            new Plan.Filter(below.plan(), new Expr.ColumnRef(values.size(), DataType.BOOL)),
                            values.size(),
                            1));
        } else if (node instanceof Join join && join.asOf() == null) {
            // Prefers to fold the side with a measure's points, and to look up a plain table.
            boolean leftFirst = hasPoints(join.left()) || !hasPoints(join.right());
            Folded first = foldSide(join, leftFirst, values, calls);
            return first != null ? first : foldSide(join, !leftFirst, values, calls);
        }
        return null;
    }

    private static @Nullable Folded foldScan(Plan.Scan scan, List<Expr> values, List<AggregateCall> calls) {
        List<Expr> keys = Stream.concat(
                        values.stream().filter(Plan.Scan::isBucket).limit(1),
                        values.stream().filter(value -> !value.columns().isEmpty()))
                .distinct()
                .toList();
        List<Expr> varying = keys.stream()
                .filter(key -> !Plan.Scan.isBucket(key) && !scan.isSeriesValue(key))
                .toList();
        // 0.0 and -0.0 would be one group, which what lies above might tell apart.
        if (varying.size() > MAX_VARYING_KEYS
                || keys.stream().anyMatch(key -> !key.type().isOrdered() || key.type() == DataType.FLOAT)
                || varying.stream().anyMatch(key -> key.type() == DataType.TIMESTAMP)) {
            return null;
        }
        // With no key there would be a row even for no input.
        List<Expr> grouped = keys.isEmpty() ? List.of(Expr.Literal.TRUE) : keys;
        Plan states = new Regroup.States(new Plan.Aggregate(scan, grouped, calls));
        List<Expr> columns = Plan.columnsOf(states.types());
        Stream<Expr> asked =
                values.stream().map(value -> value.columns().isEmpty() ? value : columns.get(keys.indexOf(value)));
        return new Folded(
                new Plan.Project(
                        states,
                        Stream.concat(asked, columns.stream().skip(grouped.size()))
                                .toList()),
                calls,
                scan);
    }

    /** The states of all inputs must be laid out alike, which calls that coincide in only some of them would prevent. */
    private static @Nullable Folded foldUnion(Union union, List<Expr> values, List<AggregateCall> calls) {
        List<Folded> inputs = new ArrayList<>();
        for (Plan input : union.inputs()) {
            Folded folded = fold(input, values, calls);
            if (folded == null || (!inputs.isEmpty() && !layout(folded).equals(layout(inputs.get(0))))) {
                return null;
            }
            inputs.add(folded);
        }
        return inputs.get(0).with(new Union(inputs.stream().map(Folded::plan).toList()));
    }

    private static List<Object> layout(Folded folded) {
        StateLayout layout = StateLayout.of(folded.calls(), List::of);
        return List.of(
                folded.plan().types(),
                layout.answers().stream()
                        .map(answer -> List.of(answer.state(), answer.input()))
                        .toList(),
                layout.states().stream()
                        .map(state -> List.of(
                                state.functions(),
                                state.inputs().size(),
                                state.order().size()))
                        .toList());
    }

    /** The side must be all that the calls read. Where the join pads it with nulls, its states are those of one row of nulls. */
    private static @Nullable Folded foldSide(Join join, boolean left, List<Expr> values, List<AggregateCall> calls) {
        Join.Kind kind = join.kind();
        int width = join.leftWidth();
        Predicate<Expr> onSide = expr -> left ? Join.readsOnlyLeft(expr, width) : Join.readsOnlyRight(expr, width);
        boolean padded = left ? kind.keepsRight() : kind.keepsLeft();
        boolean keepsAll = left ? kind.keepsLeft() && kind != Join.Kind.ANTI : kind.keepsRight();
        if ((!left && (!kind.pairs() || kind == Join.Kind.SINGLE))
                || (padded && !calls.stream().allMatch(PushAggregateBelowJoin::takesPadding))
                || !(keepsAll || areSafe(calls))
                || !calls.stream()
                        .flatMap(AggregateCall::expressions)
                        .allMatch(expr -> expr.columns().isEmpty() || onSide.test(expr))) {
            return null;
        }
        // Padded rows are null, so there only an expression that is null for nulls may move below the join.
        Predicate<Expr> isPart = expr ->
                onSide.test(expr) && (expr instanceof Expr.ColumnRef || isBucket(expr) || (!padded && isSafe(expr)));
        List<Expr> parts = new ArrayList<>();
        Stream.concat(values.stream(), Stream.of(join.condition()))
                .forEach(expr -> split(expr, isPart, part -> columnFor(part, parts), UnaryOperator.identity()));
        int start = left ? 0 : width;
        Folded side = fold(
                left ? join.left() : join.right(),
                parts.stream().map(part -> part.shift(-start)).toList(),
                calls.stream().map(call -> call.map(expr -> expr.shift(-start))).toList());
        if (side == null
                || (padded
                        && IntStream.range(0, calls.size())
                                .anyMatch(nth -> isConstant(calls.get(nth))
                                        != isConstant(side.calls().get(nth))))) {
            return null;
        }
        List<Expr> columns = Plan.columnsOf(side.plan().types());
        UnaryOperator<Expr> moved = expr -> split(
                expr,
                isPart,
                part -> columnFor(part, parts).shift(start),
                other -> left ? other.shift(columns.size() - width) : other);
        Plan joined = new Join(
                kind,
                left ? side.plan() : join.left(),
                left ? join.right() : side.plan(),
                moved.apply(join.condition()));
        List<Expr> states = columns.stream()
                .skip(parts.size())
                .map(column -> column.shift(start))
                .collect(Collectors.toCollection(ArrayList::new));
        if (padded) {
            states.set(
                    0,
                    new Expr.Call(
                            Op.COALESCE, List.of(states.get(0), new Expr.Literal(DataType.INT, 1L)), DataType.INT));
        }
        return side.with(new Plan.Project(
                joined,
                Stream.concat(values.stream().map(moved), states.stream()).toList()));
    }

    /** Replaces the largest parts of an expression that can be computed on one side for all its rows, and the other side's columns. */
    private static Expr split(Expr expr, Predicate<Expr> isPart, UnaryOperator<Expr> part, UnaryOperator<Expr> other) {
        if (isPart.test(expr)) {
            return part.apply(expr);
        } else if (expr instanceof Expr.Call call) {
            return new Expr.Call(
                    call.op(),
                    call.args().stream()
                            .map(arg -> split(arg, isPart, part, other))
                            .toList(),
                    call.type());
        }
        return other.apply(expr);
    }

    /** Whether an expression may run on extra rows. A bucket may, as it fails only for a time in the year 1677. */
    private static boolean isSafe(Expr expr) {
        return !Fallibility.canFail(expr) || isBucket(expr);
    }

    private static boolean isBucket(Expr expr) {
        return expr instanceof Expr.Call call
                && (call.op() == Op.TIME_BUCKET || call.op() == Op.DATE_TRUNC)
                && call.args().get(0) instanceof Expr.ColumnRef;
    }

    private static boolean takesPadding(AggregateCall call) {
        return EMPTY_IF_NULL.contains(call.function().id())
                && !call.argument().type().isBytes()
                && (call.argument() instanceof Expr.ColumnRef
                        || call.equals(AggregateCall.of("count", AggregateCall.STAR)));
    }

    private static boolean isConstant(AggregateCall call) {
        return call.argument().columns().isEmpty();
    }

    private static boolean areSafe(List<AggregateCall> calls) {
        return calls.stream().flatMap(AggregateCall::expressions).noneMatch(Fallibility::canFail);
    }

    private static boolean hasPoints(Plan node) {
        return node instanceof Plan.Scan scan
                ? scan.members().get(0).measure().hasTime()
                : node.inputs().stream().anyMatch(PushAggregateBelowJoin::hasPoints);
    }

    private static boolean isDistinct(AggregateCall call) {
        return call.function().needsPartitionedValues();
    }

    /** The column that an expression is among {@code columns}, to which it is added if it is new. */
    private static Expr columnFor(Expr expr, List<Expr> columns) {
        if (!columns.contains(expr)) {
            columns.add(expr);
        }
        return new Expr.ColumnRef(columns.indexOf(expr), expr.type());
    }
}
