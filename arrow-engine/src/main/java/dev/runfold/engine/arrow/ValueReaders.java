package dev.runfold.engine.arrow;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.ArrayValues;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.StructValues;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BaseLargeVariableWidthVector;
import org.apache.arrow.vector.BaseVariableWidthViewVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.ExtensionTypeVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FixedSizeBinaryVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.LargeListViewVector;
import org.apache.arrow.vector.complex.ListViewVector;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.jspecify.annotations.Nullable;

/** Makes readers for the layouts of Arrow. Only values that some row uses are read, so only they can be refused. */
final class ValueReaders {
    private static final int CACHED_CODES_PER_ROW = 8;

    private ValueReaders() {}

    /** The vector's type converts to {@code type}. About {@code reads} values will be read, all into one vector. */
    static ValueReader of(
            FieldVector vector, DataType type, @Nullable DictionaryProvider dictionaries, int reads, Account account) {
        if (vector instanceof ExtensionTypeVector<?> extension) {
            return of(extension.getUnderlyingVector(), type, dictionaries, reads, account);
        }
        if (vector instanceof NullVector) {
            return new ValueReader(index -> true, (index, out) -> 0);
        }
        if (vector.getField().getDictionary() != null && vector instanceof BaseIntVector codes) {
            FieldVector dictionary = InputTypes.dictionary(vector.getField(), dictionaries);
            return decoded(codes, dictionary.getValueCount(), of(dictionary, type, null, 0, account), reads, account);
        }
        ValueReader.Words words = switch (type.kind()) {
            case INT -> NumberReaders.integers(vector);
            case FLOAT -> NumberReaders.floats(vector);
            case BOOL -> (index, out) -> ((BitVector) vector).get(index);
            case TIMESTAMP ->
                vector instanceof BaseFixedWidthVector ? NumberReaders.times(vector) : parsedTimes(vector, account);
            case STRING -> strings(vector);
            case BINARY -> binaries(vector);
            case INTERVAL -> NumberReaders.intervals(vector);
            case STRING_ARRAY, INT_ARRAY, FLOAT_ARRAY, TIMESTAMP_ARRAY, ARRAY, MAP ->
                arrays(vector, type, dictionaries, account);
            case STRUCT -> structs(vector, type, account);
        };
        return new ValueReader(vector::isNull, words);
    }

    /** Reads dictionary-encoded values. Rows that shared a code still do, so later steps need not compare bytes. */
    private static ValueReader decoded(BaseIntVector codes, int size, ValueReader values, int reads, Account account) {
        int cached = size / CACHED_CODES_PER_ROW < reads ? size : 0;
        long[] words = account.grow(new long[0], cached);
        boolean[] known = account.grow(new boolean[0], cached);
        return new ValueReader(
                index -> codes.isNull(index) || values.isNull(code(codes, index, size)), (index, out) -> {
                    int code = code(codes, index, size);
                    if (cached == 0) {
                        return values.read(code, out);
                    }
                    if (!known[code]) {
                        words[code] = values.read(code, out);
                        known[code] = true;
                    }
                    return words[code];
                });
    }

    private static int code(BaseIntVector codes, int index, int size) {
        long code = codes.getValueAsLong(index);
        if (code < 0 || code >= size) {
            throw new BadValue("the index " + code + " is outside its dictionary of " + size + " values");
        }
        return (int) code;
    }

    private static ValueReader.Words parsedTimes(FieldVector vector, Account account) {
        ValueReader.Words strings = strings(vector);
        ColumnVector text = new ColumnVector(DataType.STRING, account);
        return (index, out) -> {
            text.clear();
            text.append(strings.read(index, text));
            try {
                return Times.parse(new String(text.bytes(0), StandardCharsets.UTF_8));
            } catch (RunfoldException e) {
                throw new BadValue(String.valueOf(e.getMessage()));
            }
        };
    }

    private static ValueReader.Words strings(FieldVector vector) {
        ValueReader.Words binaries = binaries(vector);
        return (index, out) -> {
            long code = binaries.read(index, out);
            int start = out.dictionary().start(code);
            if (!Utf8Text.isValid(out.data(), start, start + out.dictionary().length(code))) {
                throw BadValue.notUtf8();
            }
            return code;
        };
    }

    private static ValueReader.Words binaries(FieldVector vector) {
        if (vector instanceof BaseVariableWidthViewVector views) {
            return (index, out) -> viewed(views, index, out);
        }
        ArrowBuf data = vector.getDataBuffer();
        if (vector instanceof FixedSizeBinaryVector fixed) {
            return (index, out) -> copy(data, (long) index * fixed.getByteWidth(), fixed.getByteWidth(), out);
        }
        IntToLongFunction offsets = offsets(vector.getOffsetBuffer(), vector instanceof BaseLargeVariableWidthVector);
        return (index, out) -> copy(
                data, offsets.applyAsLong(index), offsets.applyAsLong(index + 1) - offsets.applyAsLong(index), out);
    }

    /** A view is a length and then the bytes, or a length, a prefix, a buffer's index and an offset in it. */
    private static long viewed(BaseVariableWidthViewVector vector, int index, ColumnVector out) {
        ArrowBuf views = vector.getDataBuffer();
        long at = (long) index * BaseVariableWidthViewVector.ELEMENT_SIZE;
        int length = views.getInt(at);
        return length <= BaseVariableWidthViewVector.INLINE_SIZE
                ? copy(views, at + Integer.BYTES, length, out)
                : copy(
                        vector.getDataBuffers().get(views.getInt(at + 2 * Integer.BYTES)),
                        views.getInt(at + 3 * Integer.BYTES),
                        length,
                        out);
    }

    private static long copy(ArrowBuf data, long from, long length, ColumnVector out) {
        requireWithin(from, length, data.capacity());
        if (length > Measure.MAX_VALUE_BYTES) {
            throw BadValue.tooLarge(length);
        }
        long code = out.ownDictionary().allocate((int) length);
        out.data().set(out.dictionary().start(code), data, from, (int) length);
        return code;
    }

    private static ValueReader.Words arrays(
            FieldVector vector, DataType type, @Nullable DictionaryProvider dictionaries, Account account) {
        FieldVector child = vector.getChildrenFromFields().get(0);
        // Uncached, since the vector that they are read into is cleared for each array.
        ColumnVector scratch = new ColumnVector(type.element(), account);
        ValueReader elements = of(child, type.element(), dictionaries, 0, account);
        IntToLongFunction starts = vector instanceof FixedSizeListVector fixed
                ? index -> (long) index * fixed.getListSize()
                : offsets(
                        vector.getOffsetBuffer(),
                        vector instanceof LargeListVector || vector instanceof LargeListViewVector);
        IntToLongFunction sizes = sizes(vector, starts);
        return (index, out) -> {
            long first = starts.applyAsLong(index);
            long size = sizes.applyAsLong(index);
            requireWithin(first, size, child.getValueCount());
            return array(elements, (int) first, (int) (first + size), scratch, out);
        };
    }

    private static long array(ValueReader reader, int from, int to, ColumnVector elements, ColumnVector out) {
        elements.clear();
        int each = elements.type().isBytes() ? Integer.BYTES : Long.BYTES;
        for (int element = from; element < to; element++) {
            append(reader, element, elements);
            if ((long) elements.size() * each + elements.dataSize() > Measure.MAX_VALUE_BYTES) {
                throw new BadValue(ErrorCode.LIMIT_EXCEEDED, "the array is over the limit of 1 MiB");
            }
        }
        return ArrayValues.add(elements, out);
    }

    private static ValueReader.Words structs(FieldVector vector, DataType type, Account account) {
        ColumnVector[] fields = StructValues.fields(type, account);
        ValueReader[] readers = new ValueReader[fields.length];
        Arrays.setAll(
                readers,
                field -> of(vector.getChildrenFromFields().get(field), fields[field].type(), null, 0, account));
        return (index, out) -> {
            for (int field = 0; field < fields.length; field++) {
                fields[field].clear();
                append(readers[field], index, fields[field]);
            }
            return StructValues.add(fields, 0, out);
        };
    }

    private static void append(ValueReader reader, int index, ColumnVector out) {
        if (reader.isNull(index)) {
            out.appendNull();
        } else {
            out.append(reader.read(index, out));
        }
    }

    private static IntToLongFunction sizes(FieldVector list, IntToLongFunction starts) {
        if (list instanceof ListViewVector views) {
            return offsets(views.getSizeBuffer(), false);
        }
        if (list instanceof LargeListViewVector views) {
            return offsets(views.getSizeBuffer(), true);
        }
        return index -> starts.applyAsLong(index + 1) - starts.applyAsLong(index);
    }

    private static IntToLongFunction offsets(ArrowBuf buffer, boolean large) {
        return large
                ? index -> buffer.getLong((long) index * Long.BYTES)
                : index -> buffer.getInt((long) index * Integer.BYTES);
    }

    private static void requireWithin(long from, long length, long size) {
        if (from < 0 || length < 0 || length > size - from) {
            throw BadValue.malformed();
        }
    }
}
