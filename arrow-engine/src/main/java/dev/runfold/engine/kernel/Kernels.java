package dev.runfold.engine.kernel;

import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.Floats;
import dev.runfold.memory.LongArray;
import org.jspecify.annotations.Nullable;

/**
 * The loops that touch every value. This class is their scalar form, which {@code SimdKernels} overrides with the
 * Vector API. Ranges are [from, to). An instance belongs to one thread.
 */
public class Kernels {
    /** Packed values are dealt round-robin to this many 64-bit lanes, so that one shift unpacks a whole vector. */
    public static final int LANES = 8;

    /** Float sums are kept in this many lanes, with and without vectors, so that both round alike. */
    static final int SUM_LANES = 4;
    /** Below this a reduction across lanes costs more than it saves. */
    static final int SHORTEST_FOLD = 3 * SUM_LANES;

    private static final int POSITIONS_PER_DEMAND = 1 << 13;

    /** Whether these stand in for vector kernels that are not compiled yet. */
    private final boolean standsIn;

    private int unpacked;
    private long[] window = {};

    Kernels(boolean standsIn) {
        this.standsIn = standsIn;
    }

    /** The Vector API's kernels if they are wanted and {@linkplain WarmUp ready}, else the scalar ones. Both give the same bits. */
    public static Kernels create(boolean simd) {
        Kernels vectors = simd ? WarmUp.demand() : null;
        return vectors == null ? new Kernels(simd) : vectors.another();
    }

    Kernels another() {
        return new Kernels(false);
    }

    /**
     * The first {@code count} words, of a batch at most, in an array that the next call overwrites. The Vector API has no
     * way to load from Arrow memory that JDK 17 and later JDKs share, and this copy stays in the processor's caches.
     */
    public final long[] load(LongArray words, int count) {
        words.get(0, window(count), 0, count);
        return window;
    }

    /** As {@link #load}, for the words of a vector; null if any of them may be null. */
    public final long @Nullable [] loadWithoutNulls(ColumnVector values, int count) {
        return values.hasNulls() ? null : load(values.words(), count);
    }

    /** The array that {@link #load} fills, with room for {@code count} words and 64 of slack. */
    public final long[] window(int count) {
        if (window.length < count + Long.SIZE) {
            window = new long[Math.max(count, Math.min(2 * window.length, Batch.MAX_ROWS)) + Long.SIZE];
        }
        return window;
    }

    /**
     * Unpacks positions [from, to) of all lanes, {@link #LANES} values each, and adds {@code base}. May read
     * {@link #LANES} words past the packed ones.
     */
    public void unpack(long[] in, int inAt, int width, long base, int from, int to, long[] out, int outAt) {
        unpacked += standsIn ? to - from : 0;
        if (unpacked > POSITIONS_PER_DEMAND) {
            unpacked = 0;
            WarmUp.demand();
        }
        long mask = -1L >>> (Long.SIZE - width);
        for (int position = from; position < to; position++) {
            int bit = position * width;
            int word = inAt + (bit >>> 6) * LANES;
            int target = outAt + (position - from) * LANES;
            for (int lane = 0; lane < LANES; lane++) {
                long bits = (in[word + lane] >>> bit) | (in[word + lane + LANES] << 1 << ~bit);
                out[target + lane] = base + (bits & mask);
            }
        }
    }

    /** Writes {@code first}, {@code first + stride}, and so on. May overwrite the words after {@code to}. */
    public void ramp(long[] out, int from, int to, long first, long stride) {
        long value = first;
        for (int i = from; i < to; i++) {
            out[i] = value;
            value += stride;
        }
    }

    /**
     * Replaces each integer, of magnitude under 2^51, by the bits of its quotient with a power of ten. May
     * overwrite the words after {@code to}.
     */
    public void divideToFloats(long[] words, int from, int to, double divisor) {
        for (int i = from; i < to; i++) {
            words[i] = Double.doubleToRawLongBits((double) words[i] / divisor);
        }
    }

    /** Bit i tells whether word {@code from + i} lies from {@code low} to {@code high}, for 64 words. */
    public long within(long[] words, int from, long low, long high) {
        long outside = 0;
        for (int i = 0; i < Long.SIZE; i++) {
            outside |= borrow(high - low, words[from + i] - low) << i;
        }
        return ~outside;
    }

    /** Bit i is the bit of {@code set} at the place that word {@code from + i} names, modulo 64, for 64 words. */
    public long among(long[] words, int from, long set) {
        long found = 0;
        for (int i = 0; i < Long.SIZE; i++) {
            found |= (set >>> words[from + i] & 1) << i;
        }
        return found;
    }

    /** Sets the first {@code count} floats of {@code out}, as do the next three. The arrays have room for a last whole vector. */
    public void addFloats(long[] a, long[] b, long[] out, int count) {
        for (int i = 0; i < count; i++) {
            out[i] = Double.doubleToRawLongBits(Double.longBitsToDouble(a[i]) + Double.longBitsToDouble(b[i]));
        }
    }

    public void subtractFloats(long[] a, long[] b, long[] out, int count) {
        for (int i = 0; i < count; i++) {
            out[i] = Double.doubleToRawLongBits(Double.longBitsToDouble(a[i]) - Double.longBitsToDouble(b[i]));
        }
    }

    public void multiplyFloats(long[] a, long[] b, long[] out, int count) {
        for (int i = 0; i < count; i++) {
            out[i] = Double.doubleToRawLongBits(Double.longBitsToDouble(a[i]) * Double.longBitsToDouble(b[i]));
        }
    }

    public void divideFloats(long[] a, long[] b, long[] out, int count) {
        for (int i = 0; i < count; i++) {
            out[i] = Double.doubleToRawLongBits(Double.longBitsToDouble(a[i]) / Double.longBitsToDouble(b[i]));
        }
    }

    /** Sets the first {@code count} of {@code out} to the floats that are nearest to some integers. */
    public void toFloats(long[] integers, long[] out, int count) {
        for (int i = 0; i < count; i++) {
            out[i] = Double.doubleToRawLongBits((double) integers[i]);
        }
    }

    /** 1 or 0, with no branch to mispredict. */
    public static long lessThan(long a, long b) {
        long difference = a - b;
        return (difference ^ ((a ^ b) & (difference ^ a))) >>> 63;
    }

    /** 1 if {@code b} is greater than {@code a}, both unsigned, and with no branch to mispredict. */
    private static long borrow(long a, long b) {
        return ((~a & b) | ((~a | b) & (a - b))) >>> 63;
    }

    /** Writes {@code first} plus the place of each set bit to {@code out} from {@code at} on, and returns their end. */
    public static int listBits(long bits, int first, int[] out, int at) {
        int end = at + Long.bitCount(bits);
        long rest = bits;
        int i = at;
        // Eight at a time, past the end where there is room, so that the number of rounds is easy to predict.
        for (; i < end && i <= out.length - 8; i += 8) {
            for (int step = 0; step < 8; step++) {
                out[i + step] = first + Long.numberOfTrailingZeros(rest);
                rest &= rest - 1;
            }
        }
        for (; i < end; i++) {
            out[i] = first + Long.numberOfTrailingZeros(rest);
            rest &= rest - 1;
        }
        return end;
    }

    /** Replaces the bits of the first {@code count} floats by their sortable form. The JIT compiler vectorizes it. */
    public static void makeSortable(long[] words, int count) {
        for (int i = 0; i < count; i++) {
            words[i] = Floats.sortable(words[i]);
        }
    }

    /**
     * Cuts each float's difference from {@code origin} into a top, which is what adding {@code rounder} and taking it away leaves,
     * and a rest. Adds to {@code sums} the tops, the rests, the tops' squares, and what the whole squares have besides.
     */
    public void sumSplit(long[] words, int from, int to, double origin, double rounder, double[] sums) {
        int tail = to - (to - from) % SUM_LANES;
        sumSplit(words, tail, to, 1, origin, rounder, sums);
        for (int lane = 0; lane < SUM_LANES; lane++) {
            sumSplit(words, from + lane, tail, SUM_LANES, origin, rounder, sums);
        }
    }

    static void sumSplit(long[] words, int from, int to, int step, double origin, double rounder, double[] sums) {
        double tops = 0;
        double rests = 0;
        double topSquares = 0;
        double restSquares = 0;
        for (int i = from; i < to; i += step) {
            double value = Double.longBitsToDouble(words[i]) - origin;
            double top = (value + rounder) - rounder;
            tops += top;
            rests += value - top;
            topSquares += top * top;
            restSquares += (value - top) * (value + top);
        }
        sums[0] += tops;
        sums[1] += rests;
        sums[2] += topSquares;
        sums[3] += restSquares;
    }

    /** Replaces each of the first {@code count} words by its distance from {@code least}, shifted right, once it is clamped to the bounds. The array has a vector of slack. */
    public void toBins(long[] words, int count, long least, long greatest, int shift) {
        for (int i = 0; i < count; i++) {
            words[i] = (Math.max(least, Math.min(greatest, words[i])) - least) >>> shift;
        }
    }

    /** The sum, which the caller knows to fit. */
    public long sumInts(long[] words, int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) {
            sum += words[i];
        }
        return sum;
    }

    /** The order of addition depends on the number of values alone, so equal spans give equal bits. */
    public double sumFloats(long[] words, int from, int to) {
        if (to - from < SHORTEST_FOLD) {
            return sumInOrder(words, from, to);
        }
        double first = 0;
        double second = 0;
        double third = 0;
        double fourth = 0;
        int i = from;
        for (; i <= to - SUM_LANES; i += SUM_LANES) {
            first += Double.longBitsToDouble(words[i]);
            second += Double.longBitsToDouble(words[i + 1]);
            third += Double.longBitsToDouble(words[i + 2]);
            fourth += Double.longBitsToDouble(words[i + 3]);
        }
        return sumInOrder(words, i, to) + first + second + third + fourth;
    }

    static double sumInOrder(long[] words, int from, int to) {
        double sum = 0;
        for (int i = from; i < to; i++) {
            sum += Double.longBitsToDouble(words[i]);
        }
        return sum;
    }

    public long min(long[] words, int from, int to) {
        long min = Long.MAX_VALUE;
        for (int i = from; i < to; i++) {
            min = Math.min(min, words[i]);
        }
        return min;
    }

    public long max(long[] words, int from, int to) {
        long max = Long.MIN_VALUE;
        for (int i = from; i < to; i++) {
            max = Math.max(max, words[i]);
        }
        return max;
    }
}
