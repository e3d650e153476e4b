package dev.runfold.engine.plan.logical;

import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The rows of {@code seed}, and then those of {@code step} over the rows of the round before, until a round has none.
 *
 * @param distinct whether a row that has come before is left out
 * @param name the very object that the step's {@link Previous} nodes have
 */
public record Recursion(Plan seed, Plan step, boolean distinct, Object name) implements Plan {
    /** The rows of the round before. */
    public record Previous(Object name, List<DataType> types) implements Plan {}

    /** Rows that the step reads in every round and that do not change; the physical planner puts this in their place. */
    public record Fixed(int index, List<DataType> types) implements Plan {}

    /** Whether a node of a step gives other rows in each round. */
    public static boolean varies(Plan node) {
        return node instanceof Previous
                || (!(node instanceof Recursion) && node.inputs().stream().anyMatch(Recursion::varies));
    }

    @Override
    public List<DataType> types() {
        return seed.types();
    }

    @Override
    public Plan map(UnaryOperator<Plan> inputs, UnaryOperator<Expr> expressions) {
        return new Recursion(inputs.apply(seed), inputs.apply(step), distinct, name);
    }
}
