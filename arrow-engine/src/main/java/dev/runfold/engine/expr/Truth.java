package dev.runfold.engine.expr;

import dev.runfold.memory.DataType;

/** Constants that {@link Expr} inherits. Declared there, two threads could deadlock initializing it and its literal. */
public sealed interface Truth permits Expr {
    Expr TRUE = new Expr.Literal(DataType.BOOL, true);
    Expr FALSE = new Expr.Literal(DataType.BOOL, false);
}
