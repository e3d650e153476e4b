package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/** Drops a filter that passes every row. */
final class RemoveTrueFilter implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        return node instanceof Plan.Filter filter && filter.condition().equals(Expr.Literal.TRUE)
                ? filter.input()
                : null;
    }
}
