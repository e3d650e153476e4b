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
    private static final int MIN_SLOTS = 1 << 6;
    private static final int MAX_SLOTS = 1 << 17;
    private static final int GROWTH = 4;
    private static final int BYTES_PER_SLOT = Long.BYTES + Integer.BYTES;

    /** A full-size cache is worth its cost if no more than one row in this many has a value that it lacks. */
    private static final int ROWS_PER_MISS = 3;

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
    private int[] unknownSlots = {};
    private int[] unknownNumbers = {};
    private long rowsSeen;
    private long misses;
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
        if (gaveUp || (words.length == 0 && rowsSeen < MIN_SLOTS)) {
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

    /** -1 if the words differ, else 0. */
    private static int differs(long a, long b) {
        return (int) (((a - b) | (b - a)) >> 63);
    }

    /** While a value waits to be the nth that is numbered, it has the number ~(n + 1). */
    private void numberUnknown(long[] values, int rows, Numbering numbering, int[] out) {
        unknownRows = account.grow(unknownRows, rows);
        unknownSlots = account.grow(unknownSlots, rows);
        unknownNumbers = account.grow(unknownNumbers, rows);
        int listed = 0;
        for (int row = 0; row < rows; row++) {
            unknownRows[listed] = row;
            listed += out[row] >>> 31;
        }
        LongArray offered = unknown.reset(listed);
        int count = 0;
        for (int nth = 0; nth < listed; nth++) {
            long word = values[unknownRows[nth]];
            int slot = (floats ? Decimals.lowDigits(word, scale) : (int) word) & (words.length - 1);
            if (numbers[slot] >= -1 || words[slot] != word) {
                evictions += numbers[slot] == -1 ? 0 : 1;
                words[slot] = word;
                unknownSlots[count] = slot;
                offered.set(count++, word);
                numbers[slot] = ~count;
            }
            out[unknownRows[nth]] = ~numbers[slot] - 1;
        }
        unknown.resize(count);
        misses += count;
        numbering.number(unknown, -1, unknownNumbers);
        for (int nth = 0; nth < count; nth++) {
            numbers[unknownSlots[nth]] = unknownNumbers[nth];
        }
        for (int nth = 0; nth < listed; nth++) {
            out[unknownRows[nth]] = unknownNumbers[out[unknownRows[nth]]];
        }
    }

    /** The words, with another row's value for each null, so that no absent value is numbered. Null if all are null. */
    private long @Nullable [] withNeighboursForNulls(ColumnVector vector, int rows) {
        int first = 0;
        while (first < rows && vector.isNull(first)) {
            first++;
        }
        if (first == rows) {
            return null;
        }
        long[] values = kernels.load(vector.words(), rows);
        vector.validity().fillNulls(0, rows, values, values[first]);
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
        int slots = Math.max(MIN_SLOTS, Math.min(MAX_SLOTS, words.length * GROWTH));
        if (slots > words.length && account.canSpare((long) slots * BYTES_PER_SLOT)) {
            account.charge((long) (slots - words.length) * BYTES_PER_SLOT);
            words = new long[slots];
            numbers = new int[slots];
            scale = floats ? Math.max(scale, Decimals.likelyScale(values, rows)) : 0;
            forget();
        } else {
            gaveUp = words.length == 0 || misses * ROWS_PER_MISS > rowsSeen;
        }
        misses = 0;
        evictions = 0;
        rowsSeen = rows;
        return !gaveUp;
    }
}
