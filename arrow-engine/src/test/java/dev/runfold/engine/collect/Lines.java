package dev.runfold.engine.collect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.runfold.collect.PointBatch;
import dev.runfold.collect.Series;
import dev.runfold.collect.SeriesFormat;
import dev.runfold.collect.WriteResult;
import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Session;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampNanoVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Points in a notation like line protocol, with no escapes: {@code cpu,host=a x=1.5,n=2i,s="a",b=true 60}, the last being the
 * time in nanoseconds.
 */
public final class Lines {
    private static final SeriesFormat FORMAT = key -> series(new String(key, UTF_8));

    private Lines() {}

    static Series series(String key) {
        List<String> parts = Splitter.on(',').splitToList(key);
        Map<String, String> tags = new LinkedHashMap<>();
        for (String tag : parts.subList(1, parts.size())) {
            if (!tag.contains("=")) {
                throw new RunfoldException(ErrorCode.INVALID_DATA, "the tag " + tag + " has no value");
            }
            tags.put(tag.substring(0, tag.indexOf('=')), tag.substring(tag.indexOf('=') + 1));
        }
        return new Series(parts.get(0), tags);
    }

    static Map<String, Object> fields(String text) {
        return Maps.transformValues(
                Splitter.on(',').omitEmptyStrings().withKeyValueSeparator('=').split(text), Lines::value);
    }

    public static WriteResult write(Engine engine, String group, String... lines) {
        return write(engine, group, Session.OWNER, List.of(List.of(lines)));
    }

    /** Takes the lines of each batch. */
    public static WriteResult write(Engine engine, String group, Session session, List<List<String>> batches) {
        List<VectorSchemaRoot> roots =
                batches.stream().map(lines -> batch(lines, engine.allocator())).toList();
        try {
            return engine.write(
                    group,
                    roots.stream()
                            .map(root -> PointBatch.ofSeries(root, FORMAT))
                            .toList(),
                    session);
        } finally {
            roots.forEach(VectorSchemaRoot::close);
        }
    }

    private static VectorSchemaRoot batch(List<String> lines, BufferAllocator allocator) {
        VarBinaryVector keys = new VarBinaryVector("series", allocator);
        TimeStampNanoVector times = new TimeStampNanoVector("time", allocator);
        Map<List<Object>, FieldVector> fields = new LinkedHashMap<>();
        String previous = null;
        for (int row = 0; row < lines.size(); row++) {
            List<String> parts = Splitter.on(' ').splitToList(lines.get(row));
            if (!parts.get(0).equals(previous)) {
                keys.setSafe(row, parts.get(0).getBytes(UTF_8));
            }
            previous = parts.get(0);
            if (parts.size() > 2) {
                times.setSafe(row, Long.parseLong(parts.get(2)));
            }
            for (Map.Entry<String, Object> field : fields(parts.get(1)).entrySet()) {
                Object value = field.getValue();
                set(
                        fields.computeIfAbsent(
                                List.of(field.getKey(), value.getClass()),
                                key -> vector(field.getKey(), value, allocator)),
                        row,
                        value);
            }
        }
        List<FieldVector> vectors = new ArrayList<>(List.of(keys, times));
        vectors.addAll(fields.values());
        VectorSchemaRoot root = new VectorSchemaRoot(vectors);
        root.setRowCount(lines.size());
        return root;
    }

    private static Object value(String text) {
        if (text.startsWith("\"")) {
            return text.substring(1, text.length() - 1);
        } else if (text.equals("true") || text.equals("false")) {
            return Boolean.valueOf(text);
        }
        return text.endsWith("i")
                ? (Object) Long.valueOf(text.substring(0, text.length() - 1))
                : (Object) Double.valueOf(text);
    }

    private static FieldVector vector(String name, Object value, BufferAllocator allocator) {
        if (value instanceof String) {
            return new VarCharVector(name, allocator);
        } else if (value instanceof Boolean) {
            return new BitVector(name, allocator);
        }
        return value instanceof Long ? new BigIntVector(name, allocator) : new Float8Vector(name, allocator);
    }

    private static void set(FieldVector vector, int row, Object value) {
        if (value instanceof String text) {
            // The replacement character stands for a byte that is not UTF-8.
            ((VarCharVector) vector).setSafe(row, text.equals("\ufffd") ? new byte[] {-1} : text.getBytes(UTF_8));
        } else if (value instanceof Boolean truth) {
            ((BitVector) vector).setSafe(row, truth ? 1 : 0);
        } else if (value instanceof Long integer) {
            ((BigIntVector) vector).setSafe(row, integer);
        } else {
            ((Float8Vector) vector).setSafe(row, (Double) value);
        }
    }
}
