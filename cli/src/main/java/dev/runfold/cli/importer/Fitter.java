package dev.runfold.cli.importer;

import dev.runfold.cli.importer.Layout.Binding;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Matches an input to a measure that exists. The measure decides every type. */
record Fitter(Input input, Target target, ImportOptions options, Consumer<String> notes) {
    Layout layout() {
        requireSameKey("--entity", options.entity, target.entity());
        requireSameKey("--shard-by", options.shardBy, target.routingTags());
        DecimalMark mark = MarkChoice.choose(
                input.columns().stream()
                        .filter(column -> typeOf(column.name) != DataType.STRING)
                        .toList(),
                options);
        TimeColumn time = new TimeChoice(input, options, mark, notes)
                .choose(column -> column.name.equalsIgnoreCase(Column.TIME.name()) || typeOf(column.name) == null);

        List<Binding> bindings = new ArrayList<>();
        List<String> missing = new ArrayList<>(target.columns().keySet());
        for (int source = 0; source < input.columns().size(); source++) {
            Survey column = input.columns().get(source);
            if (time.uses(source) || (typeOf(column.name) == null && input.isFiller(column, notes))) {
                continue;
            }
            String written = input.storedName(column, notes);
            String name = Input.match(written, missing);
            if (name == null) {
                throw Refusal.of("measure " + target.name() + " has no column " + written
                        + Lookup.suggestion(written, missing) + "; add it with ALTER MEASURE "
                        + SqlText.measure(target.name()) + " ADD " + SqlText.name(written)
                        + " <type>, or import into a new measure");
            }
            missing.remove(name);
            DataType type = Objects.requireNonNull(target.columns().get(name));
            DateOrder order = type == DataType.TIMESTAMP ? TimeChoice.orderOf(column, options) : DateOrder.YMD;
            bindings.add(new Binding(source, name, type, target.isInSeries(name), order));
        }
        missing.remove(Column.TIME.name());
        missing.remove(Column.VERSION.name());
        for (String name : missing) {
            if (target.isInSeries(name)) {
                throw Refusal.of("the input has no column " + name + ", which tells the series of " + target.name()
                        + " apart; add the column, with empty cells if it is null");
            }
        }
        if (!missing.isEmpty()) {
            notes.accept("Not in the input, so null in its points: " + Refusal.list(missing) + ".");
        }
        return new Layout(time, bindings, mark);
    }

    private @Nullable DataType typeOf(String written) {
        String name = Input.match(written, List.copyOf(target.columns().keySet()));
        return name == null ? null : target.columns().get(name);
    }

    private void requireSameKey(String option, List<String> told, List<String> actual) {
        Set<String> names = told.stream()
                .map(name -> Objects.requireNonNullElse(Input.match(name.strip(), actual), name))
                .collect(Collectors.toSet());
        if (!told.isEmpty() && !names.equals(Set.copyOf(actual))) {
            throw Refusal.of("measure " + target.name() + " exists with (" + Refusal.list(actual) + "), which " + option
                    + " cannot change; leave the option out, or import into a new measure");
        }
    }
}
