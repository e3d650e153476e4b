package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.BucketOrder;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.IntArray;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Merges partials: k-way by bucket, and by key within a bucket, where groups may come in any order and inputs may lack
 * some. It holds a few whole buckets at a time, and hands a large one to a {@link PartitionedGrouping}. Inputs are taken
 * in a fixed order, so floats round the same every run.
 */
public final class KeyedMerge implements AutoCloseable {
    private static final int MAX_CELLS_PER_ROUND = 4096;
    private static final int MIN_CELLS_PER_ROUND = 16;
    private static final int BUDGET_PER_ROUND_CELL = 2048;
    /** Collected values, or keys that are copied for each cell, end a round once they take this share of the budget. */
    private static final int ROUND_KEY_SHARE = 64;
    /** A table of more groups than this misses the processor's caches, and partitions on all cores are faster. */
    private static final int MAX_HASHED_CELLS = 1 << 18;

    private final Fold fold;
    private final @Nullable StateLayout layout;
    private final List<DataType> types;
    private final MergeInput[] inputs;
    private final int maxRows;
    private final int roundCells;
    private final String consumer;
    private final Account account;
    private final QueryContext context;
    private final boolean bucketed;
    private final boolean collects;
    private final boolean sharesNoGroup;
    private final BucketOrder order;
    private final int firstKey;
    private final int rowCountColumn;
    private final Batch out;

    /** Is charged for the groups, the states and the arrays by group and cell, which are freed together. */
    private Account table;

    private KeyTable groups;
    /** Where inputs share no group, none is looked up: these are the keys by cell. */
    private @Nullable Batch ownKeys;

    private CellStates states;

    /** A visit is one input's rows of one bucket. By group: the visit that last saw it, and its cell then. */
    private IntArray lastVisit;

    private IntArray cellOfGroup;
    private IntArray groupOfCell;
    private LongArray bucketOfCell;
    private int[] scratch = {};
    private int[] listedGroups = {};

    /** The current bucket, if it is too large for the table. It follows the cells that are left there. */
    private @Nullable PartitionedGrouping large;

    private boolean largeIsWhole;
    private long wanted;
    private int visit;
    private int cells;
    private int emitted;
    private boolean started;
    private boolean inBucket;

    /** Whether a round ended within a bucket, as it may where inputs share no group. */
    private boolean paused;

    private long bucket;

    /** The merged rows have {@code types}: the bucket if any, the keys, and then the answers of the layout or, with none, a partial's states. */
    public KeyedMerge(
            Fold fold,
            @Nullable StateLayout layout,
            List<DataType> types,
            List<PartialInput> inputs,
            int maxRows,
            String consumer,
            QueryContext context) {
        this.fold = fold;
        this.layout = layout;
        this.types = types;
        this.maxRows = maxRows;
        this.consumer = consumer;
        this.context = context;
        Account own = context.budget().account(consumer);
        account = own;
        this.inputs = new MergeInput[inputs.size()];
        Arrays.setAll(this.inputs, input -> new MergeInput(inputs.get(input), fold, own));
        roundCells = (int) Math.max(
                MIN_CELLS_PER_ROUND,
                Math.min(MAX_CELLS_PER_ROUND, context.budget().limit() / BUDGET_PER_ROUND_CELL));
        bucketed = fold.bucket() != null;
        collects = fold.collectsValues();
        sharesNoGroup = !collects && !fold.keys().isEmpty() && PartialInput.shareNoGroup(inputs);
        order = fold.order();
        wanted = order.rows();
        firstKey = fold.firstKeyColumn();
        rowCountColumn = fold.rowCountColumn();
        out = Batch.empty(types, account);
        openTable();
    }

    /** The start of the bucket being merged, if there is one. */
    public @Nullable Long bucket() {
        return bucketed && inBucket ? bucket : null;
    }

    /** The next rows, valid until the next call; null at the end. */
    public @Nullable Batch next() {
        while (emitted == cells) {
            if (large == null) {
                mergeRound();
                if (cells == 0 && large == null) {
                    return null;
                }
                continue;
            }
            if (!largeIsWhole) {
                takeRestOfBucket(large);
            }
            Batch rows = large.next(layout, types);
            if (rows != null) {
                wanted -= rows.rows();
                return rows;
            }
            large.close();
            large = null;
        }
        int count = Math.min(maxRows, cells - emitted);
        scratch = account.grow(scratch, count);
        for (int row = 0; row < count; row++) {
            scratch[row] = emitted + row;
        }
        writeKeys(scratch, count, out.columns());
        states.write(layout, scratch, count, out.columns(), rowCountColumn);
        out.setRows(count);
        emitted += count;
        return out;
    }

    /** Stops the workers that merge a large bucket, and frees the memory. Safe to repeat. */
    @Override
    public void close() {
        if (large != null) {
            large.close();
        }
        table.close();
        account.close();
    }

    private void openTable() {
        List<DataType> keyTypes = fold.partialTypes().subList(firstKey, rowCountColumn);
        table = context.budget().account(consumer);
        groups = new KeyTable(keyTypes, table);
        ownKeys = sharesNoGroup ? Batch.empty(keyTypes, table) : null;
        states = CellStates.forMerging(fold.states(), table, context);
        lastVisit = new IntArray(table);
        cellOfGroup = new IntArray(table);
        groupOfCell = new IntArray(table);
        bucketOfCell = new LongArray(table);
    }

    /** Writes the buckets and keys of {@code count} listed cells, which follow each other. */
    private void writeKeys(int[] listed, int count, ColumnVector[] columns) {
        int first = listed[0];
        if (bucketed) {
            columns[0].reset(count).set(0, bucketOfCell, first, count);
        }
        listedGroups = account.grow(listedGroups, count);
        for (int row = 0; row < count && ownKeys == null && firstKey < rowCountColumn; row++) {
            listedGroups[row] = groupOfCell.get(first + row);
        }
        for (int key = 0; key < groups.keys().length; key++) {
            if (ownKeys == null) {
                columns[firstKey + key].gather(groups.keys()[key], listedGroups, 0, count);
            } else {
                columns[firstKey + key].gather(ownKeys.column(key), listed, 0, count);
            }
        }
    }

    private void mergeRound() {
        context.check();
        lastVisit.fill(0, Math.min(lastVisit.length(), groups.size()), 0);
        // Groups are kept, as they mostly recur in the next buckets, until there are far more than cells.
        if (groups.size() > 2L * Math.max(cells, roundCells)) {
            groups.clear();
            for (MergeInput input : inputs) {
                input.forgetGroups();
            }
        }
        if (ownKeys != null) {
            ownKeys.clear();
        }
        states.resize(0);
        visit = 0;
        cells = 0;
        boolean first = !started;
        for (int input = 0; first && input < inputs.length; input++) {
            inputs[input].live = !bucketed || findHead(inputs[input]);
        }
        started = true;
        boolean more = true;
        long maxKeyBytes = context.budget().limit() / ROUND_KEY_SHARE;
        while (more
                && cells < (paused ? roundCells : Math.min(roundCells, wanted))
                && (ownKeys == null ? states.collectedBytes() : ownKeys.dataBytes()) <= maxKeyBytes) {
            more = takeNextBucket();
            if (more && bucketed && firstKey == rowCountColumn) {
                takeKeylessBuckets((int) Math.min(roundCells, wanted));
            }
        }
        mergeTaken();
        wanted -= cells;
        if (first && cells == 0 && rowCountColumn == 0 && large == null) {
            // With no key at all there is one row, even for no input.
            states.resize(++cells);
        }
        emitted = 0;
    }

    private boolean takeNextBucket() {
        if (!paused && !awaitScans()) {
            return false;
        }
        long next = 0;
        boolean any = false;
        for (MergeInput input : inputs) {
            next = input.live && (!any || order.precedes(input.head, next)) ? input.head : next;
            any |= input.live;
        }
        if (!any || (cells > 0 && wouldWait(next))) {
            return false;
        }
        inBucket = true;
        bucket = next;
        int firstVisit = visit + 1;
        int firstCell = cells;
        boolean fits = true;
        paused = false;
        for (MergeInput input : inputs) {
            if (fits && !paused && input.live && input.head == next) {
                visit++;
                fits = takeVisit(input, firstVisit, firstCell);
                if (input.scanning) {
                    input.live = false;
                } else if (fits && !paused) {
                    leaveBucket(input);
                }
            }
        }
        if (bucketed) {
            bucketOfCell.reserve(cells);
            bucketOfCell.fill(firstCell, cells, next);
        }
        if (!fits) {
            partitionFrom(firstCell);
        }
        return fits && !paused;
    }

    /** Finds the next buckets of the inputs that were scanning; false if merged cells should go out first. */
    private boolean awaitScans() {
        for (MergeInput input : inputs) {
            if (input.scanning) {
                if (cells > 0 && !input.partial.isReady()) {
                    return false;
                }
                input.scanning = false;
                leaveBucket(input);
            }
        }
        return true;
    }

    private void leaveBucket(MergeInput input) {
        input.live = bucketed && findHead(input);
        if (input.live && !order.precedes(bucket, input.head)) {
            throw input.partial.invalid("has a row for a bucket that is closed");
        }
    }

    /** Moves the current bucket's cells from the table to partitions. */
    private void partitionFrom(int firstCell) {
        mergeTaken();
        large = new PartitionedGrouping(fold.partialTypes(), rowCountColumn, fold.states(), consumer, context);
        largeIsWhole = false;
        large.addCells(states, firstCell, this::writeKeys);
        cells = firstCell;
    }

    /** Frees the table, and then takes a frame from each input in turn, which keeps them all working. */
    private void takeRestOfBucket(PartitionedGrouping partitions) {
        table.close();
        openTable();
        cells = 0;
        emitted = 0;
        for (MergeInput input : inputs) {
            input.forgetGroups();
        }
        while (!largeIsWhole) {
            largeIsWhole = true;
            for (MergeInput input : inputs) {
                if (!input.live || input.head != bucket) {
                    continue;
                }
                PartialInput partial = input.partial;
                int to = partial.hasRow() ? endOfBucket(partial) : partial.row();
                if (to == partial.row()) {
                    leaveBucket(input);
                    continue;
                }
                context.profile().add(Counter.PARTIAL_ROWS, to - partial.row());
                partitions.add(partial.frame(), partial.row(), to);
                partial.consumeTo(to);
                largeIsWhole = false;
            }
        }
    }

    /**
     * With no key, a bucket is at most one row of each input, and needs no group. Stops before a frame's last row, or a
     * row that is out of order, which are left to {@link #takeNextBucket}.
     */
    private void takeKeylessBuckets(int maxCells) {
        long inHand = cells;
        for (MergeInput input : inputs) {
            inHand += input.live ? input.beginSteps() : 0;
        }
        int end = (int) Math.min(maxCells, inHand);
        bucketOfCell.reserve(end);
        boolean descending = order.descending();
        for (; cells < end; cells++) {
            MergeInput first = null;
            for (MergeInput input : inputs) {
                first = input.live && (first == null || (input.head < first.head) != descending) ? input : first;
            }
            if (first == null) {
                return;
            }
            for (MergeInput input : inputs) {
                if (input.live && input.head == first.head && !input.canStep(descending)) {
                    return;
                }
            }
            bucket = first.head;
            bucketOfCell.set(cells, bucket);
            for (MergeInput input : inputs) {
                if (input.live && input.head == bucket) {
                    input.step(cells);
                }
            }
        }
    }

    /** Whether the bucket needs a frame that is still being made; what is merged should not wait for that. */
    private boolean wouldWait(long next) {
        for (MergeInput input : inputs) {
            if (input.live && input.head == next) {
                Batch frame = input.partial.frame();
                if (frame.column(0).word(frame.rows() - 1) == next && !input.partial.isReady()) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean findHead(MergeInput input) {
        if (!hasRow(input)) {
            return false;
        }
        input.head = input.partial.frame().column(0).word(input.partial.row());
        return true;
    }

    private boolean hasRow(MergeInput input) {
        if (input.partial.hasRowInHand()) {
            return true;
        }
        mergeTaken();
        return input.partial.hasRow();
    }

    /** Rows of many buckets are merged at once, but before their frame is given back, and always in the inputs' order. */
    private void mergeTaken() {
        states.resize(cells);
        long rows = 0;
        for (MergeInput input : inputs) {
            rows += input.mergeInto(states, rowCountColumn);
        }
        context.profile().add(Counter.PARTIAL_ROWS, rows);
    }

    /** False if it stopped early, because the bucket is too large for the table. */
    private boolean takeVisit(MergeInput input, int firstVisit, int firstCell) {
        while (hasRow(input)) {
            int from = input.partial.row();
            int to = endOfBucket(input.partial);
            if (to == from) {
                break;
            }
            if (ownKeys != null && !input.partial.mayRepeatKeys() && cells - firstCell >= roundCells) {
                paused = true;
                break;
            }
            if (input.partial.mayRepeatKeys() || isLarge(cells - firstCell)) {
                return false;
            }
            if (ownKeys != null) {
                cells = input.takeAsNew(to, ownKeys);
            } else {
                int first = input.take(to, groups);
                findCells(input, first, first + to - from, firstVisit);
            }
            // Waiting for this input's next scan would leave the others idle, with their frames not taken.
            if (bucketed && firstKey < rowCountColumn && input.partial.isAtEndOfBucket()) {
                input.scanning = true;
                break;
            }
        }
        return true;
    }

    private boolean isLarge(int bucketCells) {
        return (bucketCells > MIN_CELLS_PER_ROUND || collects)
                && (table.mustSpill(context.operatorShare()) || (ownKeys == null && bucketCells > MAX_HASHED_CELLS));
    }

    /** The end of the current bucket's rows in the input's frame. */
    private int endOfBucket(PartialInput input) {
        Batch frame = input.frame();
        int to = bucketed ? input.row() : frame.rows();
        for (LongArray starts = frame.column(0).words(); to < frame.rows() && starts.get(to) == bucket; ) {
            to++;
        }
        return to;
    }

    /** Turns the groups in a range of the input's cells into cells. */
    private void findCells(MergeInput input, int from, int to, int firstVisit) {
        lastVisit.grow(groups.size());
        cellOfGroup.reserve(groups.size());
        groupOfCell.reserve((long) cells + to - from);
        int[] targets = input.cells();
        int count = cells;
        for (int i = from; i < to; i++) {
            int group = targets[i];
            int seen = lastVisit.get(group);
            if (seen == visit && !collects) {
                throw input.partial.invalid("has a key twice in one bucket");
            }
            if (seen < firstVisit) {
                cellOfGroup.set(group, count);
                groupOfCell.set(count++, group);
            }
            lastVisit.set(group, visit);
            targets[i] = cellOfGroup.get(group);
        }
        cells = count;
    }
}
