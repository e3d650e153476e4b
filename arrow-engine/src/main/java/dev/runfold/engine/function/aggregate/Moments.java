package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The count, sum and sum of squares of one group's values while it is worked on. It sums each value's difference from the
 * first value. The differences are exact, even between large integers, and the sums have about 106 bits, of which taking out
 * the mean costs no more than the count has. So equal values give exactly 0, and the way in which the rows were split and
 * merged stays far below the answer's last bit. A value that is not finite makes the sums NaN, and they stay so.
 */
final class Moments {
    // The words of the state, which are also the columns of its partial. All are 0 for no values.
    private static final int COUNT = 0;
    private static final int ORIGIN = 1;
    private static final int SHRINKS = 2;
    private static final int SUM = 3;
    private static final int SQUARES = 5;
    static final int WORDS = 7;

    /** This many squares of 20 bits fit the 53 bits of a float. */
    private static final int MAX_AT_ONCE = 1 << 13;

    private static final int MIN_AT_ONCE = 16;

    /** Differences are multiplied by 2 to this power, 0 or its negative, so that their squares neither vanish nor overflow. */
    private static final int STEP = 600;

    private static final double[] SCALES = {0x1p600, 1, 0x1p-600};
    private static final double LARGEST_SCALED = 0x1p400;

    final DoubleDouble sum = new DoubleDouble();
    final DoubleDouble squares = new DoubleDouble();

    /** The last value that was added, or the origin of the last state that was aligned, less this origin. */
    final DoubleDouble difference = new DoubleDouble();

    long count;
    private final double[] splitSums = new double[4];
    private final boolean integers;
    private final int first;

    /** The word of the first value. */
    private long origin;

    /** The place of its scale in {@link #SCALES}. */
    private int shrinks;
    /** Adding this to a difference of the last {@link #setTo}, and taking it away again, leaves the top bits. */
    private double rounder;

    /** The moments start at word {@code first} of a state. */
    Moments(DataType type, int first) {
        integers = type == DataType.INT;
        this.first = first;
    }

    static List<PartialField> partialFields(DataType type) {
        List<PartialField> fields = new ArrayList<>();
        fields.add(new PartialField(Role.COUNT, DataType.INT));
        fields.add(new PartialField(Role.STATE, type));
        fields.add(new PartialField(Role.STATE, DataType.INT));
        fields.addAll(Collections.nCopies(WORDS - SUM, new PartialField(Role.TOTAL, DataType.FLOAT)));
        return fields;
    }

    void load(LongArray[] words, int at) {
        count = words[first + COUNT].get(at);
        origin = words[first + ORIGIN].get(at);
        shrinks = (int) words[first + SHRINKS].get(at);
        sum.load(words, first + SUM, at);
        squares.load(words, first + SQUARES, at);
    }

    void store(LongArray[] words, int at) {
        words[first + COUNT].set(at, count);
        words[first + ORIGIN].set(at, origin);
        words[first + SHRINKS].set(at, shrinks);
        sum.store(words, first + SUM, at);
        squares.store(words, first + SQUARES, at);
    }

    /** The power of two by which differences are multiplied. */
    int exponent() {
        return STEP - STEP * shrinks;
    }

    void add(long word) {
        origin = count++ == 0 ? word : origin;
        findDifference(word);
        sum.add(difference.high, difference.low);
        squares.addProduct(difference, difference);
    }

    /**
     * Becomes the state of some values in far less time than adding each takes; false if they
     * are too many or few, or too large or small, for that. Each difference is cut into its top 20 bits, whose sums and squares add up exactly,
     * and a rest whose rounding does not show. If it returns true, it may have overwritten the words.
     */
    boolean setTo(long[] words, int from, int to, Kernels kernels) {
        if (to - from < MIN_AT_ONCE || to - from > MAX_AT_ONCE) {
            return false;
        }
        long least = kernels.min(words, from, to);
        long greatest = kernels.max(words, from, to);
        boolean oneSign = (least ^ greatest) >= 0;
        if (!integers) {
            // The bits of floats of one sign order as their magnitudes.
            least &= Long.MAX_VALUE;
            greatest &= Long.MAX_VALUE;
            for (int at = from; at < to && !oneSign; at++) {
                greatest = Math.max(greatest, words[at] & Long.MAX_VALUE);
            }
        }
        // Floats within a factor of two differ exactly. Others are so far apart that 0 is as good an origin.
        boolean close = oneSign && Double.longBitsToDouble(greatest) <= 2 * Double.longBitsToDouble(least);
        origin = integers || close ? words[from] : 0;
        double widest = integers
                ? (greatest - least < 0 ? Double.POSITIVE_INFINITY : (double) (greatest - least))
                : Double.longBitsToDouble(greatest) - (close ? Double.longBitsToDouble(least) : 0);
        if (!(widest < (integers ? 0x1p52 : 0x1p200) && (widest > 0x1p-200 || widest == 0))) {
            return false;
        }
        count = (long) to - from;
        shrinks = widest == 0 ? 0 : 1;
        for (int at = from; at < to && integers; at++) {
            words[at] = Double.doubleToRawLongBits((double) (words[at] - origin));
        }
        rounder = Math.scalb(1.5, Math.getExponent(widest) + 1 + 52 - 20);
        Arrays.fill(splitSums, 0);
        kernels.sumSplit(words, from, to, splitOrigin(), rounder, splitSums);
        sum.setSum(splitSums[0], splitSums[1]);
        squares.setSum(splitSums[2], splitSums[3]);
        return true;
    }

    /** Sets {@code products} to the sum of the products of the differences, once both are {@link #setTo} these words. */
    void sumProducts(long[] words, Moments other, long[] otherWords, int from, int to, DoubleDouble products) {
        double tops = 0;
        double rests = 0;
        double own = splitOrigin();
        double others = other.splitOrigin();
        for (int at = from; at < to; at++) {
            double left = Double.longBitsToDouble(words[at]) - own;
            double right = Double.longBitsToDouble(otherWords[at]) - others;
            double leftTop = (left + rounder) - rounder;
            double rightTop = (right + other.rounder) - other.rounder;
            tops += leftTop * rightTop;
            rests += (left - leftTop) * right + leftTop * (right - rightTop);
        }
        products.setSum(tops, rests);
    }

    /** The origin for the split: 0 for integers, which have been replaced by their differences already. */
    private double splitOrigin() {
        return integers ? 0 : Double.longBitsToDouble(origin);
    }

    /** The first half of a merge: gives both one scale, and finds the difference between their origins. */
    void align(Moments other) {
        origin = count == 0 ? other.origin : origin;
        shrinkTo(other.shrinks);
        findDifference(other.origin);
        other.shrinkTo(shrinks);
    }

    /** Adds the values of an aligned state, whose sum becomes that of their differences from this origin. */
    void absorb(Moments other) {
        count += other.count;
        // With d the difference between the origins, the new sum is s + n d, and the new squares are q + d s + d (s + n
        // d).
        squares.add(other.squares.high, other.squares.low);
        squares.addProduct(difference, other.sum);
        other.sum.addProduct(difference, (double) other.count, 0);
        squares.addProduct(difference, other.sum);
        sum.add(other.sum.high, other.sum.low);
    }

    /** Makes the squares those of the differences from the mean, and {@link #difference} the origin less the mean. */
    void center() {
        difference.setSum(-sum.high, -sum.low);
        difference.divide((double) count);
        squares.addProduct(difference, sum);
    }

    /** The mean. Call {@link #center} first. */
    double mean() {
        return (integers ? (double) origin : Double.longBitsToDouble(origin))
                - Math.scalb(difference.high, -exponent());
    }

    /** The sum of the squared differences from the mean. Call {@link #center} first. */
    double sumOfSquares() {
        return Math.scalb(squares.high, -2 * exponent());
    }

    /** Sets {@link #difference} to a value less the origin, at a scale that can take it. */
    private void findDifference(long word) {
        // Two doubles whose exact sum is the difference.
        double left = integers ? (double) ((word >> 32) - (origin >> 32)) * 0x1p32 : Double.longBitsToDouble(word);
        double right =
                integers ? (double) ((word & 0xffffffffL) - (origin & 0xffffffffL)) : -Double.longBitsToDouble(origin);
        double size = Math.abs(left + right);
        while (size * SCALES[shrinks] > LARGEST_SCALED && shrinks < SCALES.length - 1) {
            shrinkTo(shrinks + 1);
        }
        // Equal values may be too large to scale.
        double factor = size == 0 ? 0 : SCALES[shrinks];
        difference.setSum(left * factor, right * factor);
    }

    private void shrinkTo(int wanted) {
        for (; shrinks < wanted; shrinks++) {
            sum.scale(-STEP);
            squares.scale(-2 * STEP);
        }
    }
}
