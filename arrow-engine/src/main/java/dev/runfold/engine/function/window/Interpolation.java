package dev.runfold.engine.function.window;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Supplier;

/** Gives a null the value on the line between its neighbours that have one, by time. */
final class Interpolation implements WindowFunction {
    private static final Signature SIGNATURE = Signature.of(
            "interpolate",
            "The value, or for a null that on the line between its neighbours.",
            Parameter.of("x", DataType.FLOAT),
            Parameter.of("time", DataType.TIMESTAMP));

    @Override
    public Signature signature() {
        return SIGNATURE;
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return DataType.FLOAT;
    }

    @Override
    public WindowEvaluator evaluator(WindowCall.Positional call, Supplier<RowCursor> cursors) {
        int value = call.column(0);
        int time = call.column(1);
        CountedRows earlier = new CountedRows(value, cursors);
        CountedRows later = new CountedRows(value, cursors);
        RowCursor left = cursors.get();
        RowCursor right = cursors.get();
        return (rows, starts, ends, out) -> {
            out.clear();
            out.append(rows.batch.column(value), 0, rows.batch.rows());
            for (int row = 0; row < out.size() && out.hasNulls(); row++) {
                if (!out.isNull(row) || rows.batch.column(time).isNull(row)) {
                    continue;
                }
                earlier.enter(rows, row);
                later.enter(rows, row);
                long before = earlier.before(rows.first + row);
                long next = before == 0 ? -1 : later.find(before);
                int to = next < 0 ? -1 : right.seek(next);
                if (to >= 0 && !right.batch().column(time).isNull(to)) {
                    int from = left.seek(earlier.find(before - 1));
                    long start = left.batch().column(time).word(from);
                    out.set(
                            row,
                            between(
                                    Double.longBitsToDouble(
                                            left.batch().column(value).word(from)),
                                    Double.longBitsToDouble(
                                            right.batch().column(value).word(to)),
                                    distance(start, rows.batch.column(time).word(row))
                                            / distance(
                                                    start,
                                                    right.batch().column(time).word(to))));
                }
            }
        };
    }

    /** Two times can be further apart than a long holds. */
    static double distance(long from, long to) {
        return to - from < 0 ? (double) to - (double) from : (double) (to - from);
    }

    static long between(double from, double to, double share) {
        double rise = to - from;
        return Double.doubleToLongBits(Double.isFinite(rise) ? from + rise * share : from * (1 - share) + to * share);
    }
}
