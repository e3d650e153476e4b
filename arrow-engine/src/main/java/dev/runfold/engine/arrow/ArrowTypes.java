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

/** The one Arrow type that results and frames use for each data type. Every field is nullable. */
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
        return switch (type) {
            case INT -> Field.nullable(name, new ArrowType.Int(64, true));
            case FLOAT -> Field.nullable(name, new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE));
            case BOOL -> Field.nullable(name, ArrowType.Bool.INSTANCE);
            case TIMESTAMP -> Field.nullable(name, new ArrowType.Timestamp(TimeUnit.NANOSECOND, "UTC"));
            case STRING -> Field.nullable(name, ArrowType.Utf8.INSTANCE);
            case BINARY -> Field.nullable(name, ArrowType.Binary.INSTANCE);
            case INTERVAL -> Field.nullable(name, new ArrowType.Duration(TimeUnit.NANOSECOND));
            case STRING_ARRAY, INT_ARRAY, FLOAT_ARRAY, TIMESTAMP_ARRAY -> list(name, type.element());
        };
    }

    private static Field list(String name, DataType element) {
        return new Field(name, FieldType.nullable(ArrowType.List.INSTANCE), List.of(field("item", element)));
    }
}
