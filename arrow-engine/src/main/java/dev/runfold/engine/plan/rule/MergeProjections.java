package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes one projection of two. */
final class MergeProjections implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        if (!(node instanceof Plan.Project outer && outer.input() instanceof Plan.Project inner)) {
            return null;
        }
        UnaryOperator<Expr> inline = Inliner.of(inner, outer.outputs());
        return inline == null ? null : outer.map(input -> inner.input(), inline);
    }
}
