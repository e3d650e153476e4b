package dev.runfold.memory;

import java.util.List;

/** Some rows, a vector for each column. The vectors may hold more rows than the batch does. */
public final class Batch {
    /** The most rows that the engine passes on at a time. */
    public static final int MAX_ROWS = 8192;

    /** The bytes of strings and the like after which a batch is passed on, however few its rows. */
    public static final int FULL_BYTES = 1 << 20;

    /** Values up to this long are not worth measuring. */
    private static final int SHORT_VALUE_BYTES = 64;

    private final ColumnVector[] columns;
    private int rows;

    /** Wraps the array itself, so that its owner can swap vectors without allocating. */
    public Batch(ColumnVector[] columns, int rows) {
        this.columns = columns;
        this.rows = rows;
    }

    public static Batch empty(List<DataType> types, Account account) {
        ColumnVector[] columns = new ColumnVector[types.size()];
        for (int column = 0; column < columns.length; column++) {
            columns[column] = new ColumnVector(types.get(column), account);
        }
        return new Batch(columns, 0);
    }

    public ColumnVector[] columns() {
        return columns;
    }

    public ColumnVector column(int index) {
        return columns[index];
    }

    public int rows() {
        return rows;
    }

    public void setRows(int rows) {
        this.rows = rows;
    }

    /** The bytes in the vectors' own dictionaries. */
    public long dataBytes() {
        long bytes = 0;
        for (ColumnVector column : columns) {
            bytes += column.dataSize();
        }
        return bytes;
    }

    /** The bytes of one row's strings and the like. */
    public long valueBytes(int row) {
        long bytes = 0;
        for (ColumnVector column : columns) {
            bytes += column.type().isBytes() ? column.length(row) : 0;
        }
        return bytes;
    }

    /** A bound on the bytes of any one row's strings and the like. */
    public long widestRow() {
        long bytes = 0;
        for (ColumnVector column : columns) {
            Dictionary values = column.dictionary();
            if (values.longest() <= SHORT_VALUE_BYTES) {
                bytes += values.longest();
                continue;
            }
            boolean byCode = values.size() <= rows;
            int widest = 0;
            for (int nth = 0, count = Math.min(values.size(), rows); nth < count; nth++) {
                widest = Math.max(widest, values.length(byCode ? nth + 1 : column.word(nth)));
            }
            bytes += widest;
        }
        return bytes;
    }

    /** The end of the first rows of {@code selected[from..to)} whose bytes reach {@code maxBytes} in a column, or {@code to}. */
    public int fit(int[] selected, int from, int to, int maxBytes) {
        int end = to;
        for (ColumnVector column : columns) {
            long bytes = 0;
            boolean mayReach = (long) (to - from) * column.dictionary().longest() >= maxBytes;
            for (int i = from; i < end && mayReach; i++) {
                bytes += column.length(selected[i]);
                end = bytes >= maxBytes ? i + 1 : end;
            }
        }
        return end;
    }

    public void clear() {
        for (ColumnVector column : columns) {
            column.clear();
        }
        rows = 0;
    }

    /** Appends a copy of rows [from, to). */
    public void append(Batch source, int from, int to) {
        for (int column = 0; column < columns.length; column++) {
            columns[column].append(source.columns[column], from, to);
        }
        rows += to - from;
    }

    /** Appends a copy of the rows that {@code selected[from..to)} name. */
    public void append(Batch source, int[] selected, int from, int to) {
        for (int column = 0; column < columns.length; column++) {
            columns[column].append(source.columns[column], selected, from, to);
        }
        rows += to - from;
    }

    /** Becomes the named rows of another batch, sharing its dictionaries: valid until that batch changes. */
    public void gather(Batch source, int[] selected, int from, int to) {
        for (int column = 0; column < columns.length; column++) {
            columns[column].gather(source.columns[column], selected, from, to);
        }
        rows = to - from;
    }
}
