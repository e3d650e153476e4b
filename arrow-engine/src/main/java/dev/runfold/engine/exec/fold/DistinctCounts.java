package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.BlockList;
import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.exec.scan.RowSource;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.Vec;
import java.util.Arrays;
import java.util.List;

/** Exact distinct counts. Merging adds counts, which is right only between inputs that share no value. */
final class DistinctCounts implements Accumulator {
    private final Operand target;
    private final Account account;
    private final Counting counting;
    private final CellArray counts;
    private final CellArray lastSeries;
    /** Pairs of cell and value. */
    private final KeyTable seen;

    private final Vec[] pair;

    /** A bit for each series. */
    private long[] seenSeries = {};

    DistinctCounts(Expr target, Counting counting, Account account) {
        this.target = new Operand(target, account);
        this.counting = counting;
        this.account = account;
        counts = new CellArray(account, 0);
        lastSeries = new CellArray(account, -1);
        seen = new KeyTable(List.of(DataType.INT, target.type()), account);
        pair = new Vec[] {new Vec(DataType.INT, account), new Vec(target.type(), account)};
    }

    @Override
    public void resize(int cells) {
        counts.resize(cells);
        lastSeries.resize(cells);
        if (cells == 0) {
            seen.clear();
            Arrays.fill(seenSeries, 0);
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        BlockRun run = rows.asBlocks();
        if (run == null || !run.isConstant(target)) {
            addRows(rows.values(target), spans);
            return;
        }
        Vec values = run.perBlock(target);
        for (int nth = 0, span = 0; nth < run.blocks(); nth++) {
            int first = span;
            span = spans.after(run.end(nth), first);
            addBlock(run, nth, values, spans.cells, first, span);
        }
    }

    @Override
    public void ruleOutHeaders(BlockList list, boolean[] possible) {
        list.requireConstant(target, possible);
    }

    @Override
    public void foldHeaders(BlockRun run, int[] cells) {
        Vec values = run.perBlock(target);
        for (int nth = 0; nth < run.blocks(); nth++) {
            addBlock(run, nth, values, cells, nth, nth + 1);
        }
    }

    @Override
    public void writePartial(int[] cells, Vec rows, Vec[] out, int at) {
        counts.gather(cells, rows.size(), out[at]);
    }

    @Override
    public void merge(Vec[] partial, int at, Vec rows, int from, int to, int[] cells) {
        long[] own = counts.words();
        for (int row = from; row < to; row++) {
            own[cells[row - from]] += partial[at].word(row);
        }
    }

    @Override
    public void finish(StateLayout.Answer answer, int[] cells, Vec rows, Vec out) {
        counts.gather(cells, rows.size(), out);
    }

    /** Adds the one value of a block to {@code cells[from..to)}. */
    private void addBlock(BlockRun run, int nth, Vec values, int[] cells, int from, int to) {
        if (values.isNull(nth)) {
            return;
        }
        int series = run.list().series(run.place(nth));
        if (counting == Counting.SERIES_ONCE) {
            addSeriesOnce(series, cells[from]);
            return;
        }
        if (counting == Counting.SERIES_IN_TURN) {
            addSeries(series, cells, from, to);
            return;
        }
        pair[1] = values;
        long[] cell = pair[0].reset(run.blocks());
        for (int i = from; i < to; i++) {
            cell[nth] = cells[i];
            add(nth);
        }
    }

    private void addSeries(int series, int[] cells, int from, int to) {
        long[] own = counts.words();
        long[] last = lastSeries.words();
        for (int i = from; i < to; i++) {
            int cell = cells[i];
            long difference = last[cell] ^ series;
            own[cell] += (difference | -difference) >>> 63;
            last[cell] = series;
        }
    }

    private void addSeriesOnce(int series, int cell) {
        int word = series / Long.SIZE;
        if (word >= seenSeries.length) {
            seenSeries = account.grow(seenSeries, word + 1L);
        }
        if ((seenSeries[word] & (1L << series)) == 0) {
            seenSeries[word] |= 1L << series;
            counts.words()[cell]++;
        }
    }

    private void addRows(Vec values, Spans spans) {
        pair[1] = values;
        long[] cells = pair[0].reset(spans.end(spans.count - 1));
        for (int span = 0, row = 0, previous = -1; span < spans.count; span++) {
            for (int end = spans.end(span); row < end; row++) {
                cells[row] = spans.cells[span];
                boolean repeats =
                        previous >= 0 && cells[previous] == cells[row] && values.word(previous) == values.word(row);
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
