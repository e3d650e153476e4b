package dev.runfold.engine.exec.operator;

import com.google.common.collect.Lists;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.function.aggregate.StepAccumulator;
import dev.runfold.engine.plan.physical.Steps;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Steps} node. It keeps only the current series' last points. */
final class StepsOperator implements Operator {
    private final Operator input;
    private final int width;
    private final Operand[] tags;
    private final Operand time;
    private final Operand[] values;
    private final Batch out;

    /** The tags of the last row of the batch before. */
    private final ColumnVector[] lastTags;

    private long series;

    /** For each value, the series, time and value of the last row in which it was not null. */
    private final long[] lastSeries;

    private final long[] lastTimes;
    private final ColumnVector[] lastValues;

    StepsOperator(Operator input, Steps node, Account account) {
        this.input = input;
        width = node.input().types().size();
        tags = Operand.of(node.series(), account);
        time = new Operand(node.time(), account);
        values = Operand.of(node.values(), account);
        out = Batch.empty(node.types(), account);
        lastTags =
                Batch.empty(Lists.transform(node.series(), Expr::type), account).columns();
        lastSeries = new long[values.length];
        lastTimes = new long[values.length];
        lastValues =
                Batch.empty(Lists.transform(node.values(), Expr::type), account).columns();
    }

    @Override
    public @Nullable Batch next() {
        Batch batch = input.next();
        if (batch == null) {
            return null;
        }
        System.arraycopy(batch.columns(), 0, out.columns(), 0, width);
        numberSeries(batch);
        for (int nth = 0; nth < values.length; nth++) {
            findSteps(batch, nth);
        }
        out.setRows(batch.rows());
        return out;
    }

    private void numberSeries(Batch batch) {
        int rows = batch.rows();
        LongArray numbers = out.column(width).reset(rows);
        numbers.fill(0, rows, 0);
        numbers.set(0, series == 0 ? 1 : 0);
        for (int nth = 0; nth < tags.length; nth++) {
            ColumnVector tag = tags[nth].evaluate(batch);
            for (int row = series == 0 ? 1 : 0; row < rows; row++) {
                if (!(row == 0 ? tag.same(0, lastTags[nth], 0) : tag.same(row, tag, row - 1))) {
                    numbers.set(row, 1);
                }
            }
            lastTags[nth].clear();
            lastTags[nth].append(tag, rows - 1);
        }
        for (int row = 0; row < rows; row++) {
            series += numbers.get(row);
            numbers.set(row, series);
        }
    }

    private void findSteps(Batch batch, int nth) {
        ColumnVector numbers = out.column(width);
        ColumnVector times = time.evaluate(batch);
        ColumnVector value = values[nth].evaluate(batch);
        ColumnVector previous = out.column(width + 1 + 2 * nth);
        ColumnVector nanos = out.column(width + 2 + 2 * nth);
        previous.repeatNull(batch.rows());
        nanos.reset(batch.rows()).fill(0, batch.rows(), 0);
        int lastRow = -1;
        for (int row = 0; row < batch.rows(); row++) {
            if (value.isNull(row)) {
                continue;
            }
            if (lastSeries[nth] == numbers.word(row)) {
                previous.set(row, lastRow < 0 ? lastValues[nth] : value, Math.max(0, lastRow));
                nanos.set(
                        row, Double.doubleToRawLongBits(StepAccumulator.nanosBetween(lastTimes[nth], times.word(row))));
            }
            lastSeries[nth] = numbers.word(row);
            lastTimes[nth] = times.word(row);
            lastRow = row;
        }
        if (lastRow >= 0) {
            lastValues[nth].clear();
            lastValues[nth].append(value, lastRow);
        }
    }
}
