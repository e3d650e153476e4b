package dev.runfold.cli.importer;

import dev.runfold.engine.catalog.Column;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which column of the input goes where. A converted batch has the time, then one column for each binding. */
record Layout(TimeColumn time, List<Binding> bindings, DecimalMark mark) {
    /**
     * A column other than the time.
     *
     * @param source its position in the input
     * @param name its name in the measure
     * @param inSeries whether it is in the entity or the sharding key
     */
    record Binding(int source, String name, DataType type, boolean inSeries, DateOrder dateOrder) {}

    List<String> names() {
        return Stream.concat(Stream.of(Column.TIME.name()), bindings.stream().map(Binding::name))
                .toList();
    }

    List<DataType> types() {
        return Stream.concat(Stream.of(DataType.TIMESTAMP), bindings.stream().map(Binding::type))
                .toList();
    }

    /** The positions in a batch of the series tags, or of the columns that are neither they nor the time. */
    int[] positions(boolean inSeries) {
        return IntStream.rangeClosed(1, bindings.size())
                .filter(position -> bindings.get(position - 1).inSeries() == inSeries)
                .toArray();
    }

    Binding at(int position) {
        return bindings.get(position - 1);
    }
}
