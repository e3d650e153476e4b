package dev.runfold.engine.differential;

import com.google.protobuf.ByteString;
import dev.runfold.memory.DataType;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Values as text, for Runfold and for DuckDB. DuckDB holds times as plain nanoseconds. */
final class Literals {
    private Literals() {}

    static String sql(DataType type, Object value) {
        if (value == null) {
            return "NULL";
        }
        return switch (type.kind()) {
            case INT, BOOL -> value.toString();
            case FLOAT ->
                Double.isFinite((Double) value) && !value.equals(-0.0)
                        ? value.toString()
                        : "CAST('" + value + "' AS FLOAT)";
            case TIMESTAMP -> "'" + Instant.ofEpochSecond(0, (Long) value) + "'";
            case STRING -> "'" + ((String) value).replace("'", "''") + "'";
            case BINARY -> "X'" + HexFormat.of().formatHex(((ByteString) value).toByteArray()) + "'";
            case STRING_ARRAY, INT_ARRAY -> "CAST([" + elements(type, value) + "] AS " + type + ")";
            default -> throw new IllegalArgumentException("no column is " + type);
        };
    }

    static String duck(DataType type, Object value) {
        if (type == DataType.BINARY && value != null) {
            return "unhex(" + sql(type, value).substring(1) + ")";
        }
        String text = value == null
                ? "NULL"
                : type.isArray() ? "[" + elements(type, value) + "]" : sql(DataType.STRING, value.toString());
        return text + "::" + duckType(type);
    }

    static String duckType(DataType type) {
        return switch (type.kind()) {
            case INT, TIMESTAMP -> "BIGINT";
            case FLOAT -> "DOUBLE";
            case BOOL -> "BOOLEAN";
            case STRING -> "VARCHAR";
            case BINARY -> "BLOB";
            case STRING_ARRAY -> "VARCHAR[]";
            case INT_ARRAY -> "BIGINT[]";
            default -> throw new IllegalArgumentException("no column is " + type);
        };
    }

    static DataType elementOf(DataType array) {
        return array == DataType.INT_ARRAY ? DataType.INT : DataType.STRING;
    }

    static <T> String join(List<T> items, Function<T, String> text) {
        return items.stream().map(text).collect(Collectors.joining(", "));
    }

    private static String elements(DataType array, Object value) {
        return join((List<?>) value, element -> sql(elementOf(array), element));
    }
}
