package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;

/** The accumulator of a {@link CounterFunction}. It takes steps, series by series, and each series' in the order of time. */
public abstract class StepAccumulator implements Accumulator {
    final boolean floats;

    /** Whether a scan gives it the steps, and all those of a series and group to one table. Else they are columns. */
    final boolean inShard;

    /** What {@link #addUp} found: a float's bits, or a wrapped integer and the multiple of 2^64 to add. */
    long sum;

    long carry;

    private final Operand[] inputs;

    StepAccumulator(StateSpec spec, Account account) {
        floats = spec.inputs().get(0).type() == DataType.FLOAT;
        inShard = spec.function().takesSteps();
        inputs = inShard ? new Operand[0] : Operand.of(spec.inputs(), account);
    }

    /** The nanoseconds from one time to a later, which may be more than a long holds. */
    public static double nanosBetween(long earlier, long later) {
        long difference = later - earlier;
        return difference >= 0 ? (double) difference : 0x1p64 + (double) difference;
    }

    /** Adds the steps from {@code previous} through {@code values[from..to)}, at least one, which take {@code nanos} in all. */
    public abstract void addSteps(
            int group, long series, long previous, LongArray values, int from, int to, double nanos);

    /** Does nothing in a shard, where the scan first orders the rows and then calls {@link #addSteps}. */
    @Override
    public final void fold(RowSource rows, Spans spans) {
        if (inShard) {
            return;
        }
        LongArray values = rows.values(inputs[0]).words();
        ColumnVector previous = rows.values(inputs[1]);
        ColumnVector nanos = rows.values(inputs[2]);
        ColumnVector series = rows.values(inputs[3]);
        for (int span = 0, row = 0; span < spans.count; span++) {
            for (int end = spans.end(span); row < end; row++) {
                if (!previous.isNull(row)) {
                    addSteps(
                            spans.groups[span],
                            series.word(row),
                            previous.word(row),
                            values,
                            row,
                            row + 1,
                            Double.longBitsToDouble(nanos.word(row)));
                }
            }
        }
    }

    /** Sets {@link #sum} and {@link #carry} to the total of some steps. With {@code resets}, a fall counts as the new value. */
    final void addUp(long previous, LongArray values, int from, int to, boolean resets) {
        sum = 0;
        carry = 0;
        long last = previous;
        if (floats) {
            double total = 0;
            for (int at = from; at < to; last = values.get(at++)) {
                double value = Double.longBitsToDouble(values.get(at));
                double before = Double.longBitsToDouble(last);
                // NaN is the greatest value, so what follows it is a reset.
                total += resets && (value < before || Double.isNaN(before)) ? value : value - before;
            }
            sum = Double.doubleToRawLongBits(total);
            return;
        }
        // The differences add up to the last value less the first, and each reset gives back the value before it.
        for (int at = from; resets && at < to; last = values.get(at++)) {
            if (values.get(at) < last) {
                add(last);
            }
        }
        add(values.get(to - 1));
        add(~previous);
        add(1);
    }

    private void add(long value) {
        long after = sum + value;
        if (((sum ^ after) & (value ^ after)) < 0) {
            carry += value < 0 ? -1 : 1;
        }
        sum = after;
    }
}
