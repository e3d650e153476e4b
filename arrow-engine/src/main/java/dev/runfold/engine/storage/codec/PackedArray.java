package dev.runfold.engine.storage.codec;

import com.google.common.math.LongMath;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.Floats;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Words that are read in place, one at a time, so that block headers take no heap. Immutable.
 *
 * <pre>
 * header   bits 0-31: the count; bits 32-39: a decimal exponent + 1, or 0; bits 40-47: c; bit 48: floats are sortable
 * values   a {@link Packed} sequence in one lane, of a width up to 57, or 64
 * </pre>
 *
 * With an exponent, a value (k << c) + d stands for the float whose bits are d more than those of k / 10^exponent. The
 * signed d takes up the rounding of a sum.
 */
public final class PackedArray {
    private static final int EXPONENT_SHIFT = 32;
    private static final int CORRECTION_SHIFT = 40;
    private static final int MAX_BITS_PER_LOAD = 57;
    private static final long SORTABLE = 1L << 48;
    private static final long MAX_CORRECTION = 1 << 10;
    private static final double MAX_SCALED = 0x1p36;

    /** What the words are, which says how they may be made shorter. */
    public enum Content {
        INTEGERS,
        FLOAT_BITS,
        SORTABLE_FLOATS
    }

    private final ByteBuffer buffer;
    private final int count;
    private final long base;
    private final long step;
    private final int width;
    private final long mask;
    private final int data;
    private final int end;

    /** 0 unless the values stand for floats. */
    private final double power;

    private final int correctionBits;
    private final boolean sortable;

    private PackedArray(ByteBuffer buffer, long header, long base, long step, int width, int data, int end) {
        this.buffer = buffer;
        this.base = base;
        this.step = step;
        this.width = width;
        this.data = data;
        this.end = end;
        count = (int) header;
        mask = width == 0 ? 0 : -1L >>> -width;
        int exponent = (byte) (header >>> EXPONENT_SHIFT) - 1;
        power = exponent == Decimals.NONE ? 0 : Decimals.power(exponent);
        correctionBits = (byte) (header >>> CORRECTION_SHIFT);
        sortable = (header & SORTABLE) != 0;
    }

    /** Opens the array at {@code at} of a little-endian buffer, which has at least 8 more bytes after it. */
    public static PackedArray open(ByteBuffer buffer, int at) {
        long header = buffer.getLong(at);
        long[] frame = new long[Packed.MAX_HEADER_WORDS];
        for (int word = 0, next = at + Long.BYTES;
                word < frame.length && next <= buffer.limit() - Long.BYTES;
                next += Long.BYTES) {
            frame[word++] = buffer.getLong(next);
        }
        Packed packed = new Packed(Integer.MAX_VALUE);
        int words = packed.open(frame, 0, (int) header);
        int start = at + Long.BYTES;
        return new PackedArray(
                buffer,
                header,
                packed.base(),
                packed.step(),
                packed.width(),
                start + packed.data() * Long.BYTES,
                start + words * Long.BYTES);
    }

    /** Opens a {@link FixedWidthArray}, which is what parts of format version 2 have. */
    public static PackedArray openFixedWidth(ByteBuffer buffer, int at) {
        FixedWidthArray array = new FixedWidthArray(buffer, at);
        return new PackedArray(buffer, array.size(), array.base, 1, array.width * Byte.SIZE, array.data, array.end());
    }

    public static void encode(Words values, Content content, Words out) {
        int count = values.size();
        long[] stored = count == 0 ? new long[1] : values.array();
        long header = count;
        Packed packed = new Packed(Integer.MAX_VALUE);
        packed.measure(stored, count);
        if (content != Content.INTEGERS && packed.width() > 0) {
            long[] scaled = new long[count];
            long form = scale(stored, content == Content.SORTABLE_FLOATS, scaled);
            Packed decimals = new Packed(Integer.MAX_VALUE);
            if (form != 0 && decimals.measure(scaled, count) < packed.measure(stored, count)) {
                packed = decimals;
                stored = scaled;
                header |= form;
            }
        }
        packed.widenForByteLoads();
        out.add(header);
        packed.write(stored, out);
    }

    public int size() {
        return count;
    }

    public long get(int index) {
        return width == 0 ? base : power == 0 ? stored(index) : toFloat(stored(index));
    }

    /** Sets {@code out[i]} to the value at {@code indexes[i]}, for each i in [from, to). They strictly ascend. */
    public void gather(int[] indexes, int from, int to, long[] out) {
        if (width == 0) {
            for (int i = from; i < to; i++) {
                out[i] = base;
            }
            return;
        }
        int shift = from < to ? indexes[from] - from : 0;
        int next = from;
        // Neighbours mostly come together, and narrow ones then four or two to a load.
        if (to - from > 2 && width <= MAX_BITS_PER_LOAD / 2 && indexes[to - 1] == shift + to - 1) {
            next = width <= MAX_BITS_PER_LOAD / 4
                    ? readByFours(shift, from, to, out)
                    : readByTwos(shift, from, to, out);
        }
        for (int i = next; i < to; i++) {
            out[i] = stored(indexes[i]);
        }
        for (int i = power == 0 ? to : from; i < to; i++) {
            out[i] = toFloat(out[i]);
        }
    }

    /** Whether the frame alone shows that every value is of smaller magnitude than {@code limit}. */
    public boolean isWithin(long limit) {
        return power == 0
                && base > -limit
                && base < limit
                && mask >= 0
                && LongMath.saturatedMultiply(mask, step) < limit - base;
    }

    /** In a range that ascends, the first index whose value is at least {@code value}, or {@code to}. */
    public int firstAtLeast(long value, int from, int to) {
        // Galloping, since callers mostly step to a neighbour.
        int low = from;
        int high = from;
        for (int jump = 1; high < to && get(high) < value; jump *= 2) {
            low = high + 1;
            high += jump;
        }
        high = Math.min(high, to);
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (get(middle) < value) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** The position after this array. */
    public int end() {
        return end;
    }

    private int readByFours(int shift, int from, int to, long[] out) {
        int i = from;
        for (; i < to - 3; i += 4) {
            long bits = bitsFrom(i + shift);
            out[i] = base + step * (bits & mask);
            out[i + 1] = base + step * ((bits >>> width) & mask);
            out[i + 2] = base + step * ((bits >>> (2 * width)) & mask);
            out[i + 3] = base + step * ((bits >>> (3 * width)) & mask);
        }
        return i;
    }

    private int readByTwos(int shift, int from, int to, long[] out) {
        int i = from;
        for (; i < to - 1; i += 2) {
            long bits = bitsFrom(i + shift);
            out[i] = base + step * (bits & mask);
            out[i + 1] = base + step * ((bits >>> width) & mask);
        }
        return i;
    }

    private long stored(int index) {
        return base + step * (bitsFrom(index) & mask);
    }

    private long bitsFrom(int index) {
        int bit = index * width;
        return Bytes.getLong(buffer, data + (bit >>> 3)) >>> (bit & 7);
    }

    private long toFloat(long value) {
        long scaled = (value + (1L << correctionBits >> 1)) >> correctionBits;
        long bits = Double.doubleToRawLongBits((double) scaled / power) + value - (scaled << correctionBits);
        return sortable ? Floats.sortable(bits) : bits;
    }

    /** Fills {@code scaled} by the least exponent that suits all the floats, and returns its bits of the header, or 0. */
    private static long scale(long[] floats, boolean sortable, long[] scaled) {
        long[] corrections = new long[scaled.length];
        for (int exponent = 0; exponent <= Decimals.GREATEST_EXPONENT; exponent++) {
            int bits = split(floats, sortable, Decimals.power(exponent), scaled, corrections);
            if (bits >= 0) {
                Arrays.setAll(scaled, i -> (scaled[i] << bits) + corrections[i]);
                return (exponent + 1L) << EXPONENT_SHIFT | (long) bits << CORRECTION_SHIFT | (sortable ? SORTABLE : 0);
            }
        }
        return 0;
    }

    /** Finds each float's k and d, and returns the bits that any d needs, or -1 if a float is not near a decimal. */
    private static int split(long[] floats, boolean sortable, double power, long[] scaled, long[] corrections) {
        long magnitudes = 0;
        for (int i = 0; i < scaled.length; i++) {
            long bits = sortable ? Floats.fromSortable(floats[i]) : floats[i];
            double nearest = Math.rint(Double.longBitsToDouble(bits) * power);
            scaled[i] = (long) nearest;
            corrections[i] = bits - Double.doubleToRawLongBits((double) scaled[i] / power);
            if (!(Math.abs(nearest) < MAX_SCALED)
                    || corrections[i] > MAX_CORRECTION
                    || corrections[i] < -MAX_CORRECTION) {
                return -1;
            }
            magnitudes |= Math.abs(corrections[i]);
        }
        return magnitudes == 0 ? 0 : Long.SIZE + 1 - Long.numberOfLeadingZeros(magnitudes);
    }
}
