package dev.runfold.bench.contender;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import dev.runfold.memory.Account;
import dev.runfold.memory.RowSorter;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;

/**
 * A result in a form that compares across engines, and is small enough to keep for millions of rows: each row's exact
 * values as a 64-bit fingerprint, and its floats. They are plain arrays, since an object for each row would give the
 * collector work that the engines in this JVM would pay for.
 */
public final class Answer {
    private static final double TOLERANCE = 1e-9;

    private Hasher exact = Hashing.farmHashFingerprint64().newHasher();
    private long[] fingerprints = {};
    private double[] floats = {};

    /** Row n has the floats from {@code bounds[n]} to {@code bounds[n + 1]}. */
    private int[] bounds = {0};

    private int floatCount;
    private int rows;

    /** Adds text, an integer, or a time in microseconds. */
    void addExact(Object value) {
        exact.putUnencodedChars(value + "|");
    }

    void addFloat(double value) {
        floats = Doubles.ensureCapacity(floats, floatCount + 1, floatCount / 4);
        floats[floatCount++] = value;
    }

    void endRow() {
        fingerprints = Longs.ensureCapacity(fingerprints, rows + 1, rows / 4);
        bounds = Ints.ensureCapacity(bounds, rows + 2, rows / 4);
        fingerprints[rows++] = exact.hash().asLong();
        bounds[rows] = floatCount;
        exact = Hashing.farmHashFingerprint64().newHasher();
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
        return rows;
    }

    /** Whether both have the same rows, floats within a relative 1e-9, and if {@code ranked} in the same order. */
    public boolean matches(Answer other, boolean ranked) {
        int[] own = order(ranked);
        int[] others = other.order(ranked);
        return rows == other.rows && IntStream.range(0, rows).allMatch(nth -> matches(own[nth], other, others[nth]));
    }

    private int[] order(boolean asGiven) {
        int[] order = IntStream.range(0, rows).toArray();
        if (!asGiven) {
            new RowSorter(Account.unlimited())
                    .sort(order, 0, rows, (a, b) -> Long.compare(fingerprints[a], fingerprints[b]));
        }
        return order;
    }

    private boolean matches(int row, Answer other, int otherRow) {
        int shift = other.bounds[otherRow] - bounds[row];
        return fingerprints[row] == other.fingerprints[otherRow]
                && bounds[row + 1] + shift == other.bounds[otherRow + 1]
                && IntStream.range(bounds[row], bounds[row + 1])
                        .allMatch(at -> Math.abs(floats[at] - other.floats[at + shift])
                                <= TOLERANCE * Math.abs(other.floats[at + shift]));
    }
}
