package dev.runfold.engine.storage.write;

import dev.runfold.engine.storage.codec.FixedWidthArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import java.util.BitSet;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One column of a write, packed once for both the log and the memtable. Immutable.
 *
 * @param words a {@link FixedWidthArray} of the words or, for a byte type, of dictionary codes
 * @param nulls absent if no word is null, as no code is
 */
public record PointColumn(byte[] words, @Nullable BitSet nulls) {
    private static final int OBJECT_BYTES = 96;

    static PointColumn of(ColumnVector values) {
        BitSet nulls = new BitSet(0);
        for (int row = values.hasNulls() ? values.size() - 1 : -1; row >= 0; row--) {
            if (values.isNull(row)) {
                nulls.set(row);
            }
        }
        return new PointColumn(
                FixedWidthArray.encode(values.words().toArray(values.size()), values.size()),
                nulls.isEmpty() ? null : nulls);
    }

    /** The points that {@code points} names from {@code from} on, as many as {@code scratch} holds, which is at least one. */
    static PointColumn gathered(ColumnVector values, int[] points, int from, long[] scratch) {
        BitSet nulls = new BitSet(0);
        for (int at = values.hasNulls() ? scratch.length - 1 : -1; at >= 0; at--) {
            if (values.isNull(points[from + at])) {
                nulls.set(at);
            }
        }
        return new PointColumn(pack(values.words(), points, from, scratch), nulls.isEmpty() ? null : nulls);
    }

    private static byte[] pack(LongArray words, int[] points, int from, long[] scratch) {
        long min = Long.MAX_VALUE;
        long max = Long.MIN_VALUE;
        for (int at = 0; at < scratch.length; at++) {
            long word = words.get(points[from + at]);
            scratch[at] = word;
            min = Math.min(min, word);
            max = Math.max(max, word);
        }
        return FixedWidthArray.encode(scratch, scratch.length, min, max);
    }

    /** Codes of a dictionary of so many values, of which each is used. */
    static PointColumn ofCodes(long[] codes, int values) {
        return new PointColumn(FixedWidthArray.encode(codes, codes.length, 0, values - 1L), null);
    }

    static PointColumn repeating(long word, int points) {
        return new PointColumn(FixedWidthArray.repeat(word, points), null);
    }

    /** The codes of a dictionary that has a value for each point. */
    static PointColumn counting(int points) {
        return new PointColumn(
                FixedWidthArray.encode(LongStream.range(0, points).toArray(), points), null);
    }

    /** Sets the rows of {@code out} from {@code at} on, which are not null, to points [from, to). */
    public void read(int from, int to, ColumnVector out, int at) {
        FixedWidthArray.decode(words, from, to, out.words(), at);
        for (int point = from; nulls != null && point < to; point++) {
            if (nulls.get(point)) {
                out.setNull(at + point - from);
            }
        }
    }

    public long heapBytes() {
        return OBJECT_BYTES + words.length + (nulls == null ? 0L : nulls.size() / Byte.SIZE);
    }
}
