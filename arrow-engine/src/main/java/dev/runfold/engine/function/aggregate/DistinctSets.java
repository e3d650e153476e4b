package dev.runfold.engine.function.aggregate;

import com.google.common.base.Preconditions;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import java.util.List;

/** Exact distinct counts. Merging adds counts, which is right only between inputs that share no value. */
final class DistinctSets implements SetAccumulator {
    private final Operand target;
    private final Counting counting;
    private final GroupArray counts;
    private final GroupArray lastSeries;
    /** Pairs of group and value. */
    private final KeyTable seen;

    private final ColumnVector[] pair;

    /** A bit for each series. */
    private final LongArray seenSeries;

    private final Account account;
    private final LongArray hashes;
    private final NewValues newValues;
    private int[] ids = {};

    DistinctSets(Expr target, Counting counting, Account account) {
        this.account = account;
        hashes = new LongArray(account);
        this.target = new Operand(target, account);
        newValues = new NewValues(this.target, this::addNewValues, account);
        this.counting = counting;
        seenSeries = new LongArray(account);
        counts = new GroupArray(account, 0);
        lastSeries = new GroupArray(account, -1);
        seen = new KeyTable(List.of(DataType.INT, target.type()), account);
        pair = new ColumnVector[] {new ColumnVector(DataType.INT, account), new ColumnVector(target.type(), account)};
    }

    @Override
    public void resize(int groups) {
        counts.resize(groups);
        lastSeries.resize(groups);
        if (groups == 0) {
            seen.clear();
            newValues.forget();
            seenSeries.fill(0, seenSeries.length(), 0);
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        if (counting == Counting.UNIQUE) {
            countRows(rows.values(target), spans);
            return;
        }
        BlockRows run = rows.asBlocks();
        if (run == null || !run.isConstant(target)) {
            if (!newValues.fold(rows, spans)) {
                addRows(rows.values(target), spans);
            }
            return;
        }
        ColumnVector values = run.perBlock(target);
        for (int nth = 0, span = 0; nth < run.blocks(); nth++) {
            int first = span;
            span = spans.after(run.end(nth), first);
            addBlock(run, nth, values, spans.groups, first, span);
        }
    }

    @Override
    public void ruleOutHeaders(BlockHeaders list, boolean[] possible) {
        list.requireConstant(target, possible);
    }

    @Override
    public void foldHeaders(BlockRows run, int[] groups) {
        ColumnVector values = run.perBlock(target);
        for (int nth = 0; nth < run.blocks(); nth++) {
            addBlock(run, nth, values, groups, nth, nth + 1);
        }
    }

    @Override
    public void writePartial(int[] groups, ColumnVector rows, ColumnVector[] out, int at) {
        counts.gather(groups, rows.size(), out[at]);
    }

    @Override
    public void merge(ColumnVector[] partial, int at, ColumnVector rows, int from, int to, int[] groups) {
        LongArray own = counts.words();
        for (int row = from; row < to; row++) {
            own.add(groups[row - from], partial[at].word(row));
        }
    }

    @Override
    public void finish(StateLayout.Answer answer, int[] groups, ColumnVector rows, ColumnVector out) {
        counts.gather(groups, rows.size(), out);
    }

    @Override
    public ColumnVector[] members() {
        Preconditions.checkState(
                counting == Counting.VALUES || counting == Counting.UNIQUE, "series are counted without a set");
        return seen.keys();
    }

    @Override
    public int size() {
        return seen.size();
    }

    @Override
    public void clearMembers() {
        ColumnVector groups = members()[0];
        LongArray own = counts.words();
        for (int member = 0; member < seen.size(); member++) {
            own.add((int) groups.word(member), -1);
        }
        seen.clear();
        newValues.forget();
    }

    @Override
    public void addMembers(ColumnVector[] columns, int at, int rows, int[] groups) {
        pair[1] = columns[at];
        LongArray groupOfRow = pair[0].reset(rows);
        for (int row = 0; row < rows; row++) {
            groupOfRow.set(row, groups[row]);
            add(row);
        }
    }

    /** Adds the one value of a block to {@code groups[from..to)}. */
    private void addBlock(BlockRows run, int nth, ColumnVector values, int[] groups, int from, int to) {
        if (values.isNull(nth)) {
            return;
        }
        int series = run.series(nth);
        if (counting == Counting.SERIES_ONCE) {
            addSeriesOnce(series, groups[from]);
            return;
        }
        if (counting == Counting.SERIES_IN_TURN) {
            addSeries(series, groups, from, to);
            return;
        }
        pair[1] = values;
        LongArray group = pair[0].reset(run.blocks());
        for (int i = from; i < to; i++) {
            group.set(nth, groups[i]);
            add(nth);
        }
    }

    private void addSeries(int series, int[] groups, int from, int to) {
        LongArray own = counts.words();
        LongArray last = lastSeries.words();
        for (int i = from; i < to; i++) {
            int group = groups[i];
            long difference = last.get(group) ^ series;
            own.add(group, (difference | -difference) >>> 63);
            last.set(group, series);
        }
    }

    private void addSeriesOnce(int series, int group) {
        int word = series / Long.SIZE;
        if (word >= seenSeries.length()) {
            seenSeries.grow(word + 1L);
        }
        if ((seenSeries.get(word) & (1L << series)) == 0) {
            seenSeries.set(word, seenSeries.get(word) | (1L << series));
            counts.words().add(group, 1);
        }
    }

    private void countRows(ColumnVector values, Spans spans) {
        LongArray own = counts.words();
        for (int span = 0, from = 0; span < spans.count; from = spans.end(span++)) {
            int to = spans.end(span);
            own.add(
                    spans.groups[span],
                    to - from - (values.hasNulls() ? values.validity().countNulls(from, to) : 0));
        }
    }

    private void addNewValues(ColumnVector values, int earlier, Spans ofGroup) {
        if (earlier != seen.size()) {
            addRows(values, ofGroup);
            return;
        }
        int count = values.size();
        pair[0].reset(count).fill(0, count, ofGroup.groups[0]);
        pair[1] = values;
        ids = account.grow(ids, count);
        seen.appendDistinct(pair, count, ids);
        counts.words().add(ofGroup.groups[0], count);
    }

    private void addRows(ColumnVector values, Spans spans) {
        pair[1] = values;
        LongArray groups = pair[0].reset(spans.end(spans.count - 1));
        if (seen.size() > KeyTable.FEW_KEYS && !values.hasNulls()) {
            addAllRows(groups, spans);
            return;
        }
        for (int span = 0, row = 0, previous = -1; span < spans.count; span++) {
            for (int end = spans.end(span); row < end; row++) {
                groups.set(row, spans.groups[span]);
                boolean repeats = previous >= 0
                        && groups.get(previous) == groups.get(row)
                        && values.word(previous) == values.word(row);
                if (!repeats && !values.isNull(row)) {
                    add(row);
                    previous = row;
                }
            }
        }
    }

    /** A large set is faster where all rows are hashed before any is looked up. */
    private void addAllRows(LongArray groups, Spans spans) {
        int rows = pair[0].size();
        for (int span = 0, from = 0; span < spans.count; from = spans.end(span++)) {
            groups.fill(from, spans.end(span), spans.groups[span]);
        }
        int known = seen.size();
        hashes.reset(rows);
        ids = account.grow(ids, rows);
        seen.internShuffled(pair, rows, hashes, ids);
        LongArray own = counts.words();
        for (int member = known; member < seen.size(); member++) {
            own.add((int) seen.keys()[0].word(member), 1);
        }
    }

    private void add(int row) {
        int known = seen.size();
        if (seen.intern(pair, row) == known) {
            counts.words().add((int) pair[0].word(row), 1);
        }
    }
}
