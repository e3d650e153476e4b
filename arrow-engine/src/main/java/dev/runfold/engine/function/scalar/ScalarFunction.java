package dev.runfold.engine.function.scalar;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Signature;

/**
 * A function of one row that SQL calls by name. It is a {@link KernelFunction}, with a loop of its own, or a
 * {@link Shorthand} for other expressions. To add one, list it in {@link ScalarFunctions}.
 */
public interface ScalarFunction {
    Signature signature();

    /** The expression for a call whose number of arguments suits the signature. */
    Expr bind(Arguments arguments);
}
