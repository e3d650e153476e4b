package dev.runfold.engine.exec.sort;

import com.google.common.math.IntMath;
import dev.runfold.engine.expr.RowOrder;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.BudgetExceededException;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.LongRuns;
import dev.runfold.memory.Permutations;
import dev.runfold.memory.RowSorter;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.function.IntBinaryOperator;
import java.util.function.Supplier;

/**
 * A stable sort of row numbers. It radix-sorts by 32 bits of a key's {@link RowOrder#prefixes prefix}, and sorts the
 * rows that tie by the bits, bytes or key that come next. A small batch is compared instead.
 */
final class RadixSorter {
    /** The memory that sorting takes for each row: its number, two entries, and half a number to merge by. */
    static final int BYTES_PER_ROW = 22;

    private static final int MIN_RADIX_ROWS = 96;
    private static final int MAX_DIGIT_BITS = 11;
    private static final int MAX_PREFIX_BYTES = 64;
    private static final int MIN_FETCHED_ROWS = 1 << 14;
    private static final int FETCHED_ROWS = 256;
    private static final int COMPARISONS_PER_CHECKPOINT = 1 << 16;

    private final RowOrder order;
    private final Account account;
    private final Supplier<Account> scratch;
    private final RowSorter mergeSort;
    private final Runnable checkpoint;
    private final IntBinaryOperator comparator = this::compare;
    private ColumnVector[] columns = {};
    private int[] rows = {};
    /** An entry has key bits in its high half, and a row number in its low half. */
    private final LongArray entries;

    private final LongArray spare;
    private int[] counts = {};
    private int comparisons;

    private final LongRuns runs;
    /** The columns of the first keys, as far as they are text. */
    private final ColumnVector[] leading;

    private int[] rankedRuns = {};

    private interface Range {
        void sort(int from, int to);
    }

    /** {@code scratch} opens an account for what one sort needs. */
    RadixSorter(RowOrder order, Account account, Supplier<Account> scratch, Runnable checkpoint) {
        this.scratch = scratch;
        this.order = order;
        this.account = account;
        this.checkpoint = checkpoint;
        mergeSort = new RowSorter(account);
        runs = new LongRuns(account);
        leading = new ColumnVector[order.leadingTextKeys()];
        entries = new LongArray(account);
        spare = new LongArray(account);
    }

    /** Takes the memory to sort this many rows. */
    void reserve(int count) {
        rows = account.grow(rows, count);
        if (count >= MIN_RADIX_ROWS) {
            entries.reset(count);
            spare.reset(count);
        }
    }

    /** The batch's row numbers in order, valid until the next call. */
    int[] sort(Batch batch) {
        begin(batch);
        if (!sortRuns(batch.rows()) && !sortByRanks(batch.rows())) {
            sort(0, batch.rows(), 0, 0);
        }
        return rows;
    }

    /** The same for rows that all differ in the first key. */
    private int[] sortDistinct(Batch batch) {
        begin(batch);
        sort(0, batch.rows(), 0, 0);
        return rows;
    }

    private void begin(Batch batch) {
        reserve(batch.rows());
        for (int row = 0; row < batch.rows(); row++) {
            rows[row] = row;
        }
        columns = batch.columns();
    }

    /** Puts the batch that was just sorted in its order, so that the row numbers become 0, 1, 2 and so on. */
    void move(Batch batch) {
        for (ColumnVector column : batch.columns()) {
            Permutations.permute(column, rows, entries);
        }
        Arrays.setAll(rows, row -> row);
    }

    /** If the leading keys are text that comes in long runs, as series tags do, sorts those runs, and then each by the other keys. */
    private boolean sortRuns(int count) {
        for (int key = 0; key < leading.length; key++) {
            leading[key] = order.column(columns, key);
        }
        if (leading.length == 0 || !runs.find(leading, leading.length, 0, count)) {
            return false;
        }
        int[] starts = runs.starts();
        rankedRuns = account.grow(rankedRuns, runs.count());
        Arrays.setAll(rankedRuns, run -> run);
        IntBinaryOperator byLeading = (a, b) -> order.compare(columns, starts[a], columns, starts[b], leading.length);
        mergeSort.sort(rankedRuns, 0, runs.count(), byLeading);
        for (int nth = 0, from = 0, to = 0; nth < runs.count(); nth++) {
            int run = rankedRuns[nth];
            for (int row = starts[run]; row < starts[run + 1]; row++) {
                rows[to++] = row;
            }
            if (nth + 1 == runs.count() || byLeading.applyAsInt(run, rankedRuns[nth + 1]) != 0) {
                sort(from, to, leading.length, 0);
                from = to;
            }
        }
        return true;
    }

    /** If the first key is text with few values, sorts by their ranks, and then each value's rows by the other keys. */
    private boolean sortByRanks(int count) {
        if (leading.length == 0 || count < TextRanks.MIN_ROWS) {
            return false;
        }
        int values;
        try (Account own = scratch.get()) {
            RadixSorter ofValues = new RadixSorter(order.ofFirstKey(leading[0].type()), own, scratch, checkpoint);
            values = TextRanks.find(leading[0], count, ofValues::sortDistinct, entries, own);
        } catch (BudgetExceededException e) {
            // This sort may be a spill that is to free memory, so it falls back to the way that needs no more.
            return false;
        }
        if (values < 2) {
            return false;
        }
        checkpoint.run();
        for (int row = 0; row < count; row++) {
            entries.set(row, (entries.get(row) << Integer.SIZE) | row);
        }
        sortByEntries(0, count, IntMath.log2(values, RoundingMode.CEILING), 1, (start, end) -> sort(start, end, 1, 0));
        return true;
    }

    /** Sorts a range whose rows tie in all keys before {@code key}, and in that key's first {@code offset} bytes. */
    private void sort(int from, int to, int key, int offset) {
        if (key == order.keyCount() || (to - from >= MIN_RADIX_ROWS && order.ascends(columns, key, rows, from, to))) {
            return;
        }
        if (entries.length() < to || offset == MAX_PREFIX_BYTES) {
            mergeSort.sort(rows, from, to, comparator);
            return;
        }
        LongArray keys = entries;
        order.prefixes(columns, key, offset, rows, from, to, keys);
        if (to - from < MIN_RADIX_ROWS) {
            sortFew(from, to, key, offset);
            return;
        }
        checkpoint.run();

        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        boolean ascends = true;
        for (int i = from; i < to; i++) {
            ascends &= keys.get(i) > greatest;
            least = Math.min(least, keys.get(i));
            greatest = Math.max(greatest, keys.get(i));
        }
        if (ascends) {
            return;
        } else if (least == greatest) {
            sortTies(from, to, key, offset);
            return;
        }
        int bits = Long.SIZE - Long.numberOfLeadingZeros(greatest - least);
        int dropped = Math.max(0, bits - Integer.SIZE);
        for (int i = from; i < to; i++) {
            keys.set(i, ((keys.get(i) - least) >>> dropped << Integer.SIZE) | rows[i]);
        }
        sortByEntries(
                from,
                to,
                bits - dropped,
                key,
                dropped > 0
                        ? (start, end) -> sort(start, end, key, offset)
                        : (start, end) -> sortTies(start, end, key, offset));
    }

    /** Sorts a range of the rows by the key bits of their entries, and hands each range of rows that tie in those to {@code ties}, which goes on at {@code key}. */
    private void sortByEntries(int from, int to, int bits, int key, Range ties) {
        LongArray sorted = sortEntries(from, to, bits);
        for (int i = from; i < to; i++) {
            rows[i] = (int) sorted.get(i);
        }
        for (int start = from, end, lastTie = from, fetchedTo = from; start < to; start = end) {
            end = start + 1;
            while (end < to && (sorted.get(end) ^ sorted.get(start)) >>> Integer.SIZE == 0) {
                end++;
            }
            if (end - start == 1) {
                continue;
            }
            if (end > fetchedTo && end - lastTie < FETCHED_ROWS / 4 && to - from >= MIN_FETCHED_ROWS) {
                fetchedTo = Math.min(to, start + FETCHED_ROWS);
                fetch(key, start, fetchedTo, sorted == entries ? spare : entries);
            }
            lastTie = end;
            ties.sort(start, end);
        }
    }

    /** Prefetches two keys of some rows, so that their cache misses overlap and short ties do not wait in turn. */
    private void fetch(int key, int from, int to, LongArray unused) {
        for (int nth = key; nth < Math.min(key + 2, order.keyCount()); nth++) {
            order.prefixes(columns, nth, 0, rows, from, to, unused);
        }
    }

    /** An insertion sort by the prefixes that the entries hold. */
    private void sortFew(int from, int to, int key, int offset) {
        LongArray keys = entries;
        for (int i = from + 1; i < to; i++) {
            long prefix = keys.get(i);
            int row = rows[i];
            int place = i;
            for (; place > from && keys.get(place - 1) > prefix; place--) {
                keys.set(place, keys.get(place - 1));
                rows[place] = rows[place - 1];
            }
            keys.set(place, prefix);
            rows[place] = row;
        }
        for (int start = from, end; start < to; start = end) {
            end = start + 1;
            while (end < to && keys.get(end) == keys.get(start)) {
                end++;
            }
            if (end - start > 1) {
                sortTies(start, end, key, offset);
            }
        }
    }

    /** Sorts a range whose prefixes are all equal. */
    private void sortTies(int from, int to, int key, int offset) {
        ColumnVector values = order.column(columns, key);
        boolean equal = true;
        boolean longer = false;
        if (values.hasNulls() || values.type().isBytes()) {
            boolean bytes = values.type().isBytes();
            int first = rows[from];
            for (int i = from; i < to; i++) {
                int length = bytes ? values.length(rows[i]) : 0;
                longer |= length > offset + Long.BYTES;
                equal &= values.isNull(rows[i]) == values.isNull(first) && (!bytes || length == values.length(first));
            }
        }
        if (longer) {
            sort(from, to, key, offset + Long.BYTES);
        } else if (equal) {
            sort(from, to, key + 1, 0);
        } else {
            mergeSort.sort(rows, from, to, comparator);
        }
    }

    /** Sorts a range of the entries by their key bits, the lowest digit first. Returns the array that has the result. */
    private LongArray sortEntries(int from, int to, int bits) {
        int widest = Math.min(MAX_DIGIT_BITS, Integer.SIZE - Integer.numberOfLeadingZeros(to - from));
        int passes = (bits + widest - 1) / widest;
        int digitBits = (bits + passes - 1) / passes;
        int mask = (1 << digitBits) - 1;
        counts = account.grow(counts, mask + 1L);
        int[] next = counts;
        LongArray in = entries;
        LongArray out = spare;
        for (int shift = Integer.SIZE; shift < Integer.SIZE + bits; shift += digitBits) {
            Arrays.fill(next, 0, mask + 1, 0);
            for (int i = from; i < to; i++) {
                next[(int) (in.get(i) >>> shift) & mask]++;
            }
            for (int digit = 0, start = from; digit <= mask; digit++) {
                int count = next[digit];
                next[digit] = start;
                start += count;
            }
            for (int i = from; i < to; i++) {
                out.set(next[(int) (in.get(i) >>> shift) & mask]++, in.get(i));
            }
            LongArray sorted = out;
            out = in;
            in = sorted;
        }
        return in;
    }

    private int compare(int a, int b) {
        if (++comparisons % COMPARISONS_PER_CHECKPOINT == 0) {
            checkpoint.run();
        }
        return order.compare(columns, a, columns, b);
    }
}
