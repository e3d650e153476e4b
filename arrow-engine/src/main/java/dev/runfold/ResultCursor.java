package dev.runfold;

import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Values;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.util.Text;
import org.jspecify.annotations.Nullable;

/**
 * A result, read a row at a time while the query runs. Columns count from 0. A getter fails on a value of another type, and
 * those of primitives also on a null, which they would have to pass off as 0. Close it to free the query's memory.
 */
public final class ResultCursor implements AutoCloseable {
    private final QueryResult result;
    private final VectorSchemaRoot batch;
    private final List<String> columns;
    private int row = -1;
    private int rows;

    ResultCursor(QueryResult result) {
        this.result = result;
        try {
            batch = result.getVectorSchemaRoot();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        columns = batch.getSchema().getFields().stream().map(Field::getName).toList();
    }

    /** Returns the names of the columns. */
    public List<String> columns() {
        return columns;
    }

    /** Moves to the next row, or returns false at the end. */
    public boolean next() {
        try {
            for (row++; row >= rows; rows = batch.getRowCount()) {
                row = 0;
                rows = 0;
                if (!result.loadNextBatch()) {
                    return false;
                }
            }
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public boolean isNull(int column) {
        return vector(column).isNull(row);
    }

    public boolean isNull(String column) {
        return isNull(indexOf(column));
    }

    public long getLong(int column) {
        return present(column, BigIntVector.class, "a long").get(row);
    }

    public long getLong(String column) {
        return getLong(indexOf(column));
    }

    /** Also reads an INT that a double holds exactly. */
    public double getDouble(int column) {
        if (vector(column) instanceof BigIntVector && Values.fitsFloat(getLong(column))) {
            return (double) getLong(column);
        }
        return present(column, Float8Vector.class, "a double").get(row);
    }

    public double getDouble(String column) {
        return getDouble(indexOf(column));
    }

    public boolean getBoolean(int column) {
        return present(column, BitVector.class, "a boolean").get(row) != 0;
    }

    public boolean getBoolean(String column) {
        return getBoolean(indexOf(column));
    }

    public @Nullable String getString(int column) {
        return get(column, String.class);
    }

    public @Nullable String getString(String column) {
        return getString(indexOf(column));
    }

    public @Nullable Instant getInstant(int column) {
        return get(column, Instant.class);
    }

    public @Nullable Instant getInstant(String column) {
        return getInstant(indexOf(column));
    }

    /** Returns null, or a Long, Double, Boolean, String, byte array, {@link Instant}, {@link Duration}, List, or Map for a struct or map, if it is of this class. */
    public <T> @Nullable T get(int column, Class<T> type) {
        FieldVector vector = vector(column);
        if (vector.isNull(row)) {
            return null;
        }
        Object value = plain(vector, row);
        if (!type.isInstance(value)) {
            throw mismatch(column, type.getSimpleName());
        }
        return type.cast(value);
    }

    public <T> @Nullable T get(String column, Class<T> type) {
        return get(indexOf(column), type);
    }

    @Override
    public void close() {
        rows = 0;
        result.close();
    }

    private static @Nullable Object plain(FieldVector vector, int row) {
        if (vector.isNull(row)) {
            return null;
        } else if (vector instanceof TimeStampVector times) {
            return Instant.ofEpochSecond(0, times.get(row));
        } else if (vector instanceof StructVector || vector instanceof MapVector) {
            return entries(vector, row);
        } else if (vector instanceof ListVector lists) {
            return IntStream.range(lists.getElementStartIndex(row), lists.getElementEndIndex(row))
                    .mapToObj(element -> plain(lists.getDataVector(), element))
                    .toList();
        }
        Object value = vector.getObject(row);
        return value instanceof Text ? value.toString() : value;
    }

    private static Map<?, ?> entries(FieldVector vector, int row) {
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        if (vector instanceof MapVector maps) {
            List<FieldVector> pair = maps.getDataVector().getChildrenFromFields();
            for (int at = maps.getElementStartIndex(row); at < maps.getElementEndIndex(row); at++) {
                entries.put(plain(pair.get(0), at), plain(pair.get(1), at));
            }
        } else {
            vector.getChildrenFromFields().forEach(field -> entries.put(field.getName(), plain(field, row)));
        }
        return entries;
    }

    private int indexOf(String column) {
        int index = columns.indexOf(column);
        if (index < 0) {
            throw new RunfoldException(
                    ErrorCode.UNKNOWN_NAME,
                    "the result has no column " + SqlText.name(column) + Lookup.suggestion(column, columns));
        }
        return index;
    }

    private FieldVector vector(int column) {
        if (row < 0 || row >= rows) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION, "there is a row only after next() has returned true");
        } else if (column < 0 || column >= columns.size()) {
            throw new RunfoldException(
                    ErrorCode.UNKNOWN_NAME,
                    "the result has the columns 0 to " + (columns.size() - 1) + ", and no " + column);
        }
        return batch.getVector(column);
    }

    private <V extends FieldVector> V present(int column, Class<V> type, String wanted) {
        FieldVector vector = vector(column);
        if (vector.isNull(row)) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "column " + SqlText.name(columns.get(column)) + " is null in this row; ask isNull first");
        } else if (!type.isInstance(vector)) {
            throw mismatch(column, wanted);
        }
        return type.cast(vector);
    }

    private RunfoldException mismatch(int column, String wanted) {
        Object value = get(column, Object.class);
        return new RunfoldException(
                ErrorCode.TYPE_MISMATCH,
                "the "
                        + (value instanceof List
                                ? "List"
                                : Objects.requireNonNull(value).getClass().getSimpleName()) + " in column "
                        + SqlText.name(columns.get(column)) + " cannot be read as " + wanted);
    }
}
