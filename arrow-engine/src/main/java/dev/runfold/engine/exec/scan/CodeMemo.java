package dev.runfold.engine.exec.scan;

import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.PartColumn;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.IntArray;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ValueMemo} for the runs of one scan, as an array by the part's codes. A part numbers its values in the order of their first
 * rows, so for as long as a scan has read all rows, the new codes of a run are simply the next ones.
 */
final class CodeMemo implements ValueMemo {
    /** The memo is cleared for a part once the part has had a row for so many of its values, which bounds that cost. */
    private static final int VALUES_PER_ROW = 16;

    private final BlockRun run;
    private final int column;
    private final Account account;
    private final Kernels kernels;
    private final ColumnVector unknown;

    /** By code: the number plus one, 0 if there is none yet, or ~n while the value is the nth unknown one. */
    private final IntArray numbers;

    private int[] unknownCodes = {};
    private int[] unknownNumbers = {};
    private @Nullable PartColumn part;
    private long rowsSeen;
    private boolean cleared;

    /** How many of the part's codes have a number. */
    private int known;

    /** Whether those are the first codes. The array then needs no clearing. */
    private boolean inOrder;

    /** Whether, besides, each code is its own number. */
    private boolean isIdentity;

    /** Whether, instead, every number is 0, as for a caller that only wants to see the values. */
    private boolean isZero;

    CodeMemo(BlockRun run, int column, DataType type, Account account, Kernels kernels) {
        this.run = run;
        this.kernels = kernels;
        this.column = column;
        this.account = account;
        unknown = new ColumnVector(type, account);
        numbers = new IntArray(account);
    }

    @Override
    public void forget() {
        part = null;
    }

    @Override
    public boolean lookUp(Numbering numbering, int[] out) {
        PartColumn headers = run.soleHeaders(column);
        if (headers == null || !hasRoomFor(headers)) {
            return false;
        }
        long[] codes = inOrder ? run.decodeWords(column, kernels) : null;
        if (codes != null && lookUpInOrder(headers, codes, numbering, out)) {
            return true;
        }
        inOrder = false;
        if (!cleared && rowsSeen * VALUES_PER_ROW < headers.dictionarySize()) {
            return false;
        } else if (!cleared) {
            numbers.fill(known, headers.dictionarySize(), 0);
            cleared = true;
        }
        lookUpAny(headers, codes == null ? run.decodeWords(column, kernels) : codes, numbering, out);
        return true;
    }

    /** False, with nothing done, unless each new code is the next. */
    private boolean lookUpInOrder(PartColumn headers, long[] codes, Numbering numbering, int[] out) {
        int end = endOfNewCodes(codes, run.rows(), known, out);
        if (end < 0) {
            return false;
        }
        int first = known;
        if (end > first) {
            reserveUnknown();
            for (int code = first; code < end; code++) {
                unknownCodes[code - first] = code;
            }
            number(headers, end - first, true, numbering);
            int differences = 0;
            int bits = 0;
            for (int code = first; code < end; code++) {
                numbers.set(code, unknownNumbers[code - first] + 1);
                differences |= unknownNumbers[code - first] ^ code;
                bits |= unknownNumbers[code - first];
            }
            isIdentity &= differences == 0;
            isZero &= bits == 0;
            known = end;
        }
        if (isZero) {
            Arrays.fill(out, 0, run.rows(), 0);
        } else if (!isIdentity) {
            translate(out, run.rows());
        }
        return true;
    }

    /** Copies the codes to {@code out}. Returns the end of those from {@code first} on, or -1 if one comes before its turn. */
    private static int endOfNewCodes(long[] codes, int rows, int first, int[] out) {
        int end = first;
        int signs = 0;
        for (int row = 0; row < rows; row++) {
            int code = (int) codes[row];
            out[row] = code;
            signs |= code | (end - code);
            end = Math.max(end, code + 1);
        }
        return signs < 0 ? -1 : end;
    }

    private void translate(int[] codes, int rows) {
        IntArray byCode = numbers;
        for (int row = 0; row < rows; row++) {
            codes[row] = byCode.get(codes[row]) - 1;
        }
    }

    private void lookUpAny(PartColumn headers, long[] codes, Numbering numbering, int[] out) {
        int rows = run.rows();
        int missing = 0;
        for (int row = 0; row < rows; row++) {
            // The value of a negative code is in a compressed page, and seldom recurs.
            out[row] = codes[row] < 0 ? -1 : numbers.get((int) codes[row]) - 1;
            missing |= out[row];
        }
        if (missing < 0) {
            numberUnknown(headers, codes, numbering, out);
        }
    }

    /** Starts over if the part is another. */
    private boolean hasRoomFor(PartColumn headers) {
        int values = headers.dictionarySize();
        if (headers != part) {
            part = headers;
            rowsSeen = 0;
            cleared = false;
            known = 0;
            inOrder = true;
            isIdentity = true;
            isZero = true;
        }
        rowsSeen += run.rows();
        if (!headers.hasNoNulls() || values == 0) {
            return false;
        } else if (values > numbers.length() && account.canSpare((long) values * Integer.BYTES)) {
            numbers.reserve(values);
        }
        return values <= numbers.length();
    }

    private void reserveUnknown() {
        unknownCodes = account.grow(unknownCodes, run.rows());
        unknownNumbers = account.grow(unknownNumbers, run.rows());
    }

    /** Numbers the first {@code count} unknown codes. */
    private void number(PartColumn headers, int count, boolean allInDictionary, Numbering numbering) {
        run.readValues(headers, unknownCodes, count, unknown);
        numbering.number(unknown, allInDictionary && headers.hasDistinctValues() ? known : -1, unknownNumbers);
    }

    private void numberUnknown(PartColumn headers, long[] codes, Numbering numbering, int[] out) {
        reserveUnknown();
        int paged = 0;
        int count = 0;
        for (int row = 0; row < run.rows(); row++) {
            int code = (int) codes[row];
            if (out[row] < 0 && code >= 0 && numbers.get(code) < 0) {
                out[row] = numbers.get(code);
            } else if (out[row] < 0) {
                out[row] = ~count;
                unknownCodes[count++] = code;
                paged += code >>> 31;
                if (code >= 0) {
                    numbers.set(code, out[row]);
                }
            }
        }
        number(headers, count, paged == 0, numbering);
        known += count - paged;
        for (int nth = 0; nth < count; nth++) {
            if (unknownCodes[nth] >= 0) {
                numbers.set(unknownCodes[nth], unknownNumbers[nth] + 1);
            }
        }
        for (int row = 0; row < run.rows(); row++) {
            out[row] = out[row] < 0 ? unknownNumbers[~out[row]] : out[row];
        }
    }
}
