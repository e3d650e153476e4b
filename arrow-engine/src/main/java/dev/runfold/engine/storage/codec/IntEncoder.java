package dev.runfold.engine.storage.codec;

import dev.runfold.memory.Batch;

/**
 * Writes a sequence of integers in whichever encoding is smallest. All arithmetic wraps.
 *
 * <pre>
 * packed   a {@link Packed} sequence, whose header leaves bits 9-10 zero
 * others   a header (bits 9-10: kind; bits 32-63: n), then one word w, then:
 *   runs     n run starts and n offsets, both packed; value i is its run's offset + i * w. A stride w of 0 is
 *            run-length encoding; any other covers regular times with gaps and late points
 *   sparse   n positions and n values, both packed; every other value is w
 *   delta    the differences between neighbours, packed; w is the first value
 * </pre>
 */
final class IntEncoder {
    static final int KIND_SHIFT = 9;
    static final int PACKED = 0;
    static final int RUNS = 1;
    static final int SPARSE = 2;
    static final int DELTA = 3;

    private static final int SAMPLES = 15;
    private static final int HEADER_WORDS = 2;
    private static final int LONG_RUN = 16;
    private static final int MIN_VALUES_IN_LANES = 24;
    private static final int UNFIT = Integer.MAX_VALUE;

    /** Of two encodings that cost the same, the later one is taken. */
    private final Encoding[] encodings = {new Runs(), new Sparse(), new Plain(), new Delta()};

    /** One encoding. All are called from one site, so that the JIT compiles each alone; inlined together they take it a second. */
    private interface Encoding {
        /** About the words needed, or any number over {@code toBeat} if it is more than that. */
        int cost(long[] values, int count, int toBeat);

        /** Writes the values whose cost was last asked for. */
        void write(long[] values, Words out);
    }

    void encode(long[] values, int count, Words out) {
        Encoding best = encodings[0];
        int least = UNFIT;
        for (int i = 0; i < encodings.length && least > 0; i++) {
            int cost = encodings[i].cost(values, count, least);
            if (cost <= least) {
                best = encodings[i];
                least = cost;
            }
        }
        best.write(values, out);
    }

    private static void writeHeader(int kind, int count, long word, Words out) {
        out.add(((long) count << 32) | ((long) kind << KIND_SHIFT));
        out.add(word);
    }

    private static final class Plain implements Encoding {
        private final Packed packed = new Packed(MIN_VALUES_IN_LANES);

        @Override
        public int cost(long[] values, int count, int toBeat) {
            return packed.measure(values, count);
        }

        @Override
        public void write(long[] values, Words out) {
            packed.write(values, out);
        }
    }

    /** Deltas decode one by one, so they have to save a third. Their first few often show that they cannot. */
    private static final class Delta implements Encoding {
        private final Packed packed = new Packed(Packed.LONG_LIST);
        private final long[] deltas = new long[Batch.MAX_ROWS];

        @Override
        public int cost(long[] values, int count, int toBeat) {
            if (toBeat <= 2 * HEADER_WORDS) {
                return UNFIT;
            }
            measure(values, Math.min(SAMPLES, count - 1));
            return packed.width() * (count - 1L) / Long.SIZE * 3 < toBeat * 2L
                    ? (HEADER_WORDS + measure(values, count - 1)) * 3 / 2 + 1
                    : UNFIT;
        }

        @Override
        public void write(long[] values, Words out) {
            writeHeader(DELTA, 0, values[0], out);
            packed.write(deltas, out);
        }

        private int measure(long[] values, int count) {
            for (int i = 0; i < count; i++) {
                deltas[i] = values[i + 1] - values[i];
            }
            return packed.measure(deltas, count);
        }
    }

    private static final class Runs extends Breaks {
        Runs() {
            super(RUNS);
        }

        @Override
        public int cost(long[] values, int count, int toBeat) {
            int samples = 0;
            for (int i = 1; i < count; i += (count - 1) / SAMPLES + 1) {
                sample[samples++] = values[i] - values[i - 1];
            }
            if (!findPattern(samples)) {
                return UNFIT;
            }
            long stride = pattern;
            int[] starts = positions;
            int found = 1;
            starts[0] = 0;
            for (int i = 1; i < count; i++) {
                starts[found] = i;
                found += isNotZero(values[i] - values[i - 1] - stride);
            }
            if (found > Math.max(1, count / 3)) {
                return UNFIT;
            }
            int words = measure(values, found, stride);
            // Long rising runs, as times make, count as free, so that no other encoding has to be measured.
            return stride != 0 && found <= count / LONG_RUN ? 0 : words;
        }
    }

    private static final class Sparse extends Breaks {
        Sparse() {
            super(SPARSE);
        }

        @Override
        public int cost(long[] values, int count, int toBeat) {
            int samples = 0;
            for (int i = 0; i < count; i += count / SAMPLES + 1) {
                sample[samples++] = values[i];
            }
            if (!findPattern(samples)) {
                return UNFIT;
            }
            long common = pattern;
            int[] others = positions;
            int found = 0;
            for (int i = 0; i < count; i++) {
                others[found] = i;
                found += isNotZero(values[i] - common);
            }
            return found == 0 || found > count / 3 ? UNFIT : measure(values, found, 0);
        }
    }

    /** A pattern, and the places where a sequence departs from it, with a value for each. */
    private abstract static class Breaks implements Encoding {
        final long[] sample = new long[SAMPLES];
        final int[] positions = new int[Batch.MAX_ROWS];
        long pattern;
        private int breaks;
        private final int kind;
        private final long[][] positionsAndValues = new long[2][Batch.MAX_ROWS];
        private final Packed[] packed = {new Packed(Packed.LONG_LIST), new Packed(Packed.LONG_LIST)};

        Breaks(int kind) {
            this.kind = kind;
        }

        /** Takes the Boyer-Moore vote of the sample; false unless a third has that value. A wrong guess costs space. */
        boolean findPattern(int samples) {
            for (int i = 0, lead = 0; i < samples; i++) {
                pattern = lead == 0 ? sample[i] : pattern;
                lead += sample[i] == pattern ? 1 : -1;
            }
            int votes = 0;
            for (int i = 0; i < samples; i++) {
                votes += sample[i] == pattern ? 1 : 0;
            }
            return 3 * votes > samples;
        }

        /** 1 or 0, with no branch: breaks come at random. */
        static int isNotZero(long word) {
            return (int) ((word | -word) >>> 63);
        }

        /** The words needed for the first {@code count} positions, each with its value less so many strides. */
        int measure(long[] values, int count, long stride) {
            breaks = count;
            for (int i = 0; i < count; i++) {
                positionsAndValues[0][i] = positions[i];
                positionsAndValues[1][i] = values[positions[i]] - positions[i] * stride;
            }
            int words = HEADER_WORDS;
            for (int list = 0; list < packed.length; list++) {
                words += packed[list].measure(positionsAndValues[list], breaks);
            }
            return words;
        }

        @Override
        public void write(long[] values, Words out) {
            writeHeader(kind, breaks, pattern, out);
            for (int list = 0; list < packed.length; list++) {
                packed[list].write(positionsAndValues[list], out);
            }
        }
    }
}
