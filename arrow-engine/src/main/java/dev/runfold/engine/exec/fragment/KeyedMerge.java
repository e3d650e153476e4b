package dev.runfold.engine.exec.fragment;

import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.BucketOrder;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.function.aggregate.Counting;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Merges partials: k-way by bucket, and by key within a bucket, where groups may come in any order and inputs may lack
 * some. It holds a few whole buckets at a time. Inputs are taken in a fixed order, so floats round the same every run.
 */
public final class KeyedMerge {
    private static final int CELLS_PER_ROUND = 4096;

    /** Keys that are copied for each cell end a round once they take this share of the budget. */
    private static final int ROUND_KEY_SHARE = 64;

    private final MergeInput[] inputs;
    private final boolean frugal;
    private final int maxRows;
    private final Account account;
    private final QueryContext context;
    private final boolean bucketed;
    private final @Nullable Buckets frugalBuckets;
    private final BucketOrder order;
    private final int firstKey;
    private final int rowCountColumn;
    private final KeyTable groups;

    /** Where inputs share no group, none is looked up: these are the keys by cell. */
    private final @Nullable Batch ownKeys;

    private final CellStates states;

    /** A visit is one input's rows of one bucket. By group: the visit that last saw it, and its cell then. */
    private int[] lastVisit = {};

    private int[] cellOfGroup = {};
    private int[] groupOfCell = {};
    private long[] bucketOfCell = {};
    private int[] scratch = {};
    private long wanted;
    private int visit;
    private int cells;
    private int emitted;
    private boolean started;
    private boolean inBucket;
    private long bucket;

    /** When frugal, only one input runs at a time. */
    public KeyedMerge(
            Fold fold, List<PartialInput> inputs, boolean frugal, int maxRows, Account account, QueryContext context) {
        this.inputs = new MergeInput[inputs.size()];
        Arrays.setAll(this.inputs, input -> new MergeInput(inputs.get(input), fold, account));
        this.frugal = frugal;
        this.maxRows = maxRows;
        this.account = account;
        this.context = context;
        bucketed = fold.bucket() != null;
        frugalBuckets = frugal ? fold.buckets() : null;
        order = fold.order();
        wanted = order.rows();
        firstKey = fold.firstKeyColumn();
        rowCountColumn = fold.rowCountColumn();
        List<DataType> keyTypes = fold.partialTypes().subList(firstKey, rowCountColumn);
        groups = new KeyTable(keyTypes, account);
        ownKeys = !keyTypes.isEmpty() && PartialInput.shareNoGroup(inputs) ? Batch.empty(keyTypes, account) : null;

        states = new CellStates(fold.states(), target -> Counting.VALUES, account, Kernels.create(false));
    }

    /** The start of the bucket being merged, if there is one. */
    public @Nullable Long bucket() {
        return bucketed && inBucket ? bucket : null;
    }

    /** Whether rows of merged buckets are still to be handed out. */
    public boolean hasMergedRows() {
        return emitted < cells;
    }

    /** Makes {@code out} the next rows: the bucket if any, the keys, then the answers. False at the end. */
    public boolean nextAnswers(StateLayout layout, Batch out) {
        int count = nextKeys(out);
        states.finish(layout, scratch, count, out.columns(), rowCountColumn);
        return count > 0;
    }

    /** Makes {@code out} the next rows as a frame. False at the end. */
    boolean nextPartial(Batch out) {
        int count = nextKeys(out);
        states.writePartial(scratch, count, out.columns(), rowCountColumn);
        return count > 0;
    }

    /** Writes the next rows' buckets and keys, leaves their cells in the scratch, and counts them. */
    private int nextKeys(Batch out) {
        if (!hasMergedRows()) {
            mergeRound();
        }
        int count = Math.min(maxRows, cells - emitted);
        scratch = account.grow(scratch, count);
        for (int row = 0; row < count; row++) {
            scratch[row] = emitted + row;
        }
        if (bucketed) {
            System.arraycopy(bucketOfCell, emitted, out.column(0).reset(count), 0, count);
        }
        for (int key = 0; key < groups.keys().length; key++) {
            if (ownKeys == null) {
                out.column(firstKey + key).gather(groups.keys()[key], groupOfCell, emitted, emitted + count);
            } else {
                out.column(firstKey + key).gather(ownKeys.column(key), scratch, 0, count);
            }
        }
        out.setRows(count);
        emitted += count;
        return count;
    }

    private void mergeRound() {
        context.check();
        Arrays.fill(lastVisit, 0, Math.min(lastVisit.length, groups.size()), 0);
        // Groups mostly recur from bucket to bucket, and are kept for that; but not those of all time.
        if (frugal || groups.size() > 2L * Math.max(cells, CELLS_PER_ROUND)) {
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
        emitted = Integer.MAX_VALUE;
        boolean first = !started;
        for (int input = 0; first && input < inputs.length; input++) {
            inputs[input].live = !bucketed || findHead(inputs[input]);
        }
        started = true;
        boolean more = true;
        long mostKeyBytes = context.budget().limit() / ROUND_KEY_SHARE;
        while (more
                && cells < Math.min(CELLS_PER_ROUND, wanted)
                && (ownKeys == null || ownKeys.heapBytes() <= mostKeyBytes)) {
            more = takeNextBucket();
            if (more && bucketed && firstKey == rowCountColumn && !frugal) {
                takeKeylessBuckets((int) Math.min(CELLS_PER_ROUND, wanted));
            }
        }
        mergeTaken();
        wanted -= cells;
        if (first && cells == 0 && rowCountColumn == 0) {
            // With no key at all there is one row, even for no input.
            states.resize(++cells);
        }
        emitted = 0;
    }

    private boolean takeNextBucket() {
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
        for (MergeInput input : inputs) {
            if (input.live && input.head == next) {
                visit++;
                takeVisit(input, firstVisit);
                input.live = bucketed && findHead(input);
                if (input.live && !order.precedes(next, input.head)) {
                    throw input.partial.invalid("has a row for a bucket that is closed");
                }
            }
        }
        if (bucketed) {
            bucketOfCell = account.grow(bucketOfCell, cells);
            Arrays.fill(bucketOfCell, firstCell, cells, next);
        }
        return true;
    }

    /**
     * With no key, a bucket is at most one row of each input, and needs no group. Stops before a frame's last row, or a
     * row that is out of order, which are left to {@link #takeNextBucket}.
     */
    private void takeKeylessBuckets(int mostCells) {
        long inHand = cells;
        for (MergeInput input : inputs) {
            inHand += input.live ? input.beginSteps() : 0;
        }
        int end = (int) Math.min(mostCells, inHand);
        bucketOfCell = account.grow(bucketOfCell, end);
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
            bucketOfCell[cells] = bucket;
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
            if (!frugal && input.live && input.head == next) {
                Batch frame = input.partial.frame();
                if (frame.column(0).word(frame.rows() - 1) == next && !input.partial.isReady()) {
                    return true;
                }
            }
        }
        return frugal;
    }

    private boolean findHead(MergeInput input) {
        if (!hasRow(input)) {
            return false;
        }
        input.head = input.partial.frame().column(0).word(input.partial.row());
        if (frugalBuckets != null) {
            mergeTaken();
            input.partial.suspend(order.from(frugalBuckets, input.head));
        }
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

    private void takeVisit(MergeInput input, int firstVisit) {
        while (hasRow(input)) {
            Batch frame = input.partial.frame();
            int from = input.partial.row();
            int to = bucketed ? from : frame.rows();
            for (long[] starts = frame.column(0).words(); to < frame.rows() && starts[to] == bucket; ) {
                to++;
            }
            if (to > from && ownKeys != null) {
                cells = input.takeAsNew(to, ownKeys);
            } else if (to > from) {
                int first = input.take(to, groups);
                findCells(input, first, first + to - from, firstVisit);
            }
            if (to < frame.rows()) {
                return;
            }
        }
    }

    /** Turns the groups in a range of the input's cells into cells. */
    private void findCells(MergeInput input, int from, int to, int firstVisit) {
        if (groups.size() > lastVisit.length || groups.size() > cellOfGroup.length) {
            lastVisit = account.grow(lastVisit, groups.size());
            cellOfGroup = account.grow(cellOfGroup, groups.size());
        }
        if (cells + to - from > groupOfCell.length) {
            groupOfCell = account.grow(groupOfCell, (long) cells + to - from);
        }
        int[] targets = input.cells();
        int count = cells;
        for (int i = from; i < to; i++) {
            int group = targets[i];
            int seen = lastVisit[group];
            if (seen == visit) {
                throw input.partial.invalid("has a key twice in one bucket");
            }
            if (seen < firstVisit) {
                cellOfGroup[group] = count;
                groupOfCell[count++] = group;
            }
            lastVisit[group] = visit;
            targets[i] = cellOfGroup[group];
        }
        cells = count;
    }
}
