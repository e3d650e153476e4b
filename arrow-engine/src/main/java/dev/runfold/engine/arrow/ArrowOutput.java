package dev.runfold.engine.arrow;

import dev.runfold.memory.Account;
import dev.runfold.memory.ArrayValues;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Dictionary;
import dev.runfold.memory.IntArray;
import dev.runfold.memory.NativeArray;
import dev.runfold.memory.StructValues;
import dev.runfold.memory.Validity;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;

/**
 * Makes Arrow record batches of {@link ArrowTypes}' types out of the buffers of vectors. Only what has another layout
 * there is written anew: booleans as bits, arrays as lists, and strings that share codes once for each row.
 */
public final class ArrowOutput {
    /** Leaves room for a message's metadata under gRPC's usual limit of 4 MiB. */
    public static final int MAX_BYTES = 3 << 20;

    private final BufferAllocator allocator;
    private final List<ArrowFieldNode> nodes = new ArrayList<>();
    private final List<ArrowBuf> buffers = new ArrayList<>();
    private final Account account;

    /** What the values of each nested type are spread into. No type lies within itself. */
    private final Map<DataType, Batch> parts = new HashMap<>();

    private final Validity bits;
    private final IntArray offsets;
    private final ByteArray data;

    /** The batches' buffers pass to {@code allocator}. */
    public ArrowOutput(BufferAllocator allocator, Account account) {
        this.allocator = allocator;
        this.account = account;
        bits = new Validity(account);
        offsets = new IntArray(account);
        data = new ByteArray(account);
    }

    /** The end of the rows from {@code from} on that fit in {@code maxBytes}; at least one does. */
    public static int fit(Batch batch, int from, long maxBytes) {
        int to = batch.rows();
        long bound = 0;
        for (ColumnVector column : batch.columns()) {
            bound += (to - from)
                    * (rowBytes(column.type()) + column.dictionary().longest() * sixteenths(column.type()) / 8);
        }
        while (bound > maxBytes && to > from + 1 && size(batch, from, to) > maxBytes) {
            to = from + (to - from) / 2;
        }
        return to;
    }

    /** A bound on the bytes of rows [from, to) in Arrow. */
    public static long size(Batch batch, int from, int to) {
        long size = 0;
        for (ColumnVector column : batch.columns()) {
            size += (to - from) * rowBytes(column.type());
            for (int row = from; row < to && column.type().isBytes(); row++) {
                size += column.length(row) * sixteenths(column.type()) / 16;
            }
        }
        return size;
    }

    /** A bound on the bytes of a null. */
    private static long rowBytes(DataType type) {
        long bytes = 9;
        for (int field = 0; field < type.fieldNames().size(); field++) {
            bytes += rowBytes(type.parts().get(field));
        }
        return bytes;
    }

    /** The most that one byte of a value takes in Arrow, in sixteenths of a byte. In a nested type, one byte may stand for a whole null. */
    private static long sixteenths(DataType type) {
        if (type.depth() < 2) {
            return type.isNested() ? 17 : 16;
        }
        long most = 0;
        for (DataType part : type.parts()) {
            most = Math.max(most, Math.max(16 * rowBytes(part), sixteenths(part)));
        }
        return most;
    }

    /** A batch as Arrow vectors, which the caller closes. Reset the batch's vectors before writing them again. */
    public static VectorSchemaRoot toRoot(List<String> names, Batch batch, BufferAllocator allocator, Account account) {
        List<DataType> types =
                Arrays.stream(batch.columns()).map(ColumnVector::type).toList();
        VectorSchemaRoot root = VectorSchemaRoot.create(ArrowTypes.schema(names, types), allocator);
        try (ArrowRecordBatch rows = new ArrowOutput(allocator, account).write(batch, 0, batch.rows())) {
            new VectorLoader(root).load(rows);
            return root;
        } catch (RuntimeException e) {
            root.close();
            throw e;
        }
    }

    /** Rows [from, to), which the caller closes. The vectors must be reset before they are written again. */
    public ArrowRecordBatch write(Batch batch, int from, int to) {
        try {
            for (ColumnVector column : batch.columns()) {
                write(column, from, to);
            }
            return new ArrowRecordBatch(to - from, List.copyOf(nodes), List.copyOf(buffers));
        } finally {
            buffers.forEach(ArrowBuf::close);
            buffers.clear();
            nodes.clear();
        }
    }

    private void write(ColumnVector column, int from, int to) {
        writeValidity(column, from, to);
        switch (column.type().kind()) {
            case INT, FLOAT, TIMESTAMP, INTERVAL -> add(column.words(), from, to);
            case BOOL -> {
                bits.reset(to - from);
                for (int row = from; row < to; row++) {
                    bits.set(row - from, column.word(row) == 0);
                }
                add(bits, to - from);
            }
            case STRING, BINARY -> writeBytes(column, from, to);
            case STRING_ARRAY, INT_ARRAY, FLOAT_ARRAY, TIMESTAMP_ARRAY, ARRAY, MAP -> writeList(column, from, to);
            case STRUCT -> writeStruct(column, from, to);
        }
    }

    private void writeValidity(ColumnVector column, int from, int to) {
        int nulls = column.hasNulls() ? column.validity().countNulls(from, to) : 0;
        nodes.add(new ArrowFieldNode((long) to - from, nulls));
        if (nulls == 0) {
            buffers.add(allocator.getEmpty());
        } else if (from == 0 && to == column.size()) {
            add(column.validity(), to);
        } else {
            bits.reset(to - from);
            bits.copy(column.validity(), from, 0, to - from);
            add(bits, to - from);
        }
    }

    private void writeBytes(ColumnVector column, int from, int to) {
        Dictionary values = column.dictionary();
        if (from == 0 && column.isFlat(to)) {
            add(values.offsets(), 0, to + 1);
            add(values.data(), 0, values.offsets().get(to));
            return;
        }
        int length = values.spellOut(column.words(), from, to, offsets, data);
        add(offsets, 0, to - from + 1);
        add(data, 0, length);
    }

    private void writeList(ColumnVector column, int from, int to) {
        ColumnVector elements = emptyParts(column.type())[0];
        offsets.reset(to - from + 1L);
        offsets.set(0, 0);
        for (int row = from; row < to; row++) {
            ArrayValues.spread(column, row, elements);
            offsets.set(row - from + 1, elements.size());
        }
        add(offsets, 0, to - from + 1);
        write(elements, 0, elements.size());
    }

    private void writeStruct(ColumnVector column, int from, int to) {
        ColumnVector[] fields = emptyParts(column.type());
        for (int row = from; row < to; row++) {
            StructValues.spread(column, row, fields);
        }
        for (ColumnVector field : fields) {
            write(field, 0, to - from);
        }
    }

    private ColumnVector[] emptyParts(DataType type) {
        Batch batch = parts.computeIfAbsent(type, nested -> Batch.empty(nested.parts(), account));
        batch.clear();
        return batch.columns();
    }

    private void add(Validity bitmap, int rows) {
        int bytes = Validity.byteCount(rows);
        // Arrow counts nulls by whole bytes in places, so the spare bits are cleared.
        bitmap.fill(rows, bytes * Byte.SIZE, true);
        add(bitmap.bytes(), 0, bytes);
    }

    private void add(NativeArray array, int from, int to) {
        buffers.add(array.share(from, to, allocator));
    }
}
