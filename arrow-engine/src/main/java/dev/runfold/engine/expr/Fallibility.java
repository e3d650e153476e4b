package dev.runfold.engine.expr;

import dev.runfold.memory.DataType;
import java.util.EnumSet;
import java.util.Set;

/** Tells which expressions can raise an error, and so may be evaluated only on the rows that a query asks it of. */
public final class Fallibility {
    private static final Set<Op> SAFE_OPS = EnumSet.of(
            Op.AND,
            Op.OR,
            Op.NOT,
            Op.EQ,
            Op.NE,
            Op.LT,
            Op.LE,
            Op.GT,
            Op.GE,
            Op.IN,
            Op.IS_NULL,
            Op.COALESCE,
            Op.CASE,
            Op.MATCH,
            Op.HAS_ALL,
            Op.TRY_CAST);

    private static final Set<Callee> ARITHMETIC = Set.of(Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.NEGATE);

    private Fallibility() {}

    public static boolean canFail(Expr expr) {
        if (!(expr instanceof Expr.Call call)) {
            return false;
        }
        // With no ESCAPE a literal pattern cannot fail. With one, it is invalid if it ends in that character.
        boolean plainPattern = (call.op() == Op.LIKE || call.op() == Op.ILIKE)
                && call.args().size() == 2
                && call.args().get(1) instanceof Expr.Literal;
        boolean widens =
                call.op() == Op.CAST && call.args().get(0).type() == DataType.INT && call.type() != DataType.TIMESTAMP;
        boolean neverFails = call.op() instanceof StrictFunction function
                ? function.neverFails(call)
                : call.op() instanceof Op op && SAFE_OPS.contains(op);
        boolean floatArithmetic = call.type() == DataType.FLOAT && ARITHMETIC.contains(call.op());
        return !(neverFails || plainPattern || widens || floatArithmetic)
                || call.args().stream().anyMatch(Fallibility::canFail);
    }
}
