package dev.runfold.engine.function.scalar;

import dev.runfold.engine.expr.Callee;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Function;

/** A function that stands for operators or other functions, so that no plan holds it. */
record Shorthand(Signature signature, Function<Arguments, Expr> expansion) implements ScalarFunction {
    @Override
    public Expr bind(Arguments arguments) {
        return expansion.apply(arguments);
    }

    static Expr.Call call(Callee callee, DataType type, Expr... arguments) {
        return new Expr.Call(callee, List.of(arguments), type);
    }
}
