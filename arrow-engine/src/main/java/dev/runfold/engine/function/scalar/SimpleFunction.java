package dev.runfold.engine.function.scalar;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Function;

/** A function that is short enough to declare with a lambda. */
final class SimpleFunction extends KernelFunction {
    /** Makes the function of a row for one evaluator, so it may keep state. */
    interface Body {
        Kernel.RowFunction of(Node[] args, Account account);
    }

    private final Function<List<Expr>, DataType> type;
    private final boolean neverFails;
    private final Body body;

    /** The body must raise no error, whatever the arguments. */
    SimpleFunction(Signature signature, DataType type, Function<Node[], Kernel.RowFunction> body) {
        this(signature, arguments -> type, true, (args, account) -> body.apply(args));
    }

    SimpleFunction(Signature signature, Function<List<Expr>, DataType> type, boolean neverFails, Body body) {
        super(signature);
        this.type = type;
        this.neverFails = neverFails;
        this.body = body;
    }

    /** A function that refuses some arguments. */
    static SimpleFunction failing(Signature signature, DataType type, Function<Node[], Kernel.RowFunction> body) {
        return new SimpleFunction(signature, arguments -> type, false, (args, account) -> body.apply(args));
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return type.apply(arguments);
    }

    @Override
    public boolean neverFails(Expr.Call call) {
        return neverFails;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        return Kernel.perRow(args, body.of(args, account));
    }
}
