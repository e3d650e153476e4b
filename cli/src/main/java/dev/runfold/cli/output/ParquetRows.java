package dev.runfold.cli.output;

import com.google.common.base.Utf8;
import com.google.protobuf.Timestamp;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DurationVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;

/** Gives Parquet's writer the schema and the rows of a result. */
final class ParquetRows extends WriteSupport<ParquetRows.Cursor> {
    // The names that the format prescribes inside a list or a map.
    private static final String LIST = "list";
    private static final String ENTRIES = "key_value";
    private static final String ELEMENT = "element";

    private final WriteContext context;

    @SuppressWarnings("NullAway.Init")
    private RecordConsumer out;

    /** The row to write. One object serves all rows. */
    static final class Cursor {
        List<FieldVector> columns = List.of();
        int row;
    }

    ParquetRows(Schema schema) {
        List<Type> types = schema.getFields().stream()
                .map(field -> type(field, field.getName()))
                .toList();
        Map<String, String> metadata = new HashMap<>(schema.getCustomMetadata());
        if (schema.getFields().stream().anyMatch(field -> field.getType() instanceof ArrowType.Duration)) {
            // Parquet has no type for nanoseconds, so Arrow's readers take it from here.
            metadata.put("ARROW:schema", Base64.getEncoder().encodeToString(schema.serializeAsMessage()));
        }
        context = new WriteContext(new MessageType("schema", types), metadata);
    }

    @Override
    @SuppressWarnings("deprecation") // Deprecated, but abstract.
    public WriteContext init(Configuration unused) {
        return context;
    }

    @Override
    public WriteContext init(ParquetConfiguration unused) {
        return context;
    }

    @Override
    public void prepareForWrite(RecordConsumer consumer) {
        out = consumer;
    }

    @Override
    public void write(Cursor cursor) {
        out.startMessage();
        for (int index = 0; index < cursor.columns.size(); index++) {
            FieldVector column = cursor.columns.get(index);
            writeField(column.getName(), index, column, cursor.row);
        }
        out.endMessage();
    }

    private static Type type(Field field, String name) {
        return switch (field.getType().getTypeID()) {
            case Int, Duration -> Types.optional(PrimitiveTypeName.INT64).named(name);
            case FloatingPoint -> Types.optional(PrimitiveTypeName.DOUBLE).named(name);
            case Bool -> Types.optional(PrimitiveTypeName.BOOLEAN).named(name);
            case Timestamp ->
                Types.optional(PrimitiveTypeName.INT64)
                        .as(LogicalTypeAnnotation.timestampType(true, LogicalTypeAnnotation.TimeUnit.NANOS))
                        .named(name);
            case Utf8 ->
                Types.optional(PrimitiveTypeName.BINARY)
                        .as(LogicalTypeAnnotation.stringType())
                        .named(name);
            case Binary -> Types.optional(PrimitiveTypeName.BINARY).named(name);
            case List ->
                Types.optionalList()
                        .element(type(field.getChildren().get(0), ELEMENT))
                        .named(name);
            case Struct ->
                Types.optionalGroup()
                        .addFields(field.getChildren().stream()
                                .map(child -> type(child, child.getName()))
                                .toArray(Type[]::new))
                        .named(name);
            case Map -> {
                List<Field> entry = field.getChildren().get(0).getChildren();
                yield Types.optionalMap()
                        .key(required(type(entry.get(0), "key")))
                        .value(type(entry.get(1), "value"))
                        .named(name);
            }
            default -> throw new IllegalArgumentException("no result has the type " + field.getType());
        };
    }

    private static Type required(Type type) {
        return type.isPrimitive()
                ? Types.required(type.asPrimitiveType().getPrimitiveTypeName())
                        .as(type.getLogicalTypeAnnotation())
                        .named(type.getName())
                : new GroupType(
                        Type.Repetition.REQUIRED,
                        type.getName(),
                        type.asGroupType().getFields());
    }

    private void writeField(String name, int index, FieldVector column, int row) {
        if (column.isNull(row)) {
            return;
        }
        out.startField(name, index);
        if (column instanceof BigIntVector integers) {
            out.addLong(integers.get(row));
        } else if (column instanceof TimeStampVector times) {
            out.addLong(times.get(row));
        } else if (column instanceof DurationVector intervals) {
            out.addLong(DurationVector.get(intervals.getDataBuffer(), row));
        } else if (column instanceof Float8Vector floats) {
            out.addDouble(floats.get(row));
        } else if (column instanceof BitVector bits) {
            out.addBoolean(bits.get(row) != 0);
        } else if (column instanceof ListVector lists) {
            writeList(lists, row);
        } else if (column instanceof StructVector struct) {
            writeStruct(struct, row);
        } else {
            out.addBinary(Binary.fromConstantByteArray(((BaseVariableWidthVector) column).get(row)));
        }
        out.endField(name, index);
    }

    private void writeList(ListVector lists, int row) {
        int from = lists.getElementStartIndex(row);
        int to = lists.getElementEndIndex(row);
        out.startGroup();
        if (from < to) {
            String name = lists instanceof MapVector ? ENTRIES : LIST;
            out.startField(name, 0);
            for (int element = from; element < to; element++) {
                if (lists instanceof MapVector) {
                    writeStruct(lists.getDataVector(), element);
                } else {
                    out.startGroup();
                    writeField(ELEMENT, 0, lists.getDataVector(), element);
                    out.endGroup();
                }
            }
            out.endField(name, 0);
        }
        out.endGroup();
    }

    private void writeStruct(FieldVector struct, int row) {
        List<FieldVector> fields = struct.getChildrenFromFields();
        out.startGroup();
        for (int index = 0; index < fields.size(); index++) {
            writeField(fields.get(index).getName(), index, fields.get(index), row);
        }
        out.endGroup();
    }
}
