package dev.runfold.engine.storage.codec;

import com.google.common.math.LongMath;
import dev.runfold.engine.kernel.Kernels;

/**
 * Integers as {@code base + step * n}, with each n packed in the same number of bits. An instance describes one such
 * sequence, either measured for writing or opened for reading, and is reused.
 *
 * <pre>
 * header   bits 0-6: width, 0 for a constant; bit 7: a base word follows; bit 8: a step word follows (else 1);
 *          bit 11: L is 8 (else 1); bits 32-63: the base, signed, if no word has it
 * [base] [step]
 * lanes    value i is number i / L of lane i % L, lowest bits first; word w of lane l is at w * L + l
 * </pre>
 */
final class Packed {
    private static final int WIDTH_BITS = 0x7f;
    private static final int BASE_WORD = 1 << 7;
    private static final int STEP_WORD = 1 << 8;
    private static final int IN_LANES = 1 << 11;
    private static final int LANE_SHIFT = Integer.numberOfTrailingZeros(Kernels.LANES);
    /** Lanes pad up to seven words, which a list of exceptions is seldom long enough to be worth. */
    static final int LONG_LIST = 128;

    static final int MAX_HEADER_WORDS = 3;

    private final int minInLanes;
    private int shift;

    private int count;
    private int width;
    private long base;
    private long step;
    private long[] words = {};
    private int data;

    /** Writes sequences of at least {@code minInLanes} values in lanes, which unpack much faster. */
    Packed(int minInLanes) {
        this.minInLanes = minInLanes;
    }

    /** Finds the frame for {@code values[0..count)}, at least one, and returns its size in words. */
    int measure(long[] values, int count) {
        long min = values[0];
        long max = min;
        for (int i = 1; i < count; i++) {
            min = Math.min(min, values[i]);
            max = Math.max(max, values[i]);
        }
        long range = max - min;
        long divisor = range <= 0 ? 1 : range;
        for (int i = 0; i < count && divisor > 1; i++) {
            if ((values[i] - min) % divisor != 0) {
                divisor = LongMath.gcd(divisor, values[i] - min);
            }
        }
        this.count = count;
        shift = count < minInLanes ? 0 : LANE_SHIFT;
        base = min;
        step = divisor;
        width = Long.SIZE - Long.numberOfLeadingZeros(range / divisor);
        return 1 + (base == (int) base ? 0 : 1) + (step == 1 ? 0 : 1) + laneWords();
    }

    int width() {
        return width;
    }

    long base() {
        return base;
    }

    long step() {
        return step;
    }

    /** Where the lanes of the opened sequence start. */
    int data() {
        return data;
    }

    /** Widens the measured frame, if need be, so that in one lane each value lies within the 8 bytes from its first. */
    void widenForByteLoads() {
        width = width > Long.SIZE - Byte.SIZE + 1 ? Long.SIZE : width;
    }

    /** Writes the values last measured. */
    void write(long[] values, Words out) {
        boolean baseWord = base != (int) base;
        out.add(width
                | (baseWord ? BASE_WORD : base << 32)
                | (step == 1 ? 0 : STEP_WORD)
                | (shift == 0 ? 0 : IN_LANES));
        if (baseWord) {
            out.add(base);
        }
        if (step != 1) {
            out.add(step);
        }
        int at = out.addZeros(laneWords());
        long[] target = out.array();
        int lanes = 1 << shift;
        for (int lane = 0; lane < lanes && width > 0; lane++) {
            int word = at + lane;
            long bits = 0;
            int filled = 0;
            for (int i = lane; i < count; i += lanes) {
                long value = step == 1 ? values[i] - base : (values[i] - base) / step;
                bits |= value << filled;
                filled += width;
                if (filled >= Long.SIZE) {
                    target[word] = bits;
                    word += lanes;
                    filled -= Long.SIZE;
                    bits = value >>> 1 >>> (width - filled - 1);
                }
            }
            if (filled > 0) {
                target[word] = bits;
            }
        }
    }

    /** Opens the sequence at {@code at}, and returns the position after it. The array needs 8 words of slack. */
    int open(long[] words, int at, int count) {
        long header = words[at];
        int next = at + 1;
        this.words = words;
        this.count = count;
        width = (int) header & WIDTH_BITS;
        shift = (header & IN_LANES) == 0 ? 0 : LANE_SHIFT;
        base = (header & BASE_WORD) == 0 ? header >> 32 : words[next++];
        step = (header & STEP_WORD) == 0 ? 1 : words[next++];
        data = next;
        return next + laneWords();
    }

    long get(int index) {
        if (width == 0) {
            return base;
        }
        int bit = (index >>> shift) * width;
        int word = data + ((bit >>> 6) << shift) + (index & ((1 << shift) - 1));
        long bits = (words[word] >>> bit) | (words[word + (1 << shift)] << 1 << ~bit);
        return base + step * (bits & (-1L >>> -width));
    }

    /** Decodes values [from, to) to {@code out} from {@code at} on, and may overwrite up to seven words after them. */
    void decode(int from, int to, long[] out, int at, Kernels kernels) {
        if (width == 0) {
            kernels.ramp(out, at, at + to - from, base, 0);
        } else if (shift == 0) {
            decodeOneLane(from, to, out, at);
        } else {
            int firstWhole = (from + Kernels.LANES - 1) & -Kernels.LANES;
            int wholeAt = at + firstWhole - from;
            kernels.unpack(
                    words,
                    data,
                    width,
                    step == 1 ? base : 0,
                    firstWhole >>> LANE_SHIFT,
                    (to + Kernels.LANES - 1) >>> LANE_SHIFT,
                    out,
                    wholeAt);
            for (int i = wholeAt; step != 1 && i < at + to - from; i++) {
                out[i] = base + step * out[i];
            }
            for (int i = from; i < Math.min(to, firstWhole); i++) {
                out[at + i - from] = get(i);
            }
        }
    }

    private void decodeOneLane(int from, int to, long[] out, int at) {
        long[] in = words;
        long mask = -1L >>> -width;
        for (int i = at, bit = from * width; i < at + to - from; i++, bit += width) {
            int word = data + (bit >>> 6);
            out[i] = base + step * (((in[word] >>> bit) | (in[word + 1] << 1 << ~bit)) & mask);
        }
    }

    private int laneWords() {
        int positions = (count + (1 << shift) - 1) >>> shift;
        return ((positions * width + 63) >>> 6) << shift;
    }
}
