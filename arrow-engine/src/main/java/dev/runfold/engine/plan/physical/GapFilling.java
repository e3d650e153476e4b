package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.plan.logical.GapFill;
import java.util.List;

/** Runs a {@link GapFill} over rows that come by group and then by bucket, and keeps them so. */
public record GapFilling(PhysicalPlan input, GapFill source, Ordering ordering) implements PhysicalPlan.FromLogical {
    @Override
    public String line(List<String> read) {
        return line(source, read);
    }

    static String line(GapFill source, List<String> read) {
        return "Fill gaps in " + ExprText.of(source.time(), read)
                + (source.keys().isEmpty() ? "" : "; for each " + PlanText.list(source.keys(), read));
    }

    @Override
    public List<String> names(List<String> read) {
        return read;
    }
}
