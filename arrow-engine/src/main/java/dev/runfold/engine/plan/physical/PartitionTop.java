package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.window.WindowCall;
import dev.runfold.engine.function.window.WindowFunctions;
import dev.runfold.engine.plan.logical.Plan;
import java.util.List;

/**
 * Spares a window's sort most of the rows that cannot be among the first {@code rows} of their partition. It keeps all that are.
 *
 * @param first the first key of the window's order
 */
public record PartitionTop(PhysicalPlan input, List<Expr> partition, SortKey first, int rows)
        implements PhysicalPlan.SameColumns {
    /** With more rows wanted of each partition, few would be dropped before the sort. */
    private static final int MAX_ROWS = 1024;

    /**
     * How many of each partition's first rows are all that a condition can keep and that their answers depend on; 0 unless they are few.
     *
     * @param width the number of the condition's columns that precede the calls' answers
     */
    public static int rows(List<SortKey> order, List<WindowCall> calls, Expr condition, int width) {
        if (order.isEmpty()
                || Fallibility.canFail(condition)
                || !calls.stream()
                        .allMatch(call -> call instanceof WindowCall.Positional own
                                && (own.function().equals(WindowFunctions.ROW_NUMBER)
                                        || own.function().equals(WindowFunctions.RANK)))) {
            return 0;
        }
        long rows = Plan.ALL_ROWS;
        for (Expr term : condition.conjuncts()) {
            if (term instanceof Expr.Call test
                    && (test.op() == Op.LE || test.op() == Op.LT || test.op() == Op.EQ)
                    && test.args().get(0) instanceof Expr.ColumnRef place
                    && place.index() >= width
                    && test.args().get(1) instanceof Expr.Literal literal
                    && literal.value() instanceof Long last) {
                rows = Math.min(rows, last);
            }
        }
        return rows > 0 && rows <= MAX_ROWS ? (int) rows : 0;
    }

    @Override
    public String line(List<String> read) {
        return "Candidates for the top " + rows + " by " + PlanText.order(List.of(first), read)
                + (partition.isEmpty() ? "" : "; for each " + PlanText.list(partition, read));
    }
}
