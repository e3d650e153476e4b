package dev.runfold.engine.storage;

/** Row numbers grouped by a small key, in their first order within each key: a counting sort. */
record Partition(int[] rows, int[] ends) {
    /** Of rows [from, to), whose keys are from 0 to under {@code keys}. */
    static Partition of(int[] keyOfRow, int from, int to, int keys) {
        int[] next = new int[keys];
        for (int row = from; row < to; row++) {
            next[keyOfRow[row]]++;
        }
        for (int key = 0, start = 0; key < keys; key++) {
            int count = next[key];
            next[key] = start;
            start += count;
        }
        int[] rows = new int[to - from];
        for (int row = from; row < to; row++) {
            rows[next[keyOfRow[row]]++] = row;
        }
        return new Partition(rows, next);
    }

    int start(int key) {
        return key == 0 ? 0 : ends[key - 1];
    }

    int end(int key) {
        return ends[key];
    }
}
