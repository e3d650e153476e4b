package dev.runfold.engine.plan;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import com.google.common.collect.ImmutableMap;
import dev.runfold.memory.DataType;
import java.util.List;

/** The listings behind SHOW, DESCRIBE and {@code information_schema}. */
public enum SystemTable {
    NODES(ImmutableMap.of("node", STRING, "role", STRING, "address", STRING, "labels", STRING, "state", STRING)),
    SHARDS(ImmutableMap.of(
            "group",
            STRING,
            "stage",
            STRING,
            "shard",
            INT,
            "nodes",
            STRING,
            "copies",
            INT,
            "parts",
            INT,
            "rows",
            INT,
            "bytes",
            INT,
            "available",
            BOOL));

    private final ImmutableMap<String, DataType> columns;

    SystemTable(ImmutableMap<String, DataType> columns) {
        this.columns = columns;
    }

    public List<String> names() {
        return columns.keySet().asList();
    }

    public List<DataType> types() {
        return columns.values().asList();
    }
}
