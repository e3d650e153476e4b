package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import java.util.List;

/**
 * Spares a window's sort most of the rows that cannot be among the first {@code rows} of their partition. It keeps all that are.
 *
 * @param first the first key of the window's order
 */
public record PartitionTop(PhysicalPlan input, List<Expr> partition, SortKey first, int rows)
        implements PhysicalPlan.SameColumns {
    @Override
    public String line(List<String> read) {
        return "Candidates for the top " + rows + " by " + PlanText.order(List.of(first), read)
                + (partition.isEmpty() ? "" : "; for each " + PlanText.list(partition, read));
    }
}
