package dev.runfold.engine;

import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Times;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;

/** The rules that every written point has to meet, however it arrives. */
final class Points {
    private Points() {}

    /** The points, with a null version made 0. {@code firstRow} is the number that errors give the first. */
    static Batch validated(Group group, Measure measure, Batch points, long now, long firstRow) {
        Vec times = points.column(Measure.TIME);
        long oldest = group.oldestLiveTime(measure, now);
        for (int row = 0; row < points.rows(); row++) {
            if (times.isNull(row)) {
                throw refused(
                        ErrorCode.INVALID_DATA,
                        firstRow + row,
                        "the time is null (column " + measure.columnName(Measure.TIME) + ")");
            }
            if (times.word(row) < oldest) {
                throw refused(
                        ErrorCode.INVALID_DATA,
                        firstRow + row,
                        "the time " + Times.format(times.word(row)) + " has already expired: the ttl of group "
                                + group.name() + " keeps points from " + Times.format(oldest) + " on");
            }
        }
        for (int column = 0; column < points.columns().length; column++) {
            Vec values = points.column(column);
            for (int row = 0; row < points.rows() && values.type().isBytes(); row++) {
                if (Vec.length(values.word(row)) > Measure.MAX_VALUE_BYTES) {
                    throw refused(
                            ErrorCode.LIMIT_EXCEEDED,
                            firstRow + row,
                            "the value of " + measure.columnName(column) + " has " + Vec.length(values.word(row))
                                    + " bytes, and the limit is 1 MiB");
                }
            }
        }
        if (!points.column(Measure.VERSION).hasNulls()) {
            return points;
        }
        Vec[] columns = points.columns().clone();
        columns[Measure.VERSION] = new Vec(DataType.INT, Account.unlimited());
        System.arraycopy(
                points.column(Measure.VERSION).words(),
                0,
                columns[Measure.VERSION].reset(points.rows()),
                0,
                points.rows());
        return new Batch(columns, points.rows());
    }

    private static RunfoldException refused(ErrorCode code, long row, String why) {
        return new RunfoldException(code, "row " + row + ": " + why + "; nothing was stored");
    }
}
