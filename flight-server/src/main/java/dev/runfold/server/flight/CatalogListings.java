package dev.runfold.server.flight;

import static org.apache.arrow.flight.sql.FlightSqlProducer.Schemas.GET_CATALOGS_SCHEMA;
import static org.apache.arrow.flight.sql.FlightSqlProducer.Schemas.GET_IMPORTED_KEYS_SCHEMA;
import static org.apache.arrow.flight.sql.FlightSqlProducer.Schemas.GET_PRIMARY_KEYS_SCHEMA;
import static org.apache.arrow.flight.sql.FlightSqlProducer.Schemas.GET_SCHEMAS_SCHEMA;
import static org.apache.arrow.flight.sql.FlightSqlProducer.Schemas.GET_TABLES_SCHEMA;
import static org.apache.arrow.flight.sql.FlightSqlProducer.Schemas.GET_TABLES_SCHEMA_NO_SCHEMA;
import static org.apache.arrow.flight.sql.FlightSqlProducer.Schemas.GET_TABLE_TYPES_SCHEMA;

import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.Listings;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetCatalogs;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetCrossReference;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetDbSchemas;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetExportedKeys;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetImportedKeys;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetPrimaryKeys;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetSqlInfo;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetTableTypes;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetTables;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetXdbcTypeInfo;
import org.apache.arrow.vector.types.pojo.Schema;

/** Flight SQL's view of what the caller may see: groups are schemas, and measures and views are tables. */
final class CatalogListings {
    static final String CATALOG = "runfold";

    private static final String TABLE = "TABLE";
    private static final String VIEW = "VIEW";

    private final Backend backend;

    private CatalogListings(Backend backend) {
        this.backend = backend;
    }

    static Listing of(Backend backend, Command command) {
        return new CatalogListings(backend).answer(command);
    }

    /** Whether a name is that of the one catalog. Tools send an empty name when they have none. */
    static boolean isOurs(String catalog) {
        return catalog.isEmpty() || catalog.equals(CATALOG);
    }

    private Listing answer(Command command) {
        if (command.is(CommandGetSqlInfo.class)) {
            return SqlInfo.listing(backend, command.as(CommandGetSqlInfo.class));
        }
        if (command.is(CommandGetXdbcTypeInfo.class)) {
            return TypeInfo.listing(backend, command.as(CommandGetXdbcTypeInfo.class));
        }
        if (command.is(CommandGetCatalogs.class)) {
            return listing(GET_CATALOGS_SCHEMA, () -> Stream.of(Listing.row(CATALOG)));
        }
        if (command.is(CommandGetTableTypes.class)) {
            return listing(GET_TABLE_TYPES_SCHEMA, () -> Stream.of(Listing.row(TABLE), Listing.row(VIEW)));
        }
        if (command.is(CommandGetDbSchemas.class)) {
            return schemas(command.as(CommandGetDbSchemas.class));
        }
        if (command.is(CommandGetTables.class)) {
            return tables(command.as(CommandGetTables.class));
        }
        if (command.is(CommandGetPrimaryKeys.class)) {
            return primaryKeys(command.as(CommandGetPrimaryKeys.class));
        }
        if (command.is(CommandGetImportedKeys.class)
                || command.is(CommandGetExportedKeys.class)
                || command.is(CommandGetCrossReference.class)) {
            // The three have one schema, and there are no foreign keys.
            return listing(GET_IMPORTED_KEYS_SCHEMA, Stream::empty);
        }
        throw command.unexpected();
    }

    private Listing schemas(CommandGetDbSchemas command) {
        Predicate<String> wanted = like(command.hasDbSchemaFilterPattern(), command.getDbSchemaFilterPattern());
        return listing(
                GET_SCHEMAS_SCHEMA,
                () -> backend.engine().catalog().groups().keySet().stream()
                        .filter(group -> isOurs(command.getCatalog()) && wanted.test(group))
                        .filter(Backend.session()::sees)
                        .sorted()
                        .map(group -> Listing.row(CATALOG, group)));
    }

    private Listing tables(CommandGetTables command) {
        Predicate<String> group = like(command.hasDbSchemaFilterPattern(), command.getDbSchemaFilterPattern());
        Predicate<String> name = like(command.hasTableNameFilterPattern(), command.getTableNameFilterPattern());
        Predicate<String> type = own -> command.getTableTypesCount() == 0
                || command.getTableTypesList().stream()
                        .anyMatch(wanted -> wanted.equalsIgnoreCase(own)
                                || (own.equals(TABLE) && wanted.equalsIgnoreCase("BASE TABLE")));

        // Superset's driver sends a name as the pattern and takes the first row, though "a_b" also matches "a-b".
        Comparator<MeasureName> exactFirst = Comparator.comparing(
                        (MeasureName table) -> !table.group().equals(command.getDbSchemaFilterPattern()))
                .thenComparing(MeasureName::group)
                .thenComparing(table -> !table.name().equals(command.getTableNameFilterPattern()));
        return listing(command.getIncludeSchema() ? GET_TABLES_SCHEMA : GET_TABLES_SCHEMA_NO_SCHEMA, () -> {
            Catalog catalog = backend.engine().catalog();
            return Listings.visibleNames(catalog, Backend.session())
                    .filter(table -> isOurs(command.getCatalog()) && type.test(typeOf(catalog, table)))
                    .filter(table -> group.test(table.group()) && name.test(table.name()))
                    .sorted(exactFirst)
                    .map(table -> tableRow(catalog, table, command.getIncludeSchema()));
        });
    }

    private static String typeOf(Catalog catalog, MeasureName table) {
        return catalog.views().containsKey(table) ? VIEW : TABLE;
    }

    private static List<?> tableRow(Catalog catalog, MeasureName table, boolean withSchema) {
        List<Object> row = new ArrayList<>(List.of(CATALOG, table.group(), table.name(), typeOf(catalog, table)));
        if (withSchema) {
            row.add(Schemas.annotated(catalog, table).serializeAsMessage());
        }
        return row;
    }

    private Listing primaryKeys(CommandGetPrimaryKeys command) {
        return listing(GET_PRIMARY_KEYS_SCHEMA, () -> {
            Catalog catalog = backend.engine().catalog();
            return Listings.visibleNames(catalog, Backend.session())
                    .filter(table ->
                            isOurs(command.getCatalog()) && table.name().equals(command.getTable()))
                    .filter(table ->
                            command.getDbSchema().isEmpty() || table.group().equals(command.getDbSchema()))
                    .map(catalog.measures()::get)
                    .filter(Objects::nonNull)
                    .flatMap(CatalogListings::keyRows);
        });
    }

    private static Stream<List<?>> keyRows(Measure measure) {
        List<Integer> key = measure.kind().key(measure);
        String name = measure.name().name();
        return IntStream.range(0, key.size())
                .mapToObj(place -> Listing.row(
                        CATALOG,
                        measure.name().group(),
                        name,
                        measure.columnName(key.get(place)),
                        place + 1,
                        name + "_pkey"));
    }

    private Listing listing(Schema schema, Supplier<Stream<List<?>>> rows) {
        return Listing.of(schema, backend.allocator(), rows);
    }

    private static Predicate<String> like(boolean given, String pattern) {
        return name -> {
            Expr like = new Expr.Call(Op.LIKE, List.of(text(name), text(pattern), text("\\")), DataType.BOOL);
            return !given || Binder.bind(like, List.of(), 0).equals(Expr.Literal.TRUE);
        };
    }

    private static Expr text(String value) {
        return new Expr.Literal(DataType.STRING, value);
    }
}
