package dev.runfold.engine.sql;

import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The names of types, with the other spellings that SQL clients use. */
final class TypeNames {
    private static final List<String> OWN =
            Arrays.stream(DataType.values()).map(DataType::toString).toList();

    private TypeNames() {}

    static DataType parse(String name, Position at) {
        return switch (name) {
            case "int", "integer", "bigint", "int8", "int64", "long" -> DataType.INT;
            case "float", "double", "float8", "float64", "real" -> DataType.FLOAT;
            case "bool", "boolean" -> DataType.BOOL;
            case "string", "text", "varchar" -> DataType.STRING;
            case "binary", "varbinary", "blob", "bytea" -> DataType.BINARY;
            case "timestamp", "timestamptz", "datetime" -> DataType.TIMESTAMP;
            case "string[]", "text[]", "varchar[]" -> DataType.STRING_ARRAY;
            case "int[]", "integer[]", "bigint[]" -> DataType.INT_ARRAY;
            default ->
                throw at.error(
                        ErrorCode.UNKNOWN_NAME,
                        "there is no type " + Limits.brief(name) + "; expected one of " + String.join(", ", OWN)
                                + Lookup.suggestion(name, OWN));
        };
    }

    /** The type of an array of {@code element}, or null if there is none. */
    static @Nullable DataType arrayOf(DataType element) {
        return element == DataType.STRING ? DataType.STRING_ARRAY : element == DataType.INT ? DataType.INT_ARRAY : null;
    }

    static DataType elementOf(DataType array) {
        return array == DataType.STRING_ARRAY ? DataType.STRING : DataType.INT;
    }
}
