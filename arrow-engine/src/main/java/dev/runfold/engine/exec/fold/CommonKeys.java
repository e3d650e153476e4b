package dev.runfold.engine.exec.fold;

import dev.runfold.memory.Account;

/**
 * Makes spans of a key that varies but mostly has one value, as a status does: within each bucket, the rows with that
 * value move to the front and become one span. What happens in a bucket depends on its own rows alone.
 */
final class CommonKeys {
    private static final int FEWEST_ROWS = 16;

    private final Account account;
    private int[] order = {};
    private int[] others = {};
    private int[] commonRows = {};

    CommonKeys(Account account) {
        this.account = account;
    }

    /** Works out the new order of the rows that {@code buckets} cuts; false if no bucket has a common key. */
    boolean find(long[] keys, Spans buckets) {
        int rows = buckets.ends[buckets.count - 1];
        order = account.grow(order, rows);
        others = account.grow(others, rows);
        commonRows = account.grow(commonRows, buckets.count);
        boolean any = false;
        for (int span = 0, from = 0; span < buckets.count; from = buckets.ends[span++]) {
            commonRows[span] = moveCommonToFront(keys, from, buckets.ends[span]);
            any |= commonRows[span] > 0;
        }
        return any;
    }

    /** For each place in the new order, the row that goes there. */
    int[] order() {
        return order;
    }

    /** How many rows at the front of a bucket have its common key; 0 if it has none. */
    int commonRows(int span) {
        return commonRows[span];
    }

    private int moveCommonToFront(long[] keys, int from, int to) {
        long middle = keys[(from + to) >>> 1];
        long common = keys[from] == keys[to - 1] ? keys[from] : middle;
        int end = from;
        if (to - from >= FEWEST_ROWS && (common == keys[from] || common == keys[to - 1])) {
            for (int row = from; row < to; row++) {
                order[end] = row;
                others[row - end] = row;
                long difference = keys[row] ^ common;
                end += 1 - (int) ((difference | -difference) >>> 63);
            }
        }
        if ((end - from) * 3 >= (to - from) * 2) {
            System.arraycopy(others, 0, order, end, to - end);
            return end - from;
        }
        for (int row = from; row < to; row++) {
            order[row] = row;
        }
        return 0;
    }
}
