package dev.runfold.engine.exec.operator;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.ScalarSubquery;
import dev.runfold.engine.plan.physical.PhysicalPlan;
import dev.runfold.engine.plan.physical.PhysicalPlanner;
import dev.runfold.engine.plan.rule.FoldConstants;
import dev.runfold.engine.plan.rule.Optimizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A logical plan that keeps its physical plan from one run to the next. A scan's filter and rows of values may differ
 * between runs; a plan with a parameter or the clock anywhere else is planned for each. Thread-safe.
 */
public final class Program {
    private final Plan analyzed;
    private volatile @Nullable Steps steps;
    private volatile @Nullable Compiled kept;

    /**
     * A physical plan, and the factory of its operators.
     *
     * @param lateScans the scans that may start after the query has, and whose snapshots it must take at its start
     */
    record Compiled(boolean shortcuts, PhysicalPlan plan, Operators.Factory operators, List<ShardWork> lateScans) {}

    /** The plan with a parameter for each {@link ScalarSubquery}, and the subqueries in the order of those parameters. */
    private record Steps(List<Program> subqueries, Plan plan, Optimizer optimizer) {}

    public Program(Plan plan) {
        analyzed = plan;
    }

    /** What has to run first. Each gives one value, which is the next parameter. */
    List<Program> subqueries(QueryInputs inputs) {
        return steps(inputs).subqueries();
    }

    Compiled compile(QueryInputs inputs) {
        Compiled known = kept;
        if (known != null && known.shortcuts() == inputs.shortcuts()) {
            return known;
        }
        Steps own = steps(inputs);
        FoldConstants constants = new FoldConstants(inputs.parameters(), inputs.now());
        PhysicalPlan physical = PhysicalPlanner.plan(
                inputs.shortcuts()
                        ? own.optimizer().optimize(constants, inputs.shards().isLocal())
                        : constants.apply(own.plan()));
        List<ShardWork> lateScans = JoinOperators.occurIn(physical)
                ? scans(physical).map(scan -> ShardWork.snapshot(scan, inputs)).toList()
                : List.of();
        Compiled compiled = new Compiled(inputs.shortcuts(), physical, Operators.of(physical, inputs), lateScans);
        if (constants.servesAnyRun()) {
            kept = compiled;
        }
        return compiled;
    }

    private Steps steps(QueryInputs inputs) {
        Steps known = steps;
        if (known == null) {
            List<Plan> plans = new ArrayList<>();
            Plan plan = withParameters(analyzed, inputs.parameters().size(), new HashMap<>(), plans);
            plans.add(plan);
            List<Optimizer> optimizers = Optimizer.of(plans);
            List<Program> subqueries = new ArrayList<>();
            for (Plan subquery : plans.subList(0, plans.size() - 1)) {
                Program program = new Program(subquery);
                program.steps = new Steps(List.of(), subquery, optimizers.get(subqueries.size()));
                subqueries.add(program);
            }
            known = new Steps(subqueries, plan, optimizers.get(optimizers.size() - 1));
            steps = known;
        }
        return known;
    }

    /** Replaces each scalar subquery by a parameter, and lists the subqueries, inner ones first. */
    private static Plan withParameters(Plan node, int first, Map<ScalarSubquery, Expr> known, List<Plan> subqueries) {
        return node.map(
                input -> withParameters(input, first, known, subqueries),
                expr -> !expr.calls(ScalarSubquery.class)
                        ? expr
                        : ScalarSubquery.replace(expr, subquery -> {
                            Expr parameter = known.get(subquery);
                            if (parameter == null) {
                                Plan plan = withParameters(subquery.plan(), first, known, subqueries);
                                parameter = new Expr.Parameter(
                                        first + subqueries.size(), plan.types().get(0));
                                known.put(subquery, parameter);
                                subqueries.add(plan);
                            }
                            return parameter;
                        }));
    }

    private static Stream<Plan.Scan> scans(PhysicalPlan node) {
        return node instanceof PhysicalPlan.Scan scan
                ? Stream.of(scan.source())
                : node.inputs().stream().flatMap(Program::scans);
    }
}
