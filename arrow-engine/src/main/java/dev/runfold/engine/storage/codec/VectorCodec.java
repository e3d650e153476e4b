package dev.runfold.engine.storage.codec;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A whole vector as bytes, for log entries and series files, where speed counts for more than size.
 *
 * <pre>
 * type ordinal (1 byte); the null rows; the words, or the lengths for a byte type (both {@link FixedWidthArray});
 * then a byte type's values, end to end
 * </pre>
 */
public final class VectorCodec {
    private static final DataType[] TYPES = DataType.values();

    private VectorCodec() {}

    @SuppressWarnings("ByteBufferBackingArray") // The buffer is one that begin() has allocated.
    public static byte[] encode(ColumnVector vec) {
        int rows = vec.size();
        boolean bytes = vec.type().isBytes();
        long[] scratch = new long[rows];
        int nulls = 0;
        for (int row = 0; vec.hasNulls() && row < rows; row++) {
            if (vec.isNull(row)) {
                scratch[nulls++] = row;
            }
        }
        byte[] nullRows = FixedWidthArray.encode(scratch, nulls);
        vec.words().get(0, scratch, 0, rows);
        int valueBytes = 0;
        for (int row = 0; bytes && row < rows; row++) {
            scratch[row] = vec.length(row);
            valueBytes = Math.addExact(valueBytes, (int) scratch[row]);
        }
        byte[] words = FixedWidthArray.encode(scratch, rows);
        ByteBuffer out = begin(vec.type(), nullRows, words, valueBytes);
        for (int row = 0, at = out.position(); bytes && row < rows; at += (int) scratch[row++]) {
            vec.data().getLast(vec.start(row), out.array(), at, (int) scratch[row]);
        }
        return out.array();
    }

    /** The same for values of a byte type. */
    @SuppressWarnings("ByteBufferBackingArray") // The buffer is one that begin() has allocated.
    public static byte[] encode(DataType type, List<byte @Nullable []> values) {
        long[] nulls = new long[values.size()];
        long[] lengths = new long[values.size()];
        int nullCount = 0;
        int valueBytes = 0;
        for (int row = 0; row < lengths.length; row++) {
            byte[] value = values.get(row);
            if (value == null) {
                nulls[nullCount++] = row;
            } else {
                lengths[row] = value.length;
                valueBytes = Math.addExact(valueBytes, value.length);
            }
        }
        ByteBuffer out = begin(
                type,
                FixedWidthArray.encode(nulls, nullCount),
                FixedWidthArray.encode(lengths, lengths.length),
                valueBytes);
        for (byte[] value : values) {
            if (value != null) {
                out.put(value);
            }
        }
        return out.array();
    }

    public static byte[][] encode(ColumnVector[] vectors) {
        return Arrays.stream(vectors).map(VectorCodec::encode).toArray(byte[][]::new);
    }

    /** Copies the vector at the position of a little-endian buffer as it is, and moves past it. */
    public static byte[] take(ByteBuffer in) {
        int start = in.position();
        FixedWidthArray values = new FixedWidthArray(in, new FixedWidthArray(in, start + 1).end());
        long valueBytes = 0;
        for (int row = 0; TYPES[in.get(start)].isBytes() && row < values.size(); row++) {
            valueBytes += values.get(row);
        }
        byte[] encoded = new byte[Math.toIntExact(values.end() - start + valueBytes)];
        in.get(encoded);
        return encoded;
    }

    /** Reads a vector at the position of a little-endian buffer, and moves past it. */
    public static ColumnVector read(ByteBuffer in, Account account) {
        ColumnVector vec = new ColumnVector(TYPES[in.get(in.position())], account);
        append(in, vec);
        return vec;
    }

    /** The columns of a batch, each as {@link #encode} returned it. */
    public static Batch read(byte[][] columns, int rows, Account account) {
        return new Batch(
                Arrays.stream(columns)
                        .map(column -> read(wrap(column), account))
                        .toArray(ColumnVector[]::new),
                rows);
    }

    /** Appends the rows of what {@link #encode} returned to a vector of its type. */
    public static void append(byte[] encoded, ColumnVector out) {
        append(wrap(encoded), out);
    }

    /** The values, in place, of what {@link #encode} returned for a byte type. A row's number is its code. */
    public static HeapDictionary asDictionary(byte[] encoded) {
        ByteBuffer in = wrap(encoded);
        FixedWidthArray lengths = new FixedWidthArray(in, new FixedWidthArray(in, 1).end());
        int[] bounds = new int[lengths.size() + 1];
        bounds[0] = lengths.end();
        for (int row = 0; row < lengths.size(); row++) {
            bounds[row + 1] = bounds[row] + (int) lengths.get(row);
        }
        return new HeapDictionary(encoded, bounds);
    }

    /** The null rows of what {@link #encode} returned. */
    public static BitSet nullRows(byte[] encoded) {
        FixedWidthArray listed = new FixedWidthArray(wrap(encoded), 1);
        BitSet rows = new BitSet(0);
        for (int i = listed.size() - 1; i >= 0; i--) {
            rows.set((int) listed.get(i));
        }
        return rows;
    }

    private static void append(ByteBuffer in, ColumnVector out) {
        FixedWidthArray nulls = new FixedWidthArray(in, in.position() + 1);
        FixedWidthArray values = new FixedWidthArray(in, nulls.end());
        int start = out.extend(values.size());
        LongArray words = out.words();
        int before = out.dataSize();
        boolean bytes = out.type().isBytes();
        for (int row = 0; row < values.size(); row++) {
            long word = values.get(row);
            words.set(start + row, bytes ? out.ownDictionary().allocate((int) word) : word);
        }
        int valueBytes = out.dataSize() - before;
        if (valueBytes > 0) {
            out.data().set(before, in, values.end(), valueBytes);
        }
        in.position(values.end() + valueBytes);
        for (int i = 0; i < nulls.size(); i++) {
            out.setNull(start + (int) nulls.get(i));
        }
    }

    private static ByteBuffer begin(DataType type, byte[] nullRows, byte[] words, int valueBytes) {
        return ByteBuffer.allocate(1 + nullRows.length + words.length + valueBytes)
                .put((byte) type.ordinal())
                .put(nullRows)
                .put(words);
    }

    private static ByteBuffer wrap(byte[] encoded) {
        return ByteBuffer.wrap(encoded).order(ByteOrder.LITTLE_ENDIAN);
    }
}
