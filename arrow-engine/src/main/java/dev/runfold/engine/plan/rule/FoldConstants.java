package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import java.util.List;

/**
 * Replaces parameters, the clock and calls of constants by their values in one run. Every plan needs this, even with the
 * rules off. A scan's filter and rows of values are left to be bound as they run.
 */
public final class FoldConstants {
    private final List<Expr.Literal> parameters;
    private final long now;
    private boolean servesAnyRun = true;

    public FoldConstants(List<Expr.Literal> parameters, long now) {
        this.parameters = parameters;
        this.now = now;
    }

    public Plan apply(Plan plan) {
        return plan.map(this::apply, this::fold);
    }

    /** Whether what was folded so far is the same with other parameters and at other times. */
    public boolean servesAnyRun() {
        return servesAnyRun;
    }

    private Expr fold(Expr expr) {
        Binder.Bound bound = Binder.bound(expr, parameters, now);
        servesAnyRun &= bound.keepable();
        return bound.expr();
    }
}
