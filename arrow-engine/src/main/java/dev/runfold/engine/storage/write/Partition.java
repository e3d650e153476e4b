package dev.runfold.engine.storage.write;

/** Row numbers grouped by a small key, in their first order within each key: a counting sort. */
public record Partition(int[] rows, int[] ends) {
    /** The keys are from 0 to under {@code keys}. */
    public static Partition of(int[] keyOfRow, int keys) {
        return ofRows(keyOfRow, keyOfRow.length, keys);
    }

    /** The same for the first {@code count} rows. */
    static Partition ofRows(int[] keyOfRow, int count, int keys) {
        int[] ends = new int[keys];
        for (int row = 0; row < count; row++) {
            ends[keyOfRow[row]]++;
        }
        for (int key = 0, start = 0; key < keys; key++) {
            int size = ends[key];
            ends[key] = start;
            start += size;
        }
        int[] rows = new int[count];
        for (int row = 0; row < count; row++) {
            rows[ends[keyOfRow[row]]++] = row;
        }
        return new Partition(rows, ends);
    }

    /** The groups are in the order that {@code keys} lists them all in, and are known by their place in that. */
    static Partition of(int[] keyOfRow, int[] keys) {
        int[] next = new int[keys.length];
        for (int key : keyOfRow) {
            next[key]++;
        }
        int[] ends = new int[keys.length];
        for (int group = 0, start = 0; group < keys.length; start = ends[group++]) {
            ends[group] = start + next[keys[group]];
            next[keys[group]] = start;
        }
        int[] rows = new int[keyOfRow.length];
        for (int row = 0; row < rows.length; row++) {
            rows[next[keyOfRow[row]]++] = row;
        }
        return new Partition(rows, ends);
    }

    public int start(int group) {
        return group == 0 ? 0 : ends[group - 1];
    }

    public int end(int group) {
        return ends[group];
    }
}
