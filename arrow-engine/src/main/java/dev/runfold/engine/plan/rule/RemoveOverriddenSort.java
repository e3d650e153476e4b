package dev.runfold.engine.plan.rule;

import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/** Drops a subquery's sort when its rows are sorted again at once. */
final class RemoveOverriddenSort implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        return node instanceof Plan.Sort outer && outer.input() instanceof Plan.Sort inner
                ? new Plan.Sort(inner.input(), outer.keys())
                : null;
    }
}
