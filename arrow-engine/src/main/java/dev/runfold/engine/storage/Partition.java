package dev.runfold.engine.storage;

import java.util.function.IntUnaryOperator;

/** Row numbers grouped by a small key, in their first order within each key: a counting sort. */
record Partition(int[] rows, int[] ends) {
    static Partition of(int rowCount, int keys, IntUnaryOperator keyOfRow) {
        int[] next = new int[keys];
        for (int row = 0; row < rowCount; row++) {
            next[keyOfRow.applyAsInt(row)]++;
        }
        for (int key = 0, start = 0; key < keys; key++) {
            int count = next[key];
            next[key] = start;
            start += count;
        }
        int[] rows = new int[rowCount];
        for (int row = 0; row < rowCount; row++) {
            rows[next[keyOfRow.applyAsInt(row)]++] = row;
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
