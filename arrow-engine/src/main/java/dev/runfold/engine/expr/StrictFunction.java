package dev.runfold.engine.expr;

import dev.runfold.memory.Account;

/** A function that is null wherever an argument is, and otherwise depends on its arguments alone. */
public non-sealed interface StrictFunction extends Callee {
    /** The loop for one evaluator of the call, which has evaluated {@code args} whenever it runs the loop. */
    Kernel kernel(Expr.Call call, Node[] args, Account account);

    /** Whether no row makes the call raise an error, so that it may run on rows that turn out not to be needed. */
    boolean neverFails(Expr.Call call);
}
