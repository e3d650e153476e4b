package dev.runfold.engine.plan.rule;

import com.google.common.collect.Sets;
import dev.runfold.engine.plan.logical.Plan;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Applies rules from the leaves up, until none applies anywhere. */
final class Rewriter {
    private final List<Rule> rules;
    /** The nodes in and below which no rule applies, so that each rewrite need not walk them again. */
    private final Set<Plan> settled = Sets.newIdentityHashSet();

    private Rewriter(List<Rule> rules) {
        this.rules = rules;
    }

    static Plan rewrite(Plan plan, List<Rule> rules) {
        return new Rewriter(rules).settle(plan);
    }

    private Plan settle(Plan plan) {
        Plan node = plan;
        while (!settled.contains(node)) {
            node = node.map(this::settle, UnaryOperator.identity());
            Plan rewritten = applyFirst(node);
            if (rewritten == null) {
                settled.add(node);
            } else {
                node = rewritten;
            }
        }
        return node;
    }

    private @Nullable Plan applyFirst(Plan node) {
        for (Rule rule : rules) {
            Plan rewritten = rule.apply(node);
            if (rewritten != null) {
                return rewritten;
            }
        }
        return null;
    }
}
