package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import java.util.List;

/** Runs a small query during analysis, for a statement whose columns depend on the data. */
@FunctionalInterface
public interface PlanReader {
    List<List<Expr.Literal>> rows(Plan query);
}
