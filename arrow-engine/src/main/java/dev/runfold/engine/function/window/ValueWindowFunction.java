package dev.runfold.engine.function.window;

import com.google.common.primitives.Longs;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/** The functions that give a value of another row. */
@SuppressWarnings("ImmutableEnumChecker") // A signature's lists are unmodifiable.
enum ValueWindowFunction implements WindowFunction {
    LAG(
            "The value n rows before in the partition, or else the default.",
            Parameter.any("x"),
            Parameter.of("n", DataType.INT).orElse(1L),
            Parameter.any("default").optional()),
    LEAD(
            "The value n rows later in the partition, or else the default.",
            Parameter.any("x"),
            Parameter.of("n", DataType.INT).orElse(1L),
            Parameter.any("default").optional()),
    FIRST_VALUE("The value in the frame's first row.", Parameter.any("x")),
    LAST_VALUE("The value in the frame's last row.", Parameter.any("x")),
    NTH_VALUE("The value in the frame's nth row, from 1.", Parameter.any("x"), Parameter.of("n", DataType.INT));

    private final Signature signature;

    ValueWindowFunction(String description, Parameter... parameters) {
        signature = Signature.of(name().toLowerCase(Locale.ROOT), description, parameters);
    }

    @Override
    public Signature signature() {
        return signature;
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return arguments.get(0).type();
    }

    @Override
    public boolean picksRow() {
        return true;
    }

    @Override
    public boolean readsFrame() {
        return this != LAG && this != LEAD;
    }

    @Override
    public WindowEvaluator evaluator(WindowCall.Positional call, Supplier<RowCursor> cursors) {
        int value = call.column(0);
        CountedRows counted = new CountedRows(call.ignoresNulls() ? value : -1, cursors);
        RowCursor source = cursors.get();
        return (rows, starts, ends, out) -> {
            ColumnVector counts = call.arguments().size() > 1 ? rows.batch.column(call.column(1)) : null;
            ColumnVector defaults = call.arguments().size() > 2 ? rows.batch.column(call.column(2)) : null;
            boolean areAdjacent = !readsFrame()
                    && !call.ignoresNulls()
                    && !out.type().isBytes()
                    && (counts == null || (!counts.hasNulls() && counts.words().isUniform(rows.batch.rows())));
            out.reset(rows.batch.rows());
            for (int row = 0; row < out.size(); row++) {
                if (counts != null && counts.isNull(row)) {
                    out.setNull(row);
                    continue;
                }
                long n = counts == null
                        ? 1
                        : Longs.constrainToRange(counts.word(row), -WindowRows.MAX_OFFSET, WindowRows.MAX_OFFSET);
                counted.enter(rows, row);
                long found = !readsFrame()
                        ? shifted(counted, rows.first + row, this == LAG ? -n : n)
                        : inFrame(counted, starts[row], ends[row], n);
                if (found >= 0) {
                    int at = source.seek(found);
                    ColumnVector values = source.batch().column(value);
                    out.set(row, values, at);
                    if (areAdjacent && !values.hasNulls()) {
                        // The next rows of the partition take the next values, as far as both pages reach.
                        long inPartition = rows.partitionEnds[row] - Math.max(found, rows.first + row);
                        int count = (int) Math.min(
                                inPartition,
                                Math.min(out.size() - row, source.batch().rows() - at));
                        out.words().set(row, values.words(), at, count);
                        row += count - 1;
                    }
                } else if (defaults != null) {
                    out.set(row, defaults, row);
                } else {
                    out.setNull(row);
                }
            }
        };
    }

    private static long shifted(CountedRows counted, long position, long distance) {
        return distance == 0
                ? position
                : counted.find(
                        distance < 0
                                ? counted.before(position) + distance
                                : counted.before(position + 1) + distance - 1);
    }

    private long inFrame(CountedRows counted, long start, long end, long n) {
        long found =
                n < 1 ? -1 : counted.find(this == LAST_VALUE ? counted.before(end) - 1 : counted.before(start) + n - 1);
        return found >= start && found < end ? found : -1;
    }
}
