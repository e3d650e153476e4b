package dev.runfold.engine.catalog;

import dev.runfold.memory.DataType;

/**
 * One column of a measure.
 *
 * @param family a tag's family; empty for other columns
 * @param analyzer how MATCH splits a tag; empty if none was named
 */
public record Column(Kind kind, String family, String name, DataType type, boolean indexed, String analyzer) {
    public static final String DEFAULT_FAMILY = "default";
    public static final Column TIME = new Column(Kind.TIME, "", "time", DataType.TIMESTAMP, false, "");
    public static final Column VERSION = new Column(Kind.VERSION, "", "_version", DataType.INT, false, "");

    public enum Kind {
        TIME,
        VERSION,
        TAG,
        FIELD
    }

    public static Column tag(String name, DataType type) {
        return new Column(Kind.TAG, DEFAULT_FAMILY, name, type, false, "");
    }

    public static Column field(String name, DataType type) {
        return new Column(Kind.FIELD, "", name, type, false, "");
    }
}
