package dev.runfold.banyandb.write;

import com.google.common.base.Preconditions;
import com.google.common.base.Utf8;
import com.google.protobuf.ByteString;
import com.google.protobuf.DiscardUnknownFieldsParser;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import com.google.protobuf.Timestamp;
import com.google.protobuf.WireFormat;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.MeasureWire.DataPointSpec;
import dev.runfold.banyandb.generated.MeasureWire.DataPointValue;
import dev.runfold.banyandb.generated.MeasureWire.WriteRequest;
import dev.runfold.banyandb.generated.ModelWire;
import dev.runfold.banyandb.generated.ModelWire.FieldValue;
import dev.runfold.banyandb.generated.ModelWire.TagValue;
import dev.runfold.banyandb.wire.WireService;
import dev.runfold.banyandb.wire.WireValues;
import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@code WriteRequest}, read in place, since making its two dozen objects would cost more than storing its point. It
 * reads what protobuf's libraries write; any other encoding goes through the generated parser first, which also words
 * the errors. One instance serves request after request, on one thread at a time.
 */
final class SentPoint {
    /** The family of a value that is a field. */
    static final int FIELDS = -1;

    private static final Parser<WriteRequest> PARSER = DiscardUnknownFieldsParser.wrap(WriteRequest.parser());
    private static final int VARINT = WireFormat.WIRETYPE_VARINT;
    private static final int FIXED64 = WireFormat.WIRETYPE_FIXED64;
    private static final int DELIMITED = WireFormat.WIRETYPE_LENGTH_DELIMITED;

    /** The last metadata and spec that any request had. */
    CommonWire.@Nullable Metadata metadata;

    @Nullable
    DataPointSpec spec;

    byte[] bytes = {};
    long messageId;
    boolean hasTime;
    long seconds;
    int nanos;
    long version;

    /** The values that are not null are the first {@link #count}. */
    final List<Value> values = new ArrayList<>();

    int count;

    private byte[] metadataBytes = {};
    private int at;

    /** Whether the request is malformed or unusually encoded, and so needs the generated parser. */
    private boolean odd;

    /** A tag or field. */
    static final class Value {
        int family;
        int index;

        /** Null for a tag that is {@link #other}. */
        @Nullable
        DataType type;

        /** For text and binary values, their start in the request and, in the low half, their length. */
        long word;

        TagValue other = TagValue.getDefaultInstance();
    }

    /** Reads a request, or raises that it is malformed. */
    void read(byte[] request) {
        if (request.length > WireService.MAX_REQUEST_BYTES || !readPlain(request)) {
            // Parsed whole first, since the parser that drops unknown fields judges those differently.
            byte[] sound = WireService.parse(WriteRequest.parser(), request).toByteArray();
            Preconditions.checkState(readPlain(WireService.parse(PARSER, sound).toByteArray()));
        }
    }

    Expr.Literal literal(Value value) {
        DataType type = value.type;
        if (type == null) {
            return WireValues.literal(value.other);
        } else if (type.isBytes()) {
            ByteString text = ByteString.copyFrom(bytes, (int) (value.word >>> Integer.SIZE), (int) value.word);
            return new Expr.Literal(type, type == DataType.STRING ? text.toStringUtf8() : text);
        }
        return new Expr.Literal(
                type, type == DataType.INT ? (Object) value.word : (Object) Double.longBitsToDouble(value.word));
    }

    private boolean readPlain(byte[] request) {
        bytes = request;
        at = 0;
        odd = false;
        hasTime = false;
        seconds = 0;
        nanos = 0;
        version = 0;
        count = 0;
        int end = request.length;
        try {
            CommonWire.Metadata newMetadata = metadata;
            byte[] newBytes = metadataBytes;
            if (has(WriteRequest.METADATA_FIELD_NUMBER, DELIMITED, end)) {
                int to = endOfNext(end);
                if (metadata == null || !Arrays.equals(request, at, to, metadataBytes, 0, metadataBytes.length)) {
                    newBytes = Arrays.copyOfRange(request, at, to);
                    newMetadata = CommonWire.Metadata.parseFrom(newBytes);
                }
                at = to;
            }
            if (has(WriteRequest.DATA_POINT_FIELD_NUMBER, DELIMITED, end)) {
                readPoint(endOfNext(end));
            }
            messageId = number(WriteRequest.MESSAGE_ID_FIELD_NUMBER, end);
            DataPointSpec newSpec = has(WriteRequest.DATA_POINT_SPEC_FIELD_NUMBER, DELIMITED, end)
                    ? parse(DataPointSpec.parser(), endOfNext(end))
                    : spec;
            if (odd || at != end) {
                return false;
            }
            metadata = newMetadata;
            metadataBytes = newBytes;
            spec = newSpec;
            return true;
        } catch (InvalidProtocolBufferException e) {
            return false;
        }
    }

    private void readPoint(int end) throws InvalidProtocolBufferException {
        hasTime = has(DataPointValue.TIMESTAMP_FIELD_NUMBER, DELIMITED, end);
        if (hasTime) {
            int to = endOfNext(end);
            seconds = number(Timestamp.SECONDS_FIELD_NUMBER, to);
            nanos = (int) number(Timestamp.NANOS_FIELD_NUMBER, to);
            odd |= at != to;
        }
        for (int family = 0; has(DataPointValue.TAG_FAMILIES_FIELD_NUMBER, DELIMITED, end); family++) {
            int to = endOfNext(end);
            for (int index = 0; has(ModelWire.TagFamilyForWrite.TAGS_FIELD_NUMBER, DELIMITED, to); index++) {
                readTag(family, index, endOfNext(to));
            }
            odd |= at != to;
        }
        for (int index = 0; has(DataPointValue.FIELDS_FIELD_NUMBER, DELIMITED, end); index++) {
            readField(index, endOfNext(end));
        }
        version = number(DataPointValue.VERSION_FIELD_NUMBER, end);
        odd |= at != end;
    }

    private void readTag(int family, int index, int end) throws InvalidProtocolBufferException {
        if (has(TagValue.STR_FIELD_NUMBER, DELIMITED, end)) {
            add(family, index, DataType.STRING, text(end));
        } else if (has(TagValue.INT_FIELD_NUMBER, DELIMITED, end)) {
            add(family, index, DataType.INT, integer(end));
        } else if (has(TagValue.NULL_FIELD_NUMBER, VARINT, end)) {
            varint(end);
        } else if (at < end) {
            TagValue other = parse(TagValue.parser(), end);
            if (!other.hasNull() && other.getValueCase() != TagValue.ValueCase.VALUE_NOT_SET) {
                add(family, index, null, 0).other = other;
            }
        }
        odd |= at != end;
    }

    private void readField(int index, int end) {
        if (has(FieldValue.INT_FIELD_NUMBER, DELIMITED, end)) {
            add(FIELDS, index, DataType.INT, integer(end));
        } else if (has(FieldValue.FLOAT_FIELD_NUMBER, DELIMITED, end)) {
            takeLengthTo(end);
            boolean given = has(ModelWire.Float.VALUE_FIELD_NUMBER, FIXED64, end);
            odd |= given && end - at != Long.BYTES;
            add(FIELDS, index, DataType.FLOAT, given && !odd ? Bytes.getLong(bytes, at) : 0);
            at = given ? end : at;
        } else if (has(FieldValue.STR_FIELD_NUMBER, DELIMITED, end)) {
            add(FIELDS, index, DataType.STRING, text(end));
        } else if (has(FieldValue.BINARY_DATA_FIELD_NUMBER, DELIMITED, end)) {
            add(FIELDS, index, DataType.BINARY, range(endOfNext(end)));
        } else if (has(FieldValue.NULL_FIELD_NUMBER, VARINT, end)) {
            varint(end);
        }
        odd |= at != end;
    }

    private Value add(int family, int index, @Nullable DataType type, long word) {
        if (count == values.size()) {
            values.add(new Value());
        }
        Value value = values.get(count++);
        value.family = family;
        value.index = index;
        value.type = type;
        value.word = word;
        return value;
    }

    /** A {@code Str} that reaches to {@code end}. */
    private long text(int end) {
        takeLengthTo(end);
        int to = has(ModelWire.Str.VALUE_FIELD_NUMBER, DELIMITED, end) ? endOfNext(end) : at;
        odd |= !Utf8.isWellFormed(bytes, at, to - at);
        return range(to);
    }

    /** An {@code Int} that reaches to {@code end}. */
    private long integer(int end) {
        takeLengthTo(end);
        return number(ModelWire.Int.VALUE_FIELD_NUMBER, end);
    }

    private long range(int to) {
        long word = (long) at << Integer.SIZE | (to - at);
        at = to;
        return word;
    }

    private <M> M parse(Parser<M> parser, int to) throws InvalidProtocolBufferException {
        int from = at;
        at = to;
        return parser.parseFrom(bytes, from, to - from);
    }

    /** Takes a field's tag if it is next. */
    private boolean has(int field, int wireType, int end) {
        boolean found = !odd && at < end && bytes[at] == (field << 3 | wireType);
        at += found ? 1 : 0;
        return found;
    }

    private long number(int field, int end) {
        return has(field, VARINT, end) ? varint(end) : 0;
    }

    /** Takes a length, and returns where that many bytes end. */
    private int endOfNext(int end) {
        long length = varint(end);
        odd |= length < 0 || length > end - at;
        return odd ? at : at + (int) length;
    }

    /** Takes the length of a message that has to be the last thing before {@code end}. */
    private void takeLengthTo(int end) {
        int to = endOfNext(end);
        odd |= to != end;
    }

    private long varint(int end) {
        long value = 0;
        for (int shift = 0; at < end && shift < Long.SIZE; shift += 7) {
            byte next = bytes[at++];
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        odd = true;
        return 0;
    }
}
