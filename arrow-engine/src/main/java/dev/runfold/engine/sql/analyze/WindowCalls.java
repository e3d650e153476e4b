package dev.runfold.engine.sql.analyze;

import static dev.runfold.engine.sql.analyze.Aggregates.refusal;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.AggregateFunction;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.window.WindowCall;
import dev.runfold.engine.function.window.WindowFrame;
import dev.runfold.engine.function.window.WindowFunction;
import dev.runfold.engine.function.window.WindowFunctions;
import dev.runfold.engine.sql.ast.Order;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.ast.WindowClause;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Checks a call with OVER, and its frame, against the registries. */
final class WindowCalls {
    private WindowCalls() {}

    /** {@code order} is the window's, bound. */
    static WindowCall bind(Term.Over over, List<SortKey> order, TermBinder binder) {
        WindowClause.Frame written = over.window().frame();
        boolean byRange = written != null && written.unit() != WindowClause.Unit.ROWS;
        WindowFrame frame = written == null
                ? WindowFrame.DEFAULT
                : new WindowFrame(
                        byRange,
                        bound(written.start(), byRange, order, binder),
                        bound(written.end(), byRange, order, binder),
                        written.exclusion());
        WindowFunction function = WindowFunctions.find(over.call().function());
        if (function != null && function.readsFrame() && frame.exclusion() != WindowFrame.Exclusion.NO_OTHERS) {
            throw refusal(over.call(), "takes no frame with EXCLUDE; aggregates do, FIRST and LAST among them");
        }
        if (WindowFunctions.FILL.equals(function)) {
            return fill(over, order, binder);
        }
        return function == null
                ? new WindowCall.Aggregate(aggregate(over, binder), frame)
                : new WindowCall.Positional(function, arguments(over, function, binder), over.ignoresNulls(), frame);
    }

    private static WindowCall fill(Term.Over over, List<SortKey> order, TermBinder binder) {
        if (order.size() != 1 || order.get(0).expr().type().isBytes()) {
            throw refusal(over.call(), "needs one ORDER BY key, which is a number or a time");
        }
        Expr value = arguments(over, WindowFunctions.FILL, binder).get(0);
        if (binder.bind(over.call().args().get(0)).type() == DataType.INT) {
            throw refusal(over.call(), "gives values between whole numbers, so cast its argument to FLOAT");
        }
        Expr key = order.get(0).expr();
        Expr known = Exprs.call(
                Op.CASE, DataType.FLOAT, Exprs.test(Op.IS_NULL, key), new Expr.Literal(DataType.FLOAT, null), value);
        return new WindowCall.Positional(WindowFunctions.FILL, List.of(value, key, known), false, WindowFrame.DEFAULT);
    }

    /** An aggregate that goes by an order takes its own, and then the window's. */
    private static AggregateCall aggregate(Term.Over over, TermBinder binder) {
        Term.Call call = over.call();
        AggregateFunction function = Objects.requireNonNull(AggregateFunctions.find(call.function()));
        if (function.takesSteps()) {
            throw refusal(call, "takes no OVER; use it with GROUP BY, or take differences with LAG");
        } else if (over.ignoresNulls() && !function.skipsNulls()) {
            throw refusal(call, "cannot IGNORE NULLS; FIRST does");
        }
        List<Order> order = new ArrayList<>(call.order());
        if (function.orderUse().ordersRows() && !call.distinct()) {
            order.addAll(over.window().order());
        }
        return Aggregates.bind(
                new Term.Call(call.at(), call.function(), call.args(), call.distinct(), order, call.filter()),
                Set.of(),
                binder);
    }

    private static List<Expr> arguments(Term.Over over, WindowFunction function, TermBinder binder) {
        Term.Call call = over.call();
        if (call.distinct() || !call.order().isEmpty()) {
            throw refusal(call, "takes neither DISTINCT nor an ORDER BY of its own; put the order in OVER");
        } else if (over.ignoresNulls() && !function.picksRow()) {
            throw refusal(call, "takes no IGNORE NULLS");
        }
        CallArguments written = new CallArguments(call, binder);
        written.requireCount(function.signature());
        List<Parameter> parameters = function.signature().parameters();
        List<Operand> values = IntStream.range(0, written.count())
                .filter(index -> parameters.get(index).types().size() > 1)
                .mapToObj(index -> binder.operand(written.term(index)))
                .toList();
        Iterator<Expr> unified =
                binder.unify(values, DataType.STRING, written.name()).iterator();
        List<Expr> arguments = new ArrayList<>();
        for (int index = 0; index < parameters.size(); index++) {
            Parameter parameter = parameters.get(index);
            if (index >= written.count()) {
                Optional.ofNullable(parameter.fallback()).ifPresent(arguments::add);
            } else if (parameter.types().size() > 1) {
                arguments.add(unified.next());
            } else {
                // With IGNORE NULLS the count must be constant, since rows that are not null are counted only forwards.
                arguments.add(over.ignoresNulls() ? written.constant(index, parameter) : written.get(index, parameter));
            }
        }
        return arguments;
    }

    private static WindowFrame.Bound bound(
            WindowClause.Bound written, boolean byRange, List<SortKey> order, TermBinder binder) {
        Term term = written.offset();
        if (term == null) {
            return new WindowFrame.Bound(written.edge(), null);
        }
        DataType type = !byRange
                ? DataType.INT
                : order.size() == 1 ? order.get(0).expr().type() : null;
        if (type == null || !(type.isNumeric() || type == DataType.TIMESTAMP || type == DataType.INTERVAL)) {
            throw term.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "RANGE with a distance needs one ORDER BY key, which is a number or a time");
        }
        String place = "the distance before " + written.edge();
        Expr offset = !type.isNumeric()
                ? Intervals.distance(term, order.get(0).expr(), binder)
                : binder.bind(term, type, place);
        if (!Exprs.isConstant(offset)) {
            throw term.at()
                    .error(ErrorCode.INVALID_STATEMENT, place + " must be a constant, not " + TermBinder.shown(term));
        }
        WindowFrame.Bound bound = new WindowFrame.Bound(written.edge(), offset);
        if (offset instanceof Expr.Literal) {
            term.at().check(bound::word);
        }
        return bound;
    }
}
