package dev.runfold.engine.sql;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.plan.AggregateCall;
import dev.runfold.engine.sql.ast.Order;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Which aggregates there are, and what each of them accepts. */
final class Aggregates {
    static final String FIRST_ROW = "first_row";
    static final Set<String> NAMES = Set.of("count", "sum", "avg", "mean", "min", "max", "first", "last", FIRST_ROW);

    private Aggregates() {}

    static boolean isCall(Term term) {
        return term instanceof Term.Call call && NAMES.contains(call.function());
    }

    static boolean occurIn(Term term) {
        return term.contains(Aggregates::isCall);
    }

    /** LAST is FIRST; {@link #order} is what tells them apart. */
    static AggregateCall.Function function(Term.Call call) {
        String name = call.function().toUpperCase(Locale.ROOT);
        if (call.distinct() && !name.equals("COUNT")) {
            throw call.at().error(ErrorCode.INVALID_STATEMENT, "DISTINCT is accepted in COUNT only, not in " + name);
        }
        AggregateCall.Function function = switch (name) {
            case "COUNT" -> call.distinct() ? AggregateCall.Function.COUNT_DISTINCT : AggregateCall.Function.COUNT;
            case "MEAN" -> AggregateCall.Function.AVG;
            case "LAST" -> AggregateCall.Function.FIRST;
            default -> AggregateCall.Function.valueOf(name);
        };
        if (!call.order().isEmpty() && !isOrdered(function)) {
            throw call.at().error(ErrorCode.INVALID_STATEMENT, name + " takes no ORDER BY");
        }
        return function;
    }

    static boolean isOrdered(AggregateCall.Function function) {
        return function == AggregateCall.Function.FIRST || function == AggregateCall.Function.FIRST_ROW;
    }

    static Expr argument(Term.Call call, AggregateCall.Function function, TermBinder binder) {
        Functions.Arguments args = new Functions.Arguments(call, binder);
        args.requireCount(1, 1);
        Term term = args.term(0);
        if (term instanceof Term.Star && function == AggregateCall.Function.COUNT) {
            return Exprs.integer(1);
        }
        Operand operand = binder.operand(term);
        Expr target = binder.settle(
                operand, term instanceof Term.Literal && !operand.isNull() ? DataType.STRING : DataType.INT);
        DataType type = target.type();
        boolean timeTag = type == DataType.TIMESTAMP
                && binder.scope().isBydbql()
                && binder.scope().is(term, Column.Kind.TAG);
        boolean accepted = switch (function) {
            case SUM, AVG -> type.isNumeric();
            case MIN, MAX -> type.isNumeric() || (type == DataType.TIMESTAMP && !timeTag);
            case COUNT, COUNT_DISTINCT, FIRST -> !type.isArray() && !timeTag;
            case FIRST_ROW -> true;
        };
        if (!accepted) {
            boolean anyScalar =
                    function == AggregateCall.Function.FIRST || call.function().equals("count");
            throw term.at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            args.name() + " cannot take " + TermBinder.shown(term) + ", which is "
                                    + (timeTag ? "a TIMESTAMP tag" : type) + "; it needs "
                                    + (anyScalar ? "INT, FLOAT, STRING, BOOL or BINARY" : "INT or FLOAT"));
        }
        boolean countsRows = function == AggregateCall.Function.COUNT
                && target instanceof Expr.Literal literal
                && literal.value() != null;
        return countsRows ? Exprs.integer(1) : target;
    }

    /** The order in which FIRST, LAST or FIRST_ROW takes the first row. */
    static List<Order> order(Term.Call call, Scope scope) {
        List<Order> written = call.order();
        if (written.isEmpty()) {
            if (scope.time() < 0) {
                throw call.at()
                        .error(
                                ErrorCode.INVALID_STATEMENT,
                                TermBinder.shown(call) + " goes by time, and there is no such column; "
                                        + (scope.members().isEmpty() ? "select it in the subquery, or " : "")
                                        + "write FIRST(x ORDER BY y)");
            }
            written = List.of(Order.ascending(scope.timeName(call.at())));
        }
        List<Order> order = scope.totalOrder(written, call.at());
        return call.function().equals("last")
                ? order.stream().map(Order::reversed).toList()
                : order;
    }

    static SortKey sortKey(Order order, TermBinder binder) {
        Expr expr = binder.bind(order.term());
        if (expr.type().isArray()) {
            throw order.term()
                    .at()
                    .error(ErrorCode.TYPE_MISMATCH, "cannot sort by " + expr.type() + ", since arrays have no order");
        }
        return new SortKey(expr, order.descending(), order.nullsFirst());
    }
}
