package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;

/** Runs a kernel for the first row of each dictionary code, and gives its result to the other rows with that code. */
final class DistinctCodes {
    /** With fewer rows there is little to gain. */
    static final int MIN_ROWS = 16;

    private final Account account;

    /** By the low bits of a code, a place in {@link #firsts}. An entry counts only if the row there has the code, so none is cleared. */
    private int[] places = {};

    private int[] firsts = {};

    /** For each row in turn, the first with its code. */
    private int[] sources = {};

    DistinctCodes(Account account) {
        this.account = account;
    }

    void run(Kernel kernel, ColumnVector codes, int[] rows, int count, ColumnVector out) {
        int mask = 2 * Integer.highestOneBit(Math.min(count, codes.dictionary().size() + 1)) - 1;
        places = account.grow(places, mask + 1L);
        firsts = account.grow(firsts, count);
        sources = account.grow(sources, count);
        int distinct = 0;
        for (int i = 0; i < count; i++) {
            long code = codes.word(rows[i]);
            int slot = (int) code & mask;
            if (places[slot] >= distinct || codes.word(firsts[places[slot]]) != code) {
                places[slot] = distinct;
                firsts[distinct++] = rows[i];
            }
            sources[i] = firsts[places[slot]];
        }
        kernel.run(firsts, distinct, out);
        LongArray words = out.words();
        for (int i = 0; i < count && distinct < count; i++) {
            if (out.isNull(sources[i])) {
                out.setNull(rows[i]);
            } else {
                words.set(rows[i], words.get(sources[i]));
            }
        }
    }
}
