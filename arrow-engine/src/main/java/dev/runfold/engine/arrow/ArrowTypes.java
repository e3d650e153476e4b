package dev.runfold.engine.arrow;

import com.google.protobuf.ByteString;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** The one Arrow type that results and frames use for each data type. Every column is nullable. */
public final class ArrowTypes {
    private ArrowTypes() {}

    public static Schema schema(List<String> names, List<DataType> types) {
        return new Schema(IntStream.range(0, names.size())
                .mapToObj(column -> field(names.get(column), types.get(column)))
                .toList());
    }

    /** The metadata of the IPC message that starts a stream. */
    public static ByteString header(Schema schema) {
        return ByteString.copyFrom(MessageSerializer.serializeMetadata(schema, IpcOption.DEFAULT));
    }

    public static Field field(String name, DataType type) {
        return switch (type.kind()) {
            case INT -> Field.nullable(name, new ArrowType.Int(64, true));
            case FLOAT -> Field.nullable(name, new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE));
            case BOOL -> Field.nullable(name, ArrowType.Bool.INSTANCE);
            case TIMESTAMP -> Field.nullable(name, new ArrowType.Timestamp(TimeUnit.NANOSECOND, "UTC"));
            case STRING -> Field.nullable(name, ArrowType.Utf8.INSTANCE);
            case BINARY -> Field.nullable(name, ArrowType.Binary.INSTANCE);
            case INTERVAL -> Field.nullable(name, new ArrowType.Duration(TimeUnit.NANOSECOND));
            case STRING_ARRAY, INT_ARRAY, FLOAT_ARRAY, TIMESTAMP_ARRAY, ARRAY ->
                nested(name, ArrowType.List.INSTANCE, List.of(field("item", type.element())));
            case STRUCT ->
                nested(
                        name,
                        ArrowType.Struct.INSTANCE,
                        schema(type.fieldNames(), type.parts()).getFields());
            case MAP -> nested(name, new ArrowType.Map(false), List.of(entries(type.element())));
        };
    }

    /** Arrow demands that a map's entries and keys are not nullable. */
    private static Field entries(DataType entry) {
        Field key = field("key", entry.parts().get(0));
        return new Field(
                "entries",
                FieldType.notNullable(ArrowType.Struct.INSTANCE),
                List.of(
                        new Field("key", FieldType.notNullable(key.getType()), key.getChildren()),
                        field("value", entry.parts().get(1))));
    }

    private static Field nested(String name, ArrowType type, List<Field> children) {
        return new Field(name, FieldType.nullable(type), children);
    }
}
