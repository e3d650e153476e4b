package dev.runfold.bench.contender;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import dev.runfold.memory.Account;
import dev.runfold.memory.RowSorter;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;

/**
 * A result in a form that compares across engines, and is small enough to keep for millions of rows: each row's exact
 * values as a 64-bit fingerprint, and its floats. They are plain arrays, since an object for each row would give the
 * collector work that the engines in this JVM would pay for.
 */
public final class Answer {
    private static final double TOLERANCE = 1e-9;

    private static final HashFunction HASH = Hashing.farmHashFingerprint64();

    private long fingerprint;
    private long[] fingerprints = {};
    private double[] floats = {};

    /** Row n has the floats from {@code bounds[n]} to {@code bounds[n + 1]}. */
    private int[] bounds = {0};

    private int floatCount;
    private int rows;
    private int cells;
    private long lastTime = Long.MIN_VALUE;
    private boolean timesAscend = true;

    void addText(byte[] utf8) {
        addInteger(HASH.hashBytes(utf8).asLong());
    }

    void addInteger(long value) {
        fingerprint = (fingerprint + value + ++cells) * 0x9e3779b97f4a7c15L;
        fingerprint ^= fingerprint >>> 29;
    }

    void addTime(long micros) {
        if (cells == 0) {
            timesAscend &= micros >= lastTime;
            lastTime = micros;
        }
        addInteger(micros);
    }

    void addNull() {
        addInteger(Long.MIN_VALUE);
    }

    void addFloat(double value) {
        floats = Doubles.ensureCapacity(floats, floatCount + 1, floatCount / 4);
        floats[floatCount++] = value;
        cells++;
    }

    void endRow() {
        fingerprints = Longs.ensureCapacity(fingerprints, rows + 1, rows / 4);
        bounds = Ints.ensureCapacity(bounds, rows + 2, rows / 4);
        fingerprints[rows++] = fingerprint;
        bounds[rows] = floatCount;
        fingerprint = 0;
        cells = 0;
    }

    void add(VectorSchemaRoot batch, DictionaryProvider dictionaries) {
        List<FieldVector> vectors = batch.getFieldVectors();
        for (int row = 0; row < batch.getRowCount(); row++) {
            for (FieldVector vector : vectors) {
                add(vector, row, dictionaries);
            }
            endRow();
        }
    }

    private void add(FieldVector vector, int row, DictionaryProvider dictionaries) {
        DictionaryEncoding encoding = vector.getField().getDictionary();
        if (vector.isNull(row)) {
            addNull();
        } else if (encoding != null) {
            int code = (int) ((BaseIntVector) vector).getValueAsLong(row);
            add(dictionaries.lookup(encoding.getId()).getVector(), code, dictionaries);
        } else if (vector instanceof TimeStampVector times) {
            boolean nanos = ((ArrowType.Timestamp) vector.getField().getType()).getUnit() == TimeUnit.NANOSECOND;
            addTime(times.get(row) / (nanos ? 1000 : 1));
        } else if (vector instanceof Float8Vector values) {
            addFloat(values.get(row));
        } else if (vector instanceof VarCharVector text) {
            addText(text.get(row));
        } else if (vector instanceof BaseIntVector integers) {
            addInteger(integers.getValueAsLong(row));
        } else {
            // DuckDB's sums of integers are decimals.
            addInteger(Long.parseLong(vector.getObject(row).toString()));
        }
    }

    /** Whether no time in the first column is before that of the row above. */
    public boolean timesAscend() {
        return timesAscend;
    }

    /** Puts the rows in a file, so that those of all queries need not stay on the heap that the engines use. */
    public void writeTo(Path file) throws IOException {
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
            out.writeInt(rows);
            out.writeInt(floatCount);
            for (int row = 0; row < rows; row++) {
                out.writeLong(fingerprints[row]);
                out.writeInt(bounds[row + 1]);
            }
            for (int at = 0; at < floatCount; at++) {
                out.writeDouble(floats[at]);
            }
        }
    }

    public static Answer readFrom(Path file) throws IOException {
        Answer answer = new Answer();
        try (FileChannel channel = FileChannel.open(file)) {
            ByteBuffer in = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
            answer.rows = in.getInt();
            answer.floatCount = in.getInt();
            answer.fingerprints = new long[answer.rows];
            answer.bounds = new int[answer.rows + 1];
            answer.floats = new double[answer.floatCount];
            for (int row = 0; row < answer.rows; row++) {
                answer.fingerprints[row] = in.getLong();
                answer.bounds[row + 1] = in.getInt();
            }
            in.asDoubleBuffer().get(answer.floats);
        }
        return answer;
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
