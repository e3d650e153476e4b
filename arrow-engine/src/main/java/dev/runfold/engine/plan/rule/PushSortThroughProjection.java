package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.plan.logical.Plan;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Sorts rows before they are projected, so that the sort can reach the shards. */
final class PushSortThroughProjection implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        if (!(node instanceof Plan.Sort sort && sort.input() instanceof Plan.Project project)) {
            return null;
        }
        UnaryOperator<Expr> inline =
                Inliner.of(project, sort.keys().stream().map(SortKey::expr).toList());
        return inline == null ? null : new Plan.Project(sort.map(input -> project.input(), inline), project.outputs());
    }
}
