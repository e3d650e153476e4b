package dev.runfold.engine.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class KernelsTest {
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
                assertThat(simd.sumFloats(found, from, to)).isCloseTo(scalar.sumFloats(found, from, to), within(1.0));
                scalar.ramp(expected, from, to, Long.MAX_VALUE - 9, ints[0]);
                simd.ramp(found, from, to, Long.MAX_VALUE - 9, ints[0]);
                assertThat(Arrays.copyOf(found, to)).isEqualTo(Arrays.copyOf(expected, to));
            }
        }
    }
}
