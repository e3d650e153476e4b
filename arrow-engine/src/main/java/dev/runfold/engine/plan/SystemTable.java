package dev.runfold.engine.plan;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import com.google.common.collect.ImmutableMap;
import dev.runfold.memory.DataType;
import java.util.List;

/** The listings behind SHOW, DESCRIBE and {@code information_schema}. */
@SuppressWarnings("ImmutableEnumChecker") // A type never changes.
public enum SystemTable {
    /** One row for each stage of each group. */
    GROUPS(ImmutableMap.of(
            "group",
            STRING,
            "stage",
            STRING,
            "shards",
            INT,
            "replicas",
            INT,
            "segment",
            STRING,
            "ttl",
            STRING,
            "nodes",
            STRING,
            "read_by_default",
            BOOL)),
    MEASURES(ImmutableMap.of(
            "group",
            STRING,
            "measure",
            STRING,
            "entity",
            STRING,
            "shard_by",
            STRING,
            "interval",
            STRING,
            "index_mode",
            BOOL,
            "kind",
            STRING,
            "time_column",
            STRING)),
    /** What SHOW TABLES lists. */
    MEASURES_AND_VIEWS(MEASURES.columns),
    VIEWS(ImmutableMap.of("group", STRING, "view", STRING, "query", STRING)),
    VIEW_DEFINITIONS(ImmutableMap.of(
            "table_catalog", STRING, "table_schema", STRING, "table_name", STRING, "view_definition", STRING)),
    SCHEMATA(ImmutableMap.of("catalog_name", STRING, "schema_name", STRING)),
    TABLES(ImmutableMap.of(
            "table_catalog", STRING, "table_schema", STRING, "table_name", STRING, "table_type", STRING)),
    COLUMNS(ImmutableMap.of(
            "table_catalog",
            STRING,
            "table_schema",
            STRING,
            "table_name",
            STRING,
            "column_name",
            STRING,
            "ordinal_position",
            INT,
            "column_default",
            STRING,
            "is_nullable",
            STRING,
            "data_type",
            STRING)),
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
