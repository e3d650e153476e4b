package dev.runfold.it.writes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.memory.DataType;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;

/** Rows to write. Each has a value, which may be null, for each of the columns. */
record Rows(List<Column> columns, List<List<Object>> values) {
    /** @param type an Instant is a TIMESTAMP, a String a STRING, a Long an INT and a Double a FLOAT */
    record Column(String name, DataType type) {}

    Rows slice(int from, int to) {
        return new Rows(columns, values.subList(from, to));
    }

    int size() {
        return values.size();
    }

    String names() {
        return columns.stream().map(Column::name).collect(joining(", "));
    }

    /** The rows as the list that follows VALUES. */
    String sql() {
        return values.stream()
                .map(row -> row.stream().map(Rows::literal).collect(joining(", ", "(", ")")))
                .collect(joining(", "));
    }

    String csv() {
        return values.stream()
                .map(row ->
                        row.stream().map(value -> Objects.toString(value, "")).collect(joining(",", "", "\n")))
                .collect(joining("", names().replace(" ", "") + "\n", ""));
    }

    String jsonLines() {
        return values.stream()
                .map(row -> IntStream.range(0, row.size())
                        .mapToObj(at -> "'" + columns.get(at).name() + "': " + literal(row.get(at)))
                        .collect(joining(", ", "{", "}\n")))
                .collect(joining())
                .replace('\'', '"');
    }

    Schema schema() {
        return new Schema(columns.stream()
                .map(column -> ArrowTypes.field(column.name(), column.type()))
                .toList());
    }

    /** Puts the rows in a batch that has their {@link #schema}. */
    VectorSchemaRoot fill(VectorSchemaRoot batch) {
        batch.allocateNew();
        for (int row = 0; row < size(); row++) {
            for (int column = 0; column < columns.size(); column++) {
                FieldVector vector = batch.getVector(column);
                Object value = values.get(row).get(column);
                if (value instanceof Instant time) {
                    ((TimeStampVector) vector).setSafe(row, nanos(time));
                } else if (value instanceof String text) {
                    ((VarCharVector) vector).setSafe(row, text.getBytes(UTF_8));
                } else if (value instanceof Long number) {
                    ((BigIntVector) vector).setSafe(row, number);
                } else if (value instanceof Double number) {
                    ((Float8Vector) vector).setSafe(row, number);
                }
            }
        }
        batch.setRowCount(size());
        return batch;
    }

    static long nanos(Instant time) {
        return Duration.between(Instant.EPOCH, time).toNanos();
    }

    private static String literal(Object value) {
        return value instanceof Instant || value instanceof String ? "'" + value + "'" : String.valueOf(value);
    }
}
