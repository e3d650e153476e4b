package dev.runfold.engine.catalog;

import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Designs the append-mode measure for a table's columns. It has one series, so that no value is ever costly. */
public final class TableDesign {
    private TableDesign() {}

    /** The place of the TIMESTAMP column named time, else of the only TIMESTAMP column, else -1. */
    public static int timeOf(List<String> names, List<DataType> types) {
        List<Integer> times = IntStream.range(0, types.size())
                .filter(column -> types.get(column) == DataType.TIMESTAMP)
                .boxed()
                .toList();
        int named = names.indexOf(Column.TIME.name());
        return times.contains(named) ? named : times.size() == 1 ? times.get(0) : -1;
    }

    /** The measure whose {@link Measure#visibleColumns()} are these. */
    public static Measure of(MeasureName name, List<String> names, List<DataType> types) {
        int time = timeOf(names, types);
        List<Column> columns = new ArrayList<>(
                List.of(time < 0 ? Column.HIDDEN_TIME : Column.time(names.get(time)), Column.HIDDEN_VERSION));
        for (int column = 0; column < names.size(); column++) {
            if (column != time) {
                columns.add(column(names.get(column), types.get(column)));
            }
        }
        return new Measure(
                0, name, List.copyOf(columns), List.of(), List.of(), 0, AppendKind.INSTANCE, Math.max(0, time));
    }

    /** A column that was not declared a tag or a field: text, times and arrays are tags. */
    public static Column column(String name, DataType type) {
        boolean isTag = type == DataType.STRING || type == DataType.TIMESTAMP || type.isArray();
        return isTag ? Column.tag(name, type) : Column.field(name, type);
    }
}
