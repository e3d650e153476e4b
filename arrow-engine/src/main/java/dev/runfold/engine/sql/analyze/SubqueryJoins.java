package dev.runfold.engine.sql.analyze;

import com.google.common.collect.Streams;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Plans;
import dev.runfold.engine.plan.logical.ScalarSubquery;
import dev.runfold.engine.plan.logical.Union;
import dev.runfold.engine.sql.analyze.Correlation.OuterColumn;
import dev.runfold.engine.sql.analyze.Decorrelator.Decorrelated;
import dev.runfold.engine.sql.ast.Term.Subquery.Kind;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Joins subqueries to the rows whose expressions hold them. Joins only add columns at the end, so other expressions stay valid. */
final class SubqueryJoins {
    private final Analysis analysis;
    private final Plan original;
    private final Map<Expr, Expr> values = new HashMap<>();
    private Plan rows;

    SubqueryJoins(Analysis analysis, Plan rows) {
        this.analysis = analysis;
        this.rows = rows;
        original = rows;
    }

    Plan rows() {
        return rows;
    }

    /** An expression with the same value over {@link #rows()}, which has no subquery that needs a join. */
    Expr replace(Expr expr) {
        return expr.mapCalls(call -> call.op() instanceof Subqueries.Query query
                ? values.computeIfAbsent(call, absent -> value(query, call))
                : call);
    }

    /** Each left row with the subquery's rows for it that meet a condition on such pairs. {@code outer} reads the left rows. */
    static Plan lateral(Plan left, List<Expr> outer, Decorrelated inner, Expr condition, boolean keepsLeft) {
        List<Expr> own = Plan.columnsOf(left.types());
        int width = own.size();
        List<Expr> values = inner.outputs().stream()
                .map(output -> joined(output, width, outer))
                .toList();
        Expr belongs = joined(Expr.allOf(inner.conditions()), width, outer);
        List<Expr> both = concat(own, values);
        Expr kept = condition.mapColumns(both::get);
        Plan pairs;
        if (inner.having() != null) {
            pairs = new Join(Join.Kind.LEFT, left, inner.plan(), belongs);
            kept = Exprs.test(Op.AND, joined(inner.having(), width, outer), kept);
        } else if (keepsLeft) {
            Plan marked = Plans.extended(inner.plan(), List.of(Expr.Literal.TRUE));
            pairs = new Join(Join.Kind.LEFT, left, marked, Expr.allOf(concat(belongs.conjuncts(), kept.conjuncts())));
            kept = new Expr.ColumnRef(pairs.types().size() - 1, DataType.BOOL);
        } else {
            pairs = new Join(Join.Kind.INNER, left, inner.plan(), belongs);
        }
        if (!keepsLeft) {
            return new Plan.Project(Plans.filtered(pairs, kept.conjuncts()), both);
        }
        List<Expr> columns = new ArrayList<>(own);
        for (Expr value : values) {
            columns.add(Exprs.call(Op.CASE, value.type(), kept, value, new Expr.Literal(value.type(), null)));
        }
        return new Plan.Project(pairs, columns);
    }

    /** Keeps the rows for which a term of a filter is true. */
    void filter(Expr term) {
        boolean negated = term instanceof Expr.Call not && not.op() == Op.NOT;
        Expr test = negated ? ((Expr.Call) term).args().get(0) : term;
        if (test instanceof Expr.Call call
                && call.op() instanceof Subqueries.Query query
                && query.term.kind() != Kind.SCALAR
                && !call.args().isEmpty()) {
            List<Expr> args = call.args().stream().map(this::replace).toList();
            List<Expr> outer = args.subList(query.operands(), args.size());
            Decorrelated inner = pull(query, outer);
            if (inner.having() == null) {
                Join.Kind kind = negated ? Join.Kind.ANTI : Join.Kind.SEMI;
                if (query.term.kind() == Kind.EXISTS) {
                    join(kind, inner.plan(), inner.conditions(), outer);
                    return;
                }
                List<Expr> sought = args.subList(0, query.operands());
                joinEqual(kind, inner, sought, outer);
                if (negated) {
                    joinUnknown(kind, inner, sought, outer);
                }
                return;
            }
        }
        Expr replaced = replace(term);
        rows = new Plan.Filter(rows, replaced);
    }

    private Expr value(Subqueries.Query query, Expr.Call call) {
        Kind kind = query.term.kind();
        if (call.args().isEmpty()) {
            return kind == Kind.SCALAR
                    ? ScalarSubquery.of(Plans.limited(query.plan, 2))
                    : Exprs.test(
                            Op.COALESCE,
                            ScalarSubquery.of(
                                    new Plan.Project(Plans.limited(query.plan, 1), List.of(Expr.Literal.TRUE))),
                            Expr.Literal.FALSE);
        }
        List<Expr> outer = call.args().subList(query.operands(), call.args().size());
        Decorrelated inner = pull(query, outer);
        List<Expr> sought = call.args().subList(0, query.operands());
        Expr unknown = new Expr.Literal(call.type(), null);
        int width = rows.types().size();
        if (inner.having() != null) {
            join(Join.Kind.LEFT, inner.plan(), inner.conditions(), outer);
            Expr exists = joined(inner.having(), width, outer);
            Expr value = joined(
                    kind == Kind.SCALAR ? inner.outputs().get(0) : Expr.allOf(equalities(inner, sought, outer)),
                    width,
                    concat(outer, sought));
            return Exprs.call(Op.CASE, call.type(), exists, value, kind == Kind.SCALAR ? unknown : Expr.Literal.FALSE);
        } else if (kind == Kind.EXISTS) {
            return join(Join.Kind.MARK, inner.plan(), inner.conditions(), outer);
        } else if (kind == Kind.IN) {
            Expr found = joinEqual(Join.Kind.MARK, inner, sought, outer);
            Expr mayBeThere = joinUnknown(Join.Kind.MARK, inner, sought, outer);
            return Exprs.test(Op.CASE, found, Expr.Literal.TRUE, mayBeThere, unknown, Expr.Literal.FALSE);
        }
        Expr matched = join(
                Join.Kind.SINGLE, Plans.extended(inner.plan(), List.of(Expr.Literal.TRUE)), inner.conditions(), outer);
        Expr value = joined(inner.outputs().get(0), width, outer);
        return inner.outputs().get(0) instanceof Expr.ColumnRef
                ? value
                : Exprs.call(Op.CASE, call.type(), matched, value, unknown);
    }

    private Decorrelated pull(Subqueries.Query query, List<Expr> outer) {
        boolean readsOriginal = outer.stream()
                .allMatch(
                        column -> column.columns().length() <= original.types().size());
        return new Decorrelator(
                        analysis,
                        query.term.at(),
                        query.term.kind() == Kind.EXISTS,
                        readsOriginal ? original : rows,
                        outer)
                .subquery(query.plan);
    }

    private Expr joinEqual(Join.Kind kind, Decorrelated inner, List<Expr> sought, List<Expr> outer) {
        return join(
                kind,
                inner.plan(),
                concat(inner.conditions(), equalities(inner, sought, outer)),
                concat(outer, sought));
    }

    private static List<Expr> equalities(Decorrelated inner, List<Expr> sought, List<Expr> outer) {
        return Streams.zip(
                        asOuter(sought, outer).stream(),
                        inner.outputs().stream(),
                        (value, output) -> Exprs.test(Op.EQ, value, Exprs.cast(output, value.type())))
                .toList();
    }

    /** The sought values, as outer columns that follow those of the subquery. */
    private static List<Expr> asOuter(List<Expr> sought, List<Expr> outer) {
        return IntStream.range(0, sought.size())
                .mapToObj(nth ->
                        OuterColumn.of(outer.size() + nth, sought.get(nth).type()))
                .toList();
    }

    /** Joins where a null makes IN unknown: a null sought value matches any row, and a null row any value. */
    private Expr joinUnknown(Join.Kind kind, Decorrelated inner, List<Expr> values, List<Expr> outer) {
        if (values.size() > 1) {
            return joinUnknownRow(kind, inner, values, outer);
        }
        Expr sought = values.get(0);
        Expr valueIsNull = Exprs.test(Op.IS_NULL, inner.outputs().get(0));
        List<Expr> keys = new ArrayList<>();
        UnaryOperator<Expr> asKey = expr -> {
            if (!keys.contains(expr)) {
                keys.add(expr);
            }
            return new Expr.ColumnRef(keys.indexOf(expr), expr.type());
        };
        UnaryOperator<Expr> overKeys = expr -> OuterColumn.replace(
                expr, index -> OuterColumn.of(index, outer.get(index).type()), asKey);
        // The subquery's rows are grouped by whether they are null, which leaves at most two for each outer key.
        Expr either = Exprs.test(
                Op.OR,
                Exprs.test(Op.IS_NULL, OuterColumn.of(outer.size(), sought.type())),
                valueIsNull.calls(OuterColumn.class) ? overKeys.apply(valueIsNull) : asKey.apply(valueIsNull));
        List<Expr> conditions = with(inner.conditions().stream().map(overKeys).toList(), either);
        if (keys.isEmpty()) {
            keys.add(Expr.Literal.TRUE);
        }
        Plan tested = keys.stream().anyMatch(key -> !key.type().isOrdered())
                ? new Plan.Project(inner.plan(), keys)
                : new Plan.Aggregate(inner.plan(), keys, List.of());
        return join(kind, tested, conditions, with(outer, sought));
    }

    /** The same for several values. A row without a null is tried only against the subquery's rows that have one. */
    private Expr joinUnknownRow(Join.Kind kind, Decorrelated inner, List<Expr> sought, List<Expr> outer) {
        Expr innerHasNull = anyIsNull(inner.outputs());
        Plan withNulls =
                innerHasNull.calls(OuterColumn.class) ? inner.plan() : new Plan.Filter(inner.plan(), innerHasNull);
        Plan tested = new Union(List.of(
                Plans.extended(inner.plan(), List.of(Expr.Literal.TRUE)),
                Plans.extended(withNulls, List.of(Expr.Literal.FALSE))));
        List<Expr> conditions = new ArrayList<>(inner.conditions());
        conditions.add(Exprs.test(
                Op.EQ,
                anyIsNull(asOuter(sought, outer)),
                new Expr.ColumnRef(inner.plan().types().size(), DataType.BOOL)));
        equalities(inner, sought, outer)
                .forEach(equal -> conditions.add(Exprs.test(Op.COALESCE, equal, Expr.Literal.TRUE)));
        return join(kind, tested, conditions, concat(outer, sought));
    }

    private static Expr anyIsNull(List<Expr> values) {
        return Exprs.anyOf(
                values.stream().map(value -> Exprs.test(Op.IS_NULL, value)).toList());
    }

    /** Returns the last column, for the kinds that put a BOOL there. */
    private Expr join(Join.Kind kind, Plan inner, List<Expr> conditions, List<Expr> outer) {
        rows = new Join(
                kind, rows, inner, joined(Expr.allOf(conditions), rows.types().size(), outer));
        return new Expr.ColumnRef(rows.types().size() - 1, DataType.BOOL);
    }

    /** A subquery's expression over a join whose left side has {@code width} columns. */
    private static Expr joined(Expr expr, int width, List<Expr> outer) {
        return OuterColumn.replace(expr, outer::get, column -> column.shift(width));
    }

    private static List<Expr> with(List<Expr> exprs, Expr last) {
        return concat(exprs, List.of(last));
    }

    private static List<Expr> concat(List<Expr> first, List<Expr> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
