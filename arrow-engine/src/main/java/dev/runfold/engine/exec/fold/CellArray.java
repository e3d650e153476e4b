package dev.runfold.engine.exec.fold;

import dev.runfold.memory.Account;
import dev.runfold.memory.Vec;
import java.util.Arrays;

/** A word for each cell. It takes no memory until it is first written, since much state is seldom needed. */
final class CellArray {
    private final Account account;
    private final long initial;
    private long[] words = {};
    private int cells;
    private int filled;

    CellArray(Account account, long initial) {
        this.account = account;
        this.initial = initial;
    }

    /** Forgets the cells from {@code count} on, or adds cells with the initial word. */
    void resize(int count) {
        if (count < cells) {
            filled = Math.min(filled, count);
        }
        cells = count;
    }

    /** All cells' words, to read or change. */
    long[] words() {
        if (filled < cells) {
            words = account.grow(words, cells);
            // Filling ahead spares a call for each new group.
            int end = (int) Math.min(words.length, cells + 256L);
            Arrays.fill(words, filled, end, initial);
            filled = end;
        }
        return words;
    }

    long get(int cell) {
        return cell < filled ? words[cell] : initial;
    }

    /** Makes {@code out} the words of the named cells, and returns its words. */
    long[] gather(int[] selected, int count, Vec out) {
        long[] target = out.reset(count);
        if (filled == 0) {
            Arrays.fill(target, 0, count, initial);
        } else {
            long[] source = words();
            for (int i = 0; i < count; i++) {
                target[i] = source[selected[i]];
            }
        }
        return target;
    }
}
