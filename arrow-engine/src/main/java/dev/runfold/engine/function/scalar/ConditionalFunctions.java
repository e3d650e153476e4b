package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.BOOL;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;

/** The functions that choose among their arguments. Each evaluates them one at a time, so each is a special form. */
final class ConditionalFunctions {
    private static final Parameter CONDITION = Parameter.of("condition", BOOL);

    static final List<ScalarFunction> ALL = List.of(
            among("coalesce ifnull", "The first value that is not null.", Op.COALESCE),
            among("greatest", "The greatest value that is not null.", Op.GREATEST),
            among("least", "The least value that is not null.", Op.LEAST),
            new Shorthand(
                    Signature.of(
                            "if",
                            "`x` if the condition is true, or else `y`.",
                            CONDITION,
                            Parameter.any("x"),
                            Parameter.any("y")),
                    ConditionalFunctions::choose),
            new Shorthand(
                    Signature.of(
                            "nullif",
                            "Null if the values are equal, or else `x`.",
                            Parameter.any("x"),
                            Parameter.any("y")),
                    ConditionalFunctions::nullIf));

    private ConditionalFunctions() {}

    private static ScalarFunction among(String names, String description, Op op) {
        return new Shorthand(Signature.of(names, description, Parameter.any("x").repeated()), arguments -> {
            List<Expr> values = arguments.unified(0);
            arguments.check(() -> {
                if (op != Op.COALESCE && !values.get(0).type().isOrdered()) {
                    throw new RunfoldException(
                            ErrorCode.TYPE_MISMATCH,
                            op + " cannot take " + values.get(0).type() + ", which has no order");
                }
            });
            return new Expr.Call(op, values, values.get(0).type());
        });
    }

    private static Expr choose(Arguments arguments) {
        Expr condition = arguments.get(0, CONDITION);
        List<Expr> values = arguments.unified(1);
        return Shorthand.call(Op.CASE, values.get(0).type(), condition, values.get(0), values.get(1));
    }

    private static Expr nullIf(Arguments arguments) {
        Expr equal = arguments.equal(0, 1);
        Expr value = arguments.typedLikeOthers(0);
        return Shorthand.call(Op.CASE, value.type(), equal, new Expr.Literal(value.type(), null), value);
    }
}
