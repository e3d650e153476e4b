package dev.runfold.engine.kernel;

import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** The kernels on the Vector API. They load only from arrays, the one form that JDK 17 and later JDKs share. */
final class SimdKernels extends Kernels {
    private static final VectorSpecies<Long> LONGS =
            LongVector.SPECIES_PREFERRED.length() > LANES ? LongVector.SPECIES_512 : LongVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Double> DOUBLES = LONGS.withLanes(double.class);
    private static final int STEP = LONGS.length();
    /** Below this a reduction across lanes costs more than it saves. */
    private static final int SHORTEST_FOLD = 2 * STEP;
    /** 1.5 * 2^52: adding a small integer to its bits adds that to its value, which converts without AVX-512. */
    private static final double MAGIC = 0x1.8p52;

    private static final long[] LANE_NUMBERS = {0, 1, 2, 3, 4, 5, 6, 7};

    private final double[] laneSums = new double[STEP];

    @Override
    Kernels another() {
        // Without real vectors the API is emulated, and far slower than plain loops.
        return STEP > 1 ? new SimdKernels() : new Kernels();
    }

    @Override
    public void unpack(long[] in, int inAt, int width, long base, int from, int to, long[] out, int outAt) {
        long mask = -1L >>> (Long.SIZE - width);
        for (int position = from; position < to; position++) {
            int bit = position * width;
            int word = inAt + (bit >>> 6) * LANES;
            int target = outAt + (position - from) * LANES;
            for (int lane = 0; lane < LANES; lane += STEP) {
                LongVector low = LongVector.fromArray(LONGS, in, word + lane).lanewise(VectorOperators.LSHR, bit & 63);
                LongVector high = LongVector.fromArray(LONGS, in, word + lane + LANES);
                low.or(high.add(high).lanewise(VectorOperators.LSHL, ~bit & 63))
                        .and(mask)
                        .add(base)
                        .intoArray(out, target + lane);
            }
        }
    }

    @Override
    public void ramp(long[] out, int from, int to, long first, long stride) {
        int i = from;
        if (to - from >= STEP) {
            LongVector steps = LongVector.fromArray(LONGS, LANE_NUMBERS, 0).mul(stride);
            for (; i <= to - STEP; i += STEP) {
                steps.add(first + (i - from) * stride).intoArray(out, i);
            }
        }
        super.ramp(out, i, to, first + (i - from) * stride, stride);
    }

    @Override
    public void divideToFloats(long[] words, int from, int to, double divisor) {
        int i = from;
        for (; i <= to - STEP; i += STEP) {
            LongVector.fromArray(LONGS, words, i)
                    .add(Double.doubleToRawLongBits(MAGIC))
                    .reinterpretAsDoubles()
                    .sub(MAGIC)
                    .div(divisor)
                    .reinterpretAsLongs()
                    .intoArray(words, i);
        }
        super.divideToFloats(words, i, to, divisor);
    }

    @Override
    public long sumInts(long[] words, int from, int to) {
        if (to - from < SHORTEST_FOLD) {
            return super.sumInts(words, from, to);
        }
        LongVector sums = LongVector.zero(LONGS);
        int i = from;
        for (; i <= to - STEP; i += STEP) {
            sums = sums.add(LongVector.fromArray(LONGS, words, i));
        }
        return sums.reduceLanes(VectorOperators.ADD) + super.sumInts(words, i, to);
    }

    @Override
    public double sumFloats(long[] words, int from, int to) {
        if (to - from < SHORTEST_FOLD) {
            return super.sumFloats(words, from, to);
        }
        DoubleVector sums = DoubleVector.zero(DOUBLES);
        int i = from;
        for (; i <= to - STEP; i += STEP) {
            sums = sums.add(LongVector.fromArray(LONGS, words, i).reinterpretAsDoubles());
        }
        // reduceLanes may add in any order, and so round differently once it is compiled.
        sums.intoArray(laneSums, 0);
        double sum = super.sumFloats(words, i, to);
        for (int lane = 0; lane < STEP; lane++) {
            sum += laneSums[lane];
        }
        return sum;
    }

    @Override
    public long min(long[] words, int from, int to) {
        if (to - from < SHORTEST_FOLD) {
            return super.min(words, from, to);
        }
        LongVector least = LongVector.fromArray(LONGS, words, to - STEP);
        for (int i = from; i < to - STEP; i += STEP) {
            least = least.min(LongVector.fromArray(LONGS, words, i));
        }
        return least.reduceLanes(VectorOperators.MIN);
    }

    @Override
    public long max(long[] words, int from, int to) {
        if (to - from < SHORTEST_FOLD) {
            return super.max(words, from, to);
        }
        LongVector greatest = LongVector.fromArray(LONGS, words, to - STEP);
        for (int i = from; i < to - STEP; i += STEP) {
            greatest = greatest.max(LongVector.fromArray(LONGS, words, i));
        }
        return greatest.reduceLanes(VectorOperators.MAX);
    }
}
