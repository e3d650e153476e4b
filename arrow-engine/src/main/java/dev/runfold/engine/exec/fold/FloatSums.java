package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.BlockList;
import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.Statistic;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;

/**
 * Float sums that carry their rounding error along, so that it does not grow with the number of rows. Huge values,
 * infinities and NaN are summed apart and scaled down, so that nothing overflows on the way to a result that fits.
 */
final class FloatSums implements Sums {
    private static final double HUGE = 0x1p930;
    private static final double SCALE = 0x1p80;

    private final Kernels kernels;
    private final CellArray totals;
    private final CellArray errors;
    private final CellArray hugeTotals;
    private final Vec scratch;

    FloatSums(Account account, Kernels kernels) {
        this.kernels = kernels;
        totals = new CellArray(account, 0);
        errors = new CellArray(account, 0);
        hugeTotals = new CellArray(account, 0);
        scratch = new Vec(DataType.INT, account);
    }

    @Override
    public void resize(int cells) {
        totals.resize(cells);
        errors.resize(cells);
        hugeTotals.resize(cells);
    }

    @Override
    public void fold(long[] values, Spans spans, boolean narrow) {
        long[] sums = totals.words();
        long[] lost = errors.words();
        int[] cells = spans.cells;
        if (spans.byRow) {
            for (int row = 0; row < spans.count; row++) {
                add(sums, lost, cells[row], value(values[row]));
            }
            return;
        }
        for (int span = 0, from = 0; span < spans.count; from = spans.ends[span++]) {
            double sum = spans.ends[span] == from + 1
                    ? value(values[from])
                    : kernels.sumFloats(values, from, spans.ends[span]);
            if (Math.abs(sum) < HUGE) {
                add(sums, lost, cells[span], sum);
            } else {
                for (int row = from; row < spans.ends[span]; row++) {
                    add(sums, lost, cells[span], value(values[row]));
                }
            }
        }
    }

    @Override
    public void ruleOutHeaders(BlockList list, int column, boolean[] possible) {
        long[] sums = list.read(column, Statistic.SUM);
        for (int at = 0; at < list.count(); at++) {
            possible[at] &= Math.abs(value(sums[at])) < HUGE;
        }
    }

    @Override
    public void foldHeaders(BlockRun run, int column, int[] cells) {
        long[] sums = run.statistic(column, Statistic.SUM, scratch.reset(run.blocks()));
        long[] own = totals.words();
        long[] lost = errors.words();
        for (int nth = 0; nth < run.blocks(); nth++) {
            add(own, lost, cells[nth], value(sums[nth]));
        }
    }

    @Override
    public void writePartial(int[] cells, int count, Vec sums, Vec excesses) {
        long[] out = sums.reset(count);
        for (int i = 0; i < count; i++) {
            out[i] = bits(ordinary(cells[i]));
        }
        hugeTotals.gather(cells, count, excesses);
    }

    @Override
    public void merge(long[] sums, long[] excesses, int from, int to, int[] cells) {
        long[] own = totals.words();
        long[] lost = errors.words();
        for (int row = from; row < to; row++) {
            add(own, lost, cells[row - from], value(sums[row]));
            if (excesses[row] != 0) {
                addHuge(cells[row - from], value(excesses[row]));
            }
        }
    }

    @Override
    public long sum(int cell, StateLayout.Answer answer) {
        return Double.doubleToLongBits(ordinary(cell) + value(hugeTotals.get(cell)) * SCALE);
    }

    @Override
    public double average(int cell, long count) {
        double mean = ordinary(cell) / (double) count;
        return hugeTotals.get(cell) == 0 ? mean : mean + value(hugeTotals.get(cell)) / (double) count * SCALE;
    }

    private double ordinary(int cell) {
        return value(totals.get(cell)) + value(errors.get(cell));
    }

    /** Knuth's two-sum. */
    private void add(long[] sums, long[] lost, int cell, double addend) {
        if (Math.abs(addend) < HUGE) {
            double before = value(sums[cell]);
            double after = before + addend;
            double added = after - before;
            sums[cell] = bits(after);
            lost[cell] = bits(value(lost[cell]) + ((before - (after - added)) + (addend - added)));
        } else {
            addHuge(cell, addend / SCALE);
        }
    }

    private void addHuge(int cell, double scaled) {
        long[] huge = hugeTotals.words();
        huge[cell] = bits(value(huge[cell]) + scaled);
    }

    private static double value(long bits) {
        return Double.longBitsToDouble(bits);
    }

    private static long bits(double value) {
        return Double.doubleToRawLongBits(value);
    }
}
