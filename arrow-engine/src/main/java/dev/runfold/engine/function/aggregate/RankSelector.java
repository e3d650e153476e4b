package dev.runfold.engine.function.aggregate;

import com.google.common.math.LongMath;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.LongArray;
import java.util.Arrays;

/**
 * Finds the words at some ranks without sorting. It counts the words into bins by their top bits, and then looks only into
 * the bins that hold a rank. The words are moved about, and none is lost.
 */
final class RankSelector {
    private static final int MIN_BITS = 4;
    private static final int MAX_BITS = 11;

    private static final int SAMPLES = 16;
    private static final int WINDOW = 1024;
    private static final int MAX_SORTED = 16;
    private static final int MIN_TO_SAMPLE = 256;

    private final Account account;
    private final Kernels kernels;
    private long[] weights = {};
    private int[] binOfRank = {};

    /** Each rank among the words that are being looked at, until it becomes the word that has it. */
    private long[] found = {};

    RankSelector(Account account, Kernels kernels) {
        this.account = account;
        this.kernels = kernels;
    }

    /**
     * The words at {@code ranks[0..count)}, which ascend, valid until the next call.
     *
     * @param stride 1, or 2 if each word of [from, to) is followed by its count
     */
    long[] select(LongArray words, int from, int to, int stride, long[] ranks, int count) {
        found = account.grow(found, count);
        binOfRank = account.grow(binOfRank, count);
        System.arraycopy(ranks, 0, found, 0, count);
        if (to - from < MIN_TO_SAMPLE || !narrowBySample(words, from, to, stride, count)) {
            narrow(words, from, to, stride, 0, count);
        }
        return found;
    }

    /**
     * Lays the bins over the range of a sample, and leaves what lies outside to the first and the last. That spares a pass, and a few
     * outliers, or floats near 0, do not crowd all other words into one bin. False if the sample's range is too small.
     */
    private boolean narrowBySample(LongArray words, int from, int to, int stride, int ranks) {
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        for (int nth = 0, step = (to - from) / stride / SAMPLES * stride; nth < SAMPLES; nth++) {
            least = Math.min(least, words.get(from + nth * step));
            greatest = Math.max(greatest, words.get(from + nth * step));
        }
        if (shift(least, greatest, to - from) == 0) {
            return false;
        }
        long margin = (greatest - least) >>> 2;
        split(
                words,
                from,
                to,
                stride,
                LongMath.saturatedSubtract(least, margin),
                LongMath.saturatedAdd(greatest, margin),
                0,
                ranks);
        return true;
    }

    private static int shift(long least, long greatest, int words) {
        int bits = Math.max(MIN_BITS, Math.min(MAX_BITS, Integer.SIZE - 2 - Integer.numberOfLeadingZeros(words)));
        return Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(greatest - least) - bits);
    }

    private void narrow(LongArray words, int from, int to, int stride, int firstRank, int endRank) {
        if (stride == 1 && to - from <= MAX_SORTED) {
            long[] few = kernels.window(MAX_SORTED);
            words.get(from, few, 0, to - from);
            Arrays.sort(few, 0, to - from);
            for (int rank = firstRank; rank < endRank; rank++) {
                found[rank] = few[(int) found[rank]];
            }
            return;
        }
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        for (int at = from; at < to; at += stride) {
            least = Math.min(least, words.get(at));
            greatest = Math.max(greatest, words.get(at));
        }
        if (least == greatest) {
            Arrays.fill(found, firstRank, endRank, least);
        } else {
            split(words, from, to, stride, least, greatest, firstRank, endRank);
        }
    }

    private void split(
            LongArray words, int from, int to, int stride, long least, long greatest, int firstRank, int endRank) {
        int shift = shift(least, greatest, to - from);
        weigh(words, from, to, stride, least, greatest, shift);
        long below = 0;
        for (int rank = firstRank, bin = 0; rank < endRank; rank++) {
            while (below + weights[bin] <= found[rank]) {
                below += weights[bin++];
            }
            binOfRank[rank] = bin;
            found[rank] = shift == 0 ? least + bin : found[rank] - below;
        }
        if (shift == 0) {
            return;
        }
        int end = moveToFront(words, from, to, stride, least, greatest, shift, firstRank, endRank);
        for (int rank = firstRank, start = from, next; rank < endRank; rank = next) {
            next = rank + 1;
            while (next < endRank && binOfRank[next] == binOfRank[rank]) {
                next++;
            }
            int middle =
                    next == endRank ? end : moveToFront(words, start, end, stride, least, greatest, shift, rank, next);
            narrow(words, start, middle, stride, rank, next);
            start = middle;
        }
    }

    /** The bins of some words, in the kernels' window. */
    private long[] binsOf(LongArray words, int from, int count, long least, long greatest, int shift) {
        long[] bins = kernels.window(count);
        words.get(from, bins, 0, count);
        kernels.toBins(bins, count, least, greatest, shift);
        return bins;
    }

    private void weigh(LongArray words, int from, int to, int stride, long least, long greatest, int shift) {
        int binCount = (int) ((greatest - least) >>> shift) + 1;
        weights = account.grow(weights, binCount);
        Arrays.fill(weights, 0, binCount, 0);
        for (int start = from; start < to; start += WINDOW) {
            int count = Math.min(WINDOW, to - start);
            long[] bins = binsOf(words, start, count, least, greatest, shift);
            if (stride == 1) {
                countBins(bins, count, weights);
            } else {
                for (int at = 0; at < count; at += 2) {
                    weights[(int) bins[at]] += words.get(start + at + 1);
                }
            }
        }
    }

    private static void countBins(long[] bins, int count, long[] counts) {
        for (int at = 0; at < count; at++) {
            counts[(int) bins[at]]++;
        }
    }

    /** Lists, in place of the bins, the places of those that are marked, and counts them. */
    private static int listMarked(long[] bins, int count, int stride, long[] marks) {
        int marked = 0;
        for (int at = 0; at < count; at += stride) {
            long mark = marks[(int) bins[at]];
            bins[marked] = at;
            marked += (int) (mark >>> 63);
        }
        return marked;
    }

    /** Moves the words in the bins of some ranks to the front, and returns their end. No count is negative, so -1 marks a bin. */
    private int moveToFront(
            LongArray words,
            int from,
            int to,
            int stride,
            long least,
            long greatest,
            int shift,
            int firstRank,
            int endRank) {
        long[] marks = weights;
        for (int rank = firstRank; rank < endRank; rank++) {
            marks[binOfRank[rank]] = -1;
        }
        int end = from;
        for (int start = from; start < to; start += WINDOW) {
            int count = Math.min(WINDOW, to - start);
            long[] places = binsOf(words, start, count, least, greatest, shift);
            int marked = stride == 1 ? listMarked(places, count, 1, marks) : listMarked(places, count, 2, marks);
            for (int nth = 0; nth < marked; nth++) {
                swap(words, start + (int) places[nth], end++);
                if (stride == 2) {
                    swap(words, start + (int) places[nth] + 1, end++);
                }
            }
        }
        for (int rank = firstRank; rank < endRank; rank++) {
            marks[binOfRank[rank]] = 0;
        }
        return end;
    }

    private static void swap(LongArray words, int a, int b) {
        long word = words.get(a);
        words.set(a, words.get(b));
        words.set(b, word);
    }
}
