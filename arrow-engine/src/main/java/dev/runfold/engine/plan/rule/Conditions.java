package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Expr;
import java.util.stream.Stream;

/** Joins the conditions of filters. */
final class Conditions {
    private Conditions() {}

    /** The inner terms come first, so that an outer one that can fail sees no row that they remove. */
    static Expr innerThenOuter(Expr inner, Expr outer) {
        return Expr.allOf(Stream.concat(inner.conjuncts().stream(), outer.conjuncts().stream())
                .toList());
    }
}
