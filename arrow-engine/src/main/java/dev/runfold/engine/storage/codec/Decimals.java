package dev.runfold.engine.storage.codec;

/** Finds floats that are exactly an integer divided by a power of ten, as most measured values are. */
public final class Decimals {
    static final int NONE = -1;
    /** What {@link #scale} gives for a float that is no such quotient. */
    static final long INEXACT = Long.MIN_VALUE;

    private static final double[] POWERS = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14
    };
    static final int GREATEST_EXPONENT = POWERS.length - 1;

    private static final int SAMPLES = 24;
    private static final int USUAL_DIGITS = 6;
    private static final int BITS_PER_DIGIT = 4;
    private static final int BITS_PER_EXCEPTION = 80;
    /** A raw float takes about this many bits more than the integer part of a decimal does. */
    private static final int RAW_BITS = 48;

    private Decimals() {}

    static double power(int exponent) {
        return POWERS[exponent];
    }

    /** The power of ten that makes most of some floats, given as bits, integers; a large one if none does. */
    public static double likelyScale(long[] bits, int count) {
        int exponent = chooseExponent(bits, count);
        return POWERS[exponent == NONE ? USUAL_DIGITS : exponent];
    }

    /** Whether the scale is the one that {@link #likelyScale} falls back on when none fits. */
    public static boolean isGuess(double scale) {
        return scale == POWERS[USUAL_DIGITS];
    }

    /** The lowest bits of the integer that is nearest to a float times {@code scale}; any bits if that is huge. */
    public static int lowDigits(long bits, double scale) {
        return (int) Double.doubleToRawLongBits(Double.longBitsToDouble(bits) * scale + 0x1.8p52);
    }

    /** The exponent that looks cheapest on a sample of float bits, or {@link #NONE} if raw bits do. */
    static int chooseExponent(long[] bits, int count) {
        int step = count / SAMPLES + 1;
        int samples = (count + step - 1) / step;
        int best = NONE;
        int bestCost = samples * RAW_BITS;
        for (int exponent = 0; exponent < POWERS.length && samples * exponent * BITS_PER_DIGIT < bestCost; exponent++) {
            int cost = samples * exponent * BITS_PER_DIGIT;
            for (int i = 0; i < count; i += step) {
                cost += scale(bits[i], exponent) == INEXACT ? BITS_PER_EXCEPTION : 0;
            }
            if (cost < bestCost) {
                best = exponent;
                bestCost = cost;
            }
        }
        return best;
    }

    /** The integer whose quotient with 10^exponent has exactly these bits, or {@link #INEXACT}. */
    static long scale(long bits, int exponent) {
        double scaled = Math.rint(Double.longBitsToDouble(bits) * POWERS[exponent]);
        long integer = (long) scaled;
        boolean exact =
                Math.abs(scaled) < 0x1p51 && Double.doubleToRawLongBits((double) integer / POWERS[exponent]) == bits;
        return exact ? integer : INEXACT;
    }
}
