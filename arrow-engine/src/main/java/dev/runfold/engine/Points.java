package dev.runfold.engine;

import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.collect.Collector;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;

/** The rules that every written point has to meet, however it arrives. */
final class Points {
    private Points() {}

    /** Returns the points, in which it has made a null version 0. {@code firstRow} is the number that errors give the first. */
    static Batch validated(Group group, Measure measure, Batch points, long now, long firstRow) {
        ColumnVector times = points.column(Measure.TIME);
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
                        ErrorCode.INVALID_DATA, firstRow + row, Collector.expired(group, times.word(row), oldest));
            }
        }
        for (int column = 0; column < points.columns().length; column++) {
            ColumnVector values = points.column(column);
            boolean mayBeLong = values.dictionary().longest() > Measure.MAX_VALUE_BYTES;
            for (int row = 0; row < points.rows() && mayBeLong; row++) {
                if (values.length(row) > Measure.MAX_VALUE_BYTES) {
                    throw refused(
                            ErrorCode.LIMIT_EXCEEDED,
                            firstRow + row,
                            "the value of " + measure.columnName(column) + " has " + values.length(row)
                                    + " bytes, and the limit is 1 MiB");
                }
            }
        }
        points.column(Measure.VERSION).zeroNulls();
        return points;
    }

    private static RunfoldException refused(ErrorCode code, long row, String why) {
        return new RunfoldException(code, "row " + row + ": " + why + "; nothing was stored");
    }
}
