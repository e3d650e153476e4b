package dev.runfold.ingest.collector;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.WireFormat;
import dev.runfold.memory.Bytes;
import java.util.Arrays;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;

/**
 * Writes protobuf fields to an array that grows, and is charged to an allocator. Unlike the library's writer it can be cut
 * back, and can start a message whose length is not known yet.
 */
final class ProtoWriter implements AutoCloseable {
    private static final int LENGTH_BYTES = 5;
    private static final int LONGEST_VARINT = 10;

    private final BufferAllocator allocator;
    private byte[] bytes = {};
    private int size;

    ProtoWriter(BufferAllocator allocator) {
        this.allocator = allocator;
    }

    byte[] bytes() {
        return bytes;
    }

    int size() {
        return size;
    }

    void truncate(int newSize) {
        size = newSize;
    }

    /** Copies fields that are encoded already. */
    void copy(byte[] source, int from, int to) {
        reserve(to - from);
        System.arraycopy(source, from, bytes, size, to - from);
        size += to - from;
    }

    void varint(int field, long value) {
        tag(field, WireFormat.WIRETYPE_VARINT);
        rawVarint(value);
    }

    void fixed64(int field, long value) {
        tag(field, WireFormat.WIRETYPE_FIXED64);
        reserve(Long.BYTES);
        Bytes.putLong(bytes, size, value);
        size += Long.BYTES;
    }

    void delimited(int field, byte[] source, int from, int to) {
        tag(field, WireFormat.WIRETYPE_LENGTH_DELIMITED);
        rawVarint(to - from);
        copy(source, from, to);
    }

    void text(int field, String text) {
        byte[] encoded = text.getBytes(UTF_8);
        delimited(field, encoded, 0, encoded.length);
    }

    /** Starts a nested message, and returns what {@link #endMessage} takes. */
    int startMessage(int field) {
        tag(field, WireFormat.WIRETYPE_LENGTH_DELIMITED);
        reserve(LENGTH_BYTES);
        size += LENGTH_BYTES;
        return size;
    }

    /** Fills in the length, as a varint with leading zeros, which readers accept. */
    void endMessage(int start) {
        for (int nth = 0, rest = size - start; nth < LENGTH_BYTES; nth++, rest >>>= 7) {
            bytes[start - LENGTH_BYTES + nth] = (byte) (nth < LENGTH_BYTES - 1 ? rest | 0x80 : rest);
        }
    }

    @Override
    public void close() {
        allocator.releaseBytes(bytes.length);
        bytes = new byte[0];
    }

    private void tag(int field, int wireType) {
        rawVarint(((long) field << 3) | wireType);
    }

    private void rawVarint(long value) {
        reserve(LONGEST_VARINT);
        long rest = value;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            bytes[size++] = (byte) (rest | 0x80);
        }
        bytes[size++] = (byte) rest;
    }

    private void reserve(int more) {
        if (more <= bytes.length - size) {
            return;
        }
        long length = Math.max((long) size + more, 256 + bytes.length * 3L / 2);
        long added = length - bytes.length;
        if (!allocator.forceAllocate(added) || length > Integer.MAX_VALUE / 2) {
            allocator.releaseBytes(added);
            throw new OutOfMemoryException("no memory for " + length + " bytes of a decoded request");
        }
        bytes = Arrays.copyOf(bytes, (int) length);
    }
}
