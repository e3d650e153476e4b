package dev.runfold.server.flight;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.memory.DataType;
import java.sql.DatabaseMetaData;
import java.sql.Types;
import java.util.Comparator;
import java.util.List;
import org.apache.arrow.flight.sql.FlightSqlProducer;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetXdbcTypeInfo;
import org.jspecify.annotations.Nullable;

/** Describes the data types in JDBC's and ODBC's terms. */
final class TypeInfo {
    private TypeInfo() {}

    static Listing listing(Backend backend, CommandGetXdbcTypeInfo command) {
        return Listing.of(
                FlightSqlProducer.Schemas.GET_TYPE_INFO_SCHEMA,
                backend.allocator(),
                () -> DataType.STORED.stream()
                        .filter(type -> !command.hasDataType() || code(type) == command.getDataType())
                        .sorted(Comparator.comparing(TypeInfo::code).thenComparing(DataType::toString))
                        .map(TypeInfo::row));
    }

    private static List<?> row(DataType type) {
        String quote = type == DataType.STRING || type == DataType.TIMESTAMP ? "'" : null;
        Boolean falseIfNumeric = type.isNumeric() ? false : null;
        return Listing.row(
                type.toString(),
                code(type),
                size(type),
                quote,
                quote,
                /* create_params */ null,
                DatabaseMetaData.typeNullable,
                /* case_sensitive */ type == DataType.STRING || type == DataType.STRING_ARRAY,
                type == DataType.STRING ? DatabaseMetaData.typeSearchable : DatabaseMetaData.typePredBasic,
                /* unsigned_attribute */ falseIfNumeric,
                /* fixed_prec_scale */ false,
                /* auto_increment */ falseIfNumeric,
                /* local_type_name */ null,
                /* minimum_scale */ null,
                /* maximum_scale */ null,
                code(type),
                /* datetime_subcode */ null,
                /* num_prec_radix */ type.isNumeric() ? 10 : null);
    }

    private static int code(DataType type) {
        return switch (type.kind()) {
            case INT -> Types.BIGINT;
            case FLOAT -> Types.DOUBLE;
            case BOOL -> Types.BIT;
            case TIMESTAMP -> Types.TIMESTAMP;
            case STRING -> Types.VARCHAR;
            case BINARY -> Types.VARBINARY;
            case INTERVAL, STRUCT, MAP -> Types.OTHER;
            case STRING_ARRAY, INT_ARRAY, FLOAT_ARRAY, TIMESTAMP_ARRAY, ARRAY -> Types.ARRAY;
        };
    }

    /** Digits for a number, characters for a time, and bytes for the rest. */
    private static @Nullable Integer size(DataType type) {
        return switch (type.kind()) {
            case INT -> 19;
            case FLOAT -> 15;
            case BOOL -> 1;
            case TIMESTAMP -> 29;
            case STRING, BINARY -> Measure.MAX_VALUE_BYTES;
            default -> null;
        };
    }
}
