package dev.runfold.engine.exec.operator;

import dev.runfold.engine.exec.fragment.PartialSource;
import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.SystemTable;
import java.util.List;
import java.util.function.Function;

/**
 * All that one run of a plan depends on, other than the plan.
 *
 * @param shortcuts false has shards send every raw row, and does all else after the merge
 */
public record QueryInputs(
        List<Expr.Literal> parameters,
        long now,
        long catalogRevision,
        boolean shortcuts,
        PartialSource shards,
        Function<SystemTable, List<List<Expr>>> listings) {
    Expr bind(Expr expr) {
        return expr instanceof Expr.Literal ? expr : Binder.bind(expr, parameters, now);
    }
}
