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
    private static final int FEWEST_VALUES_IN_LANES = 24;

    private final Packed plain = new Packed(FEWEST_VALUES_IN_LANES);
    private final Packed differences = new Packed(Packed.LONG_LIST);
    private final long[] deltas = new long[Batch.MAX_ROWS];
    private final Breaks runs = new Breaks();
    private final Breaks outliers = new Breaks();

    void encode(long[] values, int count, Words out) {
        for (int i = 1; i < count; i++) {
            deltas[i - 1] = values[i] - values[i - 1];
        }
        long stride = likelyMajority(deltas, count - 1);
        int runWords = isCommon(stride, deltas, count - 1) ? findRuns(values, count, stride) : Integer.MAX_VALUE;
        // Long rising runs, as times make, need no rival to be measured.
        if (stride != 0 && runWords < Integer.MAX_VALUE && runs.count <= count / LONG_RUN) {
            runs.write(RUNS, stride, out);
            return;
        }
        long common = likelyMajority(values, count);
        int plainWords = plain.measure(values, count);
        int sparseWords = plainWords > HEADER_WORDS && isCommon(common, values, count)
                ? findOutliers(values, count, common)
                : Integer.MAX_VALUE;
        int best = Math.min(plainWords, Math.min(runWords, sparseWords));
        if (deltasWinClearly(count, best)) {
            writeHeader(DELTA, 0, values[0], out);
            differences.write(deltas, out);
        } else if (best == plainWords) {
            plain.write(values, out);
        } else if (best == runWords) {
            runs.write(RUNS, stride, out);
        } else {
            outliers.write(SPARSE, common, out);
        }
    }

    /** Deltas decode one by one, so they have to save a third. Their first few often show that they cannot. */
    private boolean deltasWinClearly(int count, int bestWords) {
        if (bestWords <= 2 * HEADER_WORDS) {
            return false;
        }
        differences.measure(deltas, Math.min(SAMPLES, count - 1));
        return differences.width() * (count - 1L) / Long.SIZE * 3 < bestWords * 2L
                && (HEADER_WORDS + differences.measure(deltas, count - 1)) * 3 < bestWords * 2;
    }

    private int findRuns(long[] values, int count, long stride) {
        runs.clear();
        runs.add(0, values[0]);
        for (int i = 1; i < count; i++) {
            if (deltas[i - 1] != stride && runs.add(i, values[i] - i * stride) > count / 3) {
                return Integer.MAX_VALUE;
            }
        }
        return runs.measure();
    }

    private int findOutliers(long[] values, int count, long common) {
        outliers.clear();
        for (int i = 0; i < count; i++) {
            if (values[i] != common && outliers.add(i, values[i]) > count / 3) {
                return Integer.MAX_VALUE;
            }
        }
        return outliers.count == 0 ? Integer.MAX_VALUE : outliers.measure();
    }

    /** The Boyer-Moore vote over a sample. A wrong guess only costs space. */
    private static long likelyMajority(long[] values, int count) {
        long candidate = 0;
        int lead = 0;
        for (int i = 0; i < count; i += count / SAMPLES + 1) {
            if (lead == 0) {
                candidate = values[i];
            }
            lead += values[i] == candidate ? 1 : -1;
        }
        return candidate;
    }

    /** Whether a third of the sample is this value. */
    private static boolean isCommon(long value, long[] values, int count) {
        int lead = 0;
        for (int i = 0; i < count; i += count / SAMPLES + 1) {
            lead += values[i] == value ? 2 : -1;
        }
        return lead > 0;
    }

    private static void writeHeader(int kind, int count, long word, Words out) {
        out.add(((long) count << 32) | ((long) kind << KIND_SHIFT));
        out.add(word);
    }

    /** The places where a sequence departs from its pattern, with a value for each. */
    private static final class Breaks {
        private final long[] positions = new long[Batch.MAX_ROWS];
        private final long[] values = new long[Batch.MAX_ROWS];
        private final Packed packedPositions = new Packed(Packed.LONG_LIST);
        private final Packed packedValues = new Packed(Packed.LONG_LIST);
        private int count;

        void clear() {
            count = 0;
        }

        int add(int position, long value) {
            positions[count] = position;
            values[count] = value;
            return ++count;
        }

        int measure() {
            return HEADER_WORDS + packedPositions.measure(positions, count) + packedValues.measure(values, count);
        }

        void write(int kind, long word, Words out) {
            writeHeader(kind, count, word, out);
            packedPositions.write(positions, out);
            packedValues.write(values, out);
        }
    }
}
