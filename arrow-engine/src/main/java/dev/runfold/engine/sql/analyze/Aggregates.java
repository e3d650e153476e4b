package dev.runfold.engine.sql.analyze;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.AggregateFunction;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.aggregate.OrderUse;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Order;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Messages;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks calls of aggregates against the registry. */
public final class Aggregates {
    private static final Parameter BYDBQL_ORDERED = Parameter.of("x", DataType.INT, DataType.FLOAT, DataType.TIMESTAMP);

    /** BanyanDB has no least or greatest text or truth value, and adds up only numbers. */
    private static final Map<String, Parameter> BYDBQL_TYPES = Map.of(
            "min", BYDBQL_ORDERED, "max", BYDBQL_ORDERED, "sum", Parameter.number("x"), "avg", Parameter.number("x"));

    /** The place of the argument with which each of these lists so many values. */
    private static final Map<String, Integer> TOP_N = Map.of("min", 1, "max", 1, "arg_min", 2, "arg_max", 2);

    private Aggregates() {}

    public static boolean isCall(Term term) {
        return term instanceof Term.Call call && AggregateFunctions.names().contains(call.function());
    }

    public static boolean occurIn(Term term) {
        return term.contains(Aggregates::isCall);
    }

    /** Whether the query has a FIRST or LAST that names no order, and so goes by that of its rows. */
    public static boolean needOrder(Select select) {
        return Streams.concat(
                        select.items().stream().map(Select.Item::term),
                        Stream.ofNullable(select.having()),
                        select.picking().terms(),
                        select.orderBy().stream().map(Order::term))
                .anyMatch(term -> term.contains(Aggregates::needsOrder));
    }

    private static boolean needsOrder(Term term) {
        if (term instanceof Term.Over over) {
            return over.window().order().isEmpty() && needsOrder(over.call());
        }
        return term instanceof Term.Call call
                && isCall(call)
                && call.args().size() == 1
                && call.order().isEmpty()
                && requireNonNull(AggregateFunctions.find(call.function())).orderUse() == OrderUse.REQUIRED;
    }

    /**
     * Binds a call over the binder's rows. A FILTER becomes a CASE that makes the first argument null.
     *
     * @param keys what is the same throughout a group, and so cannot order its rows
     */
    public static AggregateCall bind(Term.Call written, Set<Expr> keys, TermBinder binder) {
        AggregateFunction function = requireNonNull(AggregateFunctions.find(written.function()));
        Term.Call call = withRowAsOrder(written, function);
        if (function.orderUse() == OrderUse.WITHIN_GROUP && !call.order().isEmpty()) {
            function = call.order().get(0).descending() ? function.descending() : function;
            call = withOrderAsArgument(call, function.signature(), binder);
        } else if (function.orderUse() == OrderUse.NONE && !call.order().isEmpty()) {
            throw refusal(call, "takes no ORDER BY");
        }
        if (function.takesSteps() && call.distinct()) {
            throw refusal(call, "takes no DISTINCT, since it goes from each point to the next");
        }
        List<Expr> arguments;
        if (function.acceptsStar()
                && call.distinct()
                && call.args().size() == 1
                && call.args().get(0) instanceof Term.Operation row
                && row.operator() == Operator.ROW) {
            function = AggregateFunctions.COUNT_ROWS;
            arguments = Lists.asList(
                    Expr.Literal.TRUE, row.args().stream().map(binder::bind).toArray(Expr[]::new));
        } else {
            arguments = arguments(call, function, binder);
        }
        Scope scope = binder.scope();
        Term first = call.args().get(0);
        AggregateCall plain = function.simplify(
                new AggregateCall(function, arguments, order(call, function, keys, binder)),
                expr -> written.filter() == null && expr.equals(arguments.get(0)) && scope.is(first, Column.Kind.TIME));
        if (plain.arguments().stream().skip(function.firstConstant()).allMatch(Expr.Literal.class::isInstance)) {
            call.at().check(plain::checkConstants);
        }
        AggregateCall kept = call.filter() == null ? plain : filtered(plain, call, call.filter(), binder);
        return call.distinct() ? kept.distinct() : kept;
    }

    /**
     * A call that gives an array of answers, in terms of other calls: a list of quantiles, or the n least or greatest. Null for any other.
     *
     * @param place makes each new call a term, with the OVER of the old one if it had any
     */
    static @Nullable Term asArrayOfCalls(Term.Call call, Function<Term.Call, Term> place) {
        int last = call.args().size() - 1;
        String name = requireNonNull(AggregateFunctions.find(call.function()))
                .signature()
                .name();
        if (last == TOP_N.getOrDefault(name, Integer.MAX_VALUE) && call.order().isEmpty()) {
            return topN(call, name.endsWith("max"), place);
        }
        if (last < 0
                || name.equals("histogram")
                || requireNonNull(AggregateFunctions.find(call.function())).orderUse() != OrderUse.WITHIN_GROUP
                || (last == 0 && call.order().isEmpty())
                || !(call.args().get(last) instanceof Term.Operation list
                        && list.operator() == Operator.ARRAY
                        && !list.args().isEmpty())) {
            return null;
        }
        List<Term> calls = new ArrayList<>();
        for (Term fraction : list.args()) {
            List<Term> args = new ArrayList<>(call.args());
            args.set(last, fraction);
            calls.add(place.apply(
                    new Term.Call(call.at(), call.function(), args, call.distinct(), call.order(), call.filter())));
        }
        return Term.Operation.of(
                call.at(),
                Operator.CASE,
                Term.Operation.of(call.at(), Operator.IS_NULL, calls.get(0)),
                new Term.Literal(call.at(), null),
                new Term.Operation(call.at(), Operator.ARRAY, calls));
    }

    private static Term topN(Term.Call call, boolean greatest, Function<Term.Call, Term> place) {
        Position at = call.at();
        Term by = call.args().get(call.args().size() - 2);
        Term count = Iterables.getLast(call.args());
        if (!(count instanceof Term.Literal literal && literal.value() instanceof Long n && n > 0)) {
            throw refusal(call, "takes as its last argument how many values to list, such as 3");
        }
        List<Term> kept = new ArrayList<>();
        for (Term value : List.of(call.args().get(0), by)) {
            kept.add(Term.Operation.of(at, Operator.NOT, Term.Operation.of(at, Operator.IS_NULL, value)));
        }
        Optional.ofNullable(call.filter()).ifPresent(filter -> kept.add(0, filter));
        Term.Call all = new Term.Call(
                at,
                "array_agg",
                call.args().subList(0, 1),
                call.distinct(),
                List.of(new Order(by, greatest, false)),
                new Term.Operation(at, Operator.AND, kept));
        return Term.Call.of(at, "array_slice", place.apply(all), new Term.Literal(at, 1L), count);
    }

    /** Turns the row of {@code ARG_MAX(x, (a, b))} into keys of the call's order. A null in a row is its greatest value. */
    private static Term.Call withRowAsOrder(Term.Call call, AggregateFunction function) {
        if (!function.orderUse().ordersRows()
                || function.takesConstants()
                || call.args().size() != 2
                || !(call.args().get(1) instanceof Term.Operation row && row.operator() == Operator.ROW)) {
            return call;
        }
        boolean greatest = function.prefersGreatest();
        List<Order> order = Stream.concat(
                        row.args().stream().map(key -> new Order(key, greatest, greatest)), call.order().stream())
                .toList();
        // The second argument leads the order, and a null there skips the row. This test agrees with the keys, and is
        // never null.
        Term leading = Term.Operation.of(row.at(), Operator.IS_NULL, row.args().get(0));
        return new Term.Call(
                call.at(),
                call.function(),
                List.of(call.args().get(0), leading),
                call.distinct(),
                order,
                call.filter());
    }

    /** Turns {@code PERCENTILE_CONT(q) WITHIN GROUP (ORDER BY x)} into {@code PERCENTILE_CONT(x, q)}. */
    private static Term.Call withOrderAsArgument(Term.Call call, Signature signature, TermBinder binder) {
        // MODE(x ORDER BY x) names its values twice, to say which of a tie it wants.
        boolean repeated = signature.name().equals("mode")
                && call.args().size() == 1
                && binder.bind(call.args().get(0))
                        .equals(binder.bind(call.order().get(0).term()));
        List<Term> args = new ArrayList<>(repeated ? List.of() : call.args());
        if (call.order().size() > 1 || args.size() != signature.maxArguments() - 1) {
            throw refusal(
                    call, "takes its values as the first argument, or as the one key of WITHIN GROUP (ORDER BY x)");
        }
        args.add(0, call.order().get(0).term());
        return new Term.Call(call.at(), call.function(), args, call.distinct(), List.of(), call.filter());
    }

    private static AggregateCall filtered(AggregateCall call, Term.Call written, Term filter, TermBinder binder) {
        if (!call.function().skipsNulls()) {
            throw refusal(written, "takes no FILTER, since it does not skip nulls");
        }
        Expr condition = binder.bind(filter, DataType.BOOL, "FILTER");
        UnaryOperator<Expr> guard =
                value -> Exprs.call(Op.CASE, value.type(), condition, value, new Expr.Literal(value.type(), null));
        // Guards every expression that can fail, since the FILTER may be what keeps it from failing.
        AggregateCall safe =
                call.map(value -> !Exprs.isConstant(value) && Fallibility.canFail(value) ? guard.apply(value) : value);
        List<Expr> arguments = new ArrayList<>(safe.arguments());
        arguments.set(0, guard.apply(call.argument()));
        return new AggregateCall(call.function(), List.copyOf(arguments), safe.order());
    }

    private static List<Expr> arguments(Term.Call call, AggregateFunction function, TermBinder binder) {
        CallArguments args = new CallArguments(call, binder);
        Signature signature = function.signature();
        args.requireCount(signature);
        List<Expr> arguments = new ArrayList<>();
        for (int index = 0; index < signature.parameters().size(); index++) {
            Parameter parameter = binder.scope().isBydbql()
                    ? BYDBQL_TYPES.getOrDefault(signature.name(), signature.parameter(index))
                    : signature.parameter(index);
            if (index >= args.count()) {
                Optional.ofNullable(parameter.fallback()).ifPresent(arguments::add);
            } else if (args.term(index) instanceof Term.Star star && function.acceptsStar()) {
                arguments.add(
                        star.qualifier() == null && star.changes().isEmpty()
                                ? AggregateCall.STAR
                                : rowOf(star, call, binder));
            } else if (function.takesConstants() && index >= function.firstConstant()) {
                arguments.add(args.constant(index, parameter));
            } else {
                Expr value = argument(args.name(), args.term(index), parameter, binder);
                arguments.add(
                        signature.name().equals("string_agg")
                                ? Conversions.text(new Operand(args.term(index), value), binder)
                                : value);
            }
        }
        return List.copyOf(arguments);
    }

    /** What {@code COUNT(t.*)} counts. Over a join that is not the rows of nulls that stand in for a missing match. */
    private static Expr rowOf(Term.Star star, Term.Call call, TermBinder binder) {
        List<Term.Name> columns = binder.scope().expand(star);
        if (!star.changes().isEmpty()) {
            throw refusal(call, "takes no EXCLUDE; COUNT(COLUMNS(* EXCLUDE (...))) counts each other column");
        } else if (call.distinct()) {
            throw refusal(call, "with DISTINCT takes a list of columns, as in COUNT(DISTINCT (a, b))");
        } else if (!(binder.scope() instanceof JoinScope)) {
            return AggregateCall.STAR;
        }
        Expr isMissing = Expr.allOf(columns.stream()
                .map(column -> Exprs.test(Op.IS_NULL, binder.bind(column)))
                .toList());
        return Exprs.test(Op.CASE, isMissing, new Expr.Literal(DataType.BOOL, null), Expr.Literal.TRUE);
    }

    private static Expr argument(String function, Term term, Parameter parameter, TermBinder binder) {
        Operand operand = binder.operand(term);
        Expr target = binder.settle(
                operand,
                term instanceof Term.Literal && !operand.isNull()
                        ? DataType.STRING
                        : parameter.accepts(DataType.INT)
                                ? DataType.INT
                                : parameter.types().get(0));
        DataType type = target.type();
        // BydbQL can show a TIMESTAMP tag, but not aggregate it.
        boolean timeTag = type == DataType.TIMESTAMP
                && binder.scope().isBydbql()
                && binder.scope().is(term, Column.Kind.TAG)
                && !parameter.equals(Parameter.any(parameter.name()));
        if (timeTag || !parameter.accepts(type)) {
            List<String> others = parameter.typeNames().stream()
                    .filter(other -> !other.equals(type.toString()))
                    .toList();
            throw term.at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            function + " cannot take " + TermBinder.shown(term) + ", which is "
                                    + (timeTag ? "a TIMESTAMP tag" : type) + "; it needs "
                                    + Messages.list(others, "or"));
        }
        return target;
    }

    /** The order in which the function takes a group's rows. A measure's time and series break its ties. */
    private static List<SortKey> order(Term.Call call, AggregateFunction function, Set<Expr> keys, TermBinder binder) {
        if (!function.orderUse().ordersRows()) {
            return List.of();
        } else if (call.distinct() && !function.ignoresRepeats()) {
            return orderOfDistinct(call, binder);
        }
        Scope scope = binder.scope();
        List<Order> written = new ArrayList<>(call.order());
        if (call.args().size() > 1 && !function.takesConstants()) {
            written.add(0, new Order(call.args().get(1), function.prefersGreatest(), false));
        } else if (written.isEmpty() && function.orderUse() == OrderUse.REQUIRED) {
            if (!scope.order().isEmpty()) {
                return orderOfSubquery(scope, function.reversesOrder(), call.at());
            }
            if (scope.time() < 0) {
                throw call.at()
                        .error(
                                ErrorCode.INVALID_STATEMENT,
                                TermBinder.shown(call) + " goes by time, and there is no such column; "
                                        + (scope.members().isEmpty() ? "select it in the subquery, or " : "")
                                        + "write FIRST(x ORDER BY y)");
            }
            written.add(Order.ascending(scope.timeName(call.at())));
        }
        List<SortKey> order = new ArrayList<>();
        for (Order term : scope.totalOrder(written, call.at())) {
            SortKey key = sortKey(function.reversesOrder() ? term.reversed() : term, binder);
            // A group key cannot order a group's rows and is left out, unless there is no time to order them by.
            if (scope.members().isEmpty()
                    || scope.time() < 0
                    || !keys.contains(key.expr())
                    || scope.is(term.term(), Column.Kind.TIME)) {
                order.add(key);
            }
        }
        return order;
    }

    private static List<SortKey> orderOfSubquery(Scope scope, boolean reversed, Position at) {
        List<SortKey> order = new ArrayList<>(scope.order());
        if (scope.time() >= 0) {
            order.add(new SortKey(scope.resolve(scope.timeName(at)), false, false));
        }
        return order.stream()
                .map(key -> reversed ? new SortKey(key.expr(), !key.descending(), !key.nullsFirst()) : key)
                .toList();
    }

    /** The order of a DISTINCT call, which must be by its argument: equal values have no one place in another. */
    private static List<SortKey> orderOfDistinct(Term.Call call, TermBinder binder) {
        List<SortKey> order =
                call.order().stream().map(term -> sortKey(term, binder)).toList();
        Expr written = binder.bind(call.args().get(0));
        if (!order.stream().allMatch(key -> key.expr().equals(written))) {
            throw refusal(call, "with DISTINCT can be ordered only by its argument");
        }
        return order.isEmpty() ? List.of(new SortKey(written, false, false)) : order;
    }

    static RunfoldException refusal(Term.Call call, String reason) {
        return call.at().error(ErrorCode.INVALID_STATEMENT, call.function().toUpperCase(Locale.ROOT) + " " + reason);
    }

    public static SortKey sortKey(Order order, TermBinder binder) {
        Expr expr = binder.bind(order.term());
        if (!expr.type().isOrdered()) {
            throw order.term()
                    .at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            "cannot sort by " + expr.type() + ", since "
                                    + (expr.type().isArray() ? "arrays" : "arrays and maps") + " have no order");
        }
        return new SortKey(expr, order.descending(), order.nullsFirst());
    }
}
