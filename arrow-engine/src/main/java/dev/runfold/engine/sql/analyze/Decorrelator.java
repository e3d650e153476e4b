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
import dev.runfold.engine.sql.analyze.Correlation.OuterColumn;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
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
    record Pulled(
            Plan plan,
            List<Expr> outputs,
            List<Expr> conditions,
            @Nullable Expr having) {
        Pulled with(List<Expr> otherOutputs) {
            return new Pulled(plan, otherOutputs, conditions, having);
        }
    }

    /** {@code outerColumns} are expressions over {@code outerRows}. */
    Decorrelator(Analysis analysis, Subqueries.Query query, Plan outerRows, List<Expr> outerColumns) {
        this.analysis = analysis;
        this.outerRows = outerRows;
        this.outerColumns = outerColumns;
        at = query.term.at();
        onlyExistence = query.term.kind() == Term.Subquery.Kind.EXISTS;
    }

    Pulled subquery(Plan plan) {
        boolean limitDecidesNothing = onlyExistence
                && plan instanceof Plan.Project project
                && project.input() instanceof Plan.Limit limit
                && rowsKept(limit) > 0;
        return pull(limitDecidesNothing ? plan.inputs().get(0).inputs().get(0) : plan);
    }

    private Pulled pull(Plan node) {
        if (!isCorrelated(node)) {
            return new Pulled(node, Plan.columnsOf(node.types()), List.of(), null);
        } else if (node instanceof Plan.Project project) {
            Pulled input = pull(project.input());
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
        }
        throw refusal("below a set operation, a window or a table function");
    }

    private Pulled filter(Pulled input, Expr condition) {
        Expr test = over(input, condition);
        if (input.having() != null) {
            return new Pulled(
                    input.plan(), input.outputs(), input.conditions(), Exprs.test(Op.AND, input.having(), test));
        }
        List<Expr> conditions = new ArrayList<>(input.conditions());
        List<Expr> own = new ArrayList<>();
        test.conjuncts().forEach(term -> (term.calls(OuterColumn.class) ? conditions : own).add(term));
        return new Pulled(Plans.filtered(input.plan(), own), input.outputs(), conditions, null);
    }

    /** Sorts are dropped, so a call that would have followed one gets its keys. */
    private Pulled aggregate(Plan.Aggregate node) {
        Ordered ordered = node.calls().stream().anyMatch(Ordered::isFollowedBy) ? Ordered.of(node.input()) : null;
        List<AggregateCall> calls = node.calls().stream()
                .map(call -> ordered != null && Ordered.isFollowedBy(call)
                        ? new AggregateCall(call.function(), call.arguments(), ordered.keys())
                        : call)
                .toList();
        return aggregate(
                pull(ordered == null ? node.input() : ordered.plan()),
                node.keys(),
                calls,
                node.keys().isEmpty());
    }

    /** Groups by what the conditions compare with outer columns, too. */
    private Pulled aggregate(Pulled rows, List<Expr> written, List<AggregateCall> writtenCalls, boolean alwaysOneRow) {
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
            grouped = forEachOuterValue(grouped, rows.conditions());
            conditions.clear();
            for (int nth = 0; nth < outerColumns.size(); nth++) {
                DataType type = outerColumns.get(nth).type();
                conditions.add(
                        Join.Key.same(new Expr.ColumnRef(ownKeys.size() + nth, type), OuterColumn.of(nth, type)));
            }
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
                            ? Exprs.call(Op.COALESCE, DataType.INT, answer, Exprs.integer(0))
                            : answer);
        }
        return new Pulled(grouped, outputs, conditions, alwaysOneRow ? Expr.Literal.TRUE : null);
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
                    && !inner.type().isArray()) {
                if (!keys.contains(inner)) {
                    keys.add(inner);
                }
                return Exprs.test(Op.EQ, new Expr.ColumnRef(keys.indexOf(inner), inner.type()), outer);
            }
        }
        return null;
    }

    /** Joins the input to the distinct values of the outer columns, which become the last keys. */
    private Plan.Aggregate forEachOuterValue(Plan.Aggregate aggregate, List<Expr> conditions) {
        if (outerColumns.stream().anyMatch(column -> column.type().isArray())) {
            throw refusal("that are arrays below an aggregate");
        }
        Plan values = new Plan.Aggregate(outerRows, outerColumns, List.of());
        int width = aggregate.input().types().size();
        List<Expr> outer = Plan.columnsOf(values.types()).stream()
                .map(column -> column.shift(width))
                .toList();
        UnaryOperator<Expr> joined = expr -> OuterColumn.replace(expr, outer::get, UnaryOperator.identity());
        return new Plan.Aggregate(
                new Join(Join.Kind.INNER, aggregate.input(), values, joined.apply(Expr.allOf(conditions))),
                Stream.concat(aggregate.keys().stream().map(joined), outer.stream())
                        .toList(),
                aggregate.calls().stream().map(call -> call.map(joined)).toList());
    }

    /** LIMIT 1 is the first row of each group. */
    private Pulled firstRow(Plan.Limit limit) {
        Ordered ordered = Ordered.of(limit.input());
        Pulled rows = pull(ordered == null ? limit.input() : ordered.plan());
        if (rows.having() != null && rowsKept(limit) > 0) {
            return rows.with(rows.outputs().subList(0, limit.types().size()));
        } else if (rowsKept(limit) != 1) {
            throw refusal("below an OFFSET, or a LIMIT other than 1");
        }
        List<Expr> columns = Plan.columnsOf(limit.types());
        List<SortKey> order = ordered == null ? List.of(new SortKey(columns.get(0), false, false)) : ordered.keys();
        AggregateFunction first = AggregateFunctions.byId("first_row");
        // With no key at all there would be a row even for no input.
        Pulled groups = aggregate(
                rows,
                List.of(Expr.Literal.TRUE),
                columns.stream()
                        .map(column -> new AggregateCall(first, List.of(column), order))
                        .toList(),
                false);
        return groups.with(groups.outputs().subList(1, groups.outputs().size()));
    }

    private Pulled join(Join join) {
        Pulled left = requireManyRows(pull(join.left()));
        Pulled right = requireManyRows(pull(join.right()));
        int width = left.plan().types().size();
        List<Expr> conditions = new ArrayList<>(left.conditions());
        right.conditions().forEach(condition -> conditions.add(condition.shift(width)));
        List<Expr> outputs = new ArrayList<>(left.outputs());
        right.outputs().forEach(output -> outputs.add(output.shift(width)));
        Pulled pairs = new Pulled(
                new Join(Join.Kind.INNER, left.plan(), right.plan(), Expr.Literal.TRUE), outputs, conditions, null);
        if (join.kind() == Join.Kind.INNER && join.asOf() == null) {
            return filter(pairs, join.condition());
        }
        Join plain = join.over(left.plan(), right.plan()).map(UnaryOperator.identity(), expr -> over(pairs, expr));
        if (join.kind().keepsRight() || isCorrelated(join.right()) || isCorrelated(plain)) {
            throw refusal("in the condition or the optional side of an outer, as-of, semi or anti join");
        }
        return new Pulled(plain, join.kind().pairs() ? outputs : left.outputs(), conditions, null);
    }

    /** An expression over a node, as one over what was pulled from that node. */
    private Expr over(Pulled input, Expr expr) {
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

    private Pulled requireManyRows(Pulled rows) {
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
