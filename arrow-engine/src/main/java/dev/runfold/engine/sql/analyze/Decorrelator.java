package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.AggregateFunction;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Plans;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.engine.plan.logical.Window;
import dev.runfold.engine.sql.analyze.Correlation.OuterColumn;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes the outer columns out of a subquery's plan, so that it can run once and be joined to the outer rows. */
final class Decorrelator {
    private final Analysis analysis;
    private final Position at;
    private final Plan outerRows;
    private final List<Expr> outerColumns;
    private final boolean onlyExistence;
    private final IdentityHashMap<Plan, Boolean> correlated = new IdentityHashMap<>();

    /**
     * A subquery's rows for one outer row: the {@code outputs} for those rows of {@code plan} that meet the {@code
     * conditions}. Both may read outer columns.
     *
     * @param having not null for an aggregation without keys: at most one row meets the conditions, a row of nulls stands in
     *     if none does, and that one row counts if this is true
     */
    record Decorrelated(
            Plan plan,
            List<Expr> outputs,
            List<Expr> conditions,
            @Nullable Expr having) {
        Decorrelated with(List<Expr> otherOutputs) {
            return new Decorrelated(plan, otherOutputs, conditions, having);
        }
    }

    /** {@code outerColumns} are expressions over {@code outerRows}. */
    Decorrelator(Analysis analysis, Position at, boolean onlyExistence, Plan outerRows, List<Expr> outerColumns) {
        this.analysis = analysis;
        this.outerRows = outerRows;
        this.outerColumns = outerColumns;
        this.at = at;
        this.onlyExistence = onlyExistence;
    }

    Decorrelated subquery(Plan plan) {
        boolean limitDecidesNothing = onlyExistence
                && plan instanceof Plan.Project project
                && project.input() instanceof Plan.Limit limit
                && rowsKept(limit) > 0;
        return pull(limitDecidesNothing ? plan.inputs().get(0).inputs().get(0) : plan);
    }

    private Decorrelated pull(Plan node) {
        if (!isCorrelated(node)) {
            return new Decorrelated(node, Plan.columnsOf(node.types()), List.of(), null);
        } else if (node instanceof Plan.Project project) {
            markSeeds(project.input());
            Decorrelated input = pull(project.input());
            return input.with(project.outputs().stream()
                    .map(output -> over(input, output))
                    .toList());
        } else if (node instanceof Plan.Filter filter) {
            return filter(pull(filter.input()), filter.condition());
        } else if (node instanceof Plan.Sort sort) {
            return pull(sort.input());
        } else if (node instanceof Plan.Aggregate aggregate) {
            return aggregate(aggregate);
        } else if (node instanceof Plan.Limit limit) {
            return firstRow(limit);
        } else if (node instanceof Join join) {
            return join(join);
        } else if (node instanceof Window window) {
            return window(pull(window.input()), window);
        } else if (node instanceof Unnest unnest) {
            return unnest(pull(unnest.input()), unnest);
        }
        throw refusal("below a set operation, grouping sets or a gap fill");
    }

    /** A query that reads outer columns draws its seeds for RANDOM anew for their values. Returns whether the node depends on those seeds. */
    private boolean markSeeds(Plan node) {
        boolean below = node.inputs().size() == 1
                && !(node instanceof Plan.Project)
                && markSeeds(node.inputs().get(0));
        if (!below && !Randoms.drawsSeeds(node)) {
            return false;
        }
        correlated.put(node, true);
        return true;
    }

    private Decorrelated filter(Decorrelated input, Expr condition) {
        Expr test = over(input, condition);
        if (input.having() != null) {
            return new Decorrelated(
                    input.plan(), input.outputs(), input.conditions(), Exprs.test(Op.AND, input.having(), test));
        }
        List<Expr> conditions = new ArrayList<>(input.conditions());
        List<Expr> own = new ArrayList<>();
        test.conjuncts().forEach(term -> (term.calls(OuterColumn.class) ? conditions : own).add(term));
        return new Decorrelated(Plans.filtered(input.plan(), own), input.outputs(), conditions, null);
    }

    /** Pulling drops sorts, so a call that takes rows in their input order gets the sort's keys as its own. */
    private Decorrelated aggregate(Plan.Aggregate node) {
        SortedRelation ordered =
                node.calls().stream().anyMatch(SortedRelation::isFollowedBy) ? SortedRelation.of(node.input()) : null;
        List<AggregateCall> calls = node.calls().stream()
                .map(call -> ordered != null && SortedRelation.isFollowedBy(call)
                        ? new AggregateCall(call.function(), call.arguments(), ordered.keys())
                        : call)
                .toList();
        return aggregate(
                pull(ordered == null ? node.input() : ordered.plan()),
                node.keys(),
                calls,
                node.keys().isEmpty());
    }

    /** Adds to the keys the inner values that the conditions compare with outer columns. */
    private Decorrelated aggregate(
            Decorrelated rows, List<Expr> written, List<AggregateCall> writtenCalls, boolean alwaysOneRow) {
        requireManyRows(rows);
        List<Expr> ownKeys = written.stream().map(key -> over(rows, key)).toList();
        List<AggregateCall> calls = writtenCalls.stream()
                .map(call -> call.map(expr -> over(rows, expr)))
                .toList();
        if (alwaysOneRow
                && calls.stream().anyMatch(call -> call.arguments().stream().allMatch(Decorrelator::readsOnlyOuter))) {
            throw refusal("as all that an aggregate reads");
        }
        Plan.Aggregate grouped = new Plan.Aggregate(rows.plan(), ownKeys, calls);
        List<Expr> keys = new ArrayList<>(ownKeys);
        List<Expr> conditions = new ArrayList<>();
        for (Expr condition : rows.conditions()) {
            Expr onKey = readsOnlyOuter(condition) ? condition : equalityOnKey(condition, keys);
            if (onKey != null) {
                conditions.add(onKey);
            }
        }
        if (conditions.size() == rows.conditions().size()
                && grouped.expressions().stream().noneMatch(expr -> expr.calls(OuterColumn.class))) {
            grouped = new Plan.Aggregate(rows.plan(), keys, calls);
        } else {
            Decorrelated each = withOuterValues(rows);
            grouped = new Plan.Aggregate(
                    each.plan(),
                    Stream.concat(written.stream().map(key -> inward(each, key)), addedValues(each).stream())
                            .toList(),
                    writtenCalls.stream()
                            .map(call -> call.map(expr -> inward(each, expr)))
                            .toList());
            conditions = sameAsOuter(ownKeys.size());
        }
        List<Expr> added = grouped.keys().subList(ownKeys.size(), grouped.keys().size());
        grouped = new Plan.Aggregate(
                grouped.input(),
                grouped.keys(),
                grouped.calls().stream().map(call -> withinEach(call, added)).toList());
        List<Expr> columns = Plan.columnsOf(grouped.types());
        List<Expr> outputs = new ArrayList<>(columns.subList(0, ownKeys.size()));
        for (int nth = 0; nth < calls.size(); nth++) {
            Expr answer = columns.get(grouped.keys().size() + nth);
            outputs.add(
                    calls.get(nth).function().isZeroWithoutRows()
                            ? Exprs.call(
                                    Op.COALESCE, answer.type(), answer, Exprs.cast(Exprs.integer(0), answer.type()))
                            : answer);
        }
        return new Decorrelated(grouped, outputs, conditions, alwaysOneRow ? Expr.Literal.TRUE : null);
    }

    /** A counter steps only between rows that belong to one outer row, so the keys that tell those apart also tell its series apart. */
    private static AggregateCall withinEach(AggregateCall call, List<Expr> keys) {
        if (!call.function().takesSteps()) {
            return call;
        }
        List<Expr> tags = call.arguments().subList(2, call.arguments().size());
        return new AggregateCall(
                call.function(),
                Stream.concat(call.arguments().stream(), keys.stream().filter(key -> !tags.contains(key)))
                        .toList(),
                call.order());
    }

    /** If a condition equates an inner value with an outer one, adds the first to the keys and gives the condition on that key. */
    private static @Nullable Expr equalityOnKey(Expr condition, List<Expr> keys) {
        for (int side = 0; side < 2 && condition instanceof Expr.Call test && test.op() == Op.EQ; side++) {
            Expr inner = test.args().get(side);
            Expr outer = test.args().get(1 - side);
            if (!inner.calls(OuterColumn.class)
                    && readsOnlyOuter(outer)
                    && inner.type().isOrdered()) {
                if (!keys.contains(inner)) {
                    keys.add(inner);
                }
                return Exprs.test(Op.EQ, new Expr.ColumnRef(keys.indexOf(inner), inner.type()), outer);
            }
        }
        return null;
    }

    /** LIMIT 1 is the first row of each group. */
    private Decorrelated firstRow(Plan.Limit limit) {
        SortedRelation ordered = SortedRelation.of(limit.input());
        Decorrelated rows = pull(ordered == null ? limit.input() : ordered.plan());
        if (rows.having() != null && rowsKept(limit) > 0) {
            return rows.with(rows.outputs().subList(0, limit.types().size()));
        } else if (rowsKept(limit) != 1) {
            return numbered(rows, limit);
        }
        List<Expr> columns = Plan.columnsOf(limit.types());
        List<SortKey> order = ordered == null ? List.of(new SortKey(columns.get(0), false, false)) : ordered.keys();
        AggregateFunction first = AggregateFunctions.byId("first_row");
        // With no key at all there would be a row even for no input.
        Decorrelated groups = aggregate(
                rows,
                List.of(Expr.Literal.TRUE),
                columns.stream()
                        .map(column -> new AggregateCall(first, List.of(column), order))
                        .toList(),
                false);
        return groups.with(groups.outputs().subList(1, groups.outputs().size()));
    }

    /** Any other limit keeps rows by their numbers among those of one outer row. */
    private Decorrelated numbered(Decorrelated rows, Plan.Limit limit) {
        List<SortKey> order = limit.input() instanceof Plan.Sort sort ? sort.keys() : List.of();
        Decorrelated numbered = window(rows, Windows.numbered(limit.input(), List.of(), order));
        int width = rows.outputs().size();
        Expr place = new Expr.ColumnRef(width, DataType.INT);
        if (limit.offset() != null) {
            place = Exprs.call(
                    Op.SUBTRACT,
                    DataType.INT,
                    place,
                    Exprs.call(Op.COALESCE, DataType.INT, limit.offset(), Exprs.integer(0)));
            numbered = filter(numbered, Exprs.test(Op.GT, place, Exprs.integer(0)));
        }
        if (limit.limit() != null) {
            numbered = filter(
                    numbered,
                    Exprs.test(
                            Op.LE,
                            place,
                            Exprs.call(Op.COALESCE, DataType.INT, limit.limit(), Exprs.integer(Plan.ALL_ROWS))));
        }
        return numbered.with(numbered.outputs().subList(0, width));
    }

    /** Adds to the partition keys whatever tells the rows of one outer row from those of another. */
    private Decorrelated window(Decorrelated input, Window window) {
        List<Expr> keys = new ArrayList<>();
        boolean byEquality = requireManyRows(input).conditions().stream()
                        .allMatch(condition -> readsOnlyOuter(condition) || equalityOnKey(condition, keys) != null)
                && window.expressions().stream()
                        .noneMatch(expr -> over(input, expr).calls(OuterColumn.class))
                && !(keys.isEmpty() && Randoms.drawsSeeds(window));
        Decorrelated rows = byEquality ? input : withOuterValues(input);
        Window own = window.map(same -> rows.plan(), expr -> byEquality ? over(rows, expr) : inward(rows, expr));
        List<Expr> partition = Stream.concat((byEquality ? keys : addedValues(rows)).stream(), own.partition().stream())
                .distinct()
                .toList();
        return extended(rows, new Window(rows.plan(), partition, own.order(), own.calls()));
    }

    private Decorrelated unnest(Decorrelated input, Unnest unnest) {
        requireManyRows(input);
        if (unnest.args().stream().noneMatch(arg -> over(input, arg).calls(OuterColumn.class))) {
            return extended(input, unnest.map(same -> input.plan(), expr -> over(input, expr)));
        }
        Decorrelated rows = withOuterValues(input);
        return extended(rows, unnest.map(same -> rows.plan(), expr -> inward(rows, expr)));
    }

    /** {@code wider} has the columns of the rows' plan, and after them further outputs. */
    private static Decorrelated extended(Decorrelated rows, Plan wider) {
        Stream<Expr> added =
                Plan.columnsOf(wider.types()).stream().skip(rows.plan().types().size());
        return new Decorrelated(
                wider, Stream.concat(rows.outputs().stream(), added).toList(), rows.conditions(), null);
    }

    /** Joins the rows to the distinct values of the outer columns, which become their plan's last columns. */
    private Decorrelated withOuterValues(Decorrelated rows) {
        if (outerColumns.stream().anyMatch(column -> !column.type().isOrdered())) {
            throw refusal("that are arrays below an aggregate, a window, a limit or a table function");
        }
        Plan values = new Plan.Aggregate(outerRows, outerColumns, List.of());
        int width = rows.plan().types().size();
        List<Expr> added = Plan.columnsOf(values.types()).stream()
                .map(column -> column.shift(width))
                .toList();
        Expr belongs = OuterColumn.replace(Expr.allOf(rows.conditions()), added::get, UnaryOperator.identity());
        return new Decorrelated(
                new Join(Join.Kind.INNER, rows.plan(), values, belongs), rows.outputs(), sameAsOuter(width), null);
    }

    /** The conditions that the columns from {@code first} on have the values of the outer columns. */
    private List<Expr> sameAsOuter(int first) {
        List<Expr> conditions = new ArrayList<>();
        for (int nth = 0; nth < outerColumns.size(); nth++) {
            DataType type = outerColumns.get(nth).type();
            conditions.add(Join.Key.same(new Expr.ColumnRef(first + nth, type), OuterColumn.of(nth, type)));
        }
        return conditions;
    }

    /** The columns that {@link #withOuterValues} has added. */
    private List<Expr> addedValues(Decorrelated rows) {
        List<Expr> columns = Plan.columnsOf(rows.plan().types());
        return columns.subList(columns.size() - outerColumns.size(), columns.size());
    }

    /** As {@link #over}, with the added values in place of the outer columns. */
    private Expr inward(Decorrelated rows, Expr expr) {
        return OuterColumn.replace(over(rows, expr), addedValues(rows)::get, UnaryOperator.identity());
    }

    private Decorrelated join(Join join) {
        Decorrelated left = requireManyRows(pull(join.left()));
        Decorrelated right = requireManyRows(pull(join.right()));
        int width = left.plan().types().size();
        List<Expr> conditions = new ArrayList<>(left.conditions());
        right.conditions().forEach(condition -> conditions.add(condition.shift(width)));
        List<Expr> outputs = new ArrayList<>(left.outputs());
        right.outputs().forEach(output -> outputs.add(output.shift(width)));
        Decorrelated pairs = new Decorrelated(
                new Join(Join.Kind.INNER, left.plan(), right.plan(), Expr.Literal.TRUE), outputs, conditions, null);
        if (join.kind() == Join.Kind.INNER && join.asOf() == null) {
            return filter(pairs, join.condition());
        }
        Join plain = join.over(left.plan(), right.plan()).map(UnaryOperator.identity(), expr -> over(pairs, expr));
        if (join.kind().keepsRight() || isCorrelated(join.right()) || isCorrelated(plain)) {
            throw refusal("in the condition or the optional side of an outer, as-of, semi or anti join");
        }
        return new Decorrelated(plain, join.kind().pairs() ? outputs : left.outputs(), conditions, null);
    }

    /** Rewrites an expression over a node's columns to read the decorrelated {@code input} that replaces the node. */
    private Expr over(Decorrelated input, Expr expr) {
        return analysis.repeat(
                OuterColumn.replace(
                        expr,
                        index -> OuterColumn.of(index, outerColumns.get(index).type()),
                        column -> input.outputs().get(((Expr.ColumnRef) column).index())),
                at);
    }

    private static boolean readsOnlyOuter(Expr expr) {
        return expr.calls(OuterColumn.class)
                && Exprs.isConstant(OuterColumn.replace(expr, index -> Expr.Literal.TRUE, UnaryOperator.identity()));
    }

    /** The count of a limit that has no offset, if it is a literal; else -1. */
    private static long rowsKept(Plan.Limit limit) {
        return limit.offset() == null && limit.limit() instanceof Expr.Literal ? limit.kept() : -1;
    }

    private boolean isCorrelated(Plan node) {
        Boolean known = correlated.get(node);
        if (known == null) {
            known = node.expressions().stream().anyMatch(expr -> expr.calls(OuterColumn.class));
            for (Plan input : node.inputs()) {
                known |= isCorrelated(input);
            }
            correlated.put(node, known);
        }
        return known;
    }

    private Decorrelated requireManyRows(Decorrelated rows) {
        if (rows.having() != null) {
            throw refusal("below an aggregate that is aggregated or joined again");
        }
        return rows;
    }

    private RunfoldException refusal(String where) {
        return at.error(
                ErrorCode.INVALID_STATEMENT,
                "a subquery cannot read columns of the query around it " + where + "; write it as a join");
    }
}
