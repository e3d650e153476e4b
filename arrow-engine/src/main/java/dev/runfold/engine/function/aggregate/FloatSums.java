package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.Statistic;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;

/**
 * Float sums that carry their rounding error along, so that it does not grow with the number of rows. Huge values,
 * infinities and NaN are summed apart and scaled down, so that nothing overflows on the way to a result that fits.
 */
final class FloatSums implements Sums {
    private static final double HUGE = 0x1p930;
    private static final double SCALE = 0x1p80;
    /** A partial's excess under this is its sum's rounding error. A total of huge values is 0 or far above it. */
    private static final double MIN_HUGE_EXCESS = 0x1p700;

    private final Kernels kernels;
    private final GroupArray totals;
    private final GroupArray errors;
    private final GroupArray hugeTotals;
    private final ColumnVector scratch;

    FloatSums(Account account, Kernels kernels) {
        this.kernels = kernels;
        totals = new GroupArray(account, 0);
        errors = new GroupArray(account, 0);
        hugeTotals = new GroupArray(account, 0);
        scratch = new ColumnVector(DataType.INT, account);
    }

    @Override
    public void resize(int groups) {
        totals.resize(groups);
        errors.resize(groups);
        hugeTotals.resize(groups);
    }

    @Override
    public void fold(long[] values, Spans spans, boolean narrow) {
        LongArray sums = totals.words();
        LongArray lost = errors.words();
        int[] groups = spans.groups;
        if (spans.byRow) {
            for (int row = 0; row < spans.count; row++) {
                add(sums, lost, groups[row], value(values[row]));
            }
            return;
        }

        for (int span = 0, from = 0; span < spans.count; from = spans.ends[span++]) {
            double sum = spans.ends[span] == from + 1
                    ? value(values[from])
                    : kernels.sumFloats(values, from, spans.ends[span]);
            if (Math.abs(sum) < HUGE) {
                add(sums, lost, groups[span], sum);
            } else {
                for (int row = from; row < spans.ends[span]; row++) {
                    add(sums, lost, groups[span], value(values[row]));
                }
            }
        }
    }

    @Override
    public void add(int group, long word, long carry) {
        add(totals.words(), errors.words(), group, value(word));
    }

    @Override
    public void ruleOutHeaders(BlockHeaders list, int column, boolean[] possible) {
        long[] sums = list.read(column, Statistic.SUM);
        for (int at = 0; at < list.count(); at++) {
            possible[at] &= Math.abs(value(sums[at])) < HUGE;
        }
    }

    @Override
    public void foldHeaders(BlockRows run, int column, int[] groups) {
        LongArray sums = run.statistic(column, Statistic.SUM, scratch.reset(run.blocks()));
        LongArray own = totals.words();
        LongArray lost = errors.words();
        for (int nth = 0; nth < run.blocks(); nth++) {
            add(own, lost, groups[nth], value(sums.get(nth)));
        }
    }

    @Override
    public void writePartial(int[] groups, int count, ColumnVector sums, ColumnVector excesses) {
        LongArray out = sums.reset(count);
        LongArray excess = hugeTotals.gather(groups, count, excesses);
        LongArray own = totals.words();
        LongArray lost = errors.words();
        for (int i = 0; i < count; i++) {
            double total = value(own.get(groups[i]));
            double error = value(lost.get(groups[i]));
            double sum = total + error;
            double rest = roundingError(total, error, sum);
            out.set(i, bits(sum));
            excess.set(i, excess.get(i) == 0 && Math.abs(rest) < MIN_HUGE_EXCESS ? bits(rest) : excess.get(i));
        }
    }

    @Override
    public void merge(LongArray sums, LongArray excesses, int from, int to, int[] groups) {
        LongArray own = totals.words();
        LongArray lost = errors.words();
        for (int row = from; row < to; row++) {
            add(own, lost, groups[row - from], value(sums.get(row)));
            double excess = value(excesses.get(row));
            if (Math.abs(excess) < MIN_HUGE_EXCESS) {
                lost.set(groups[row - from], bits(value(lost.get(groups[row - from])) + excess));
            } else {
                addHuge(groups[row - from], excess);
            }
        }
    }

    @Override
    public long sum(int group, StateLayout.Answer answer) {
        return Double.doubleToLongBits(ordinary(group) + value(hugeTotals.get(group)) * SCALE);
    }

    @Override
    public double average(int group, long count) {
        double mean = ordinary(group) / (double) count;
        return hugeTotals.get(group) == 0 ? mean : mean + value(hugeTotals.get(group)) / (double) count * SCALE;
    }

    private double ordinary(int group) {
        return value(totals.get(group)) + value(errors.get(group));
    }

    /** Knuth's two-sum: what {@code sum}, which is {@code a + b} rounded, lacks. */
    private static double roundingError(double a, double b, double sum) {
        double added = sum - a;
        return (a - (sum - added)) + (b - added);
    }

    private void add(LongArray sums, LongArray lost, int group, double addend) {
        if (Math.abs(addend) < HUGE) {
            double before = value(sums.get(group));
            double after = before + addend;
            sums.set(group, bits(after));
            lost.set(group, bits(value(lost.get(group)) + roundingError(before, addend, after)));
        } else {
            addHuge(group, addend / SCALE);
        }
    }

    private void addHuge(int group, double scaled) {
        LongArray huge = hugeTotals.words();
        huge.set(group, bits(value(huge.get(group)) + scaled));
    }

    private static double value(long bits) {
        return Double.longBitsToDouble(bits);
    }

    private static long bits(double value) {
        return Double.doubleToRawLongBits(value);
    }
}
