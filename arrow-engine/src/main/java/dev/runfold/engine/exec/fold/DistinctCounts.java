package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.Operand;
import dev.runfold.engine.exec.scan.RowSource;
import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.Vec;
import java.util.List;

/**
 * Exact distinct counts. Merging adds counts, which is right only between inputs that share no value. Where each series
 * of a group has a value of its own, a cell need only remember the last series that it saw; otherwise there is a set.
 */
final class DistinctCounts implements Accumulator {
    private final Operand target;
    private final boolean countsSeries;
    private final CellArray counts;
    private final CellArray lastSeries;
    /** Pairs of cell and value. */
    private final KeyTable seen;

    private final Vec[] pair;
    private final Spans header;

    DistinctCounts(Expr target, boolean countsSeries, Account account) {
        this.target = new Operand(target, account);
        this.countsSeries = countsSeries;
        counts = new CellArray(account, 0);
        lastSeries = new CellArray(account, -1);
        seen = new KeyTable(List.of(DataType.INT, target.type()), account);
        pair = new Vec[] {new Vec(DataType.INT, account), new Vec(target.type(), account)};
        header = new Spans(account);
    }

    @Override
    public void resize(int cells) {
        counts.resize(cells);
        lastSeries.resize(cells);
        if (cells == 0) {
            seen.clear();
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        if (!rows.isConstant(target)) {
            addRows(rows.values(target), spans);
            return;
        }
        Vec value = rows.edges(target);
        if (value.isNull(0)) {
            return;
        }
        if (countsSeries) {
            addSeries(rows.series(), spans);
            return;
        }
        pair[1] = value;
        long[] cell = pair[0].reset(1);
        for (int span = 0; span < spans.count; span++) {
            cell[0] = spans.cells[span];
            add(0);
        }
    }

    @Override
    public boolean canFoldHeader(RowSource block) {
        return block.isConstant(target);
    }

    @Override
    public void foldHeader(RowSource block, int cell) {
        header.ofOne(cell, 1);
        fold(block, header);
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

    private void addSeries(int series, Spans spans) {
        long[] own = counts.words();
        long[] last = lastSeries.words();
        for (int span = 0; span < spans.count; span++) {
            int cell = spans.cells[span];
            own[cell] += last[cell] == series ? 0 : 1;
            last[cell] = series;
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
