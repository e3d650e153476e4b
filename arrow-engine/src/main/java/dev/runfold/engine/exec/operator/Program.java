package dev.runfold.engine.exec.operator;

import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.physical.PhysicalPlan;
import dev.runfold.engine.plan.physical.PhysicalPlanner;
import dev.runfold.engine.plan.rule.FoldConstants;
import dev.runfold.engine.plan.rule.Optimizer;
import org.jspecify.annotations.Nullable;

/**
 * A logical plan that keeps its physical plan from one run to the next. A scan's filter and rows of values may differ
 * between runs; a plan with a parameter or the clock anywhere else is planned for each. Thread-safe.
 */
public final class Program {
    private final Plan plan;
    private final Optimizer optimizer;
    private volatile @Nullable Compiled kept;

    /** A physical plan, and the factory of its operators. */
    record Compiled(boolean shortcuts, PhysicalPlan plan, Operators.Factory operators) {}

    public Program(Plan plan) {
        this.plan = plan;
        optimizer = new Optimizer(plan);
    }

    Compiled compile(QueryInputs inputs) {
        Compiled known = kept;
        if (known != null && known.shortcuts() == inputs.shortcuts()) {
            return known;
        }
        FoldConstants constants = new FoldConstants(inputs.parameters(), inputs.now());
        PhysicalPlan physical =
                PhysicalPlanner.plan(inputs.shortcuts() ? optimizer.optimize(constants) : constants.apply(plan));
        Compiled compiled = new Compiled(inputs.shortcuts(), physical, Operators.of(physical, inputs));
        if (constants.servesAnyRun()) {
            kept = compiled;
        }
        return compiled;
    }
}
