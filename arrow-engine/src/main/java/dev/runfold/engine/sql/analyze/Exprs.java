package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.scalar.TimeShorthands;
import dev.runfold.memory.DataType;
import java.util.List;

/** Short ways to make typed expressions. */
public final class Exprs {
    static final Expr NOW = TimeShorthands.NOW;

    private Exprs() {}

    public static Expr.Call call(Op op, DataType type, Expr... args) {
        return new Expr.Call(op, List.of(args), type);
    }

    public static Expr test(Op op, Expr... args) {
        return call(op, DataType.BOOL, args);
    }

    static Expr anyOf(List<Expr> terms) {
        return terms.isEmpty()
                ? Expr.Literal.FALSE
                : terms.size() == 1 ? terms.get(0) : new Expr.Call(Op.OR, terms, DataType.BOOL);
    }

    public static Expr cast(Expr value, DataType type) {
        return value.type() == type ? value : call(Op.CAST, type, value);
    }

    public static Expr integer(long value) {
        return new Expr.Literal(DataType.INT, value);
    }

    public static Expr string(String value) {
        return new Expr.Literal(DataType.STRING, value);
    }

    /** Whether the expression reads no column. */
    static boolean isConstant(Expr expr) {
        return expr instanceof Expr.Literal || (expr.columns().isEmpty() && !expr.calls(Lambdas.Variable.class));
    }
}
