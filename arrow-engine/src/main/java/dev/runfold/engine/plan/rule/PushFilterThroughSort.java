package dev.runfold.engine.plan.rule;

import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/** Filters rows before they are sorted. No rule moves a filter below a limit, since other rows would then be kept. */
final class PushFilterThroughSort implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        return node instanceof Plan.Filter filter && filter.input() instanceof Plan.Sort sort
                ? new Plan.Sort(new Plan.Filter(sort.input(), filter.condition()), sort.keys())
                : null;
    }
}
