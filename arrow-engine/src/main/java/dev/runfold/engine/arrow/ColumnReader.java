package dev.runfold.engine.arrow;

import com.google.common.base.Utf8;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.memory.Account;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** Copies one Arrow vector: in bulk where its layout is already ours, else a value at a time. */
final class ColumnReader {
    private ColumnReader() {}

    /**
     * Reads {@code rows} values from {@code start} on, which is a multiple of 8. The vector's type converts to that of
     * {@code out}. Throws {@link BadValue}.
     */
    static void read(
            FieldVector vector,
            int start,
            int rows,
            @Nullable DictionaryProvider dictionaries,
            Vec out,
            Account account,
            DecodeLimit limit) {
        if (vector.getValueCount() < start + rows) {
            throw new BadValue("the column ends before the batch does").inRow(vector.getValueCount() - start);
        }
        if (rows == 0) {
            out.clear();
        } else if (holdsWords(vector, out.type())) {
            copyWords(vector, start, rows, out);
        } else if (vector instanceof BaseVariableWidthVector && out.type().isBytes()) {
            copyBytes(vector, start, rows, out, limit);
        } else {
            out.reset(rows);
            readRows(ValueReaders.of(vector, out.type(), dictionaries, rows, account), start, rows, out, limit);
        }
    }

    /** Sets the first {@code count} rows of {@code out} to the values from {@code first} on. */
    static void readRows(ValueReader reader, int first, int count, Vec out, DecodeLimit limit) {
        int row = 0;
        try {
            for (; row < count; row++) {
                if (reader.isNull(first + row)) {
                    out.setNull(row);
                } else {
                    long word = reader.read(first + row, out);
                    out.set(row, word);
                    limit.take(out.type().isBytes() ? Vec.length(word) : 0);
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
        return switch (type) {
            case INT -> vector instanceof BigIntVector;
            case FLOAT -> vector instanceof Float8Vector;
            case TIMESTAMP -> vector.getField().getType() instanceof ArrowType.Timestamp;
            default -> false;
        };
    }

    private static void copyWords(FieldVector vector, int start, int rows, Vec out) {
        bytes(vector.getDataBuffer(), (long) start * Long.BYTES, (long) rows * Long.BYTES)
                .asLongBuffer()
                .get(out.reset(rows), 0, rows);
        copyNulls(vector, start, rows, out);
        if (vector.getField().getType() instanceof ArrowType.Timestamp type) {
            NumberReaders.toNanos(out, type);
        }
    }

    private static void copyBytes(FieldVector vector, int start, int rows, Vec out, DecodeLimit limit) {
        IntBuffer offsets = bytes(vector.getOffsetBuffer(), (long) start * Integer.BYTES, (rows + 1L) * Integer.BYTES)
                .asIntBuffer();
        long capacity = vector.getDataBuffer().capacity();
        long[] words = out.reset(rows);
        int first = offsets.get(0);
        int from = first;
        for (int row = 0; row < rows; row++) {
            int to = offsets.get(row + 1);
            if (from < 0 || to < from || to > capacity) {
                throw BadValue.malformed().inRow(row);
            }
            if (to - from > Measure.MAX_VALUE_BYTES && !vector.isNull(row)) {
                throw BadValue.tooLarge(to - from).inRow(row);
            }
            words[row] = Vec.view(from - first, to - from);
            from = to;
        }
        limit.take(from - first);
        out.allocateBytes(from - first);
        bytes(vector.getDataBuffer(), first, from - first).get(out.heap(), 0, from - first);
        copyNulls(vector, start, rows, out);
        if (out.type() == DataType.STRING) {
            requireUtf8(out);
        }
    }

    /** Where the whole heap is valid, so is every value that does not start or end inside a character. */
    private static boolean isAscii(byte[] bytes, int length) {
        long seen = 0;
        int at = 0;
        for (; at <= length - Long.BYTES; at += Long.BYTES) {
            seen |= Bytes.getLong(bytes, at);
        }
        for (; at < length; at++) {
            seen |= bytes[at];
        }
        return (seen & 0x8080808080808080L) == 0;
    }

    private static void requireUtf8(Vec strings) {
        byte[] heap = strings.heap();
        if (isAscii(heap, strings.heapSize())) {
            return;
        }
        boolean heapIsValid = Utf8.isWellFormed(heap, 0, strings.heapSize());
        for (int row = 0; row < strings.size(); row++) {
            int from = Vec.offset(strings.word(row));
            int length = Vec.length(strings.word(row));
            boolean valid = heapIsValid
                    ? length == 0 || (startsCharacter(strings, from) && startsCharacter(strings, from + length))
                    : Utf8.isWellFormed(heap, from, length);
            if (!valid) {
                throw BadValue.notUtf8().inRow(row);
            }
        }
    }

    private static boolean startsCharacter(Vec strings, int at) {
        return at == strings.heapSize() || (strings.heap()[at] & 0xc0) != 0x80;
    }

    private static void copyNulls(FieldVector vector, int start, int rows, Vec out) {
        ByteBuffer validity = bytes(vector.getValidityBuffer(), start / Byte.SIZE, (rows + 7L) / Byte.SIZE);
        for (int at = 0; at < validity.limit(); at++) {
            for (int nulls = ~validity.get(at) & 0xff; nulls != 0; nulls &= nulls - 1) {
                int row = at * Byte.SIZE + Integer.numberOfTrailingZeros(nulls);
                if (row < rows) {
                    out.setNull(row);
                }
            }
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
