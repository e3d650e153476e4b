package dev.runfold.engine.exec.fragment;

import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.fold.StateLayout;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.Vec;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Merges partials: k-way by bucket, and by key within a bucket, where groups may come in any order and inputs may lack
 * some. It holds a few whole buckets at a time. Inputs are taken in a fixed order, so floats round the same every run.
 */
public final class KeyedMerge {
    private static final int CELLS_PER_ROUND = 4096;

    private final List<PartialInput> inputs;
    private final boolean frugal;
    private final int maxRows;
    private final Account account;
    private final QueryContext context;
    private final boolean bucketed;
    private final int firstKey;
    private final int rowCountColumn;
    private final KeyTable groups;
    private final Vec[] tuple;
    private final CellStates states;
    /** Each input's next bucket, while {@link #live}. */
    private final long[] heads;

    private final boolean[] live;
    /** A visit is one input's rows of one bucket. By group: the visit that last saw it, and its cell then. */
    private int[] lastVisit = {};

    private int[] cellOfGroup = {};
    private int[] groupOfCell = {};
    private long[] bucketOfCell = {};
    private int[] scratch = {};
    private int visit;
    private int cells;
    private int emitted;
    private boolean started;
    private @Nullable Long bucket;

    /** When frugal, only one input runs at a time. */
    public KeyedMerge(
            Fold fold, List<PartialInput> inputs, boolean frugal, int maxRows, Account account, QueryContext context) {
        this.inputs = inputs;
        this.frugal = frugal;
        this.maxRows = maxRows;
        this.account = account;
        this.context = context;
        bucketed = fold.bucket() != null;
        firstKey = fold.firstKeyColumn();
        rowCountColumn = fold.rowCountColumn();
        groups = new KeyTable(fold.keys().stream().map(Expr::type).toList(), account);
        tuple = groups.keys().clone();
        states = new CellStates(fold.states(), target -> false, account, Kernels.create(false));
        heads = new long[inputs.size()];
        live = new boolean[inputs.size()];
    }

    /** Has every input run again from {@code time}, for a frugal merge. */
    public static void rewind(List<PartialInput> inputs, long time) {
        inputs.forEach(input -> input.suspendAt(time));
    }

    /** The start of the bucket being merged, if there is one. */
    public @Nullable Long bucket() {
        return bucketed ? bucket : null;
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
        for (int key = 0; key < tuple.length; key++) {
            out.column(firstKey + key).gather(groups.keys()[key], groupOfCell, emitted, emitted + count);
        }
        out.setRows(count);
        emitted += count;
        return count;
    }

    private void mergeRound() {
        Arrays.fill(lastVisit, 0, Math.min(lastVisit.length, groups.size()), 0);
        // Groups mostly recur from bucket to bucket, and are kept for that; but not those of all time.
        if (frugal || groups.size() > 2L * Math.max(cells, CELLS_PER_ROUND)) {
            groups.clear();
        }
        states.resize(0);
        visit = 0;
        cells = 0;
        emitted = Integer.MAX_VALUE;
        boolean first = !started;
        for (int input = 0; first && input < heads.length; input++) {
            live[input] = !bucketed || findHead(input);
        }
        started = true;
        while (cells < CELLS_PER_ROUND && mergeNextBucket()) {
            context.check();
        }
        if (first && cells == 0 && rowCountColumn == 0) {
            // With no key at all there is one row, even for no input.
            states.resize(++cells);
        }
        emitted = 0;
    }

    private boolean mergeNextBucket() {
        long next = Long.MAX_VALUE;
        boolean any = false;
        for (int input = 0; input < heads.length; input++) {
            any |= live[input];
            next = live[input] ? Math.min(next, heads[input]) : next;
        }
        if (!any || (cells > 0 && wouldWait(next))) {
            return false;
        }
        bucket = next;
        int firstVisit = visit + 1;
        for (int input = 0; input < heads.length; input++) {
            if (live[input] && heads[input] == next) {
                visit++;
                mergeVisit(inputs.get(input), next, firstVisit);
                live[input] = bucketed && findHead(input);
                if (live[input] && heads[input] <= next) {
                    throw inputs.get(input).invalid("has a row for a bucket that is closed");
                }
            }
        }
        return true;
    }

    /** Whether the bucket needs a frame that is still being made; what is merged should not wait for that. */
    private boolean wouldWait(long next) {
        for (int input = 0; input < heads.length && !frugal; input++) {
            if (live[input] && heads[input] == next) {
                Batch frame = inputs.get(input).frame();
                if (frame.column(0).word(frame.rows() - 1) == next
                        && !inputs.get(input).isReady()) {
                    return true;
                }
            }
        }
        return frugal;
    }

    private boolean findHead(int index) {
        PartialInput input = inputs.get(index);
        if (!input.hasRow()) {
            return false;
        }
        heads[index] = input.frame().column(0).word(input.row());
        if (frugal) {
            input.suspendAt(heads[index]);
        }
        return true;
    }

    private void mergeVisit(PartialInput input, long start, int firstVisit) {
        while (input.hasRow()) {
            Batch frame = input.frame();
            int from = input.row();
            int to = bucketed ? from : frame.rows();
            while (to < frame.rows() && frame.column(0).word(to) == start) {
                to++;
            }
            if (to == from) {
                return;
            }
            int known = cells;
            findCells(input, from, to, firstVisit);
            if (bucketed) {
                bucketOfCell = account.grow(bucketOfCell, cells);
                Arrays.fill(bucketOfCell, known, cells, start);
            }
            states.resize(cells);
            states.merge(frame.columns(), rowCountColumn, from, to, scratch);
            context.profile().add(Counter.PARTIAL_ROWS, (long) to - from);
            input.consumeTo(to);
        }
    }

    private void findCells(PartialInput input, int from, int to, int firstVisit) {
        System.arraycopy(input.frame().columns(), firstKey, tuple, 0, tuple.length);
        int count = to - from;
        scratch = account.grow(scratch, count);
        groups.internAll(tuple, from, to, scratch);
        lastVisit = account.grow(lastVisit, groups.size());
        cellOfGroup = account.grow(cellOfGroup, groups.size());
        groupOfCell = account.grow(groupOfCell, (long) cells + count);
        for (int i = 0; i < count; i++) {
            int group = scratch[i];
            if (lastVisit[group] == visit) {
                throw input.invalid("has a key twice in one bucket");
            }
            if (lastVisit[group] < firstVisit) {
                cellOfGroup[group] = cells;
                groupOfCell[cells++] = group;
            }
            lastVisit[group] = visit;
            scratch[i] = cellOfGroup[group];
        }
    }
}
