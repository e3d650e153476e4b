package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.plan.logical.Unnest;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs an {@link Unnest} over the rows of {@code input}. */
public record Unnesting(PhysicalPlan input, Unnest source) implements PhysicalPlan.FromLogical {
    @Override
    public String line(List<String> read) {
        return "Unnest " + name()
                + source.args().stream()
                        .limit(3)
                        .map(arg -> ExprText.of(arg, read))
                        .collect(Collectors.joining(", ", "(", ")"));
    }

    @Override
    public List<String> names(List<String> read) {
        return Stream.concat(read.stream(), Stream.of(name())).toList();
    }

    private String name() {
        return source.generator().name().toLowerCase(Locale.ROOT);
    }
}
