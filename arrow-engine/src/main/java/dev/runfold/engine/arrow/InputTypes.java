package dev.runfold.engine.arrow;

import com.google.common.base.Utf8;
import com.google.protobuf.Timestamp;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.time.Duration;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Which Arrow types can be read as which data types. Whether a value survives is checked when it is read. */
final class InputTypes {
    private InputTypes() {}

    /** The type nearest to the field's own. */
    static DataType natural(Field field, @Nullable DictionaryProvider dictionaries, String place) {
        DataType type = nearest(field, dictionaries);
        if (type == null) {
            throw new RunfoldException(
                    ErrorCode.TYPE_MISMATCH,
                    place + " has the Arrow type " + describe(field, dictionaries) + ", which Runfold cannot read");
        }
        return type;
    }

    static void require(Field field, @Nullable DictionaryProvider dictionaries, DataType to, String place) {
        if (!converts(field, dictionaries, to)) {
            throw new RunfoldException(
                    ErrorCode.TYPE_MISMATCH,
                    place + " must be " + to + ", but has the Arrow type " + describe(field, dictionaries));
        }
    }

    static boolean isTime(Field field, @Nullable DictionaryProvider dictionaries) {
        return nearest(field, dictionaries) == DataType.TIMESTAMP;
    }

    static FieldVector dictionary(Field field, @Nullable DictionaryProvider dictionaries) {
        Dictionary dictionary = dictionaries == null
                ? null
                : dictionaries.lookup(field.getDictionary().getId());
        if (dictionary == null) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "column " + SqlText.name(field.getName())
                            + " is dictionary-encoded, but its dictionary was not given");
        }
        return dictionary.getVector();
    }

    private static boolean converts(Field field, @Nullable DictionaryProvider dictionaries, DataType to) {
        Field values = values(field, dictionaries);
        DataType from = nearest(values, dictionaries);
        if (from == null) {
            return false;
        }
        return values.getType() instanceof ArrowType.Null
                || switch (to.kind()) {
                    case INT, FLOAT -> from.isNumeric();
                    case BOOL, INTERVAL -> from == to;
                    case TIMESTAMP -> from == DataType.TIMESTAMP || from == DataType.STRING;
                    case STRING, BINARY -> from == DataType.STRING || from == DataType.BINARY;
                    case STRING_ARRAY, INT_ARRAY, FLOAT_ARRAY, TIMESTAMP_ARRAY ->
                        from.isArray() && converts(values.getChildren().get(0), dictionaries, to.element());
                    case ARRAY, STRUCT, MAP -> false;
                };
    }

    private static @Nullable DataType nearest(Field field, @Nullable DictionaryProvider dictionaries) {
        Field values = values(field, dictionaries);
        ArrowType type = values.getType() instanceof ArrowType.ExtensionType extension
                ? extension.storageType()
                : values.getType();
        return switch (type.getTypeID()) {
            case Int -> DataType.INT;
            case FloatingPoint -> DataType.FLOAT;
            case Decimal -> ((ArrowType.Decimal) type).getScale() <= 0 ? DataType.INT : DataType.FLOAT;
            case Bool -> DataType.BOOL;
            case Date, Timestamp -> DataType.TIMESTAMP;
            case Duration -> DataType.INTERVAL;
            case Null, Utf8, LargeUtf8, Utf8View -> DataType.STRING;
            case Binary, LargeBinary, BinaryView, FixedSizeBinary -> DataType.BINARY;
            case List, LargeList, FixedSizeList, ListView, LargeListView -> arrayOf(values.getChildren(), dictionaries);
            default -> null;
        };
    }

    private static @Nullable DataType arrayOf(List<Field> children, @Nullable DictionaryProvider dictionaries) {
        if (children.size() != 1
                || !values(children.get(0), dictionaries).getChildren().isEmpty()) {
            return null;
        }
        DataType element = nearest(children.get(0), dictionaries);
        if (element == DataType.STRING || element == DataType.BINARY) {
            return DataType.STRING_ARRAY;
        }
        // No column holds FLOAT[], so a list of floats is first tried as one of integers.
        return element == null ? null : element.isNumeric() ? DataType.INT_ARRAY : element.array();
    }

    /** In a message, an encoded field has its values' type; in memory it has the indexes', and needs the dictionary. */
    private static Field values(Field field, @Nullable DictionaryProvider dictionaries) {
        boolean indexes = field.getDictionary() != null && field.getType() instanceof ArrowType.Int;
        return indexes ? dictionary(field, dictionaries).getField() : field;
    }

    private static String describe(Field field, @Nullable DictionaryProvider dictionaries) {
        Field values = values(field, dictionaries);
        return values.getType()
                + (values.getChildren().size() == 1
                        ? " of " + values.getChildren().get(0).getType()
                        : "");
    }
}
