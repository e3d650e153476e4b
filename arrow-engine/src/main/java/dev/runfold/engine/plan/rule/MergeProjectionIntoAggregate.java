package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Lets an aggregation compute its own inputs, so that one over a subquery can lie directly on the scan. */
final class MergeProjectionIntoAggregate implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        if (!(node instanceof Plan.Aggregate aggregate && aggregate.input() instanceof Plan.Project project)) {
            return null;
        }
        UnaryOperator<Expr> inline = Inliner.of(project, aggregate.expressions());
        return inline == null ? null : aggregate.map(input -> project.input(), inline);
    }
}
