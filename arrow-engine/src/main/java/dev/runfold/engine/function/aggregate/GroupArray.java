package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.Account;
import dev.runfold.memory.Vec;
import java.util.Arrays;

/** A word for each group. It takes no memory until it is first written, since much state is seldom needed. */
public final class GroupArray {
    private final Account account;
    private final long initial;
    private long[] words = {};
    private int groups;
    private int filled;

    public GroupArray(Account account, long initial) {
        this.account = account;
        this.initial = initial;
    }

    /** Forgets the groups from {@code count} on, or adds groups with the initial word. */
    public void resize(int count) {
        if (count < groups) {
            filled = Math.min(filled, count);
        }
        groups = count;
    }

    /** All groups' words, to read or change. */
    public long[] words() {
        if (filled < groups) {
            words = account.grow(words, groups);
            // Filling ahead spares a call for each new group.
            int end = (int) Math.min(words.length, groups + 256L);
            Arrays.fill(words, filled, end, initial);
            filled = end;
        }
        return words;
    }

    long get(int group) {
        return group < filled ? words[group] : initial;
    }

    /** Makes {@code out} the words of the named groups, and returns its words. */
    public long[] gather(int[] selected, int count, Vec out) {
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
