package dev.runfold.engine.exec.sort;

import dev.runfold.engine.expr.RowOrder;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.RowSorter;
import dev.runfold.memory.Vec;
import java.util.List;

/**
 * A stable sort: add rows, {@link #sort()}, take them out, {@link #clear()}. With a limit of k it is a top-k that holds
 * about 2k rows, and once it has k, a row that cannot make the cut costs one comparison.
 */
public final class SortBuffer {
    private static final int FEWEST_BEFORE_CUT = 256;
    private static final int COMPARISONS_PER_CHECKPOINT = 1 << 16;

    private final RowOrder order;
    private final long limit;
    private final Account account;
    private final RowSorter sorter;
    private final Runnable checkpoint;
    private Batch rows;
    private Batch spare;
    private int[] sorted = {};
    /** Whether row {@code limit - 1} is one that a new row has to beat. */
    private boolean cut;

    private int taken;
    private int comparisons;

    public SortBuffer(List<DataType> types, List<SortKey> keys, long limit, Account account, Runnable checkpoint) {
        this.limit = limit;
        this.account = account;
        this.checkpoint = checkpoint;
        order = new RowOrder(keys);
        sorter = new RowSorter(account);
        rows = Batch.empty(types, account);
        spare = Batch.empty(types, account);
    }

    public int size() {
        return rows.rows();
    }

    /** The bytes of the rows that it holds. */
    public long bytes() {
        return rows.heapBytes() + (long) rows.rows() * rows.columns().length * Long.BYTES;
    }

    public void add(Batch batch, int from, int to) {
        if (!cut) {
            rows.append(batch, from, to);
        } else {
            sorted = account.grow(sorted, to - from);
            int count = 0;
            for (int row = from; row < to; row++) {
                if (order.compare(batch.columns(), row, rows.columns(), (int) limit - 1) < 0) {
                    sorted[count++] = row;
                }
            }
            rows.append(batch, sorted, 0, count);
        }
        if (limit > 0 && rows.rows() / 2 >= Math.max(limit, FEWEST_BEFORE_CUT)) {
            cutToLimit();
        }
    }

    public void sort() {
        sorted = account.grow(sorted, rows.rows());
        for (int row = 0; row < rows.rows(); row++) {
            sorted[row] = row;
        }
        Vec[] columns = rows.columns();
        sorter.sort(sorted, 0, rows.rows(), (a, b) -> {
            if (++comparisons % COMPARISONS_PER_CHECKPOINT == 0) {
                checkpoint.run();
            }
            return order.compare(columns, a, columns, b);
        });
    }

    /** Appends the next sorted rows to {@code out} until it is full; false if none were left. */
    public boolean take(Batch out, int maxRows) {
        int end = (int) Math.min(Math.min(rows.rows(), limit), (long) taken + maxRows - out.rows());
        if (taken >= end) {
            return false;
        }
        end = rows.fit(sorted, taken, end);
        out.append(rows, sorted, taken, end);
        taken = end;
        return true;
    }

    public void clear() {
        rows.clear();
        cut = false;
        taken = 0;
    }

    private void cutToLimit() {
        sort();
        spare.append(rows, sorted, 0, (int) limit);
        Batch all = rows;
        rows = spare;
        spare = all;
        spare.clear();
        cut = true;
    }
}
