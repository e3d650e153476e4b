package dev.runfold.ingest.collector;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** A message without a schema, written by protobuf's own encoder. Prometheus publishes no Java classes. */
final class Proto {
    private final ByteString.Output bytes = ByteString.newOutput();

    private interface Step {
        void write(CodedOutputStream out) throws IOException;
    }

    Proto message(int field, Proto inner) {
        return bytes(field, inner.toByteArray());
    }

    Proto bytes(int field, byte... value) {
        return with(out -> out.writeByteArray(field, value));
    }

    Proto text(int field, String value) {
        return with(out -> out.writeString(field, value));
    }

    Proto varint(int field, long value) {
        return with(out -> out.writeInt64(field, value));
    }

    Proto signed(int field, long value) {
        return with(out -> out.writeSInt64(field, value));
    }

    Proto fixed64(int field, long value) {
        return with(out -> out.writeFixed64(field, value));
    }

    Proto number(int field, double value) {
        return with(out -> out.writeDouble(field, value));
    }

    Proto packed(int field, long... values) {
        Proto list = new Proto();
        for (long value : values) {
            list.with(out -> out.writeUInt64NoTag(value));
        }
        return message(field, list);
    }

    byte[] toByteArray() {
        return bytes.toByteString().toByteArray();
    }

    private Proto with(Step step) {
        try {
            CodedOutputStream out = CodedOutputStream.newInstance(bytes, 64);
            step.write(out);
            out.flush();
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
