package dev.runfold.engine.exec.join;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import dev.runfold.memory.IntArray;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.RowSorter;
import java.util.List;
import java.util.function.IntBinaryOperator;

/**
 * The held rows of a join, listed in groups that have the same keys. If a time is searched for, a key's rows are in the order of
 * their times. A group is then the rows of one key and time, or in an as-of join just one row.
 */
final class JoinTable {
    /** A series' next point mostly matches the last match or one just after it. */
    private static final int STEPS_BEFORE_SEARCH = 4;

    private final HashJoin join;
    private final Batch rows;
    private final JoinKeys keys;
    private final int[] listed;

    /** Where each group's rows start in {@link #listed}, and then the end. */
    private IntArray starts;

    /** If a time is searched for: the first group of each key and then the end, and the {@link #rank} of each group's time. */
    private IntArray firstGroups;

    private final LongArray times;
    private final boolean unique;
    private final boolean inPlace;

    JoinTable(HashJoin join, JoinInput input, QueryContext context) {
        this.join = join;
        Account account = input.account();
        List<DataType> keyTypes = input.types().subList(0, join.keyCount());
        rows = input.held();
        JoinKeys dense = DenseKeys.of(join, rows, account);
        keys = dense != null ? dense : new KeyRuns(keyTypes, join.nullsMatch(), account);
        int[] ids = account.grow(new int[0], rows.rows());
        for (int from = 0, step = context.outputRows(keyTypes.size() + 2); from < rows.rows(); from += step) {
            context.check();
            keys.lookUp(rows, from, Math.min(rows.rows(), from + step), true, ids);
        }
        dropNullTimes(rows, ids);
        starts = new IntArray(account, keys.size() + 2L);
        firstGroups = starts;
        listed = account.grow(new int[0], rows.rows());
        boolean oneEach = list(ids);
        account.release((long) ids.length * Integer.BYTES);
        times = new LongArray(account);
        inPlace = oneEach && keys.size() == rows.rows();
        unique = join.searchesTime() ? groupByTime(account, context) : oneEach;
    }

    Batch rows() {
        return rows;
    }

    /** Whether each group has exactly one row, which is then the listed one at the group's number. */
    boolean isUnique() {
        return unique;
    }

    /** Whether each row is the group of its own number. */
    boolean isInPlace() {
        return inPlace;
    }

    /** Fills {@code ids} with the group that each row of the other side matches, or -1. */
    void find(Batch probe, int[] ids) {
        keys.lookUp(probe, 0, probe.rows(), false, ids);
        if (join.searchesTime()) {
            dropNullTimes(probe, ids);
            search(probe.column(join.keyCount()), probe.rows(), ids);
        }
    }

    /** Where a group's rows start among the listed ones. They end where the next group's start. */
    int start(int id) {
        return starts.get(id);
    }

    int[] listed() {
        return listed;
    }

    /** Turns each row's key into the group with the greatest rank that is not above the row's. */
    private void search(ColumnVector values, int count, int[] ids) {
        boolean equal = join.asOf() == null;
        long less = join.asOf() == Op.GT || join.asOf() == Op.LT ? 1 : 0;
        for (int row = 0, key = -1, first = 0, end = 0, found = -1; row < count; row++) {
            long rank = rank(values, row);
            if (ids[row] < 0 || rank - less > rank) {
                ids[row] = -1;
                continue;
            }
            if (ids[row] != key) {
                key = ids[row];
                first = firstGroups.get(key);
                end = firstGroups.get(key + 1);
                found = first - 1;
            }
            long time = rank - less;
            found = lastUpTo(time, found >= first && times.get(found) <= time ? found + 1 : first, end);
            ids[row] = found < first || (equal && times.get(found) != time) ? -1 : found;
            if (!equal && less == 0 && ids[row] >= 0) {
                row = lastWithMatch(
                        values, row, count, ids, key, found + 1 < end ? times.get(found + 1) - 1 : Long.MAX_VALUE);
            }
        }
    }

    /** Gives a row's match to the rows after it that have its key and a rank from the match's to {@code last}. Returns the last of them. */
    private int lastWithMatch(ColumnVector values, int row, int count, int[] ids, int key, long last) {
        int match = ids[row];
        long first = times.get(match);
        LongArray words = values.words();
        long flip = join.asOf() == Op.LE ? -1 : 0;
        int end = values.type() == DataType.FLOAT ? row + 1 : count;
        int next = row + 1;
        for (; next < end && ids[next] == key; next++) {
            long rank = words.get(next) ^ flip;
            if (rank < first || rank > last) {
                break;
            }
            ids[next] = match;
        }
        return next - 1;
    }

    /** The last of the groups [from, to) whose rank is at most {@code time}, or the one before them. */
    private int lastUpTo(long time, int from, int to) {
        int low = from;
        for (int near = Math.min(to, from + STEPS_BEFORE_SEARCH); low < near; low++) {
            if (times.get(low) > time) {
                return low - 1;
            }
        }
        for (int high = to; low < high; ) {
            int middle = (low + high) >>> 1;
            if (times.get(middle) <= time) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }

    /** A long by which the nearest match is the greatest that is not above the left row's. */
    private long rank(ColumnVector values, int row) {
        long word = values.type() == DataType.FLOAT ? Floats.sortable(values.word(row)) : values.word(row);
        return join.asOf() == Op.LE || join.asOf() == Op.LT ? ~word : word;
    }

    private void dropNullTimes(Batch batch, int[] ids) {
        if (join.searchesTime() && batch.column(join.keyCount()).hasNulls()) {
            for (int row = 0; row < batch.rows(); row++) {
                ids[row] = batch.column(join.keyCount()).isNull(row) ? -1 : ids[row];
            }
        }
    }

    /** A counting sort by key. Returns whether each key has exactly one row. */
    private boolean list(int[] ids) {
        int count = rows.rows();
        for (int from = 0, to; from < count; from = to) {
            to = endOfRun(ids, from, count);
            if (ids[from] >= 0) {
                starts.set(ids[from] + 2, starts.get(ids[from] + 2) + to - from);
            }
        }
        boolean oneEach = true;
        for (int id = 0; id < keys.size(); id++) {
            oneEach &= starts.get(id + 2) == 1;
            starts.set(id + 2, starts.get(id + 2) + starts.get(id + 1));
        }
        for (int from = 0, to; from < count; from = to) {
            to = endOfRun(ids, from, count);
            if (ids[from] >= 0) {
                int place = starts.get(ids[from] + 1);
                for (int row = from; row < to; row++) {
                    listed[place++] = row;
                }
                starts.set(ids[from] + 1, place);
            }
        }
        return oneEach;
    }

    private static int endOfRun(int[] ids, int from, int count) {
        int to = from + 1;
        while (to < count && ids[to] == ids[from]) {
            to++;
        }
        return to;
    }

    /** A series' points mostly arrive in the order of time, and are then not sorted. Returns whether each group has one row. */
    private boolean groupByTime(Account account, QueryContext context) {
        ColumnVector values = rows.column(join.keyCount());
        RowSorter sorter = new RowSorter(account);
        IntBinaryOperator byTime = (first, second) -> Long.compare(rank(values, first), rank(values, second));
        times.reset(rows.rows());
        IntArray ofKeys = starts;
        firstGroups = new IntArray(account, keys.size() + 1L);
        starts = new IntArray(account, rows.rows() + 1L);
        int groups = 0;
        for (int key = 0; key < keys.size(); key++) {
            int from = ofKeys.get(key);
            int to = ofKeys.get(key + 1);
            int end = addGroups(values, from, to, groups);
            if (end < 0) {
                context.check();
                sorter.sort(listed, from, to, byTime);
                end = addGroups(values, from, to, groups);
            }
            groups = end;
            firstGroups.set(key + 1, groups);
        }
        starts.set(groups, ofKeys.get(keys.size()));
        ofKeys.free();
        return starts.get(groups) == groups;
    }

    /** Makes groups, from number {@code first} on, of the listed rows [from, to). Returns their end, or -1 if the times do not ascend. */
    private int addGroups(ColumnVector values, int from, int to, int first) {
        boolean eachAlone = join.asOf() != null;
        int group = first;
        long last = Long.MIN_VALUE;
        for (int place = from; place < to; place++) {
            long time = rank(values, listed[place]);
            if (time < last) {
                return -1;
            } else if (time > last || place == from || eachAlone) {
                times.set(group, time);
                starts.set(group++, place);
            }
            last = time;
        }
        return group;
    }
}
