package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.plan.logical.Partitioning;
import dev.runfold.engine.plan.logical.Window;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Computes a {@link Window} over rows that come by partition and in its order, where its input runs.
 *
 * @param condition which rows are kept afterwards
 * @param promisesOrder false in shards whose rows nothing needs in order, so that the exchange need not merge them
 */
public record Windowing(PhysicalPlan input, Window source, Expr condition, boolean promisesOrder)
        implements PhysicalPlan.FromLogical {
    @Override
    public Ordering ordering() {
        return promisesOrder ? input.ordering() : Ordering.NONE;
    }

    @Override
    public Partitioning partitioning() {
        return input.partitioning();
    }

    @Override
    public String line(List<String> read) {
        return "Window " + source.calls().stream().map(call -> call.text(read)).collect(Collectors.joining(", "))
                + (source.partition().isEmpty() ? "" : "; for each " + PlanText.list(source.partition(), read))
                + (source.order().isEmpty() ? "" : "; by " + PlanText.order(source.order(), read))
                + (condition.equals(Expr.Literal.TRUE) ? "" : "; keep " + ExprText.of(condition, names(read)));
    }

    @Override
    public List<String> names(List<String> read) {
        return Stream.concat(read.stream(), source.calls().stream().map(call -> PlanText.brief(call.text(read))))
                .toList();
    }
}
