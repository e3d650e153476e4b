package dev.runfold.cli.importer;

import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.Vec;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Fills {@link Cells}. A cell that is not set stays empty. */
final class CellsBuilder {
    private final byte[] forms;
    private final long[] words;
    private final KeyTable distinct = new KeyTable(List.of(DataType.STRING), Account.unlimited());
    private final Vec[] probe = {new Vec(DataType.STRING, Account.unlimited())};

    CellsBuilder(int rows) {
        forms = new byte[rows];
        words = new long[rows];
        Arrays.fill(forms, Cells.EMPTY);
    }

    void set(int row, byte form, long word) {
        forms[row] = form;
        words[row] = word;
    }

    void repeatAbove(int row) {
        set(row, forms[row - 1], words[row - 1]);
    }

    void setText(int row, byte[] bytes, int from, int length) {
        Vec text = probe[0];
        long[] view = text.reset(1);
        view[0] = text.addBytes(bytes, from, length);
        set(row, Cells.TEXT, distinct.intern(probe, 0));
    }

    /** Sets the cell if the text is a decimal that its digits and scale spell again exactly, as -12.50 is. */
    boolean trySetDecimal(int row, char[] text, int from, int to) {
        boolean negative = text[from] == '-';
        int start = negative ? from + 1 : from;
        if (start == to || to - start > Cells.MAX_DIGITS + 1) {
            return false;
        }
        long digits = 0;
        int point = -1;
        for (int at = start; at < to; at++) {
            int digit = text[at] - '0';
            if (digit >= 0 && digit <= 9) {
                digits = digits * 10 + digit;
            } else if (text[at] == '.' && point < 0) {
                point = at;
            } else {
                return false;
            }
        }
        int wholeDigits = (point < 0 ? to : point) - start;
        if (wholeDigits == 0
                || point == to - 1
                || (wholeDigits > 1 && text[start] == '0')
                || (negative && digits == 0)
                || wholeDigits > (point < 0 ? Cells.MAX_DIGITS : 15)) {
            return false;
        }
        set(row, (byte) (point < 0 ? 0 : to - point - 1), negative ? -digits : digits);
        return true;
    }

    Cells build(@Nullable DataType declared) {
        return new Cells(declared, forms, words, distinct.keys()[0]);
    }
}
