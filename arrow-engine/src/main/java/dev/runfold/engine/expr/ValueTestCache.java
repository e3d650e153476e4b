package dev.runfold.engine.expr;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.Arrays;

/** Remembers a test's answers for one vector by word, since runs and dictionaries repeat a few codes many times. */
final class ValueTestCache {
    private static final int SLOT_BITS = 7;
    /** With so many rows for each value of a dictionary, all its values are tested. */
    private static final int ROWS_PER_CODE = 4;

    private final long[] words;
    private final byte[] passed;
    private final ColumnVector codes;

    ValueTestCache(Account account) {
        words = account.grow(new long[0], 1 << SLOT_BITS);
        passed = account.grow(new byte[0], 1 << SLOT_BITS);
        codes = new ColumnVector(DataType.STRING, account);
    }

    /** Empties the cache, by giving each slot a word that hashes to another. */
    void clear() {
        Arrays.fill(words, 0);
        words[slot(0)] = 1;
    }

    /** 1 if the row, which is not null, passes; else 0. */
    int get(ValueTest test, ColumnVector values, int row) {
        long word = values.word(row);
        int slot = slot(word);
        if (words[slot] != word) {
            words[slot] = word;
            passed[slot] = (byte) (test.passes(values, row) ? 1 : 0);
        }
        return passed[slot];
    }

    /** Keeps the rows, none null, whose answer XOR {@code flip} is 1. Call {@link #clear} before each call. */
    void narrow(ValueTest test, long flip, Node values, Selection rows, Kernels kernels) {
        ColumnVector vec = values.vec;
        if (vec.type() != DataType.STRING
                || values.isConstant()
                || !rows.isDense()
                || vec.dictionary().size() >= Math.min(Long.SIZE, rows.count() / ROWS_PER_CODE)) {
            for (int from = 0; from < rows.size(); from += Long.SIZE) {
                rows.keep(from, testEach(test, values, from, rows.bits(from)) ^ -flip);
            }
            return;
        }
        long passing = testDictionary(test, vec) ^ -flip;
        long[] window = WordKernel.window();
        for (int start = 0; start < rows.size(); start += window.length) {
            int count = Math.min(window.length, rows.size() - start);
            vec.words().get(start, window, 0, count);
            for (int from = 0; from < count; from += Long.SIZE) {
                rows.keep(start + from, kernels.among(window, from, passing));
            }
        }
    }

    /** A bit for each code that passes. */
    private long testDictionary(ValueTest test, ColumnVector text) {
        LongArray all = codes.reset(text.dictionary().size() + 1);
        codes.shareDictionary(text);
        long passing = 0;
        for (int code = 0; code < codes.size(); code++) {
            all.set(code, code);
            passing |= test.passes(codes, code) ? 1L << code : 0;
        }
        return passing;
    }

    private long testEach(ValueTest test, Node values, int from, long selected) {
        long passing = 0;
        for (long rest = selected; rest != 0; rest &= rest - 1) {
            int row = from + Long.numberOfTrailingZeros(rest);
            passing |= (long) get(test, values.vec, row & values.mask) << row;
        }
        return passing;
    }

    private static int slot(long word) {
        return (int) (((word ^ (word >>> 32)) * 0x9e3779b97f4a7c15L) >>> (Long.SIZE - SLOT_BITS));
    }
}
