package dev.runfold.engine.plan;

import dev.runfold.engine.expr.Expr;

/** One term of an order. {@code nullsFirst} holds in either direction. */
public record SortKey(Expr expr, boolean descending, boolean nullsFirst) {
    public SortKey with(Expr other) {
        return new SortKey(other, descending, nullsFirst);
    }
}
