package dev.runfold.engine.plan.rule;

import dev.runfold.engine.plan.logical.Plan;
import org.jspecify.annotations.Nullable;

/**
 * One rewrite of a node, which depends on nothing above that node. The result has the same columns and gives the same
 * answer. It may spare an error by evaluating an expression on fewer rows, but evaluates none that can fail on a row
 * that was removed before it.
 */
interface Rule {
    /** The node's replacement, or null if the rule does not apply. */
    @Nullable
    Plan apply(Plan node);
}
