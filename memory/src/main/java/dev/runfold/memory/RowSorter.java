package dev.runfold.memory;

import java.util.function.IntBinaryOperator;

/** A stable merge sort of row numbers, which the JDK lacks. Sorted input costs one pass. */
public final class RowSorter {
    private static final int INSERTION_ROWS = 8;

    private final Account account;
    private int[] scratch = {};

    public RowSorter(Account account) {
        this.account = account;
    }

    public void sort(int[] rows, int from, int to, IntBinaryOperator order) {
        if (to - from <= INSERTION_ROWS) {
            insertionSort(rows, from, to, order);
            return;
        }
        int middle = (from + to) >>> 1;
        sort(rows, from, middle, order);
        sort(rows, middle, to, order);
        if (order.applyAsInt(rows[middle - 1], rows[middle]) > 0) {
            merge(rows, from, middle, to, order);
        }
    }

    private void merge(int[] rows, int from, int middle, int to, IntBinaryOperator order) {
        int leftRows = middle - from;
        scratch = account.grow(scratch, leftRows);
        System.arraycopy(rows, from, scratch, 0, leftRows);
        int left = 0;
        int right = middle;
        int out = from;
        while (left < leftRows && right < to) {
            rows[out++] = order.applyAsInt(scratch[left], rows[right]) <= 0 ? scratch[left++] : rows[right++];
        }
        System.arraycopy(scratch, left, rows, out, leftRows - left);
    }

    private static void insertionSort(int[] rows, int from, int to, IntBinaryOperator order) {
        for (int next = from + 1; next < to; next++) {
            int row = rows[next];
            int at = next;
            for (; at > from && order.applyAsInt(rows[at - 1], row) > 0; at--) {
                rows[at] = rows[at - 1];
            }
            rows[at] = row;
        }
    }
}
