package dev.runfold.engine.plan.rule;

import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/** Makes one filter of two. */
final class MergeFilters implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        return node instanceof Plan.Filter outer && outer.input() instanceof Plan.Filter inner
                ? new Plan.Filter(inner.input(), Conditions.innerThenOuter(inner.condition(), outer.condition()))
                : null;
    }
}
