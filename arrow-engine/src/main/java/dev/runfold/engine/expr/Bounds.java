package dev.runfold.engine.expr;

import dev.runfold.memory.DataType;
import java.util.List;

/** Comparisons with a bound that lies beyond all values of its type, such as the time {@code '9999-12-31'}. */
public final class Bounds {
    private Bounds() {}

    /** The same answer for every INT or TIMESTAMP, and still null for null. */
    public static Expr.Call always(boolean answer, Expr value) {
        return new Expr.Call(
                answer ? Op.GE : Op.LT, List.of(value, new Expr.Literal(value.type(), Long.MIN_VALUE)), DataType.BOOL);
    }

    /** {@code value op bound}, for a bound above all values if {@code side} is 1, and below them if it is -1. */
    public static Expr.Call beyond(Op op, Expr value, int side) {
        return always(ValueTests.accepts(ValueTests.acceptedOrders(op), -side) == 1, value);
    }

    /** Rewrites a comparison of a time with a parameter that lies beyond the range of times. Other calls stay as they are. */
    static Expr.Call withParameters(Expr.Call call, List<Expr.Literal> given) {
        for (int at = 0; at < 2 && ValueTests.isComparison(call.op()); at++) {
            Expr side = call.args().get(at);
            Expr uncast = side instanceof Expr.Call cast && cast.op() == Op.CAST
                    ? cast.args().get(0)
                    : side;
            if (side.type() == DataType.TIMESTAMP
                    && uncast instanceof Expr.Parameter parameter
                    && parameter.index() < given.size()
                    && given.get(parameter.index()).value() instanceof String text
                    && Times.beyond(text) != 0) {
                Op op = (Op) call.op();
                return beyond(at == 1 ? op : op.mirrored(), call.args().get(1 - at), Times.beyond(text));
            }
        }
        return call;
    }
}
