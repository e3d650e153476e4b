package dev.runfold.engine.expr;

/** What an {@link Expr.Call} calls: an operator or special form that planning knows, or a function that it does not. */
public sealed interface Callee permits Op, StrictFunction {
    /** Its name in a fragment. */
    String name();
}
