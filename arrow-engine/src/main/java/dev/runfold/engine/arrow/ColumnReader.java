package dev.runfold.engine.arrow;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.memory.Account;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.Validity;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.SmallIntVector;
import org.apache.arrow.vector.TinyIntVector;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** Reads one Arrow vector: by taking over its buffers where their layout is already ours, else a value at a time. */
final class ColumnReader {
    private ColumnReader() {}

    /**
     * Reads {@code rows} values from {@code start} on, which is a multiple of 8. The vector's type converts to that of
     * {@code out}. It may then hold the
     * vector's buffers, until it is reset or its account closes. Throws {@link BadValue}.
     */
    static void read(
            FieldVector vector,
            int start,
            int rows,
            @Nullable DictionaryProvider dictionaries,
            ColumnVector out,
            DecodeLimit limit) {
        if (vector.getValueCount() < start + rows) {
            throw new BadValue("the column ends before the batch does").inRow(vector.getValueCount() - start);
        }
        if (rows == 0) {
            out.clear();
        } else if (holdsWords(vector, out.type())) {
            takeWords(vector, start, rows, out);
        } else if (vector instanceof BaseVariableWidthVector && out.type().isBytes()) {
            takeBytes(vector, start, rows, out, limit);
        } else if (!tryTakeCodes(vector, start, rows, dictionaries, out, limit)) {
            out.reset(rows);
            try (Account scratch = Account.unlimited()) {
                readRows(ValueReaders.of(vector, out.type(), dictionaries, rows, scratch), start, rows, out, limit);
            }
        }
    }

    /** Sets the first {@code count} rows of {@code out} to the values from {@code first} on. */
    static void readRows(ValueReader reader, int first, int count, ColumnVector out, DecodeLimit limit) {
        int row = 0;
        try {
            for (; row < count; row++) {
                if (reader.isNull(first + row)) {
                    out.setNull(row);
                } else {
                    long word = reader.read(first + row, out);
                    out.set(row, word);
                    limit.take(out.type().isBytes() ? out.length(row) : 0);
                }
            }
        } catch (BadValue e) {
            throw e.inRow(row);
        } catch (IndexOutOfBoundsException e) {
            throw BadValue.malformed().inRow(row);
        }
    }

    private static boolean holdsWords(FieldVector vector, DataType type) {
        if (vector.getField().getDictionary() != null) {
            return false;
        }
        return switch (type.kind()) {
            case INT -> vector instanceof BigIntVector;
            case FLOAT -> vector instanceof Float8Vector;
            case TIMESTAMP -> vector.getField().getType() instanceof ArrowType.Timestamp;
            default -> false;
        };
    }

    /** Borrows the vector's words, and copies them only if some must change: a null's word, or a time's unit. */
    private static void takeWords(FieldVector vector, int start, int rows, ColumnVector out) {
        ByteBuffer words = bytes(vector.getDataBuffer(), (long) start * Long.BYTES, (long) rows * Long.BYTES);
        ArrowType.Timestamp scaled =
                vector.getField().getType() instanceof ArrowType.Timestamp type && type.getUnit() != TimeUnit.NANOSECOND
                        ? type
                        : null;
        out.borrow(vector.getDataBuffer(), start, rows);
        readValidity(vector, start, rows, out);
        boolean asTheyAre = scaled == null;
        for (int row = 0; row < rows && asTheyAre && out.hasNulls(); row++) {
            asTheyAre = !out.isNull(row) || words.getLong(row * Long.BYTES) == 0;
        }
        if (!asTheyAre) {
            out.words().own();
            zeroNulls(out);
        }
        if (scaled != null) {
            NumberReaders.toNanos(out, scaled);
        }
    }

    /** The vector's own buffers become the dictionary. */
    private static void takeBytes(FieldVector vector, int start, int rows, ColumnVector out, DecodeLimit limit) {
        IntBuffer offsets = bytes(vector.getOffsetBuffer(), (long) start * Integer.BYTES, (rows + 1L) * Integer.BYTES)
                .asIntBuffer();
        long capacity = vector.getDataBuffer().capacity();
        LongArray words = out.reset(rows);
        int first = offsets.get(0);
        int from = first;
        int longest = 0;
        for (int row = 0; row < rows; row++) {
            int to = offsets.get(row + 1);
            if (from < 0 || to < from || to > capacity) {
                throw BadValue.malformed().inRow(row);
            }
            if (to - from > Measure.MAX_VALUE_BYTES && !vector.isNull(start + row)) {
                throw BadValue.tooLarge(to - from).inRow(row);
            }
            words.set(row, row + 1L);
            longest = Math.max(longest, to - from);
            from = to;
        }
        limit.take(from - first);
        out.ownDictionary().borrow(vector.getOffsetBuffer(), vector.getDataBuffer(), start, rows, longest);
        readValidity(vector, start, rows, out);
        zeroNulls(out);
        if (out.type() == DataType.STRING) {
            requireUtf8(out, first, from);
        }
    }

    /**
     * Borrows a dictionary of texts whole, if it has no more values than rows and all values and codes are valid. If
     * false, the caller reads row by row, which skips unused values and can name the row of a fault.
     */
    private static boolean tryTakeCodes(
            FieldVector vector,
            int start,
            int rows,
            @Nullable DictionaryProvider dictionaries,
            ColumnVector out,
            DecodeLimit limit) {
        if (vector.getField().getDictionary() == null
                || !(vector instanceof IntVector || vector instanceof SmallIntVector || vector instanceof TinyIntVector)
                || !(InputTypes.dictionary(vector.getField(), dictionaries) instanceof BaseVariableWidthVector values)
                || !out.type().isBytes()
                || values.getValueCount() == 0
                || values.getValueCount() > rows
                || values.getDataBuffer().capacity() > DecodeLimit.LIMIT) {
            return false;
        }
        try {
            takeBytes(values, 0, values.getValueCount(), out, new DecodeLimit());
            if (out.hasNulls()) {
                return false;
            }
            out.resize(rows);
            readValidity(vector, start, rows, out);
            int width = ((BaseFixedWidthVector) vector).getTypeWidth();
            if (!setCodes(bytes(vector.getDataBuffer(), (long) start * width, (long) rows * width), width, out)) {
                return false;
            }
        } catch (BadValue e) {
            return false;
        }
        long bytes = 0;
        for (int row = 0; row < rows; row++) {
            bytes += out.length(row);
        }
        limit.take(bytes);
        return true;
    }

    /** False if an index lies outside the dictionary. */
    private static boolean setCodes(ByteBuffer indexes, int width, ColumnVector out) {
        LongArray words = out.words();
        int last = out.dictionary().size() - 1;
        int outside = 0;
        for (int row = 0; row < out.size(); row++) {
            int index = width == Integer.BYTES
                    ? indexes.getInt(row * Integer.BYTES)
                    : width == Short.BYTES ? indexes.getShort(row * Short.BYTES) : indexes.get(row);
            boolean isNull = out.isNull(row);
            outside |= isNull ? 0 : index | (last - index);
            words.set(row, isNull ? 0 : index + 1L);
        }
        return outside >= 0;
    }

    /** Where all of bytes [from, to) are valid, so is every value that does not start or end inside a character. */
    private static void requireUtf8(ColumnVector strings, int from, int to) {
        ByteArray data = strings.data();
        if (Utf8Text.isAscii(data, from, to)) {
            return;
        }
        boolean allValid = Utf8Text.isValid(data, from, to);
        for (int row = 0; row < strings.size(); row++) {
            int start = strings.start(row);
            int end = start + strings.length(row);
            boolean valid = allValid
                    ? start == end || (startsCharacter(data, start) && (end == to || startsCharacter(data, end)))
                    : Utf8Text.isValid(data, start, end);
            if (!valid) {
                throw BadValue.notUtf8().inRow(row);
            }
        }
    }

    private static boolean startsCharacter(ByteArray text, int at) {
        return (text.get(at) & 0xc0) != 0x80;
    }

    /** Marks the nulls, and leaves their words as they are. */
    private static void readValidity(FieldVector vector, int start, int rows, ColumnVector out) {
        ByteBuffer validity = bytes(vector.getValidityBuffer(), start / Byte.SIZE, Validity.byteCount(rows));
        int missing = rows % Byte.SIZE == 0 ? 0 : ~validity.get(rows / Byte.SIZE) & ((1 << (rows % Byte.SIZE)) - 1);
        for (int at = 0; at < rows / Byte.SIZE; at++) {
            missing |= ~validity.get(at);
        }
        if (missing != 0) {
            out.validity().bytes().set(0, validity, 0, validity.limit());
        }
    }

    private static void zeroNulls(ColumnVector out) {
        for (int row = 0; row < out.size() && out.hasNulls(); row++) {
            out.words().set(row, out.word(row) & -out.validity().bit(row));
        }
    }

    private static ByteBuffer bytes(ArrowBuf buffer, long from, long length) {
        if (from + length > buffer.capacity() || length > Integer.MAX_VALUE) {
            throw BadValue.malformed();
        }
        return length == 0
                ? ByteBuffer.allocate(0)
                : buffer.nioBuffer(from, (int) length).order(ByteOrder.LITTLE_ENDIAN);
    }
}
