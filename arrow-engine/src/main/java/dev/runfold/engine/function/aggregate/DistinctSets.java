package dev.runfold.engine.function.aggregate;

import com.google.common.base.Preconditions;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.Vec;
import java.util.Arrays;
import java.util.List;

/** Exact distinct counts. Merging adds counts, which is right only between inputs that share no value. */
final class DistinctSets implements SetAccumulator {
    private final Operand target;
    private final Account account;
    private final Counting counting;
    private final GroupArray counts;
    private final GroupArray lastSeries;
    /** Pairs of group and value. */
    private final KeyTable seen;

    private final Vec[] pair;

    /** A bit for each series. */
    private long[] seenSeries = {};

    DistinctSets(Expr target, Counting counting, Account account) {
        this.target = new Operand(target, account);
        this.counting = counting;
        this.account = account;
        counts = new GroupArray(account, 0);
        lastSeries = new GroupArray(account, -1);
        seen = new KeyTable(List.of(DataType.INT, target.type()), account);
        pair = new Vec[] {new Vec(DataType.INT, account), new Vec(target.type(), account)};
    }

    @Override
    public void resize(int groups) {
        counts.resize(groups);
        lastSeries.resize(groups);
        if (groups == 0) {
            seen.clear();
            Arrays.fill(seenSeries, 0);
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        BlockRows run = rows.asBlocks();
        if (run == null || !run.isConstant(target)) {
            addRows(rows.values(target), spans);
            return;
        }
        Vec values = run.perBlock(target);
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
        Vec values = run.perBlock(target);
        for (int nth = 0; nth < run.blocks(); nth++) {
            addBlock(run, nth, values, groups, nth, nth + 1);
        }
    }

    @Override
    public void writePartial(int[] groups, Vec rows, Vec[] out, int at) {
        counts.gather(groups, rows.size(), out[at]);
    }

    @Override
    public void merge(Vec[] partial, int at, Vec rows, int from, int to, int[] groups) {
        long[] own = counts.words();
        for (int row = from; row < to; row++) {
            own[groups[row - from]] += partial[at].word(row);
        }
    }

    @Override
    public void finish(StateLayout.Answer answer, int[] groups, Vec rows, Vec out) {
        counts.gather(groups, rows.size(), out);
    }

    @Override
    public Vec[] members() {
        Preconditions.checkState(counting == Counting.VALUES, "series are counted without a set");
        return seen.keys();
    }

    @Override
    public void clearMembers() {
        Vec groups = members()[0];
        long[] own = counts.words();
        for (int member = 0; member < seen.size(); member++) {
            own[(int) groups.word(member)]--;
        }
        seen.clear();
    }

    @Override
    public void addMembers(Vec values, int from, int to, int[] groups) {
        pair[1] = values;
        long[] groupOfRow = pair[0].reset(to);
        for (int row = from; row < to; row++) {
            groupOfRow[row] = groups[row - from];
            add(row);
        }
    }

    /** Adds the one value of a block to {@code groups[from..to)}. */
    private void addBlock(BlockRows run, int nth, Vec values, int[] groups, int from, int to) {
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
        long[] group = pair[0].reset(run.blocks());
        for (int i = from; i < to; i++) {
            group[nth] = groups[i];
            add(nth);
        }
    }

    private void addSeries(int series, int[] groups, int from, int to) {
        long[] own = counts.words();
        long[] last = lastSeries.words();
        for (int i = from; i < to; i++) {
            int group = groups[i];
            long difference = last[group] ^ series;
            own[group] += (difference | -difference) >>> 63;
            last[group] = series;
        }
    }

    private void addSeriesOnce(int series, int group) {
        int word = series / Long.SIZE;
        if (word >= seenSeries.length) {
            seenSeries = account.grow(seenSeries, word + 1L);
        }
        if ((seenSeries[word] & (1L << series)) == 0) {
            seenSeries[word] |= 1L << series;
            counts.words()[group]++;
        }
    }

    private void addRows(Vec values, Spans spans) {
        pair[1] = values;
        long[] groups = pair[0].reset(spans.end(spans.count - 1));
        for (int span = 0, row = 0, previous = -1; span < spans.count; span++) {
            for (int end = spans.end(span); row < end; row++) {
                groups[row] = spans.groups[span];
                boolean repeats =
                        previous >= 0 && groups[previous] == groups[row] && values.word(previous) == values.word(row);
                if (!repeats && !values.isNull(row)) {
                    add(row);
                    previous = row;
                }
            }
        }
    }

    private void add(int row) {
        int known = seen.size();
        if (seen.intern(pair, row) == known) {
            counts.words()[(int) pair[0].word(row)]++;
        }
    }
}
