package dev.runfold.engine.expr;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.Validity;
import java.util.Arrays;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** Some rows of a batch, as a bit for each, so that conditions and nulls combine 64 rows at a time. Reused. */
public final class Selection {
    static final int[] FIRST_ROWS = IntStream.range(0, Batch.MAX_ROWS).toArray();
    /** A loop over all rows beats one over the selected ones once these are one in so many. */
    private static final int DENSE = 6;
    /** Copying the rows between gaps beats listing them once a gap comes only every so many. */
    private static final int ROWS_PER_GAP = 12;

    private final Account account;
    /** The bits past the batch's rows are clear, in a word more than those need. */
    private long[] bits = {};

    private int size;
    private int count;
    private int[] list = {};
    private boolean isListed;
    /** For each word, the selected rows before it. */
    private int[] ranks = {};

    private boolean isRanked;

    public Selection(Account account) {
        this.account = account;
    }

    /** The number of rows in the batch. */
    public int size() {
        return size;
    }

    /** How many of them are selected. */
    public int count() {
        return count;
    }

    public boolean isAll() {
        return count == size;
    }

    boolean isDense() {
        return count > (size - 1) / DENSE;
    }

    /** The bits of the 64 rows from {@code from} on, which is a multiple of that. */
    long bits(int from) {
        return bits[from >>> 6];
    }

    /** The first {@link #count} elements are the selected rows, ascending. Never to be written. */
    public int[] list() {
        if (isAll() && size <= FIRST_ROWS.length) {
            return FIRST_ROWS;
        } else if (!isListed) {
            isListed = true;
            list = account.grow(list, count + (long) Kernels.LANES);
            for (int from = 0, listed = 0; from < size; from += Long.SIZE) {
                listed = Kernels.listBits(bits(from), from, list, listed);
            }
        }
        return list;
    }

    /** How many selected rows lie before this one, which may be the batch's end. */
    public int rank(int row) {
        if (!isRanked) {
            countRanks();
        }
        return ranks[row >>> 6] + Long.bitCount(bits[row >>> 6] & ~(-1L << row));
    }

    public void selectAll(int rows) {
        resize(rows, rows);
        Arrays.fill(bits, 0, rows >>> 6, -1);
        bits[rows >>> 6] = ~(-1L << rows);
    }

    /** Becomes the ascending rows that {@code choice} lists in an array, and counts. */
    public void select(int rows, ToIntFunction<int[]> choice) {
        list = account.grow(list, rows);
        resize(rows, choice.applyAsInt(list));
        setFromList();
    }

    /** Becomes the first row of another selection, which has one. */
    void selectFirst(Selection other) {
        int from = 0;
        while (other.bits(from) == 0) {
            from += Long.SIZE;
        }
        resize(other.size, 1);
        Arrays.fill(bits, 0, words(), 0);
        bits[from >>> 6] = Long.lowestOneBit(other.bits(from));
    }

    public void set(Selection other) {
        resize(other.size, other.count);
        System.arraycopy(other.bits, 0, bits, 0, words());
    }

    /** Of the 64 rows from {@code from} on, a multiple of that, keeps only those with a bit in {@code kept}. */
    public void keep(int from, long kept) {
        long before = bits(from);
        bits[from >>> 6] = before & kept;
        count -= Long.bitCount(before & ~kept);
        isListed = false;
        isRanked = false;
    }

    void clear() {
        resize(size, 0);
        Arrays.fill(bits, 0, words(), 0);
    }

    void remove(Selection other) {
        for (int from = 0; from < size; from += Long.SIZE) {
            keep(from, ~other.bits(from));
        }
    }

    /** Keeps the nth selected row only if {@code chosen} has row n. Not all rows are selected. */
    public void keepNth(Selection chosen) {
        int[] rows = list();
        int[] places = chosen.list();
        for (int i = 0; i < chosen.count; i++) {
            rows[i] = rows[places[i]];
        }
        resize(size, chosen.count);
        setFromList();
    }

    /** Keeps the rows that are null in a vector, or those that are not. */
    void keepByNullness(ColumnVector values, boolean wanted) {
        if (values.hasNulls()) {
            Validity validity = values.validity();
            for (int from = 0; from < size; from += Long.SIZE) {
                keep(from, validity.nulls(from, Math.min(Long.SIZE, size - from)) ^ (wanted ? 0 : -1));
            }
        } else if (wanted) {
            clear();
        }
    }

    /** Makes the selected rows of a vector null. */
    void setNulls(ColumnVector out) {
        for (int from = 0; from < size && count > 0; from += Long.SIZE) {
            out.addNulls(from, bits(from));
        }
    }

    /** Moves the selected ones of some words, one for each row, to the front. */
    public void compact(long[] words) {
        if (hasFewGaps()) {
            closeGaps(words);
            return;
        }
        int[] rows = list();
        for (int i = 0; i < count; i++) {
            words[i] = words[rows[i]];
        }
    }

    /** Makes {@code out} the selected rows of a vector, whose dictionary it shares. */
    public void gather(ColumnVector values, ColumnVector out, Kernels kernels) {
        if (!hasFewGaps() || hasNullOf(values)) {
            out.gather(values, list(), 0, count);
            return;
        }
        long[] words = kernels.load(values.words(), size);
        closeGaps(words);
        out.reset(count).set(0, words, 0, count);
        out.shareDictionary(values);
    }

    private boolean hasFewGaps() {
        return size - count <= size / ROWS_PER_GAP;
    }

    private void closeGaps(long[] words) {
        int at = 0;
        int start = 0;
        for (int from = 0; start < size; from += Long.SIZE) {
            // The bit after the last row is clear, and ends the last stretch.
            for (long gaps = ~bits(from); gaps != 0 && start < size; gaps &= gaps - 1) {
                int gap = from + Long.numberOfTrailingZeros(gaps);
                System.arraycopy(words, start, words, at, gap - start);
                at += gap - start;
                start = gap + 1;
            }
        }
    }

    private boolean hasNullOf(ColumnVector values) {
        long nulls = 0;
        for (int from = 0; from < size && values.hasNulls(); from += Long.SIZE) {
            nulls |= bits(from) & values.validity().nulls(from, Math.min(Long.SIZE, size - from));
        }
        return nulls != 0;
    }

    private void countRanks() {
        isRanked = true;
        ranks = account.grow(ranks, words());
        for (int word = 0, before = 0; word < words(); before += Long.bitCount(bits[word++])) {
            ranks[word] = before;
        }
    }

    private void setFromList() {
        Arrays.fill(bits, 0, words(), 0);
        for (int i = 0; i < count; i++) {
            bits[list[i] >>> 6] |= 1L << list[i];
        }
        isListed = true;
    }

    private void resize(int rows, int selected) {
        size = rows;
        count = selected;
        isListed = false;
        isRanked = false;
        bits = account.grow(bits, words());
    }

    private int words() {
        return (size >>> 6) + 1;
    }
}
