package dev.runfold;

import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.arrow.ArrowOutput;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Values;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/**
 * Gathers rows for one measure, and stores them a batch at a time. Rows are durable once {@link #flush()} or {@link
 * #close()} has returned. Close it before its database. One thread at a time.
 */
public final class Appender implements AutoCloseable {
    private static final long BATCH_BYTES = 8 << 20;

    private final Engine engine;
    private final MeasureName measure;
    private final List<String> names;
    private final Account account = Account.unlimited();
    private final Batch pending;
    private final @Nullable Object[] row;
    private final CharsetEncoder utf8 = StandardCharsets.UTF_8.newEncoder();
    private long stored;
    private boolean ended;

    Appender(Engine engine, MeasureName name, List<String> columns) {
        this.engine = engine;
        measure = name;
        Measure target = Lookup.measure(engine.catalog(), name);
        names = columns.isEmpty()
                ? target.visibleColumns().stream().map(target::columnName).toList()
                : columns;
        pending =
                Batch.empty(names.stream().map(column -> typeOf(target, column)).toList(), account);
        row = new Object[names.size()];
    }

    /**
     * Adds a row with a value for each column, of the kinds that a {@code ?} takes. A value that its column cannot hold exactly
     * refuses only this row. This may also {@link #flush()}.
     */
    public void add(@Nullable Object... values) {
        requireOpen();
        if (values == null ? row.length != 1 : values.length != row.length) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "row " + nextRow() + " needs a value for each of " + String.join(", ", names));
        }
        for (int column = 0; column < row.length; column++) {
            row[column] = converted(values == null ? null : values[column], column);
        }
        for (int column = 0; column < row.length; column++) {
            Values.append(pending.column(column), row[column]);
        }
        pending.setRows(pending.rows() + 1);
        if (pending.dataBytes() + (long) pending.rows() * row.length * Long.BYTES >= BATCH_BYTES) {
            flush();
        }
    }

    /** Stores the rows so far as one write. If that fails they are dropped, and the appender takes no more. */
    public void flush() {
        requireOpen();
        if (pending.rows() == 0) {
            return;
        }
        ended = true;
        try (VectorSchemaRoot rows = ArrowOutput.toRoot(names, pending, engine.allocator(), account)) {
            // Fails if the measure was dropped, since the append would create it again.
            Lookup.measure(engine.catalog(), measure);
            stored += engine.append(measure, rows, null, Session.OWNER, stored + 1);
        }
        pending.clear();
        ended = false;
    }

    /** Returns how many rows are durable. They are the first that were added. */
    public long stored() {
        return stored;
    }

    /** Flushes, unless a flush has failed. Safe to repeat. */
    @Override
    public void close() {
        try (account) {
            if (!ended) {
                flush();
            }
        } finally {
            ended = true;
        }
    }

    private static DataType typeOf(Measure measure, String column) {
        List<String> all = IntStream.range(0, measure.columns().size())
                .mapToObj(measure::columnName)
                .toList();
        if (column.isEmpty() || !all.contains(column)) {
            throw new RunfoldException(
                    ErrorCode.UNKNOWN_NAME,
                    measure.name() + " has no column " + SqlText.name(column) + Lookup.suggestion(column, all));
        }
        return measure.columns().get(all.indexOf(column)).type();
    }

    private @Nullable Object converted(@Nullable Object given, int column) {
        DataType type = pending.column(column).type();
        Expr.Literal literal = JavaValues.literal(given, () -> place(column));
        Object value = literal.value();
        if (value instanceof String text && !utf8.canEncode(text)) {
            throw new RunfoldException(ErrorCode.INVALID_DATA, place(column) + " has half of a surrogate pair");
        }
        if (value == null || literal.type() == type || (type.isArray() && value.equals(List.of()))) {
            return value;
        } else if (type == DataType.FLOAT && literal.type() == DataType.INT && Values.fitsFloat((Long) value)) {
            return ((Long) value).doubleValue();
        } else if (type == DataType.INT && value instanceof Double number && Values.fitsInt(number)) {
            return number.longValue();
        }
        throw new RunfoldException(
                ErrorCode.TYPE_MISMATCH,
                place(column) + " is " + type + ", and cannot hold "
                        + (literal.type().isNumeric() ? value : "a value of the type " + literal.type()));
    }

    private String place(int column) {
        return "row " + nextRow() + ", column " + SqlText.name(names.get(column));
    }

    private long nextRow() {
        return stored + pending.rows() + 1;
    }

    private void requireOpen() {
        if (ended) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "the appender is closed or has failed, with " + stored + " rows stored");
        }
    }
}
