package dev.runfold.engine.exec.operator;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cuts a series tag's values into ranges whose rows a join can hold. The ranges cover every value, and the last has null too. */
final class SeriesSlices {
    /** A table of more rows than this gains nothing, and misses the processor's caches. */
    private static final int MAX_ROWS = 1 << 18;

    private static final int MIN_ROWS = 256;

    /** What a row takes in a join's table, besides its columns. */
    private static final int TABLE_BYTES_PER_ROW = 96;

    private final HashJoin.Slices slices;
    private final Operators.Factory factory;
    private final Wiring wiring;
    private final long rowsPerSlice;
    private @Nullable Operator counts;
    private @Nullable Batch batch;
    private int row;
    private Expr.@Nullable Literal from;
    private boolean ended;

    SeriesSlices(HashJoin join, HashJoin.Slices slices, Operators.Factory counts, Wiring wiring) {
        this.slices = slices;
        this.wiring = wiring;
        factory = counts;
        long rowBytes = TABLE_BYTES_PER_ROW
                + 2L * Long.BYTES * join.side(join.buildsLeft()).rows().types().size();
        rowsPerSlice = Math.max(MIN_ROWS, Math.min(MAX_ROWS, wiring.context().operatorShare() / rowBytes));
    }

    /** The run with both scans narrowed to the next range; null after the last. */
    @Nullable
    Wiring next() {
        if (ended) {
            return null;
        }
        Expr.Literal to = nextBound();
        Wiring slice = wiring.branch();
        for (HashJoin.KeyFilter scan : slices.scans()) {
            Expr tag = scan.value();
            if (from != null) {
                Expr above = test(Op.GE, tag, from);
                slice.narrow(scan.scan(), to == null ? test(Op.OR, above, test(Op.IS_NULL, tag)) : above);
            }
            if (to != null) {
                slice.narrow(scan.scan(), test(Op.LT, tag, to));
            }
        }
        from = to;
        ended = to == null;
        return slice;
    }

    /** The first value that the range has no room for; null if it takes all the rest. */
    private Expr.@Nullable Literal nextBound() {
        if (counts == null) {
            counts = wiring.start(factory);
            batch = counts.next();
        }
        long rows = 0;
        for (; batch != null; batch = counts.next(), row = 0) {
            ColumnVector values = batch.column(0);
            for (; row < batch.rows(); row++) {
                long count = batch.column(1).word(row);
                if (rows > 0 && rows + count > rowsPerSlice && !values.isNull(row)) {
                    return new Expr.Literal(values.type(), Values.get(values, row));
                }
                rows += count;
            }
        }
        return null;
    }

    private static Expr test(Op op, Expr... args) {
        return new Expr.Call(op, List.of(args), DataType.BOOL);
    }
}
