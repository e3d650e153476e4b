package dev.runfold.server.flight;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.protobuf.ProtocolMessageEnum;
import dev.runfold.engine.catalog.Measure;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.flight.sql.impl.FlightSql;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlInfo;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlOuterJoinsSupportLevel;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlSupportedGroupBy;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlSupportedSubqueries;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlSupportedUnions;
import org.apache.arrow.vector.VectorSchemaRoot;

/** What GetSqlInfo says. It has every item that the JDBC driver reads, in the type that the driver casts it to. */
final class Capabilities {
    private static final String YES = """
            FLIGHT_SQL_SERVER_SQL FLIGHT_SQL_SERVER_CANCEL FLIGHT_SQL_SERVER_BULK_INGESTION SQL_DDL_SCHEMA
            SQL_DDL_TABLE SQL_CATALOG_AT_START SQL_NULL_PLUS_NULL_IS_NULL SQL_SUPPORTS_COLUMN_ALIASING
            SQL_SUPPORTS_TABLE_CORRELATION_NAMES SQL_SUPPORTS_EXPRESSIONS_IN_ORDER_BY
            SQL_SUPPORTS_ORDER_BY_UNRELATED SQL_SUPPORTS_LIKE_ESCAPE_CLAUSE SQL_BATCH_UPDATES_SUPPORTED
            SQL_MAX_ROW_SIZE_INCLUDES_BLOBS SQL_CORRELATED_SUBQUERIES_SUPPORTED""";

    private static final String NO = """
            FLIGHT_SQL_SERVER_READ_ONLY FLIGHT_SQL_SERVER_SUBSTRAIT FLIGHT_SQL_SERVER_INGEST_TRANSACTIONS_SUPPORTED
            SQL_DDL_CATALOG SQL_ALL_TABLES_ARE_SELECTABLE SQL_SUPPORTS_DIFFERENT_TABLE_CORRELATION_NAMES
            SQL_SUPPORTS_NON_NULLABLE_COLUMNS SQL_SUPPORTS_INTEGRITY_ENHANCEMENT_FACILITY
            SQL_SELECT_FOR_UPDATE_SUPPORTED SQL_STORED_PROCEDURES_SUPPORTED
            SQL_TRANSACTIONS_SUPPORTED SQL_DATA_DEFINITION_CAUSES_TRANSACTION_COMMIT
            SQL_DATA_DEFINITIONS_IN_TRANSACTIONS_IGNORED SQL_SAVEPOINTS_SUPPORTED SQL_NAMED_PARAMETERS_SUPPORTED
            SQL_LOCATORS_UPDATE_COPY SQL_STORED_FUNCTIONS_USING_CALL_SYNTAX_SUPPORTED""";

    /** Empty bit masks, and "unknown" for the case of names: there is no value for "kept as written". */
    private static final String ZERO_INT = """
            SQL_ANSI92_SUPPORTED_LEVEL SQL_SUPPORTED_POSITIONED_COMMANDS SQL_SUPPORTED_TRANSACTIONS_ISOLATION_LEVELS
            SQL_SCHEMAS_SUPPORTED_ACTIONS SQL_CATALOGS_SUPPORTED_ACTIONS SQL_IDENTIFIER_CASE
            SQL_QUOTED_IDENTIFIER_CASE""";

    /** Limits that are not stated, and "none" for the isolation. */
    private static final String ZERO_LONG = """
            SQL_MAX_COLUMN_NAME_LENGTH SQL_MAX_COLUMNS_IN_GROUP_BY SQL_MAX_COLUMNS_IN_ORDER_BY
            SQL_MAX_COLUMNS_IN_SELECT SQL_MAX_CONNECTIONS SQL_MAX_CURSOR_NAME_LENGTH SQL_MAX_INDEX_LENGTH
            SQL_DB_SCHEMA_NAME_LENGTH SQL_MAX_PROCEDURE_NAME_LENGTH SQL_MAX_CATALOG_NAME_LENGTH SQL_MAX_ROW_SIZE
            SQL_MAX_STATEMENTS SQL_MAX_TABLE_NAME_LENGTH SQL_MAX_USERNAME_LENGTH SQL_DEFAULT_TRANSACTION_ISOLATION
            SQL_MAX_TABLES_IN_SELECT""";

    private Capabilities() {}

    static Map<SqlInfo, Object> all(int timeoutMillis) {
        Map<SqlInfo, Object> items = new EnumMap<>(SqlInfo.class);
        Map.of(YES, true, NO, false, ZERO_INT, 0, ZERO_LONG, 0L)
                .forEach((names, value) -> words(names).forEach(name -> items.put(SqlInfo.valueOf(name), value)));
        items.put(SqlInfo.FLIGHT_SQL_SERVER_NAME, "Runfold");
        items.put(SqlInfo.FLIGHT_SQL_SERVER_VERSION, version(Capabilities.class));
        items.put(SqlInfo.FLIGHT_SQL_SERVER_ARROW_VERSION, version(VectorSchemaRoot.class));
        items.put(
                SqlInfo.FLIGHT_SQL_SERVER_TRANSACTION,
                FlightSql.SqlSupportedTransaction.SQL_SUPPORTED_TRANSACTION_NONE_VALUE);
        items.put(SqlInfo.FLIGHT_SQL_SERVER_STATEMENT_TIMEOUT, timeoutMillis);
        items.put(SqlInfo.SQL_IDENTIFIER_QUOTE_CHAR, "\"");
        items.put(SqlInfo.SQL_SEARCH_STRING_ESCAPE, "\\");
        items.put(SqlInfo.SQL_EXTRA_NAME_CHARACTERS, "");
        items.put(SqlInfo.SQL_CATALOG_TERM, "catalog");
        items.put(SqlInfo.SQL_SCHEMA_TERM, "group");
        items.put(SqlInfo.SQL_PROCEDURE_TERM, "procedure");
        items.put(
                SqlInfo.SQL_KEYWORDS,
                words("ANALYZER COMPACT ENTITY FLUSH INDEXED MEASURE SHARD STAGE STAGES TAG TOP"));
        items.put(SqlInfo.SQL_NUMERIC_FUNCTIONS, words("ABS CEIL EXP FLOOR LN LOG10 POWER ROUND SIGN SQRT"));
        items.put(SqlInfo.SQL_STRING_FUNCTIONS, words("CONCAT LENGTH LOWER LTRIM REPLACE RTRIM SUBSTRING TRIM UPPER"));
        items.put(SqlInfo.SQL_SYSTEM_FUNCTIONS, words("COALESCE GREATEST LEAST"));
        items.put(SqlInfo.SQL_DATETIME_FUNCTIONS, words("DATE_BIN DATE_TRUNC EXTRACT NOW TIME_BUCKET TO_TIMESTAMP"));
        items.put(SqlInfo.SQL_NULL_ORDERING, FlightSql.SqlNullOrdering.SQL_NULLS_SORTED_AT_END_VALUE);
        items.put(SqlInfo.SQL_SUPPORTS_CONVERT, Map.of());
        items.put(
                SqlInfo.SQL_SUPPORTED_GROUP_BY,
                mask(SqlSupportedGroupBy.SQL_GROUP_BY_UNRELATED, SqlSupportedGroupBy.SQL_GROUP_BY_BEYOND_SELECT));
        items.put(
                SqlInfo.SQL_OUTER_JOINS_SUPPORT_LEVEL,
                mask(
                        SqlOuterJoinsSupportLevel.SQL_LIMITED_OUTER_JOINS,
                        SqlOuterJoinsSupportLevel.SQL_FULL_OUTER_JOINS));
        items.put(SqlInfo.SQL_SUPPORTED_UNIONS, mask(SqlSupportedUnions.SQL_UNION, SqlSupportedUnions.SQL_UNION_ALL));
        items.put(
                SqlInfo.SQL_SUPPORTED_SUBQUERIES,
                mask(
                        SqlSupportedSubqueries.SQL_SUBQUERIES_IN_COMPARISONS,
                        SqlSupportedSubqueries.SQL_SUBQUERIES_IN_EXISTS,
                        SqlSupportedSubqueries.SQL_SUBQUERIES_IN_INS,
                        SqlSupportedSubqueries.SQL_SUBQUERIES_IN_QUANTIFIEDS));
        items.put(SqlInfo.SQL_SUPPORTED_GRAMMAR, mask(FlightSql.SupportedSqlGrammar.SQL_MINIMUM_GRAMMAR));
        items.put(
                SqlInfo.SQL_SUPPORTED_RESULT_SET_TYPES,
                mask(FlightSql.SqlSupportedResultSetType.SQL_RESULT_SET_TYPE_FORWARD_ONLY));
        items.put(SqlInfo.SQL_MAX_STATEMENT_LENGTH, 4L << 20);
        items.put(SqlInfo.SQL_MAX_BINARY_LITERAL_LENGTH, (long) Measure.MAX_VALUE_BYTES);
        items.put(SqlInfo.SQL_MAX_CHAR_LITERAL_LENGTH, (long) Measure.MAX_VALUE_BYTES);
        items.put(SqlInfo.SQL_MAX_COLUMNS_IN_TABLE, (long) Measure.MAX_COLUMNS);
        items.put(SqlInfo.SQL_MAX_COLUMNS_IN_INDEX, 1L);
        return items;
    }

    private static int mask(ProtocolMessageEnum... features) {
        return Arrays.stream(features)
                .mapToInt(feature -> 1 << feature.getNumber())
                .sum();
    }

    private static List<String> words(String text) {
        return Splitter.on(CharMatcher.whitespace()).splitToList(text);
    }

    private static String version(Class<?> type) {
        return Objects.requireNonNullElse(type.getPackage().getImplementationVersion(), "unknown");
    }
}
