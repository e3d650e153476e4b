package dev.runfold.engine.storage.codec;

import java.util.Arrays;

/** A growing sequence of 64-bit words, which encoders write to. */
public final class Words {
    private long[] array = {};
    private int size;

    public long[] array() {
        return array;
    }

    public int size() {
        return size;
    }

    public void add(long word) {
        int at = addZeros(1);
        array[at] = word;
    }

    /** Returns the position of the first added word. Fetch {@link #array()} afterwards. */
    public int addZeros(int count) {
        if (size + count > array.length) {
            array = Arrays.copyOf(array, Math.max(size + count, size * 2));
        }
        size += count;
        return size - count;
    }

    public void clear() {
        Arrays.fill(array, 0, size, 0);
        size = 0;
    }
}
