package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.window.WindowCall;
import dev.runfold.engine.plan.logical.GapFill;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs a {@link GapFill} over rows that come by bucket, and keeps them so.
 *
 * @param carried calls of LOCF, whose answers are further columns
 * @param bySorting gives the same rows if the groups are too many to hold, from the input's rows as the spool {@link #SPOOL}
 */
public record BucketFilling(
        PhysicalPlan input, GapFill fill, List<WindowCall.Positional> carried, PhysicalPlan bySorting)
        implements PhysicalPlan.Gathered {
    public static final int SPOOL = 0;

    @Override
    public List<PhysicalPlan> inputs() {
        return List.of(input);
    }

    @Override
    public List<DataType> types() {
        return bySorting.types();
    }

    @Override
    public Ordering ordering() {
        return new Ordering(List.of(new SortKey(fill.time(), false, false)), true);
    }

    @Override
    public String line(List<String> read) {
        return GapFilling.line(fill, read) + "; a bucket at a time"
                + (carried.isEmpty() ? "" : "; carry forward " + PlanText.list(arguments(), read));
    }

    @Override
    public List<String> names(List<String> read) {
        return Stream.concat(read.stream(), carried.stream().map(call -> PlanText.brief(call.text(read))))
                .toList();
    }

    /** What is carried forward. */
    public List<Expr> arguments() {
        return carried.stream().map(call -> call.arguments().get(0)).toList();
    }
}
