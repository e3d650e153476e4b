package dev.runfold.engine.plan.rule;

import com.google.common.math.LongMath;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.memory.DataType;
import org.jspecify.annotations.Nullable;

/** Makes one limit of two, whose counts are bound. */
final class MergeLimits implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        if (!(node instanceof Plan.Limit outer && outer.input() instanceof Plan.Limit inner)) {
            return null;
        }
        long left = inner.kept() == Plan.ALL_ROWS ? Plan.ALL_ROWS : Math.max(0, inner.kept() - outer.skipped());
        return new Plan.Limit(
                inner.input(),
                new Expr.Literal(DataType.INT, Math.min(left, outer.kept())),
                new Expr.Literal(DataType.INT, LongMath.saturatedAdd(inner.skipped(), outer.skipped())));
    }
}
