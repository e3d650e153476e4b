package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Recursion;
import dev.runfold.engine.plan.logical.ScalarSubquery;
import dev.runfold.engine.plan.logical.Shared;
import dev.runfold.engine.plan.logical.Window;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.error.ErrorCode;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Looks at the nodes that several places read, as the uses of a CTE do. Each use is planned for itself, so that its filters
 * reach its scans. A node that is free to choose its rows is {@link Shared} instead, so that all uses see one choice.
 */
final class SharedPlans {
    private static final int MAX_NODES = 50_000;

    private final Position at;
    private final IdentityHashMap<Plan, Integer> uses = new IdentityHashMap<>();
    private final IdentityHashMap<Plan, Plan> done = new IdentityHashMap<>();
    private final Set<ScalarSubquery> counted = new HashSet<>();
    private final Map<ScalarSubquery, Expr> scalars = new HashMap<>();
    private int nodes;
    private boolean anyShared;

    private SharedPlans(Position at) {
        this.at = at;
    }

    static Plan apply(Plan plan, Position at) {
        SharedPlans plans = new SharedPlans(at);
        plans.count(plan, true, null);
        return plans.anyShared ? plans.share(plan) : plan;
    }

    /** {@code runs} is false below a second use of a shared node, which is planned but never run. {@code recursion} names the one whose step has the node. */
    private void count(Plan node, boolean runs, @Nullable Object recursion) {
        if (++nodes > MAX_NODES) {
            throw at.error(
                    ErrorCode.LIMIT_EXCEEDED,
                    "the plan grows past the limit of 50,000 steps once each use of a CTE, view or subquery is written out");
        }
        if (node instanceof Recursion.Previous previous && !previous.name().equals(recursion)) {
            throw at.error(
                    ErrorCode.UNSUPPORTED,
                    "a recursive query cannot read itself in a subquery that stands for one value, or in another recursive query; use a join");
        }
        boolean again = runs && choosesRows(node) && uses.merge(node, 1, Integer::sum) > 1;
        anyShared |= again;
        for (Plan input : node.inputs()) {
            count(input, runs && !again, node instanceof Recursion own ? own.name() : recursion);
        }
        for (Expr expr : node.expressions()) {
            if (expr.calls(ScalarSubquery.class)) {
                ScalarSubquery.replace(expr, subquery -> {
                    if (counted.add(subquery)) {
                        count(subquery.plan(), true, null);
                    }
                    return expr;
                });
            }
        }
    }

    /** Whether ties or the order of arrival can decide what a node gives. */
    private static boolean choosesRows(Plan node) {
        return node instanceof Plan.Limit
                || node instanceof Window
                || node instanceof Recursion
                || (node instanceof Join join && join.asOf() != null)
                || (node instanceof Plan.Aggregate aggregate
                        && !(aggregate.input() instanceof Plan.Scan)
                        && !(aggregate.input() instanceof Plan.Filter filter && filter.input() instanceof Plan.Scan)
                        && aggregate.calls().stream()
                                .anyMatch(call -> call.function().orderUse().ordersRows()));
    }

    private Plan share(Plan node) {
        Plan result = done.get(node);
        if (result == null) {
            result = node.map(this::share, expr -> ScalarSubquery.replace(expr, this::share));
            result = uses.getOrDefault(node, 0) > 1 ? new Shared(result, done.size()) : result;
            done.put(node, result);
        }
        return result;
    }

    private Expr share(ScalarSubquery subquery) {
        Expr result = scalars.get(subquery);
        if (result == null) {
            result = ScalarSubquery.of(share(subquery.plan()));
            scalars.put(subquery, result);
        }
        return result;
    }
}
