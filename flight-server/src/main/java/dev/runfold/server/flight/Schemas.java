package dev.runfold.server.flight;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.flight.sql.FlightSqlColumnMetadata;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** The Arrow schemas that describe measures and parameters to clients. */
final class Schemas {
    private Schemas() {}

    /** The schema of {@code SELECT *}. */
    static Schema of(Measure measure) {
        return new Schema(
                declared(measure).mapToObj(column -> field(measure, column)).toList());
    }

    /** With the SQL types and roles that database tools show. */
    static Schema annotated(Measure measure) {
        return new Schema(declared(measure)
                .mapToObj(index -> {
                    Field plain = field(measure, index);
                    FlightSqlColumnMetadata metadata = new FlightSqlColumnMetadata.Builder()
                            .catalogName(CatalogListings.CATALOG)
                            .schemaName(measure.name().group())
                            .tableName(measure.name().name())
                            .typeName(measure.columns().get(index).type().toString())
                            .remarks(measure.columns().get(index).kind().name())
                            .build();
                    FieldType type =
                            new FieldType(index != Measure.TIME, plain.getType(), null, metadata.getMetadataMap());
                    return new Field(plain.getName(), type, plain.getChildren());
                })
                .toList());
    }

    /** Times are in milliseconds, because Arrow's JDBC driver sends milliseconds whatever unit it is asked for. */
    static Schema ofParameters(List<DataType> types) {
        return new Schema(IntStream.range(0, types.size())
                .mapToObj(index -> types.get(index) == DataType.TIMESTAMP
                        ? Field.nullable("$" + (index + 1), new ArrowType.Timestamp(TimeUnit.MILLISECOND, "UTC"))
                        : ArrowTypes.field("$" + (index + 1), types.get(index)))
                .toList());
    }

    static ByteString toBytes(Schema schema) {
        return UnsafeByteOperations.unsafeWrap(schema.serializeAsMessage());
    }

    private static IntStream declared(Measure measure) {
        return measure.visibleColumns().stream().mapToInt(Integer::intValue);
    }

    private static Field field(Measure measure, int column) {
        return ArrowTypes.field(
                measure.columnName(column), measure.columns().get(column).type());
    }
}
