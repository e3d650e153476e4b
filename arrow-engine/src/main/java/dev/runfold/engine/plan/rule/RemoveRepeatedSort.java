package dev.runfold.engine.plan.rule;

import dev.runfold.engine.plan.logical.Plan;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** Drops a sort of limited rows that are in its order already, so that a limit above can meet the one below. */
final class RemoveRepeatedSort implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        return node instanceof Plan.Sort outer
                        && outer.input() instanceof Plan.Limit limit
                        && limit.input() instanceof Plan.Sort inner
                        && Collections.indexOfSubList(inner.keys(), outer.keys()) == 0
                ? limit
                : null;
    }
}
