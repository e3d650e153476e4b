package dev.runfold.bench.contender;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;

/**
 * A result in a form that compares across engines, and is small enough to keep for millions of rows: each row's exact
 * values as a 64-bit fingerprint, and its floats.
 */
public final class Answer {
    private static final double TOLERANCE = 1e-9;
    private static final double[] NO_FLOATS = {};

    private final List<Row> rows = new ArrayList<>();
    private Hasher exact = Hashing.farmHashFingerprint64().newHasher();
    private double[] floats = NO_FLOATS;

    private record Row(long exact, double[] floats) {}

    /** Adds text, an integer, or a time in microseconds. */
    void addExact(Object value) {
        exact.putUnencodedChars(value + "|");
    }

    void addFloat(double value) {
        floats = Arrays.copyOf(floats, floats.length + 1);
        floats[floats.length - 1] = value;
    }

    void endRow() {
        rows.add(new Row(exact.hash().asLong(), floats));
        exact = Hashing.farmHashFingerprint64().newHasher();
        floats = NO_FLOATS;
    }

    void add(VectorSchemaRoot batch) {
        for (int row = 0; row < batch.getRowCount(); row++) {
            for (FieldVector vector : batch.getFieldVectors()) {
                if (vector instanceof TimeStampVector times) {
                    boolean nanos =
                            ((ArrowType.Timestamp) vector.getField().getType()).getUnit() == TimeUnit.NANOSECOND;
                    addExact(times.get(row) / (nanos ? 1000 : 1));
                } else if (vector.getObject(row) instanceof Double value) {
                    addFloat(value);
                } else {
                    addExact(String.valueOf(vector.getObject(row)));
                }
            }
            endRow();
        }
    }

    public int size() {
        return rows.size();
    }

    /** Whether both have the same rows, floats within a relative 1e-9, and if {@code ranked} in the same order. */
    public boolean matches(Answer other, boolean ranked) {
        if (!ranked) {
            rows.sort(Comparator.comparingLong(Row::exact));
            other.rows.sort(Comparator.comparingLong(Row::exact));
        }
        return size() == other.size()
                && IntStream.range(0, size()).allMatch(row -> matches(rows.get(row), other.rows.get(row)));
    }

    private static boolean matches(Row a, Row b) {
        return a.exact() == b.exact()
                && a.floats().length == b.floats().length
                && IntStream.range(0, a.floats().length)
                        .allMatch(i -> Math.abs(a.floats()[i] - b.floats()[i]) <= TOLERANCE * Math.abs(b.floats()[i]));
    }
}
