package dev.runfold.ingest.collector;

import com.google.common.primitives.Longs;
import dev.runfold.engine.arrow.ArrowOutput;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.IntArray;
import dev.runfold.memory.SlowPath;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The rows of one batch as they are decoded: a series key, a time, and any of the fields that have been seen so far. */
final class FieldRows {
    /** About what the objects of one Arrow vector take. */
    private static final int VECTOR_BYTES = 1024;

    private static final int BYTES_BESIDE_FIELDS = 3 * Long.BYTES;

    private static final int GROWTH = 4;

    /** With so many rows, a batch is taken to be much of its body. */
    private static final int MANY_ROWS = 256;

    private final PointBuffer buffer;
    private final Account account;
    private final ColumnVector keys;
    private final ColumnVector times;
    private final IntArray numbers;
    private final List<Field> fields = new ArrayList<>();
    private final Map<String, Field[]> byName = new HashMap<>();

    /** The field that was last asked for at each position. Rows mostly list theirs in one order. */
    private Field[] recent = {};

    private int rows;

    /** The rows at which the vectors next grow together. */
    private int room = MANY_ROWS;

    /** One name in one type. Its vector ends at the last row that has it. */
    record Field(String name, DataType type, ColumnVector values) {}

    FieldRows(PointBuffer buffer, Account account) {
        this.buffer = buffer;
        this.account = account;
        keys = new ColumnVector(DataType.BINARY, account);
        times = new ColumnVector(DataType.TIMESTAMP, account);
        numbers = new IntArray(account);
        buffer.count(2L * VECTOR_BYTES);
    }

    int rows() {
        return rows;
    }

    /** The number of the line or sample that a row came from. */
    int number(int row) {
        return numbers.get(row);
    }

    /** Finds or adds a field. Its room is counted at once, but is taken only if a row sets it. */
    Field field(String name, DataType type) {
        Field[] types = byName.computeIfAbsent(name, key -> new Field[DataType.values().length]);
        if (types[type.ordinal()] == null) {
            types[type.ordinal()] = new Field(name, type, new ColumnVector(type, account));
            fields.add(types[type.ordinal()]);
            buffer.count(VECTOR_BYTES + name.length() + (long) rows * Long.BYTES);
        }
        return types[type.ordinal()];
    }

    /** As {@link #field(String, DataType)}, for a row's fields in turn from position 0. */
    Field field(int position, String name, DataType type) {
        Field guess = position < recent.length ? recent[position] : null;
        if (guess == null || guess.type() != type || !guess.name().equals(name)) {
            SlowPath.run(() -> remember(position, field(name, type)));
        }
        return recent[position];
    }

    /** The field that was last asked for at a position. */
    Field fieldAt(int position) {
        return recent[position];
    }

    /** Starts a row, whose series key is bytes [from, to). */
    void add(int number, byte[] key, int from, int to, long time) {
        if (rows >= room) {
            SlowPath.run(this::makeRoom);
        }
        keys.append(keys.dictionary().add(key, from, to - from));
        start(number, time, to - from);
    }

    /** Starts a row of the same series as the one before. */
    void addToSeries(int number, long time) {
        keys.appendNull();
        start(number, time, 0);
    }

    /** Gives the last row a field that it does not have yet. */
    void set(Field field, long word) {
        pad(field.values(), rows - 1);
        field.values().append(word);
    }

    void set(Field field, byte[] text, int from, int length) {
        buffer.count(length);
        set(field, field.values().dictionary().add(text, from, length));
    }

    /** Hands the vectors' buffers over to a batch, which the caller closes. */
    VectorSchemaRoot toArrow(BufferAllocator allocator) {
        List<Field> columns = new ArrayList<>(
                List.of(new Field("series", DataType.BINARY, keys), new Field("time", DataType.TIMESTAMP, times)));
        fields.stream().filter(field -> field.values().size() > 0).forEach(columns::add);
        columns.forEach(column -> pad(column.values(), rows));
        Batch batch = new Batch(columns.stream().map(Field::values).toArray(ColumnVector[]::new), rows);
        return ArrowOutput.toRoot(columns.stream().map(Field::name).toList(), batch, allocator, account);
    }

    private void remember(int position, Field field) {
        if (position == recent.length) {
            recent = Arrays.copyOf(recent, 2 * position + 1);
        }
        recent[position] = field;
    }

    /** Growing by the usual half would copy each value twice more. There is no room for more keys than the body holds. */
    private void makeRoom() {
        long most = (long) rows * buffer.bodyBytes() / Math.max(1, keys.dataSize());
        room = (int) Longs.constrainToRange(most, rows + rows / 2, (long) GROWTH * rows);
        keys.data().reserve(Math.min((long) room * keys.dataSize() / rows, buffer.bodyBytes()));
        keys.dictionary().offsets().reserve(room + 2L);
        keys.words().reserve(room);
        times.words().reserve(room);
        numbers.reserve(room);
        for (Field field : fields) {
            if (field.values().size() == rows && !field.values().hasNulls()) {
                field.values().words().reserve(room);
            }
        }
    }

    private void start(int number, long time, int keyBytes) {
        times.append(time);
        numbers.reserve(rows + 1L);
        numbers.set(rows++, number);
        buffer.count(BYTES_BESIDE_FIELDS + keyBytes + (long) fields.size() * Long.BYTES);
    }

    private static void pad(ColumnVector values, int rows) {
        if (values.size() < rows) {
            values.setNulls(values.extend(rows - values.size()), rows);
        }
    }
}
