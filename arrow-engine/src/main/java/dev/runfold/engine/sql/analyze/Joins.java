package dev.runfold.engine.sql.analyze;

import com.google.common.collect.Iterables;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Messages;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Plans a join of FROM. */
public final class Joins {
    private static final Set<Op> INEQUALITIES = EnumSet.of(Op.LT, Op.LE, Op.GT, Op.GE);

    private Joins() {}

    /** {@code binders} gives the binder for the terms over a scope. */
    public static Scope plan(Source.Joined join, Scope left, Scope right, Function<Scope, TermBinder> binders) {
        Scope pairs =
                pairs(new Join(Join.Kind.INNER, left.plan(), right.plan(), Expr.Literal.TRUE), left, right, join.at());
        TermBinder binder = binders.apply(pairs);
        boolean asOf = join.kind() == Source.JoinKind.ASOF || join.kind() == Source.JoinKind.ASOF_LEFT;
        int width = left.entries().size();
        List<Expr> terms = new ArrayList<>(
                join.on() == null ? List.of() : on(join.on(), binder).conjuncts());
        List<Term.Name> using = using(join, left, right, binder.analysis());
        for (int nth = 0; nth < using.size(); nth++) {
            Term.Name name = using.get(nth);
            terms.add(new Comparisons(binder)
                    .compare(
                            asOf && nth == using.size() - 1 ? Op.GE : Op.EQ,
                            new Operand(name, left.resolve(left.spelled(name))),
                            new Operand(name, right.resolve(right.spelled(name)).shift(width))));
        }
        Join.Kind kind = switch (join.kind()) {
            case CROSS, ASOF -> Join.Kind.INNER;
            case ASOF_LEFT -> Join.Kind.LEFT;
            default -> Join.Kind.valueOf(join.kind().name());
        };
        Join.AsOf nearest = asOf ? takeInequality(terms, width, join.at()) : null;
        Plan plan = new Join(kind, left.plan(), right.plan(), Expr.allOf(terms), nearest);
        if (!kind.pairs()) {
            return new JoinScope(plan, left, Scope.EMPTY, List.of());
        }
        List<Expr> columns = new ArrayList<>(Plan.columnsOf(plan.types()));
        List<JoinScope.Merged> merged = new ArrayList<>();
        for (Term.Name name : using) {
            Expr.ColumnRef first = left.resolve(left.spelled(name));
            Expr.ColumnRef second = right.resolve(right.spelled(name));
            int index = kind == Join.Kind.FULL
                    ? columns.size()
                    : kind == Join.Kind.RIGHT ? width + second.index() : first.index();
            if (kind == Join.Kind.FULL) {
                List<Expr> either = binder.unify(
                        List.of(new Operand(name, first), new Operand(name, second.shift(width))),
                        DataType.STRING,
                        "USING");
                columns.add(new Expr.Call(Op.COALESCE, either, either.get(0).type()));
            }
            merged.add(new JoinScope.Merged(left.entry(first.index()).name(), first.index(), second.index(), index));
        }
        return new JoinScope(
                kind == Join.Kind.FULL && !merged.isEmpty() ? new Plan.Project(plan, columns) : plan,
                left,
                right,
                merged);
    }

    /** Plans a join to a table function whose arguments read the left rows. {@code right} names its column. */
    public static Scope lateral(
            Source.Joined join, Scope left, Expr.Call rows, Scope right, Function<Scope, TermBinder> binders) {
        boolean keepsLeft = join.kind() == Source.JoinKind.LEFT
                && join.on() instanceof Term.Literal on
                && Boolean.TRUE.equals(on.value());
        if (join.using() != null
                || !(keepsLeft || join.kind() == Source.JoinKind.CROSS || join.kind() == Source.JoinKind.INNER)) {
            throw join.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "a table function that reads the rows before it needs a comma, CROSS JOIN, JOIN ... ON or LEFT JOIN ... ON true");
        }
        Plan plan = new Unnest(left.plan(), (Unnest.Generator) rows.op(), rows.args(), keepsLeft);
        Scope pairs = pairs(plan, left, right, join.at());
        return join.on() == null
                ? pairs
                : pairs(new Plan.Filter(plan, on(join.on(), binders.apply(pairs))), left, right, join.at());
    }

    /** Plans a join to a subquery, which has read the left rows through {@code read} if it needs them. */
    public static Scope lateral(
            Source.Joined join, Scope left, Correlation read, Scope right, Function<Scope, TermBinder> binders) {
        if (read.columns().isEmpty()) {
            return plan(join, left, right, binders);
        }
        boolean keepsLeft = join.kind() == Source.JoinKind.LEFT;
        if (join.using() != null
                || !(keepsLeft || join.kind() == Source.JoinKind.CROSS || join.kind() == Source.JoinKind.INNER)) {
            throw join.at()
                    .error(
                            ErrorCode.UNSUPPORTED,
                            "a subquery that reads the rows before it needs a comma, CROSS JOIN, JOIN ... ON or LEFT JOIN ... ON");
        }
        TermBinder binder = binders.apply(
                pairs(new Join(Join.Kind.INNER, left.plan(), right.plan(), Expr.Literal.TRUE), left, right, join.at()));
        Expr condition = join.on() == null ? Expr.Literal.TRUE : on(join.on(), binder);
        Decorrelator.Decorrelated rows = new Decorrelator(
                        binder.analysis(), join.at(), false, left.plan(), read.columns())
                .subquery(right.plan());
        return pairs(
                SubqueryJoins.lateral(left.plan(), read.columns(), rows, condition, keepsLeft), left, right, join.at());
    }

    private static Expr on(Term condition, TermBinder binder) {
        return binder.bind(SelectNames.resolve(condition, binder), DataType.BOOL, "ON");
    }

    private static Scope pairs(Plan plan, Scope left, Scope right, Position at) {
        String name = Iterables.getLast(right.qualifiers(), null);
        if (name != null && left.qualifiers().contains(name)) {
            throw at.error(
                    ErrorCode.INVALID_STATEMENT,
                    "FROM has two sources called " + Messages.brief(name) + "; give one an alias");
        }
        return new JoinScope(plan, left, right, List.of());
    }

    private static List<Term.Name> using(Source.Joined join, Scope left, Scope right, Analysis analysis) {
        List<Term.Name> using = join.using();
        if (using == null) {
            return List.of();
        } else if (using.isEmpty()) {
            // Not checked in a stored view, which must go on joining by the columns that it always has.
            if (analysis.views().isEmpty()) {
                refuseOtherCases(left, right, join.at());
            }
            using = left.visible().stream()
                    .map(index -> Term.Name.of(join.at(), left.entry(index).name()))
                    .filter(right::has)
                    .toList();
            if (using.isEmpty()) {
                throw join.at().error(ErrorCode.INVALID_STATEMENT, "the sides of this NATURAL JOIN share no column");
            }
        }
        Set<Expr> seen = new HashSet<>();
        return using.stream()
                .filter(name -> seen.add(left.resolve(left.spelled(name))))
                .toList();
    }

    /** Refuses a NATURAL JOIN of names that differ only in case: DuckDB joins by them, so the rows would differ. */
    private static void refuseOtherCases(Scope left, Scope right, Position at) {
        for (int index : left.visible()) {
            Term.Name name = Term.Name.inAnyCase(at, left.entry(index).name());
            if (!right.has(name) && !right.spellings(name).isEmpty()) {
                throw at.error(
                        ErrorCode.INVALID_STATEMENT,
                        "the sides of this NATURAL JOIN spell " + name.text()
                                + " in different cases; list the columns in USING");
            }
        }
    }

    /** Removes the one term that is no equality between the sides. */
    private static Join.AsOf takeInequality(List<Expr> terms, int width, Position at) {
        List<Expr> others =
                terms.stream().filter(term -> Join.Key.of(term, width) == null).toList();
        if (others.size() == 1
                && others.get(0) instanceof Expr.Call test
                && test.op() instanceof Op op
                && INEQUALITIES.contains(op)) {
            boolean mirrored = Join.readsOnlyRight(test.args().get(0), width);
            Expr first = test.args().get(mirrored ? 1 : 0);
            Expr second = test.args().get(mirrored ? 0 : 1);
            if (first.type().isBytes()) {
                throw at.error(
                        ErrorCode.TYPE_MISMATCH,
                        "the inequality of an ASOF JOIN compares times or numbers, not " + first.type());
            }
            if (Join.readsOnlyLeft(first, width) && Join.readsOnlyRight(second, width)) {
                terms.remove(test);
                return new Join.AsOf(first, mirrored ? op.mirrored() : op, second);
            }
        }
        throw at.error(
                ErrorCode.INVALID_STATEMENT,
                "an ASOF JOIN takes one inequality between its sides, as in a.time >= b.time, and otherwise only equalities;"
                        + " put other tests in a subquery to apply them before the join, or in WHERE to apply them after it");
    }
}
