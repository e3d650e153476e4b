package dev.runfold.engine.sql.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One query.
 *
 * @param where holds BydbQL's {@code TIME} clause too
 */
public record Select(
        Position at,
        List<Named> with,
        boolean distinct,
        @Nullable Top top,
        List<Item> items,
        @Nullable Source from,
        @Nullable Term where,
        List<Term> groupBy,
        @Nullable Term having,
        List<Order> orderBy,
        @Nullable Term limit,
        @Nullable Term offset,
        boolean traced) {
    /** One query of a {@code WITH}. */
    public record Named(Term.Name name, Select query) {}

    public record Top(Term count, Order rank) {}

    public record Item(Term term, @Nullable String alias) {}

    public boolean isBydbql() {
        return from instanceof Source.InGroups;
    }
}
