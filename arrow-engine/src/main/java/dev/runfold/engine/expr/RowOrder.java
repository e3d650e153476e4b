package dev.runfold.engine.expr;

import dev.runfold.memory.Vec;
import java.util.List;

/** Compares rows by some of their columns. */
public final class RowOrder {
    private final int[] columns;
    private final boolean[] descending;
    private final boolean[] nullsFirst;

    /** Every key must be a bare column. */
    public RowOrder(List<SortKey> keys) {
        columns = keys.stream()
                .mapToInt(key -> ((Expr.ColumnRef) key.expr()).index())
                .toArray();
        descending = new boolean[columns.length];
        nullsFirst = new boolean[columns.length];
        for (int key = 0; key < columns.length; key++) {
            descending[key] = keys.get(key).descending();
            nullsFirst[key] = keys.get(key).nullsFirst();
        }
    }

    public int compare(Vec[] left, int leftRow, Vec[] right, int rightRow) {
        for (int key = 0; key < columns.length; key++) {
            Vec a = left[columns[key]];
            Vec b = right[columns[key]];
            boolean leftNull = a.isNull(leftRow);
            if (leftNull != b.isNull(rightRow)) {
                return leftNull == nullsFirst[key] ? -1 : 1;
            }
            int order = leftNull ? 0 : a.compare(leftRow, b, rightRow);
            if (order != 0) {
                return descending[key] == (order > 0) ? -1 : 1;
            }
        }
        return 0;
    }
}
