package dev.runfold.engine.plan.rule;

import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/** Makes a top-N of a sort and the limit on it, whose counts are bound. */
final class MergeLimitWithSort implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        return node instanceof Plan.Limit limit && limit.input() instanceof Plan.Sort sort
                ? new Plan.TopN(sort.input(), sort.keys(), limit.skipped(), limit.kept())
                : null;
    }
}
