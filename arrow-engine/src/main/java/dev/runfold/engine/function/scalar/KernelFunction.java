package dev.runfold.engine.function.scalar;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.StrictFunction;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A function with a loop of its own. Plans hold it, and fragments name it. Instances are shared, and hold no state. */
public abstract class KernelFunction implements ScalarFunction, StrictFunction {
    private final Signature signature;

    KernelFunction(Signature signature) {
        this.signature = signature;
    }

    abstract DataType resultType(List<Expr> arguments);

    @Override
    public final Signature signature() {
        return signature;
    }

    @Override
    public final String name() {
        return signature.name();
    }

    @Override
    public boolean neverFails(Expr.Call call) {
        return false;
    }

    @Override
    public Expr bind(Arguments arguments) {
        List<Expr> bound = new ArrayList<>();
        for (int index = 0; index < arguments.count(); index++) {
            bound.add(arguments.get(index, signature.parameter(index)));
        }
        signature.parameters().stream()
                .skip(arguments.count())
                .flatMap(parameter -> Stream.ofNullable(parameter.fallback()))
                .forEach(bound::add);
        return arguments.locate(() -> call(bound));
    }

    public final Expr.Call call(Expr... arguments) {
        return call(List.of(arguments));
    }

    /** Throws {@link IllegalArgumentException} if the arguments do not suit the function. */
    public final Expr.Call call(List<Expr> arguments) {
        signature.check(arguments);
        return new Expr.Call(this, List.copyOf(arguments), resultType(arguments));
    }

    @Override
    public final String toString() {
        return name();
    }
}
