package dev.runfold.memory;

import java.util.Arrays;

/** A small cache from word to word that clears in constant time. It spares look-ups for values that repeat. */
public final class WordMemo {
    private static final int SLOT_BITS = 7;

    /** Empty until the first put, since most memos of a small query are never used. */
    private long[] keys = {};

    private long[] values = {};
    private int[] epochs = {};
    private int epoch = 1;

    public static int slot(long key) {
        return (int) ((key * 0x9e3779b97f4a7c15L) >>> (Long.SIZE - SLOT_BITS));
    }

    public boolean has(int slot, long key) {
        return slot < keys.length && keys[slot] == key && epochs[slot] == epoch;
    }

    public long get(int slot) {
        return values[slot];
    }

    /** Returns {@code value}. */
    public long put(int slot, long key, long value) {
        if (keys.length == 0) {
            keys = new long[1 << SLOT_BITS];
            values = new long[1 << SLOT_BITS];
            epochs = new int[1 << SLOT_BITS];
        }
        keys[slot] = key;
        values[slot] = value;
        epochs[slot] = epoch;
        return value;
    }

    public void clear() {
        if (++epoch == Integer.MAX_VALUE) {
            Arrays.fill(epochs, 0);
            epoch = 1;
        }
    }
}
