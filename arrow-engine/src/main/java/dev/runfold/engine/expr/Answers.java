package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import java.util.Arrays;

/** Remembers a test's answers for one vector by word, since runs and dictionaries repeat a few codes many times. */
final class Answers {
    private static final int SLOT_BITS = 7;

    private final long[] words;
    private final byte[] passed;
    private int selected;

    Answers(Account account) {
        words = account.grow(new long[0], 1 << SLOT_BITS);
        passed = account.grow(new byte[0], 1 << SLOT_BITS);
    }

    /** Gives each slot a word that belongs in another. */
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

    /** Copies those of some rows, none null, for which the answer XOR {@code flip} is 1, and counts them. It is the one use after a {@link #clear}. */
    int select(ValueTest test, int flip, Node values, int[] rows, int count, int[] out) {
        ColumnVector vec = values.vec;
        int found = 0;
        if (values.isConstant() || !vec.type().isBytes() || vec.dictionary().size() >= passed.length) {
            for (int i = 0; i < count; i++) {
                int row = rows[i];
                out[found] = row;
                found += get(test, vec, row & values.mask) ^ flip;
            }
            return found;
        }
        Arrays.fill(passed, (byte) -1);
        selected = 0;
        for (int i = selectKnown(vec.words(), rows, 0, count, out);
                i < count;
                i = selectKnown(vec.words(), rows, i, count, out)) {
            passed[(int) vec.word(rows[i])] = (byte) ((test.passes(vec, rows[i]) ? 1 : 0) ^ flip);
        }
        return selected;
    }

    /** Goes on as far as the first code with no answer, and returns its place. A call in this loop would keep its variables out of registers. */
    private int selectKnown(LongArray codes, int[] rows, int from, int count, int[] out) {
        byte[] byCode = passed;
        int found = selected;
        int i = from;
        for (; i < count; i++) {
            int row = rows[i];
            int answer = byCode[(int) codes.get(row)];
            if (answer < 0) {
                break;
            }
            out[found] = row;
            found += answer;
        }
        selected = found;
        return i;
    }

    private static int slot(long word) {
        return (int) (((word ^ (word >>> 32)) * 0x9e3779b97f4a7c15L) >>> (Long.SIZE - SLOT_BITS));
    }
}
