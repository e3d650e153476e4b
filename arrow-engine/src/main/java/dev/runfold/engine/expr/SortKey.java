package dev.runfold.engine.expr;

/** One term of an order. {@code nullsFirst} holds in either direction. */
public record SortKey(Expr expr, boolean descending, boolean nullsFirst) {
    public SortKey with(Expr other) {
        return new SortKey(other, descending, nullsFirst);
    }
}
