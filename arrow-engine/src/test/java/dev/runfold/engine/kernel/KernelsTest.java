package dev.runfold.engine.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Range;
import dev.runfold.memory.Floats;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KernelsTest {
    static {
        WarmUp.skip();
    }

    private final Kernels scalar = Kernels.create(false);
    private final Kernels simd = Kernels.create(true);
    private final Random random = new Random(3);

    @Test
    void theVectorKernelsAreInUse() {
        assertThat(simd.getClass().getSimpleName()).isEqualTo("SimdKernels");
    }

    @Test
    void unpackingAgreesAtEveryWidth() {
        long[] packed = random.longs(600).toArray();
        for (int width = 1; width <= 64; width++) {
            long[] expected = new long[600];
            long[] found = new long[600];
            int from = random.nextInt(30);
            scalar.unpack(packed, 3, width, -5, from, 64, expected, 2);
            simd.unpack(packed, 3, width, -5, from, 64, found, 2);
            assertThat(found).isEqualTo(expected);
        }
    }

    @Test
    void rangesHoldJustTheValuesThatCompareSo() {
        double[] floats = {
            -1 / 0.0, -2.5, -Double.MIN_VALUE, -0.0, 0.0, 1, 2.5, 1 / 0.0, Double.NaN, Double.longBitsToDouble(-1)
        };
        long[] ints = {Long.MIN_VALUE, -7, -1, 0, 1, 7, Long.MAX_VALUE};
        for (int round = 0; round < 2000; round++) {
            boolean isFloat = round % 2 == 0;
            long[] words = random.ints(70, 0, isFloat ? floats.length : ints.length)
                    .mapToLong(at -> isFloat ? Double.doubleToRawLongBits(floats[at]) : ints[at])
                    .toArray();
            long low = random.nextBoolean()
                    ? Long.MIN_VALUE
                    : isFloat
                            ? Floats.sortable(Double.doubleToLongBits(floats[random.nextInt(4)]))
                            : ints[random.nextInt(4)];
            long high = random.nextBoolean()
                    ? Long.MAX_VALUE
                    : isFloat
                            ? Floats.sortable(Double.doubleToLongBits(floats[3 + random.nextInt(5)]))
                            : ints[3 + random.nextInt(4)];
            int from = random.nextInt(6);
            int count = 1 + random.nextInt(64);
            int[] expected = IntStream.range(from, from + count)
                    .filter(at -> Range.closed(low, high).contains(isFloat ? Floats.sortable(words[at]) : words[at]))
                    .toArray();
            for (Kernels kernels : List.of(scalar, simd)) {
                long bits = isFloat
                        ? kernels.floatsWithin(words, from, count, low, high)
                        : kernels.within(words, from, count, low, high);
                int[] found = new int[count];
                int listed = Kernels.listBits(bits, from, found, 0);
                assertThat(Arrays.copyOf(found, listed)).isEqualTo(expected);
            }
        }
    }

    @Test
    void binsAgreeAndClampWhatLiesOutside() {
        for (Kernels kernels : List.of(scalar, simd)) {
            long[] words = Arrays.copyOf(new long[] {Long.MIN_VALUE, -9, -8, -5, -4, 0, 7, 8, Long.MAX_VALUE}, 17);
            kernels.toBins(words, 9, -8, 7, 2);
            assertThat(words).startsWith(0, 0, 0, 0, 1, 2, 3, 3, 3);
        }
    }

    @Test
    void foldsAgreeOnEverySpan() {
        long[] ints = random.longs(80, -(1L << 51) + 1, 1L << 51).toArray();
        for (int from = 0; from < 10; from++) {
            for (int to = from; to <= ints.length; to++) {
                assertThat(simd.sumInts(ints, from, to)).isEqualTo(scalar.sumInts(ints, from, to));
                assertThat(simd.min(ints, from, to)).isEqualTo(scalar.min(ints, from, to));
                assertThat(simd.max(ints, from, to)).isEqualTo(scalar.max(ints, from, to));
                long[] expected = ints.clone();
                long[] found = ints.clone();
                scalar.divideToFloats(expected, from, to, 1000);
                simd.divideToFloats(found, from, to, 1000);
                assertThat(Arrays.copyOf(found, to)).isEqualTo(Arrays.copyOf(expected, to));
                assertThat(simd.sumFloats(found, from, to)).isEqualTo(scalar.sumFloats(found, from, to));
                double[] plain = new double[4];
                double[] inLanes = new double[4];
                scalar.sumSplit(found, from, to, 0, 0x1.8p74, plain);
                simd.sumSplit(found, from, to, 0, 0x1.8p74, inLanes);
                assertThat(inLanes).containsExactly(plain);
                scalar.ramp(expected, from, to, Long.MAX_VALUE - 9, ints[0]);
                simd.ramp(found, from, to, Long.MAX_VALUE - 9, ints[0]);
                assertThat(Arrays.copyOf(found, to)).isEqualTo(Arrays.copyOf(expected, to));
            }
        }
    }
}
