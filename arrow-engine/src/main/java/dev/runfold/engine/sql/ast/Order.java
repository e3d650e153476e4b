package dev.runfold.engine.sql.ast;

/** One term of an {@code ORDER BY}. {@code nullsFirst} holds in either direction. */
public record Order(Term term, boolean descending, boolean nullsFirst) {
    public static Order ascending(Term term) {
        return new Order(term, false, false);
    }

    public Order with(Term other) {
        return new Order(other, descending, nullsFirst);
    }

    public Order reversed() {
        return new Order(term, !descending, !nullsFirst);
    }
}
