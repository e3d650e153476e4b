package dev.runfold.engine.exec.sort;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.expr.RowOrder;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.BudgetExceededException;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stable external sort: add rows, {@link #sort()}, take them out, {@link #clear()}. Rows that outgrow its share of
 * memory are spilled as a sorted run. With a limit of k it is a top-k that holds about 2k rows, and once it has k, a row
 * that cannot make the cut costs one comparison.
 */
public final class SortBuffer implements AutoCloseable {
    private static final int MIN_BEFORE_CUT = 256;
    /** However small the share, rows are taken in this many at a time. */
    private static final int MIN_RUN_ROWS = 256;

    /** Of so many rows one column fits in the processor's caches, but all do not. They are put in order a column at a time. */
    private static final int MIN_MOVED_ROWS = 1 << 14;

    private static final int MAX_MOVED_ROWS = 1 << 18;

    private final List<DataType> types;
    private final RowOrder order;
    private final long limit;
    private final long share;
    private final String consumer;
    private final QueryContext context;
    private final Runnable checkpoint;
    private final int fixedRowBytes;
    /** Whether rows with equal text are unlikely to end up side by side, so that sharing its bytes would not pay. */
    private final boolean scattersText;

    private Account account;
    private RadixSorter sorter;
    private Batch rows;
    private Batch spare;
    private int[] selected;
    private LongArray prefixes;
    private int[] sorted;
    /** Whether the limit is reached, so that a new row has to beat row {@code limit - 1}. */
    private boolean cut;

    /** Whether the sorted rows lie in their order. */
    private boolean inPlace;

    private long taken;
    private long spilledBytes;
    private @Nullable SortedRuns runs;
    private @Nullable SortedMerge merge;

    /** {@code share} is the memory that it may take, and {@code consumer} its name in errors. */
    public SortBuffer(
            List<DataType> types,
            List<SortKey> keys,
            long limit,
            long share,
            String consumer,
            QueryContext context,
            Runnable checkpoint) {
        this.types = types;
        this.limit = limit;
        this.share = share;
        this.consumer = consumer;
        this.context = context;
        this.checkpoint = checkpoint;
        order = new RowOrder(keys);
        fixedRowBytes = types.size() * Long.BYTES;
        scattersText = !keys.get(0).expr().type().isBytes();
        account = context.budget().account(consumer);
        openArrays();
    }

    /** The bytes of the rows that it holds, in memory or spilled. */
    public long bytes() {
        return spilledBytes + rows.dataBytes() + (long) rows.rows() * fixedRowBytes;
    }

    public void add(Batch batch, int from, int to) {
        int step = (int) Math.max(MIN_RUN_ROWS, Math.min(to, share / 4 / (fixedRowBytes + RadixSorter.BYTES_PER_ROW)));
        for (int start = from; start < to && limit > 0; start += step) {
            int end = Math.min(to, start + step);
            try {
                append(batch, start, end);
            } catch (BudgetExceededException e) {
                if (rows.rows() == 0) {
                    throw e;
                }
                spill(true);
                append(batch, start, end);
            }
            if (rows.rows() / 2 >= Math.max(limit, MIN_BEFORE_CUT)) {
                cutToLimit();
            }
            long held = bytes() - spilledBytes + (long) rows.rows() * RadixSorter.BYTES_PER_ROW;
            // Arrays grow by half, so rows that fill two thirds of the share may take all of it.
            if (held > share / 3 * 2) {
                spill(false);
            } else if (held > share / 16 && account.isShortOfMemory(share)) {
                spill(true);
            }
        }
    }

    /** Whether the buffer has the rows that its limit asks for, so that a new one has to beat one of them. */
    public boolean isCut() {
        return cut;
    }

    /** Lists and counts the rows that may be within the limit by their first key. Only once {@link #isCut}. */
    public int selectCandidates(Batch batch, int[] candidates) {
        long bound = takePrefixes(batch.columns(), 0, batch.rows());
        int count = 0;
        for (int row = 0; row < batch.rows(); row++) {
            candidates[count] = row;
            count += prefixes.get(row) <= bound ? 1 : 0;
        }
        return count;
    }

    public void sort() {
        if (runs == null) {
            sortHeld();
            return;
        }
        spill(true);
        merge = runs.merge();
    }

    /** Fills an empty batch with the next sorted rows; false if none were left. */
    public boolean take(Batch out, int maxRows) {
        int maxBytes = (int) Math.max(SortedRuns.MIN_BLOCK_BYTES, Math.min(Batch.FULL_BYTES, share / 16));
        if (merge != null) {
            boolean any = merge.take(out, (int) Math.min(maxRows, limit - taken), maxBytes);
            taken += out.rows();
            return any;
        }
        int end = (int) Math.min(Math.min(rows.rows(), limit), taken + maxRows);
        if (taken >= end) {
            return false;
        }
        end = rows.fit(sorted, (int) taken, end, maxBytes);
        for (int column = 0; column < types.size(); column++) {
            if (scattersText && types.get(column).isBytes()) {
                out.column(column).appendFlat(rows.column(column), sorted, (int) taken, end);
            } else if (inPlace) {
                out.column(column).append(rows.column(column), (int) taken, end);
            } else {
                out.column(column).append(rows.column(column), sorted, (int) taken, end);
            }
        }
        out.setRows(out.rows() + end - (int) taken);
        taken = end;
        return true;
    }

    public void clear() {
        if (runs != null) {
            runs.close();
        }
        runs = null;
        merge = null;
        rows.clear();
        cut = false;
        taken = 0;
        spilledBytes = 0;
    }

    /** Frees the memory and the spill files. Nothing is left to take. */
    @Override
    public void close() {
        clear();
        account.close();
        openArrays();
    }

    private void sortHeld() {
        sorted = sorter.sort(rows);
        inPlace = isIdentity(sorted, rows.rows());
        if (!inPlace && rows.rows() <= Math.min(limit, MAX_MOVED_ROWS) && rows.rows() >= MIN_MOVED_ROWS) {
            sorter.move(rows);
            inPlace = true;
        }
    }

    private static boolean isIdentity(int[] numbers, int count) {
        int differences = 0;
        for (int i = 0; i < count; i++) {
            differences |= numbers[i] ^ i;
        }
        return differences == 0;
    }

    private void openArrays() {
        sorter = new RadixSorter(order, account, () -> context.budget().account(consumer), checkpoint);
        rows = Batch.empty(types, account);
        spare = Batch.empty(types, account);
        selected = new int[0];
        prefixes = new LongArray(account);
        sorted = selected;
    }

    /** The memory to sort the rows is taken first, so that those already held can be spilled if this is refused. */
    private void append(Batch batch, int from, int to) {
        if (!cut) {
            sorter.reserve(rows.rows() + to - from);
            rows.append(batch, from, to);
            return;
        }
        int count = selectBeforeCut(batch, from, to);
        sorter.reserve(rows.rows() + count);
        rows.append(batch, selected, 0, count);
    }

    /** Takes the first key's prefixes of rows [from, to), and returns that of the row to beat. */
    private long takePrefixes(ColumnVector[] columns, int from, int to) {
        selected = account.grow(selected, to - from);
        prefixes.reset(to - from);
        selected[0] = (int) limit - 1;
        order.prefixes(rows.columns(), 0, 0, selected, 0, 1, prefixes);
        long bound = prefixes.get(0);
        for (int row = from; row < to; row++) {
            selected[row - from] = row;
        }
        order.prefixes(columns, 0, 0, selected, 0, to - from, prefixes);
        return bound;
    }

    private int selectBeforeCut(Batch batch, int from, int to) {
        long bound = takePrefixes(batch.columns(), from, to);
        int last = (int) limit - 1;
        int count = 0;
        for (int row = from; row < to; row++) {
            long prefix = prefixes.get(row - from);
            if (prefix < bound || (prefix == bound && order.compare(batch.columns(), row, rows.columns(), last) < 0)) {
                selected[count++] = row;
            }
        }
        return count;
    }

    private void cutToLimit() {
        spare.append(rows, sorter.sort(rows), 0, (int) limit);
        Batch all = rows;
        rows = spare;
        spare = all;
        spare.clear();
        cut = true;
    }

    private void spill(boolean freeMemory) {
        if (runs == null) {
            runs = new SortedRuns(types, order, limit, share, consumer, context, checkpoint);
        }
        sortHeld();
        runs.add(rows, sorted, (int) Math.min(limit, rows.rows()));
        spilledBytes = bytes();
        rows.clear();
        cut = false;
        if (freeMemory) {
            account.close();
            account = context.budget().account(consumer);
            openArrays();
        }
    }
}
