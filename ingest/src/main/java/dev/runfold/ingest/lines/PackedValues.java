package dev.runfold.ingest.lines;

import dev.runfold.memory.Bytes;
import dev.runfold.memory.DataType;
import java.util.Arrays;

/**
 * The tags of a series or the fields of a line, as bytes that are sorted and spilled as one value. Each is its attribute's
 * index and its type's ordinal (4 bytes each), and a word (8), which for a string is the length of the bytes that follow.
 * It is both written and read in order.
 */
final class PackedValues {
    private static final DataType[] TYPES = DataType.values();
    private static final int HEADER_BYTES = 2 * Integer.BYTES + Long.BYTES;

    private byte[] bytes = new byte[256];
    private int size;
    private int at;
    private int next;

    byte[] bytes() {
        return bytes;
    }

    int size() {
        return size;
    }

    /** Makes room for so many bytes, which the caller fills, and stands before the first value. */
    byte[] reset(int length) {
        size = 0;
        next = 0;
        extend(length);
        return bytes;
    }

    void add(int attribute, DataType type, long word) {
        int start = extend(HEADER_BYTES);
        Bytes.putInt(bytes, start, attribute);
        Bytes.putInt(bytes, start + Integer.BYTES, type.ordinal());
        Bytes.putLong(bytes, start + 2 * Integer.BYTES, word);
    }

    void add(int attribute, byte[] text, int from, int length) {
        add(attribute, DataType.STRING, length);
        int start = extend(length);
        System.arraycopy(text, from, bytes, start, length);
    }

    /** Moves to the next value; false if there is none. */
    boolean next() {
        at = next;
        if (at < size) {
            next = textStart() + (type() == DataType.STRING ? (int) word() : 0);
        }
        return at < size;
    }

    int attribute() {
        return Bytes.getInt(bytes, at);
    }

    DataType type() {
        return TYPES[Bytes.getInt(bytes, at + Integer.BYTES)];
    }

    long word() {
        return Bytes.getLong(bytes, at + 2 * Integer.BYTES);
    }

    int textStart() {
        return at + HEADER_BYTES;
    }

    private int extend(int more) {
        if (more > bytes.length - size) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, 2 * bytes.length));
        }
        size += more;
        return size - more;
    }
}
