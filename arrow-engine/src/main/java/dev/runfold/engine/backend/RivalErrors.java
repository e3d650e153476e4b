package dev.runfold.engine.backend;

import com.google.common.base.Ascii;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.storage.write.RivalRowsException;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the error for rival rows: two with one series, time and version, but different values. */
public final class RivalErrors {
    private static final int LONGEST_VALUE = 60;
    private static final int MAX_COLUMNS = 12;

    private RivalErrors() {}

    /** Shows both rows, and what would keep them both. */
    public static RunfoldException explain(RivalRowsException rivals) {
        try (Account account = Account.unlimited()) {
            return explain(rivals, rivals.rows(account));
        }
    }

    private static RunfoldException explain(RivalRowsException rivals, Batch rows) {
        Measure measure = rivals.measure();
        List<Integer> differing = measure.visibleColumns().stream()
                .filter(column -> !rows.column(column).same(0, rows.column(column), 1))
                .toList();
        // A tag or an id is more likely to tell series apart than a measurement is.
        int telling = Collections.min(
                differing,
                Comparator.comparing((Integer column) ->
                                measure.columns().get(column).kind() != Column.Kind.TAG)
                        .thenComparing(column -> rows.column(column).type() == DataType.FLOAT));
        List<Integer> shown = Stream.of(
                        measure.kind().key(measure), List.of(telling), differing, measure.visibleColumns())
                .flatMap(List::stream)
                .distinct()
                .limit(Math.max(MAX_COLUMNS, measure.seriesTags().size() + 2))
                .sorted()
                .toList();
        String name = SqlText.name(measure.columnName(telling));
        String both = "\n  " + text(measure, rows, shown, 0) + "\n  " + text(measure, rows, shown, 1) + "\n";
        String ways = "keep every row in a measure WITH (append_mode = true), or ";
        String message = rivals.firstIsStored()
                ? "a row would change a point that " + measure.name() + " has already; the stored point is first:"
                        + both + "They differ in " + name + ". Either " + ways
                        + "replace stored points with --on-duplicate last"
                : "two rows of this write have one series and time, so one would replace the other in " + measure.name()
                        + ":" + both + "The column " + name
                        + " tells them apart. If it identifies a series, make it a tag"
                        + " of the entity; or " + ways + "keep the last row with ALTER MEASURE "
                        + SqlText.measure(measure.name()) + " SET (on_duplicate = 'last')";
        return new RunfoldException(ErrorCode.INVALID_DATA, message);
    }

    private static String text(Measure measure, Batch rows, List<Integer> columns, int row) {
        return columns.stream()
                .map(column -> {
                    Expr value = new Expr.Literal(rows.column(column).type(), Values.get(rows.column(column), row));
                    return SqlText.name(measure.columnName(column)) + " = "
                            + Ascii.truncate(ExprText.of(value, List.of()), LONGEST_VALUE, "...");
                })
                .collect(Collectors.joining(", "));
    }
}
