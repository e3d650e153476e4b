package dev.runfold.engine.plan.physical;

import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Recursion;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs a {@link Recursion}. What its step reads unchanged is computed once, so a round reads no shard. */
public record Rounds(PhysicalPlan seed, PhysicalPlan step, List<PhysicalPlan> fixed, boolean distinct)
        implements PhysicalPlan.Gathered {
    /** Rows that are kept for the step: those of the round before, or with an index from 0 on, those of a fixed input. */
    public record Kept(int index, List<DataType> types) implements PhysicalPlan.Gathered {
        public static final int PREVIOUS = -1;

        @Override
        public List<PhysicalPlan> inputs() {
            return List.of();
        }

        @Override
        public String line(List<String> read) {
            return index == PREVIOUS ? "Rows of the round before" : "Fixed input " + (index + 1);
        }

        @Override
        public List<String> names(List<String> read) {
            return IntStream.rangeClosed(1, types.size())
                    .mapToObj(column -> "column" + column)
                    .toList();
        }
    }

    static Rounds of(Recursion recursion) {
        List<PhysicalPlan> fixed = new ArrayList<>();
        PhysicalPlan step = PhysicalPlanner.plan(withFixed(recursion.step(), fixed));
        return new Rounds(PhysicalPlanner.plan(recursion.seed()), step, fixed, recursion.distinct());
    }

    private static Plan withFixed(Plan node, List<PhysicalPlan> fixed) {
        if (Recursion.varies(node)) {
            return node.map(input -> withFixed(input, fixed), UnaryOperator.identity());
        }
        fixed.add(PhysicalPlanner.plan(node));
        return new Recursion.Fixed(fixed.size() - 1, node.types());
    }

    @Override
    public List<PhysicalPlan> inputs() {
        return Stream.concat(Stream.of(seed, step), fixed.stream()).toList();
    }

    @Override
    public List<DataType> types() {
        return seed.types();
    }

    @Override
    public String line(List<String> read) {
        return "Recursion" + (distinct ? " of distinct rows" : "") + "; the first round, each later one"
                + (fixed.isEmpty() ? "" : ", and the fixed inputs");
    }

    @Override
    public List<String> names(List<String> read) {
        return read.subList(0, types().size());
    }
}
