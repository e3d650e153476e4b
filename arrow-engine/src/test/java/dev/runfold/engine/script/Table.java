package dev.runfold.engine.script;

import static java.util.stream.Collectors.joining;

import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Durations;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.util.Text;

/** A whole result. Its values are Long, Double, Boolean, String, Instant, ByteString, a List, or null. */
public record Table(List<String> names, List<List<Object>> rows) {
    public static Table read(ArrowReader reader) throws IOException {
        VectorSchemaRoot root = reader.getVectorSchemaRoot();
        List<FieldVector> vectors = root.getFieldVectors();
        List<List<Object>> rows = new ArrayList<>();
        while (!vectors.isEmpty() && reader.loadNextBatch()) {
            for (int row = 0; row < root.getRowCount(); row++) {
                List<Object> values = new ArrayList<>();
                for (FieldVector vector : root.getFieldVectors()) {
                    values.add(value(vector, row));
                }
                rows.add(values);
            }
        }
        return new Table(vectors.stream().map(FieldVector::getName).toList(), rows);
    }

    /** The names and then each row, as a script writes them. */
    public List<String> lines() {
        return Stream.concat(
                        Stream.of(String.join(" | ", names)),
                        rows.stream().map(row -> row.stream().map(Table::cell).collect(joining(" | "))))
                .toList();
    }

    private static Object value(FieldVector column, int row) {
        if (column.isNull(row)) {
            return null;
        } else if (column instanceof ListVector lists) {
            return IntStream.range(lists.getElementStartIndex(row), lists.getElementEndIndex(row))
                    .mapToObj(at -> value(lists.getDataVector(), at))
                    .toList();
        } else if (column instanceof StructVector struct) {
            Map<String, Object> fields = new LinkedHashMap<>();
            struct.getChildrenFromFields().forEach(field -> fields.put(field.getName(), value(field, row)));
            return fields;
        } else if (column instanceof TimeStampVector times) {
            return Instant.ofEpochSecond(0, times.get(row));
        }
        Object value = column.getObject(row);
        return value instanceof Text text
                ? text.toString()
                : value instanceof byte[] bytes ? ByteString.copyFrom(bytes) : value;
    }

    private static String cell(Object value) {
        if (value instanceof Duration interval) {
            return Durations.clock(interval.toNanos());
        } else if (value instanceof ByteString bytes) {
            return "0x" + HexFormat.of().formatHex(bytes.toByteArray());
        }
        return value == null
                ? "NULL"
                : value.equals("") ? "''" : value.toString().replace("\n", "\\n");
    }
}
