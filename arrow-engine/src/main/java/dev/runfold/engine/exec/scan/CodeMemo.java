package dev.runfold.engine.exec.scan;

import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.PartColumn;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.IntArray;
import org.jspecify.annotations.Nullable;

/** A {@link ValueMemo} for the runs of one scan, as an array by the part's codes. */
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
        if (headers == null || !isWorthUsing(headers)) {
            return false;
        }
        long[] codes = run.decodeWords(column, kernels);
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
        return true;
    }

    private boolean isWorthUsing(PartColumn headers) {
        if (headers != part) {
            part = headers;
            rowsSeen = 0;
            cleared = false;
        }
        rowsSeen += run.rows();
        int values = headers.dictionarySize();
        if (!cleared
                && headers.hasNoNulls()
                && rowsSeen * VALUES_PER_ROW >= values
                && values > 0
                && (values <= numbers.length() || account.canSpare((long) values * Integer.BYTES))) {
            numbers.reset(values);
            numbers.fill(0, values, 0);
            cleared = true;
        }
        return cleared;
    }

    private void numberUnknown(PartColumn headers, long[] codes, Numbering numbering, int[] out) {
        unknownCodes = account.grow(unknownCodes, run.rows());
        unknownNumbers = account.grow(unknownNumbers, run.rows());
        int count = 0;
        for (int row = 0; row < run.rows(); row++) {
            int code = (int) codes[row];
            if (out[row] < 0 && code >= 0 && numbers.get(code) < 0) {
                out[row] = numbers.get(code);
            } else if (out[row] < 0) {
                out[row] = ~count;
                unknownCodes[count++] = code;
                if (code >= 0) {
                    numbers.set(code, out[row]);
                }
            }
        }
        run.readValues(headers, unknownCodes, count, unknown);
        numbering.number(unknown, unknownNumbers);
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
