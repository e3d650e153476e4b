package dev.runfold.engine.exec.operator;

import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/**
 * A plan that keeps its steps from one run to the next. A scan's filter and rows of values may differ between runs; a
 * plan with a parameter or the clock anywhere else is planned for each. Thread-safe.
 */
public final class Program {
    private final Plan plan;
    private volatile @Nullable Kept kept;

    private record Kept(boolean shortcuts, Step root) {}

    public Program(Plan plan) {
        this.plan = plan;
    }

    Step stepsFor(QueryInputs inputs) {
        Kept known = kept;
        if (known != null && known.shortcuts() == inputs.shortcuts()) {
            return known.root();
        }
        Planner planner = new Planner(inputs);
        Step root = planner.plan(plan);
        if (planner.servesAnyRun()) {
            kept = new Kept(inputs.shortcuts(), root);
        }
        return root;
    }
}
