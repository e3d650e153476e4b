package dev.runfold.engine.function.window;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Supplier;

/** FILL. Analysis adds two arguments: the window's sort key, and the value again, but null where that key is. */
final class Fill implements WindowFunction {
    private static final Signature SIGNATURE = Signature.of(
            "fill",
            "The value, or for a null the FLOAT on the line through the values on either side, by the one sort key. At an end it is the line through the nearest two.",
            Parameter.of("x", DataType.FLOAT));

    @Override
    public Signature signature() {
        return SIGNATURE;
    }

    @Override
    public void check(List<Expr> arguments) {
        Signature.of(
                        "fill",
                        "",
                        SIGNATURE.parameter(0),
                        Parameter.where("key", type -> !type.isBytes()),
                        SIGNATURE.parameter(0))
                .check(arguments);
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return DataType.FLOAT;
    }

    @Override
    public WindowEvaluator evaluator(WindowCall.Positional call, Supplier<RowCursor> cursors) {
        int key = call.column(1);
        int known = call.column(2);
        CountedRows ahead = new CountedRows(known, cursors);
        CountedRows earlier = new CountedRows(known, cursors);
        CountedRows later = new CountedRows(known, cursors);
        RowCursor left = cursors.get();
        RowCursor right = cursors.get();
        return (rows, starts, ends, out) -> {
            out.clear();
            out.append(rows.batch.column(call.column(0)), 0, rows.batch.rows());
            for (int row = 0; row < out.size() && out.hasNulls(); row++) {
                if (!out.isNull(row) || rows.batch.column(key).isNull(row)) {
                    continue;
                }
                ahead.enter(rows, row);
                earlier.enter(rows, row);
                later.enter(rows, row);
                long before = ahead.before(rows.first + row);
                long first = Math.max(0, ahead.find(before) < 0 ? before - 2 : before - 1);
                long start = earlier.find(first);
                if (start >= 0) {
                    int from = left.seek(start);
                    int to = right.seek(Math.max(start, later.find(first + 1)));
                    ColumnVector keys = left.batch().column(key);
                    double width =
                            distance(keys, from, right.batch().column(key).word(to));
                    long low = left.batch().column(known).word(from);
                    out.set(
                            row,
                            width == 0
                                    ? low
                                    : Interpolation.between(
                                            Double.longBitsToDouble(low),
                                            Double.longBitsToDouble(
                                                    right.batch().column(known).word(to)),
                                            distance(
                                                            keys,
                                                            from,
                                                            rows.batch
                                                                    .column(key)
                                                                    .word(row))
                                                    / width));
                }
            }
        };
    }

    private static double distance(ColumnVector keys, int row, long to) {
        long from = keys.word(row);
        if (keys.type() == DataType.FLOAT) {
            return Double.longBitsToDouble(to) - Double.longBitsToDouble(from);
        }
        return from <= to ? Interpolation.distance(from, to) : -Interpolation.distance(to, from);
    }
}
