package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Filters rows before they are projected. */
final class PushFilterThroughProjection implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        if (!(node instanceof Plan.Filter filter && filter.input() instanceof Plan.Project project)) {
            return null;
        }
        UnaryOperator<Expr> inline = Inliner.of(project, List.of(filter.condition()));
        return inline == null
                ? null
                : new Plan.Project(filter.map(input -> project.input(), inline), project.outputs());
    }
}
