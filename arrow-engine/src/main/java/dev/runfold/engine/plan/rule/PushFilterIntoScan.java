package dev.runfold.engine.plan.rule;

import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/** Gives a filter to the scan below it, which uses it to leave out shards, series and blocks. */
final class PushFilterIntoScan implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        return node instanceof Plan.Filter filter && filter.input() instanceof Plan.Scan scan
                ? scan.with(Conditions.innerThenOuter(scan.filter(), filter.condition()))
                : null;
    }
}
