package dev.runfold.ingest.collector;

import dev.runfold.memory.DataType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/**
 * Decodes InfluxDB's line protocol. No body is refused as a whole.
 *
 * @param now the time of lines that have none, in nanoseconds
 */
public record LineProtocol(Precision precision, long now) implements Decoder {
    /** About what remembering a measurement takes. */
    private static final int MEASUREMENT_BYTES = 128;

    @Override
    public Outcome decode(byte[] body, int length, BufferAllocator allocator, PointSink sink) {
        try (PointBuffer buffer = new PointBuffer(LineKeys.FORMAT, "line", length, allocator, sink)) {
            LineParser parser = new LineParser();
            Batches batches = new Batches(body, parser, buffer);
            int lines = 0;
            parser.open(body, 0, length);
            while (parser.nextLine()) {
                if (parser.isComment()) {
                    parser.skipLine();
                    continue;
                }
                lines++;
                try {
                    parser.parse();
                    batches.add(parser.hasTimestamp() ? precision.toNanos(parser.timestamp()) : now);
                } catch (BadPoint e) {
                    buffer.refuse((int) parser.line(), e.reason());
                }
            }
            return buffer.finish(lines, new BitSet());
        }
    }

    /**
     * Puts all lines of a measurement in one batch, so that they keep their order. Measurements that start with the same
     * field share one, since senders of single values use thousands.
     */
    private static final class Batches {
        private final byte[] body;
        private final LineParser parser;
        private final PointBuffer buffer;
        private final ByteBuffer probe;
        private final Map<ByteBuffer, FieldRows> byMeasurement = new HashMap<>();

        /** The batch of the line before, and that line's measurement with the separator after it. */
        private @Nullable FieldRows last;

        private int lastStart;
        private int lastLength;

        Batches(byte[] body, LineParser parser, PointBuffer buffer) {
            this.body = body;
            this.parser = parser;
            this.buffer = buffer;
            probe = ByteBuffer.wrap(body);
        }

        void add(long time) {
            FieldRows rows = findFields();
            if (buffer.isFull()) {
                buffer.flush();
                byMeasurement.clear();
                last = null;
                rows = findFields();
            }
            rows.add((int) parser.line(), body, parser.keyStart(), parser.keyEnd(), time);
            for (int field = 0; field < parser.fields(); field++) {
                if (parser.type(field) == DataType.STRING) {
                    rows.set(
                            rows.fieldAt(field),
                            parser.strings(),
                            parser.stringStart(field),
                            parser.stringLength(field));
                } else {
                    rows.set(rows.fieldAt(field), parser.word(field));
                }
            }
        }

        private FieldRows findFields() {
            FieldRows rows = findBatch();
            for (int field = 0; field < parser.fields(); field++) {
                rows.field(field, parser.name(field), parser.type(field));
            }
            return rows;
        }

        private FieldRows findBatch() {
            int start = parser.keyStart();
            if (last != null
                    && lastLength <= parser.keyEnd() + 1 - start
                    && Arrays.equals(body, lastStart, lastStart + lastLength, body, start, start + lastLength)) {
                return last;
            }
            int end = LineKeys.endOfName(body, start, parser.keyEnd(), false);
            FieldRows rows = byMeasurement.get(probe.limit(end).position(start));
            if (rows == null) {
                rows = buffer.batch(parser.name(0));
                byMeasurement.put(ByteBuffer.wrap(body, start, end - start), rows);
                buffer.count(MEASUREMENT_BYTES);
            }
            last = rows;
            lastStart = start;
            lastLength = end + 1 - start;
            return rows;
        }
    }
}
