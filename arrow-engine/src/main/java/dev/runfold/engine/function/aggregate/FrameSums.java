package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;

/**
 * SUM or AVG of frames, as the difference of two running sums. Those are exact, so a value that has left the frame leaves no trace:
 * each float is cut into its top bits and the rest, which are summed apart. That works unless their sizes differ by about 2^26.
 */
final class FrameSums extends FrameKernel {
    private static final int FRACTION_BITS = 52;
    /** Between these powers of two nothing overflows, and no bit is lost to a subnormal number. */
    private static final int MAX_EXPONENT = 900;

    private final boolean averages;
    private final Kernels kernels;
    private long[] sums = {};
    private long[] rests = {};

    FrameSums(boolean averages, Accumulator.Context context) {
        super(context.account());
        this.averages = averages;
        kernels = context.kernels();
    }

    @Override
    boolean fill(ColumnVector values, int[] starts, int[] ends, ColumnVector out) {
        boolean floats = values.type() == DataType.FLOAT;
        long[] words = kernels.load(values.words(), values.size());
        sums = account.grow(sums, values.size() + 1L);
        if (!(floats ? addFloats(words, values.size()) : addIntegers(words, values.size()))) {
            return false;
        }
        LongArray answers = out.words();
        for (int frame = 0; frame < out.size(); frame++) {
            int start = starts[frame];
            int end = ends[frame];
            int count = present(start, end);
            if (count == 0) {
                out.setNull(frame);
            } else if (floats || averages) {
                double sum = floats
                        ? difference(sums, start, end) + difference(rests, start, end)
                        : (double) (sums[end] - sums[start]);
                answers.set(frame, Double.doubleToRawLongBits(averages ? sum / count : sum));
            } else {
                answers.set(frame, sums[end] - sums[start]);
            }
        }
        return true;
    }

    private boolean addIntegers(long[] words, int count) {
        long sum = 0;
        for (int row = 0; row < count; row++) {
            sum += words[row];
            sums[row + 1] = sum;
        }
        return IntSums.areNarrow(words, count, kernels);
    }

    private boolean addFloats(long[] words, int count) {
        long greatest = 0;
        long least = Long.MAX_VALUE;
        for (int row = 0; row < count; row++) {
            greatest = Math.max(greatest, words[row] & Long.MAX_VALUE);
            // A zero wraps round to the greatest long.
            least = Math.min(least, (words[row] - 1) & Long.MAX_VALUE);
        }
        int high = greatest == 0 ? 0 : Math.getExponent(Double.longBitsToDouble(greatest)) + 1;
        int low = greatest == 0 ? 0 : Math.getExponent(Double.longBitsToDouble(least + 1)) - FRACTION_BITS;
        // So many numbers of this many bits add up within the bits of a float.
        int bits = FRACTION_BITS - (Integer.SIZE - Integer.numberOfLeadingZeros(count));
        if (high > MAX_EXPONENT || low < -MAX_EXPONENT || high - low > 2 * bits) {
            return false;
        }
        double rounder = Math.scalb(1.5, high - Math.min(bits, FRACTION_BITS - 2) + FRACTION_BITS);
        rests = account.grow(rests, count + 1L);
        double tops = 0;
        double rest = 0;
        for (int row = 0; row < count; row++) {
            double value = Double.longBitsToDouble(words[row]);
            double top = (value + rounder) - rounder;
            tops += top;
            rest += value - top;
            sums[row + 1] = Double.doubleToRawLongBits(tops);
            rests[row + 1] = Double.doubleToRawLongBits(rest);
        }
        return true;
    }

    private static double difference(long[] running, int start, int end) {
        return Double.longBitsToDouble(running[end]) - Double.longBitsToDouble(running[start]);
    }
}
