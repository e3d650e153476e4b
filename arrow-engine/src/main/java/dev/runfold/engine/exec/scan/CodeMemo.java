package dev.runfold.engine.exec.scan;

import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.PartColumn;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.IntArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ValueMemo} for the runs of one scan, as an array by each part's codes. A part numbers its values in the order of their first
 * rows, so for as long as a scan has read all rows, the new codes of a run are simply the next ones.
 */
final class CodeMemo implements ValueMemo {
    /** The array is cleared for a part once the part has had a row for so many of its values, which bounds that cost. */
    private static final int VALUES_PER_ROW = 16;
    /** With no more values than this, all are soon known, and a look-up then costs less than checking their order. */
    private static final int FEW_VALUES = 1024;

    private static final int NULL_CODE = Integer.MAX_VALUE;

    private final BlockRun run;
    private final int column;
    private final Account account;
    private final Kernels kernels;
    private final ColumnVector unknown;

    private final List<PartCodes> arrays = new ArrayList<>();
    /** Every part that was met. Another may have taken its array since. */
    private final IdentityHashMap<PartColumn, PartCodes> byPart = new IdentityHashMap<>(2);

    private long arrayBytes;
    private long runs;
    private long[] copiedCodes = {};
    private int[] missingRows = {};
    private int[] unknownCodes = {};
    private int[] unknownNumbers = {};

    private static final class PartCodes {
        /** By code: the number plus one, 0 if there is none yet, or ~n while the value is the nth unknown one. Null comes last. */
        final IntArray numbers;

        @Nullable
        PartColumn part;
        /** The last run that had the part, or 0 if there is none. */
        long lastRun;

        long rowsSeen;
        boolean cleared;
        /** How many of the part's codes have a number. */
        int known;
        /** Whether the {@link #known} codes are the first ones. The array then needs no clearing. */
        boolean inOrder;
        /** Whether the codes are in order and each is its own number. */
        boolean isIdentity;
        /** Whether the codes are in order and every number is 0, as for a caller that only wants to see values. */
        boolean isZero;

        PartCodes(Account account) {
            numbers = new IntArray(account);
        }

        void begin(@Nullable PartColumn headers) {
            part = headers;
            lastRun = 0;
            rowsSeen = 0;
            cleared = false;
            known = 0;
            inOrder = headers != null && headers.hasNoNulls() && headers.dictionarySize() > FEW_VALUES;
            isIdentity = true;
            isZero = true;
        }

        boolean repaysClearing(PartColumn headers) {
            return cleared || rowsSeen * VALUES_PER_ROW >= headers.dictionarySize();
        }
    }

    CodeMemo(BlockRun run, int column, DataType type, Account account, Kernels kernels) {
        this.run = run;
        this.kernels = kernels;
        this.column = column;
        this.account = account;
        unknown = new ColumnVector(type, account);
    }

    @Override
    public void forget() {
        arrays.forEach(array -> array.begin(null));
    }

    @Override
    public boolean lookUp(Numbering numbering, int[] out) {
        runs++;
        boolean serves = run.isInAllParts(column);
        for (int nth = 0, end; serves && nth < run.blocks(); nth = end) {
            end = run.endOfPart(nth);
            serves = prepare(run.headers(nth, column), run.end(end - 1) - start(nth));
        }
        if (!serves) {
            return false;
        }
        long[] codes = run.decodeWords(column, NULL_CODE, kernels);
        if (run.endOfPart(0) < run.blocks()) {
            // Numbering one part's values may overwrite the kernels' window.
            copiedCodes = account.grow(copiedCodes, run.rows());
            System.arraycopy(codes, 0, copiedCodes, 0, run.rows());
            codes = copiedCodes;
        }
        for (int nth = 0, end; serves && nth < run.blocks(); nth = end) {
            end = run.endOfPart(nth);
            serves = lookUp(run.headers(nth, column), codes, start(nth), run.end(end - 1), numbering, out);
        }
        return serves;
    }

    private int start(int nth) {
        return nth == 0 ? 0 : run.end(nth - 1);
    }

    /** Gives a part an array, and tells whether that is likely to serve so many more rows. */
    private boolean prepare(PartColumn headers, int rows) {
        PartCodes own = byPart.get(headers);
        if (own == null || own.part != headers) {
            own = headers.dictionarySize() == 0 ? null : spareArray(headers.dictionarySize() + 1, own != null);
            if (own == null) {
                return false;
            }
            own.begin(headers);
            byPart.put(headers, own);
        }
        own.lastRun = runs;
        own.rowsSeen += rows;
        return own.inOrder || own.repaysClearing(headers);
    }

    /** The least recently used array; or a new one if the part {@code cameAgain}, since parts then take turns. */
    private @Nullable PartCodes spareArray(int values, boolean cameAgain) {
        long bytes = (long) values * Integer.BYTES;
        PartCodes oldest = null;
        for (PartCodes array : arrays) {
            oldest = array.lastRun < (oldest == null ? runs : oldest.lastRun) ? array : oldest;
        }
        if (oldest == null || (cameAgain && oldest.part != null && account.canSpare(arrayBytes + bytes))) {
            oldest = new PartCodes(account);
            arrays.add(oldest);
        }
        long held = (long) oldest.numbers.length() * Integer.BYTES;
        if (bytes > held && account.canSpare(bytes)) {
            oldest.numbers.reserve(values);
            arrayBytes += (long) oldest.numbers.length() * Integer.BYTES - held;
        }
        return values <= oldest.numbers.length() ? oldest : null;
    }

    /** Looks up rows [from, to), which are of one part. */
    private boolean lookUp(PartColumn headers, long[] codes, int from, int to, Numbering numbering, int[] out) {
        PartCodes own = Objects.requireNonNull(byPart.get(headers));
        int end = own.inOrder ? endOfNewCodes(codes, from, to, own.known, out) : -1;
        if (end >= 0) {
            numberInOrder(own, headers, end, numbering);
            if (own.isZero) {
                Arrays.fill(out, from, to, 0);
            } else if (!own.isIdentity) {
                translate(own.numbers, out, from, to);
            }
            return true;
        }
        own.inOrder = false;
        if (!own.repaysClearing(headers)) {
            return false;
        } else if (!own.cleared) {
            own.numbers.fill(own.known, headers.dictionarySize() + 1, 0);
            own.cleared = true;
        }
        boolean isPlain = headers.hasNoNulls() && headers.maxValues() == headers.dictionarySize();
        if (isPlain
                ? lookUpPlain(own.numbers, codes, from, to, out)
                : lookUpAny(own.numbers, headers.dictionarySize(), codes, from, to, out)) {
            numberUnknown(own, headers, codes, from, to, numbering, out);
        }
        return true;
    }

    /** Numbers the codes before {@code end} that are new. */
    private void numberInOrder(PartCodes own, PartColumn headers, int end, Numbering numbering) {
        int first = own.known;
        if (end == first) {
            return;
        }
        reserveUnknown();
        for (int code = first; code < end; code++) {
            unknownCodes[code - first] = code;
        }
        number(headers, end - first, first, numbering);
        int differences = 0;
        int bits = 0;
        for (int code = first; code < end; code++) {
            own.numbers.set(code, unknownNumbers[code - first] + 1);
            differences |= unknownNumbers[code - first] ^ code;
            bits |= unknownNumbers[code - first];
        }
        own.isIdentity &= differences == 0;
        own.isZero &= bits == 0;
        own.known = end;
    }

    /** Copies the codes to {@code out}. Returns the end of those from {@code first} on, or -1 if one comes before its turn. */
    private static int endOfNewCodes(long[] codes, int from, int to, int first, int[] out) {
        int end = first;
        int signs = 0;
        for (int row = from; row < to; row++) {
            int code = (int) codes[row];
            out[row] = code;
            signs |= code | (end - code);
            end = Math.max(end, code + 1);
        }
        return signs < 0 ? -1 : end;
    }

    private static void translate(IntArray byCode, int[] codes, int from, int to) {
        for (int row = from; row < to; row++) {
            codes[row] = byCode.get(codes[row]) - 1;
        }
    }

    /** True if some rows have no number yet, and got a negative one. */
    private static boolean lookUpPlain(IntArray numbers, long[] codes, int from, int to, int[] out) {
        int missing = 0;
        for (int row = from; row < to; row++) {
            out[row] = numbers.get((int) codes[row]) - 1;
            missing |= out[row];
        }
        return missing < 0;
    }

    /** The same for codes that may be outside the dictionary. */
    private static boolean lookUpAny(IntArray numbers, int nullSlot, long[] codes, int from, int to, int[] out) {
        int missing = 0;
        for (int row = from; row < to; row++) {
            // The value of a negative code is in a compressed page, and seldom recurs.
            out[row] = codes[row] < 0 ? -1 : numbers.get(Math.min((int) codes[row], nullSlot)) - 1;
            missing |= out[row];
        }
        return missing < 0;
    }

    private void reserveUnknown() {
        unknownCodes = account.grow(unknownCodes, run.rows());
        unknownNumbers = account.grow(unknownNumbers, run.rows());
    }

    /** Numbers the first {@code count} unknown codes. {@code known} counts earlier ones, or is -1 if some are paged. */
    private void number(PartColumn headers, int count, int known, Numbering numbering) {
        run.readValues(headers, unknownCodes, count, unknown);
        numbering.number(unknown, headers.hasDistinctValues() ? known : -1, unknownNumbers);
    }

    private int numberNull(IntArray numbers, int slot, Numbering numbering) {
        if (numbers.get(slot) == 0) {
            unknown.repeatNull(1);
            numbering.number(unknown, -1, unknownNumbers);
            numbers.set(slot, unknownNumbers[0] + 1);
        }
        return numbers.get(slot) - 1;
    }

    private void numberUnknown(
            PartCodes own, PartColumn headers, long[] codes, int from, int to, Numbering numbering, int[] out) {
        reserveUnknown();
        missingRows = account.grow(missingRows, run.rows());
        IntArray numbers = own.numbers;
        int[] rows = missingRows;
        int missing = 0;
        for (int row = from; row < to; row++) {
            rows[missing] = row;
            missing += out[row] >>> 31;
        }
        int paged = 0;
        int count = 0;
        for (int nth = 0; nth < missing; nth++) {
            int row = rows[nth];
            int code = (int) codes[row];
            if (code == NULL_CODE) {
                out[row] = numberNull(numbers, headers.dictionarySize(), numbering);
            } else if (code >= 0 && numbers.get(code) < 0) {
                out[row] = numbers.get(code);
            } else {
                out[row] = ~count;
                unknownCodes[count++] = code;
                paged += code >>> 31;
                if (code >= 0) {
                    numbers.set(code, out[row]);
                }
            }
        }
        if (count > 0) {
            number(headers, count, paged == 0 ? own.known : -1, numbering);
        }
        own.known += count - paged;
        for (int nth = 0; nth < count; nth++) {
            if (unknownCodes[nth] >= 0) {
                numbers.set(unknownCodes[nth], unknownNumbers[nth] + 1);
            }
        }
        for (int nth = 0; nth < missing; nth++) {
            int row = rows[nth];
            out[row] = out[row] < 0 ? unknownNumbers[~out[row]] : out[row];
        }
    }
}
