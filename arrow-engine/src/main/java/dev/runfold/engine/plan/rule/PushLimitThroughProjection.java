package dev.runfold.engine.plan.rule;

import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/** Projects only the rows that a limit keeps. */
final class PushLimitThroughProjection implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        return node instanceof Plan.Limit limit && limit.input() instanceof Plan.Project project
                ? new Plan.Project(new Plan.Limit(project.input(), limit.limit(), limit.offset()), project.outputs())
                : null;
    }
}
