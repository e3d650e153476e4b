package dev.runfold.ingest.collector;

import com.google.common.base.Verify;
import dev.runfold.collect.PointBatch;
import dev.runfold.collect.Series;
import dev.runfold.collect.WriteResult;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.util.Text;

/** What a decoder made of a body, read back from its batches through Arrow's own classes. */
final class Decoded implements PointSink {
    final List<Point> points = new ArrayList<>();
    Outcome outcome;
    int writes;

    record Point(String measure, Map<String, String> tags, long time, Map<String, Object> fields) {
        static Point sample(String measure, Map<String, String> tags, long time, double value) {
            return new Point(measure, tags, time, Map.of("value", value));
        }
    }

    /** The body gets a tail that the decoder must not read. Closing the allocator shows that nothing leaks. */
    static Decoded of(Decoder decoder, byte[] body) {
        byte[] longer = Arrays.copyOf(body, body.length + 16);
        Arrays.fill(longer, body.length, longer.length, (byte) '1');
        Decoded decoded = new Decoded();
        try (BufferAllocator allocator = new RootAllocator()) {
            decoded.outcome = decoder.decode(longer, body.length, allocator, decoded);
        }
        return decoded;
    }

    /** Decodes into nothing, within a limit on memory. */
    static Outcome within(long bytes, Decoder decoder, byte[] body) {
        try (BufferAllocator allocator = new RootAllocator(bytes)) {
            return decoder.decode(body, body.length, allocator, batches -> new WriteResult(0, List.of()));
        }
    }

    List<String> refusals() {
        return outcome.refusals().stream()
                .map(refused -> refused.place() + ": " + refused.reason())
                .toList();
    }

    @Override
    public WriteResult write(List<PointBatch> batches) {
        writes++;
        List<WriteResult.Refusal> refused = new ArrayList<>();
        for (int batch = 0; batch < batches.size(); batch++) {
            PointBatch.WithKeys keyed = (PointBatch.WithKeys) batches.get(batch);
            VectorSchemaRoot rows = keyed.rows();
            byte[] key = null;
            for (int row = 0; row < rows.getRowCount(); row++) {
                key = rows.getVector(0).isNull(row)
                        ? key
                        : (byte[]) rows.getVector(0).getObject(row);
                try {
                    add(keyed.format().parse(key), rows, row);
                } catch (RunfoldException e) {
                    Verify.verify(e.code() == ErrorCode.INVALID_DATA);
                    refused.add(new WriteResult.Refusal(batch, row, e.code(), e.getMessage()));
                }
            }
        }
        return new WriteResult(points.size(), refused);
    }

    private void add(Series series, VectorSchemaRoot rows, int row) {
        Map<String, Object> fields = new TreeMap<>();
        for (FieldVector vector :
                rows.getFieldVectors().subList(2, rows.getFieldVectors().size())) {
            Object value = vector.getObject(row);
            Verify.verify(value == null
                    || fields.put(vector.getName(), value instanceof Text ? value.toString() : value) == null);
        }
        Verify.verify(!fields.isEmpty());
        Map<String, String> tags = new TreeMap<>(series.tags());
        tags.values().removeIf(String::isEmpty);
        points.add(new Point(series.measure(), tags, (Long) rows.getVector(1).getObject(row), fields));
    }
}
