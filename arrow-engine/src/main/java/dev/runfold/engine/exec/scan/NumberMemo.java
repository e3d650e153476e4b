package dev.runfold.engine.exec.scan;

import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.Decimals;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.Validity;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ValueMemo} for a column of numbers, as a direct-mapped cache. A value's slot is its lowest bits, or those of its decimal
 * digits, so the values of a small range never collide. The cache grows while they do, and gives up if that does not help.
 */
final class NumberMemo implements ValueMemo {
    private static final int FEWEST_SLOTS = 1 << 6;
    private static final int MOST_SLOTS = 1 << 17;
    private static final int GROWTH = 4;
    private static final int BYTES_PER_SLOT = Long.BYTES + Integer.BYTES;

    /** A full-size cache is worth its cost if no more than one row in this many pushes a value out. */
    private static final int ROWS_PER_EVICTION = 4;

    private final BlockRun run;
    private final int column;
    private final Account account;
    private final Kernels kernels;
    private final ColumnVector unknown;
    private final boolean floats;
    private double scale;

    /** By slot: a value, and its number or else -1. */
    private long[] words = {};

    private int[] numbers = {};
    private int[] unknownRows = {};
    private long[] unknownWords = {};
    private int[] unknownNumbers = {};
    private long rowsSeen;
    private long evictions;
    private boolean gaveUp;

    NumberMemo(BlockRun run, int column, DataType type, Account account, Kernels kernels) {
        this.run = run;
        this.column = column;
        this.account = account;
        this.kernels = kernels;
        floats = type == DataType.FLOAT;
        unknown = new ColumnVector(type, account);
    }

    @Override
    public void forget() {
        Arrays.fill(numbers, -1);
    }

    @Override
    public boolean lookUp(Numbering numbering, int[] out) {
        int rows = run.rows();
        rowsSeen += rows;
        if (gaveUp || (words.length == 0 && rowsSeen < FEWEST_SLOTS)) {
            return false;
        }
        long[] values = run.wordsWithoutNulls(column, kernels);
        Validity nulls = values == null ? run.load(column).validity() : null;
        values = values == null ? withNeighboursForNulls(run.load(column), rows) : values;
        if (values == null || (evictions >= words.length / GROWTH && !grow(values, rows))) {
            return false;
        }
        if (floats ? findFloats(values, rows, out) : findIntegers(values, rows, out)) {
            numberUnknown(values, rows, numbering, out);
        }
        if (nulls != null && nulls.countNulls(0, rows) > 0) {
            numberNulls(nulls, rows, numbering, out);
        }
        return true;
    }

    /** Sets the numbers that are known, and negative ones for the rest; true if there are any of those. */
    private boolean findIntegers(long[] values, int rows, int[] out) {
        long[] known = words;
        int[] ofSlot = numbers;
        int missing = 0;
        for (int row = 0; row < rows; row++) {
            int slot = (int) values[row];
            out[row] = ofSlot[slot & (ofSlot.length - 1)] | differs(known[slot & (known.length - 1)], values[row]);
            missing |= out[row];
        }
        return missing < 0;
    }

    private boolean findFloats(long[] values, int rows, int[] out) {
        long[] known = words;
        int[] ofSlot = numbers;
        double factor = scale;
        int missing = 0;
        for (int row = 0; row < rows; row++) {
            int slot = Decimals.lowDigits(values[row], factor);
            out[row] = ofSlot[slot & (ofSlot.length - 1)] | differs(known[slot & (known.length - 1)], values[row]);
            missing |= out[row];
        }
        return missing < 0;
    }

    /** -1 or 0. */
    private static int differs(long a, long b) {
        return (int) (((a - b) | (b - a)) >> 63);
    }

    private void numberUnknown(long[] values, int rows, Numbering numbering, int[] out) {
        unknownRows = account.grow(unknownRows, rows);
        int count = 0;
        for (int row = 0; row < rows; row++) {
            unknownRows[count] = row;
            count += out[row] >>> 31;
        }
        unknownWords = account.grow(unknownWords, count);
        unknownNumbers = account.grow(unknownNumbers, count);
        LongArray offered = unknown.reset(count);
        for (int nth = 0; nth < count; nth++) {
            unknownWords[nth] = values[unknownRows[nth]];
            offered.set(nth, unknownWords[nth]);
        }
        numbering.number(unknown, -1, unknownNumbers);
        for (int nth = 0; nth < count; nth++) {
            long word = unknownWords[nth];
            int slot = (floats ? Decimals.lowDigits(word, scale) : (int) word) & (words.length - 1);
            evictions += numbers[slot] >= 0 && words[slot] != word ? 1 : 0;
            words[slot] = word;
            numbers[slot] = unknownNumbers[nth];
            out[unknownRows[nth]] = unknownNumbers[nth];
        }
    }

    /** A null takes the place of another row's value, since a value that no row has must not be numbered. Null if all rows are. */
    private long @Nullable [] withNeighboursForNulls(ColumnVector vector, int rows) {
        int first = 0;
        while (first < rows && vector.isNull(first)) {
            first++;
        }
        if (first == rows) {
            return null;
        }
        long[] values = kernels.load(vector.words(), rows);
        long neighbour = values[first];
        Validity validity = vector.validity();
        for (int row = 0; row < rows; row++) {
            values[row] |= neighbour & (validity.bit(row) - 1);
        }
        return values;
    }

    private void numberNulls(Validity validity, int rows, Numbering numbering, int[] out) {
        unknownNumbers = account.grow(unknownNumbers, 1);
        unknown.repeatNull(1);
        numbering.number(unknown, -1, unknownNumbers);
        int number = unknownNumbers[0];
        for (int row = 0; row < rows; row++) {
            out[row] ^= (out[row] ^ number) & (validity.bit(row) - 1);
        }
    }

    /** Starts over with more slots, or else judges whether those that there are will do. */
    private boolean grow(long[] values, int rows) {
        int slots = Math.max(FEWEST_SLOTS, Math.min(MOST_SLOTS, words.length * GROWTH));
        if (slots > words.length && account.canSpare((long) slots * BYTES_PER_SLOT)) {
            account.charge((long) (slots - words.length) * BYTES_PER_SLOT);
            words = new long[slots];
            numbers = new int[slots];
            scale = floats ? Math.max(scale, Decimals.likelyScale(values, rows)) : 0;
            forget();
        } else {
            gaveUp = words.length == 0 || evictions * ROWS_PER_EVICTION > rowsSeen;
        }
        evictions = 0;
        rowsSeen = rows;
        return !gaveUp;
    }
}
