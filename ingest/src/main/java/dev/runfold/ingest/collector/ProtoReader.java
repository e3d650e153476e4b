package dev.runfold.ingest.collector;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.runfold.memory.Bytes;

/**
 * Walks the fields of protobuf messages where they lie, and builds none. Opening a message allocates nothing, so a
 * decoder keeps one reader for each level.
 */
final class ProtoReader {
    /** A text field that says why its message could not be made from JSON. No schema can have this number. */
    static final int FAULT = 19_000;

    private final byte[] bytes;
    private int messageEnd;
    private int fieldStart;
    private int tag;
    private long word;
    private int start;
    private int end;

    ProtoReader(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Stands before the first field of the message in bytes [from, to). */
    ProtoReader open(int from, int to) {
        end = from;
        messageEnd = to;
        return this;
    }

    /** Opens the message that is another reader's current field. */
    ProtoReader open(ProtoReader parent) throws BadPoint {
        return open(parent.start(), parent.end());
    }

    /** Moves to the next field; false if there is none. */
    boolean next() throws BadPoint {
        if (end >= messageEnd) {
            return false;
        }
        fieldStart = end;
        tag = (int) readVarint();
        if (field() == 0) {
            throw malformed();
        } else if (wireType() == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
            start = skip(readVarint());
        } else {
            word = readWord(wireType());
        }
        if (field() == FAULT) {
            throw new BadPoint(text());
        }
        return true;
    }

    /** Passes over the fields that come next, as far as they have this number, below 16, and under 128 bytes. */
    void skipShort(int field) {
        int at = end;
        int wanted = field << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED;
        while (at < messageEnd - 1
                && bytes[at] == wanted
                && bytes[at + 1] >= 0
                && bytes[at + 1] < messageEnd - 1 - at) {
            at += 2 + bytes[at + 1];
        }
        end = at;
    }

    int field() {
        return WireFormat.getTagFieldNumber(tag);
    }

    long varint() throws BadPoint {
        require(WireFormat.WIRETYPE_VARINT);
        return word;
    }

    int sint32() throws BadPoint {
        return CodedInputStream.decodeZigZag32((int) varint());
    }

    long fixed64() throws BadPoint {
        require(WireFormat.WIRETYPE_FIXED64);
        return word;
    }

    double float64() throws BadPoint {
        return Double.longBitsToDouble(fixed64());
    }

    String text() throws BadPoint {
        return BadPoint.requireText(bytes, start(), end);
    }

    byte[] bytes() {
        return bytes;
    }

    /** Where the field's tag starts. */
    int fieldStart() {
        return fieldStart;
    }

    /** Where the field's message, text or packed values start. */
    int start() throws BadPoint {
        require(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        return start;
    }

    int end() {
        return end;
    }

    /** Adds the values of a repeated field, packed or not, to a list. {@code packed} is a reader to spare. */
    void addValues(int wireType, WordList values, ProtoReader packed) throws BadPoint {
        if (wireType() == wireType) {
            values.add(word);
            return;
        }
        packed.open(this).fieldStart = fieldStart;
        while (packed.end < end) {
            values.add(packed.readWord(wireType));
        }
    }

    private long readWord(int wireType) throws BadPoint {
        return switch (wireType) {
            case WireFormat.WIRETYPE_VARINT -> readVarint();
            case WireFormat.WIRETYPE_FIXED64 -> Bytes.getLong(bytes, skip(Long.BYTES));
            case WireFormat.WIRETYPE_FIXED32 -> Bytes.getInt(bytes, skip(Integer.BYTES));
            default -> throw malformed();
        };
    }

    private long readVarint() throws BadPoint {
        return end < messageEnd && bytes[end] >= 0 ? bytes[end++] : readLongVarint();
    }

    private long readLongVarint() throws BadPoint {
        long value = 0;
        for (int at = end, shift = 0; at < messageEnd && shift < Long.SIZE; at++, shift += 7) {
            value |= (bytes[at] & 0x7fL) << shift;
            if (bytes[at] >= 0) {
                end = at + 1;
                return value;
            }
        }
        throw malformed();
    }

    /** Passes over some bytes of the message, and returns where they start. */
    private int skip(long length) throws BadPoint {
        if (length < 0 || length > messageEnd - end) {
            throw malformed();
        }
        end += (int) length;
        return end - (int) length;
    }

    private int wireType() {
        return WireFormat.getTagWireType(tag);
    }

    private void require(int wireType) throws BadPoint {
        if (wireType() != wireType) {
            throw new BadPoint("protobuf field " + field() + " at byte " + fieldStart + " has the wrong wire type");
        }
    }

    private BadPoint malformed() {
        return new BadPoint("the protobuf field at byte " + fieldStart + " is malformed or cut short");
    }
}
