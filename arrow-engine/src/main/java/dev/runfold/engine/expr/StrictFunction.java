package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import org.jspecify.annotations.Nullable;

/** A function that is null wherever an argument is, and otherwise depends on its arguments alone. */
public non-sealed interface StrictFunction extends Callee {
    /** The loop for one evaluator of the call, which has evaluated {@code args} whenever it runs the loop. */
    Kernel kernel(Expr.Call call, Node[] args, Account account);

    /** Whether no row makes the call raise an error, so that it may run on rows that turn out not to be needed. */
    boolean neverFails(Expr.Call call);

    /**
     * For a call whose arguments are one time and literals, the steps of that time in which the result stays the same; null if there
     * are none. A function that moves a time derives them from {@code ofResult}, the steps in which its result is read.
     */
    default @Nullable TimeSteps steps(Expr.Call call, @Nullable TimeSteps ofResult) {
        return null;
    }
}
