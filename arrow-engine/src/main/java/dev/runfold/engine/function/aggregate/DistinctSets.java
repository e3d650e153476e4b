package dev.runfold.engine.function.aggregate;

import com.google.common.base.Preconditions;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;

/** Exact distinct counts. Merging adds counts, which is right only between inputs that share no value. */
final class DistinctSets implements SetAccumulator {
    private final Operand target;
    private final DistinctStrategy strategy;
    private final GroupArray counts;
    private final GroupArray lastSeries;
    private final ValueSets sets;

    /** A bit for each series. */
    private final LongArray seenSeries;

    DistinctSets(Expr target, DistinctStrategy strategy, Account account) {
        sets = new ValueSets(target, account);
        this.target = sets.target();
        this.strategy = strategy;
        seenSeries = new LongArray(account);
        counts = new GroupArray(account, 0);
        lastSeries = new GroupArray(account, -1);
    }

    @Override
    public void resize(int groups) {
        counts.resize(groups);
        lastSeries.resize(groups);
        sets.resize(groups);
        if (groups == 0) {
            seenSeries.fill(0, seenSeries.length(), 0);
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        if (strategy == DistinctStrategy.UNIQUE) {
            countRows(rows.values(target), spans);
            return;
        }
        BlockRows run = rows.asBlocks();
        if (run == null || !run.isConstant(target)) {
            sets.addRows(rows, spans);
            return;
        } else if (strategy == DistinctStrategy.VALUES) {
            sets.addBlocks(run, spans.groups, spans);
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
        if (strategy == DistinctStrategy.VALUES) {
            sets.addBlocks(run, groups, null);
            return;
        }
        ColumnVector values = run.perBlock(target);
        for (int nth = 0; nth < run.blocks(); nth++) {
            addBlock(run, nth, values, groups, nth, nth + 1);
        }
    }

    @Override
    public void writePartial(int[] groups, ColumnVector rows, ColumnVector[] out, int at) {
        sets.count(groups, rows.size(), counts.gather(groups, rows.size(), out[at]));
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
        sets.count(groups, rows.size(), counts.gather(groups, rows.size(), out));
    }

    @Override
    public long size() {
        return sets.members();
    }

    @Override
    public void takeMembers(int maxRows, Members out) {
        Preconditions.checkState(
                strategy == DistinctStrategy.VALUES || strategy == DistinctStrategy.UNIQUE,
                "series are counted without a set");
        sets.takeMembers(maxRows, out);
    }

    @Override
    public void addMembers(ColumnVector[] columns, int at, int rows, int[] groups) {
        LongArray own = counts.words();
        for (int row = 0; row < rows; row++) {
            own.add(groups[row], 1);
        }
    }

    /** Adds the series of a block to {@code groups[from..to)}. */
    private void addBlock(BlockRows run, int nth, ColumnVector values, int[] groups, int from, int to) {
        if (values.isNull(nth)) {
            return;
        }
        if (strategy == DistinctStrategy.SERIES_ONCE) {
            addSeriesOnce(run.series(nth), groups[from]);
        } else {
            addSeries(run.series(nth), groups, from, to);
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
}
