package dev.runfold.engine.storage.codec;

import dev.runfold.memory.Bytes;
import dev.runfold.memory.LongArray;
import java.nio.ByteBuffer;

/**
 * Integers in whole bytes, which are quick to write and are read in place.
 *
 * <pre>
 * base (8 bytes), count (4), width (1), then each value less the base in "width" bytes, then 8 bytes of padding
 * </pre>
 */
public final class FixedWidthArray {
    static final int HEADER_BYTES = 13;

    private final ByteBuffer buffer;
    final long base;
    private final int count;
    final int width;
    final int data;
    private final long mask;

    /** Opens the array at {@code at} of a little-endian buffer. */
    public FixedWidthArray(ByteBuffer buffer, int at) {
        this.buffer = buffer;
        base = buffer.getLong(at);
        count = buffer.getInt(at + Long.BYTES);
        width = buffer.get(at + HEADER_BYTES - 1);
        data = at + HEADER_BYTES;
        mask = mask(width);
    }

    public static byte[] encode(long[] values, int count) {
        long min = count == 0 ? 0 : values[0];
        long max = min;
        for (int i = 1; i < count; i++) {
            min = Math.min(min, values[i]);
            max = Math.max(max, values[i]);
        }
        return encode(values, count, min, max);
    }

    /** The same for a caller that knows the least and the greatest value. */
    public static byte[] encode(long[] values, int count, long min, long max) {
        int width = HeapWords.width(min, max);
        byte[] bytes = allocate(min, count, width);
        for (int i = 0, end = width == 0 ? 0 : count; i < end; i++) {
            Bytes.putLong(bytes, HEADER_BYTES + i * width, values[i] - min);
        }
        return bytes;
    }

    /** What {@link #encode} returns for so many copies of one value. */
    public static byte[] repeat(long value, int count) {
        return allocate(value, count, 0);
    }

    static byte[] allocate(long base, int count, int width) {
        byte[] bytes = new byte[HEADER_BYTES + count * width + Long.BYTES];
        Bytes.putLong(bytes, 0, base);
        Bytes.putInt(bytes, Long.BYTES, count);
        bytes[HEADER_BYTES - 1] = (byte) width;
        return bytes;
    }

    /** Copies the array at the position of a little-endian buffer, and moves past it. */
    public static byte[] take(ByteBuffer in) {
        byte[] encoded = new byte[new FixedWidthArray(in, in.position()).end() - in.position()];
        in.get(encoded);
        return encoded;
    }

    /** Puts values [from, to) of what {@link #encode} returned into {@code out}, from {@code at} on. */
    public static void decode(byte[] encoded, int from, int to, LongArray out, int at) {
        long base = Bytes.getLong(encoded, 0);
        int width = encoded[HEADER_BYTES - 1];
        if (width == 0) {
            out.fill(at, at + to - from, base);
            return;
        }
        long mask = mask(width);
        int end = at + to - from;
        int i = at;
        int next = HEADER_BYTES + from * width;
        // Narrow values come four to a load.
        for (int bits = width * Byte.SIZE; width <= 2 && i < end - 3; i += 4, next += 4 * width) {
            long four = Bytes.getLong(encoded, next);
            out.set(i, base + (four & mask));
            out.set(i + 1, base + ((four >>> bits) & mask));
            out.set(i + 2, base + ((four >>> (2 * bits)) & mask));
            out.set(i + 3, base + ((four >>> (3 * bits)) & mask));
        }
        for (; i < end; i++, next += width) {
            out.set(i, base + (Bytes.getLong(encoded, next) & mask));
        }
    }

    /** One value of what {@link #encode} returned. */
    public static long get(byte[] encoded, int index) {
        int width = encoded[HEADER_BYTES - 1];
        return Bytes.getLong(encoded, 0) + (Bytes.getLong(encoded, HEADER_BYTES + index * width) & mask(width));
    }

    static long mask(int width) {
        return width == 0 ? 0 : -1L >>> (Long.SIZE - Byte.SIZE * width);
    }

    public int size() {
        return count;
    }

    public long get(int index) {
        return width == 0 ? base : base + (buffer.getLong(data + index * width) & mask);
    }

    /** All values. */
    public long[] toArray() {
        long[] values = new long[count];
        for (int i = 0; i < values.length; i++) {
            values[i] = base + (Bytes.getLong(buffer, data + i * width) & mask);
        }
        return values;
    }

    /** The position after this array. */
    public int end() {
        return data + count * width + Long.BYTES;
    }
}
