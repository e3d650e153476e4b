package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.TimeSteps;
import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import java.util.Arrays;
import java.util.Objects;

/** A {@link ValueMemo} for the time, where numbers stay the same over steps of it. Only the first row of each step is numbered. */
final class StepMemo implements ValueMemo {
    private static final int SLOTS = 1 << 14;
    private static final int GALLOP = 8;

    private final BlockRun run;
    private final TimeSteps steps;
    private final Account account;
    private final Kernels kernels;
    private final ColumnVector firstTimes;
    /** By step of the run: the end of its rows, its last time, and its number. */
    private int[] ends = {};

    private long[] lasts = {};
    private int[] numbers = {};

    /** A direct-mapped cache from a step's last time to its number, or -1. */
    private long[] knownLasts = {};

    private int[] knownNumbers = {};
    private int[] unknownSteps = {};
    private int[] unknownNumbers = {};
    private long stepsSeen;

    StepMemo(BlockRun run, TimeSteps steps, Account account, Kernels kernels) {
        this.run = run;
        this.steps = steps;
        this.account = account;
        this.kernels = kernels;
        firstTimes = new ColumnVector(DataType.TIMESTAMP, account);
    }

    @Override
    public void forget() {
        Arrays.fill(knownNumbers, -1);
    }

    @Override
    public boolean lookUp(Numbering numbering, int[] out) {
        ends = account.grow(ends, run.rows());
        lasts = account.grow(lasts, run.rows());
        numbers = account.grow(numbers, run.rows());
        long[] times = Objects.requireNonNull(run.wordsWithoutNulls(Measure.TIME, kernels));
        int count = 0;
        for (int nth = 0, row = 0; nth < run.blocks(); nth++) {
            for (int end = run.end(nth); row < end; ends[count++] = row) {
                lasts[count] = steps.last(times[row]);
                row = firstAfter(times, row, end, lasts[count]);
            }
        }
        number(times, count, numbering);
        for (int step = 0, row = 0; step < count; step++) {
            // Most steps of a thin series have one row, for which a call costs too much.
            out[row++] = numbers[step];
            if (row < ends[step]) {
                Arrays.fill(out, row, ends[step], numbers[step]);
                row = ends[step];
            }
        }
        return true;
    }

    /** Sets the numbers of the steps. Other series mostly have had the same ones. */
    private void number(long[] times, int count, Numbering numbering) {
        stepsSeen += count;
        if (knownLasts.length == 0
                && stepsSeen > SLOTS / 16
                && account.canSpare((long) SLOTS * (Long.BYTES + Integer.BYTES))) {
            knownLasts = account.grow(knownLasts, SLOTS);
            knownNumbers = account.grow(knownNumbers, SLOTS);
            forget();
        }
        unknownSteps = account.grow(unknownSteps, count);
        unknownNumbers = account.grow(unknownNumbers, count);
        LongArray firsts = firstTimes.reset(count);
        boolean caches = knownLasts.length > 0;
        int unknown = 0;
        for (int step = 0; step < count; step++) {
            int slot = slot(lasts[step]);
            numbers[step] = caches && knownLasts[slot] == lasts[step] ? knownNumbers[slot] : -1;
            if (numbers[step] < 0) {
                firsts.set(unknown, times[step == 0 ? 0 : ends[step - 1]]);
                unknownSteps[unknown++] = step;
            }
        }
        if (unknown > 0) {
            firstTimes.resize(unknown);
            numbering.number(firstTimes, -1, unknownNumbers);
        }
        for (int nth = 0; nth < unknown; nth++) {
            int step = unknownSteps[nth];
            numbers[step] = unknownNumbers[nth];
            if (caches) {
                knownLasts[slot(lasts[step])] = lasts[step];
                knownNumbers[slot(lasts[step])] = numbers[step];
            }
        }
    }

    private static int slot(long last) {
        return (int) (KeyTable.mix(last) >>> Integer.SIZE) & (SLOTS - 1);
    }

    /** Gallops, and then searches with no branch to mispredict. The time at {@code from} is not after the limit. */
    private static int firstAfter(long[] times, int from, int to, long limit) {
        int reach = 1;
        while (reach < to - from && times[from + reach] <= limit) {
            reach *= GALLOP;
        }
        int low = from;
        for (int size = Math.min(reach, to - from); size > 1; size -= size >>> 1) {
            low += (size >>> 1) & (int) (Kernels.lessThan(limit, times[low + (size >>> 1)]) - 1);
        }
        return low + 1;
    }
}
