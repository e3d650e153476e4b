package dev.runfold.ingest.collector;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import java.io.IOException;

/**
 * Walks the fields of protobuf messages where they lie, and builds none. Opening a message that lies further on allocates
 * nothing, so a decoder keeps one reader for each level.
 */
final class ProtoReader {
    /** A text field that says why its message could not be made from JSON. No schema can have this number. */
    static final int FAULT = 19_000;

    private final byte[] bytes;
    private CodedInputStream in;
    private int messageEnd;
    private int fieldStart;
    private int tag;
    private long word;
    private int start;
    private int end;

    ProtoReader(byte[] bytes) {
        this.bytes = bytes;
        in = CodedInputStream.newInstance(bytes);
    }

    /** Stands before the first field of the message in bytes [from, to). */
    ProtoReader open(int from, int to) throws BadPoint {
        if (from < in.getTotalBytesRead()) {
            in = CodedInputStream.newInstance(bytes);
        }
        try {
            in.skipRawBytes(from - in.getTotalBytesRead());
        } catch (IOException e) {
            throw malformed();
        }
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
        try {
            tag = in.readTag();
            if (wireType() == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
                int length = in.readRawVarint32();
                start = in.getTotalBytesRead();
                in.skipRawBytes(length);
            } else {
                word = readWord(wireType());
            }
        } catch (IOException e) {
            throw malformed();
        }
        end = in.getTotalBytesRead();
        if (end > messageEnd) {
            throw malformed();
        }
        if (field() == FAULT) {
            throw new BadPoint(text());
        }
        return true;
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
        packed.open(this);
        try {
            while (packed.in.getTotalBytesRead() < end) {
                values.add(packed.readWord(wireType));
            }
        } catch (IOException e) {
            throw malformed();
        }
        if (packed.in.getTotalBytesRead() > end) {
            throw malformed();
        }
    }

    private long readWord(int wireType) throws IOException, BadPoint {
        return switch (wireType) {
            case WireFormat.WIRETYPE_VARINT -> in.readRawVarint64();
            case WireFormat.WIRETYPE_FIXED64 -> in.readRawLittleEndian64();
            case WireFormat.WIRETYPE_FIXED32 -> in.readRawLittleEndian32();
            default -> throw malformed();
        };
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
