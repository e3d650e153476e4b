package dev.runfold.bench.workload;

import dev.runfold.memory.DataType;
import java.util.List;

/** Seeded data for one table, whose first column is {@code time}. */
public interface Table {
    /** A column after the time. A tag's {@code values} is about how many it has, or 0 if each row has its own. */
    record Column(String name, DataType type, int values) {}

    String tableName();

    List<Column> columns();

    /** The columns that make a series, for a peer's table that is sorted by series. */
    List<String> seriesColumns();

    String createMeasure();

    /** Writes every point in the order of its arrival, or with {@code settled} each point once, as it ends up. */
    void generate(boolean settled, RowSink sink);
}
