package dev.runfold.engine.function.scalar;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Function;

/** A function with one result type that is short enough to declare with a lambda. */
final class SimpleFunction extends KernelFunction {
    private final DataType type;
    private final Function<Node[], Kernel.RowFunction> body;

    /** The body must raise no error, whatever the arguments. */
    SimpleFunction(Signature signature, DataType type, Function<Node[], Kernel.RowFunction> body) {
        super(signature);
        this.type = type;
        this.body = body;
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return type;
    }

    @Override
    public boolean neverFails() {
        return true;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        return Kernel.perRow(args, body.apply(args));
    }
}
