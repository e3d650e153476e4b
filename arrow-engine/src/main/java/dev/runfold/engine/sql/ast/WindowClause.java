package dev.runfold.engine.sql.ast;

import dev.runfold.engine.function.window.WindowFrame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What follows OVER, with any named window written out. */
public record WindowClause(
        List<Term> partition, List<Order> order, @Nullable Frame frame) {
    public record Frame(Unit unit, Bound start, Bound end, WindowFrame.Exclusion exclusion) {}

    public enum Unit {
        ROWS,
        RANGE,
        GROUPS
    }

    public record Bound(WindowFrame.Edge edge, @Nullable Term offset) {}
}
