package dev.runfold.memory;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The type of a value, and how a {@link ColumnVector} holds it. Ordinals are part of the stored and wire formats: only append.
 */
public enum DataType {
    INT("INT"),
    /** Held as its IEEE 754 bits. */
    FLOAT("FLOAT"),
    /** Held as 0 or 1. */
    BOOL("BOOL"),
    /** Nanoseconds since the epoch, UTC. */
    TIMESTAMP("TIMESTAMP"),
    /** Valid UTF-8, ordered by its bytes. */
    STRING("STRING"),
    BINARY("BINARY"),
    /** Bytes: each element is a little-endian 32-bit length and that many bytes. No element is null. */
    STRING_ARRAY("STRING[]"),
    /** Bytes: each element is a little-endian 64-bit integer. No element is null. */
    INT_ARRAY("INT[]"),
    /** A length of time in nanoseconds. */
    INTERVAL("INTERVAL"),
    /** Laid out as {@link #INT_ARRAY}, as is the next. */
    FLOAT_ARRAY("FLOAT[]"),
    TIMESTAMP_ARRAY("TIMESTAMP[]");

    /** The types that a column of a measure can have. Only queries compute the others. */
    public static final List<DataType> STORED =
            List.of(INT, FLOAT, BOOL, TIMESTAMP, STRING, BINARY, STRING_ARRAY, INT_ARRAY);

    private final String sqlName;

    DataType(String sqlName) {
        this.sqlName = sqlName;
    }

    /** Whether values are byte strings rather than 64-bit words. */
    public boolean isBytes() {
        return ordinal() >= STRING.ordinal() && this != INTERVAL;
    }

    public boolean isArray() {
        return ordinal() >= STRING_ARRAY.ordinal() && this != INTERVAL;
    }

    /** The type of an array of such values, or null if there is none. */
    public @Nullable DataType array() {
        return switch (this) {
            case STRING -> STRING_ARRAY;
            case INT -> INT_ARRAY;
            case FLOAT -> FLOAT_ARRAY;
            case TIMESTAMP -> TIMESTAMP_ARRAY;
            default -> null;
        };
    }

    /** The type of an array's elements. */
    public DataType element() {
        return switch (this) {
            case STRING_ARRAY -> STRING;
            case INT_ARRAY -> INT;
            case FLOAT_ARRAY -> FLOAT;
            case TIMESTAMP_ARRAY -> TIMESTAMP;
            default -> throw new IllegalStateException(this + " is no array");
        };
    }

    public boolean isNumeric() {
        return this == INT || this == FLOAT;
    }

    /** The type's name in SQL. */
    @Override
    public String toString() {
        return sqlName;
    }
}
