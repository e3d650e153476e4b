package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.plan.logical.Regroup;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs a {@link Regroup} over the rows of {@code input}. */
public record StateMerge(PhysicalPlan input, Regroup source) implements PhysicalPlan.FromLogical {
    /** Merges the shards' states of each group, and leaves them unfinished. */
    public record States(PhysicalPlan.Exchange input, List<DataType> types) implements PhysicalPlan.Gathered {
        public PhysicalPlan.PartialAggregate partial() {
            return (PhysicalPlan.PartialAggregate) input.input();
        }

        @Override
        public List<PhysicalPlan> inputs() {
            return List.of(input);
        }

        @Override
        public String line(List<String> read) {
            return "Merge states";
        }

        @Override
        public List<String> names(List<String> read) {
            int keys = partial().keys().size();
            return IntStream.range(0, types.size())
                    .mapToObj(column -> column < keys ? read.get(column) : column == keys ? "rows" : "state")
                    .toList();
        }
    }

    @Override
    public String line(List<String> read) {
        List<String> names = names(read);
        int keys = source.keys().size();
        return "Final aggregate "
                + (source.calls().isEmpty() ? "distinct" : String.join(", ", names.subList(keys, names.size())))
                + (keys == 0 ? "" : " by " + String.join(", ", names.subList(0, keys)));
    }

    @Override
    public List<String> names(List<String> read) {
        return Stream.concat(
                        source.keys().stream().map(key -> ExprText.of(key, read)),
                        source.calls().stream()
                                .map(call -> call.text(
                                        call.function().needsPartitionedValues() ? read : source.scanNames())))
                .toList();
    }
}
