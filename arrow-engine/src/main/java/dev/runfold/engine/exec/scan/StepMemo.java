package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.TimeSteps;
import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.Arrays;
import java.util.Objects;

/** A {@link ValueMemo} for the time, where numbers stay the same over steps of it. Only the first row of each step is numbered. */
final class StepMemo implements ValueMemo {
    private final BlockRun run;
    private final TimeSteps steps;
    private final Account account;
    private final Kernels kernels;
    private final ColumnVector firstTimes;
    private int[] ends = {};
    private int[] numbers = {};

    StepMemo(BlockRun run, TimeSteps steps, Account account, Kernels kernels) {
        this.run = run;
        this.steps = steps;
        this.account = account;
        this.kernels = kernels;
        firstTimes = new ColumnVector(DataType.TIMESTAMP, account);
    }

    @Override
    public void forget() {}

    @Override
    public boolean lookUp(Numbering numbering, int[] out) {
        ends = account.grow(ends, run.rows());
        numbers = account.grow(numbers, run.rows());
        long[] times = Objects.requireNonNull(run.wordsWithoutNulls(Measure.TIME, kernels));
        LongArray firsts = firstTimes.reset(run.rows());
        int count = 0;
        for (int nth = 0, row = 0; nth < run.blocks(); nth++) {
            for (int end = run.end(nth); row < end; ends[count++] = row) {
                firsts.set(count, times[row]);
                row = firstAfter(times, row, end, steps.last(times[row]));
            }
        }
        firstTimes.resize(count);
        numbering.number(firstTimes, -1, numbers);
        for (int step = 0, from = 0; step < count; from = ends[step++]) {
            Arrays.fill(out, from, ends[step], numbers[step]);
        }
        return true;
    }

    /** A binary search with no branch to mispredict. The time at {@code from} is not after the limit. */
    private static int firstAfter(long[] times, int from, int to, long limit) {
        if (from + 1 == to || times[from + 1] > limit) {
            return from + 1;
        }
        int low = from;
        for (int size = to - from; size > 1; size -= size >>> 1) {
            low += (size >>> 1) & (int) (Kernels.lessThan(limit, times[low + (size >>> 1)]) - 1);
        }
        return low + 1;
    }
}
