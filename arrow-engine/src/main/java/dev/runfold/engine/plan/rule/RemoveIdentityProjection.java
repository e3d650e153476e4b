package dev.runfold.engine.plan.rule;

import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/** Drops a projection that hands on its input as it is. */
final class RemoveIdentityProjection implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        return node instanceof Plan.Project project
                        && project.outputs()
                                .equals(Plan.columnsOf(project.input().types()))
                ? project.input()
                : null;
    }
}
