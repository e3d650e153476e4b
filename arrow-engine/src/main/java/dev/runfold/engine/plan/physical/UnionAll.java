package dev.runfold.engine.plan.physical;

import dev.runfold.memory.DataType;
import java.util.List;

/** The rows of one input after those of another. */
public record UnionAll(List<PhysicalPlan> inputs) implements PhysicalPlan.Gathered {
    @Override
    public List<DataType> types() {
        return inputs.get(0).types();
    }

    @Override
    public String line(List<String> read) {
        return "Union all";
    }

    @Override
    public List<String> names(List<String> read) {
        return read.subList(0, types().size());
    }
}
