package dev.runfold.bench.workload;

import java.util.List;

/** A table named {@code points}, and questions about it. */
public interface Workload extends Table {
    String name();

    @Override
    default String tableName() {
        return "points";
    }

    /** This table, and then those that its queries join it to. */
    default List<Table> tables() {
        return List.of(this);
    }

    /** Whether some points are written twice. Such data is queried as it lies, and other data after COMPACT. */
    default boolean overwrites() {
        return false;
    }

    List<Query> queries();
}
