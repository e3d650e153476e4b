package dev.runfold.engine.arrow;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;

/** Copies rows to Arrow record batches of {@link ArrowTypes}' types, in buffers of just their size. */
public final class ArrowOutput {
    /** Leaves room for a message's metadata under gRPC's usual limit of 4 MiB. */
    public static final int MAX_BYTES = 3 << 20;

    private final BufferAllocator allocator;
    private final Account account;
    private final List<ArrowFieldNode> nodes = new ArrayList<>();
    private final List<ArrowBuf> buffers = new ArrayList<>();
    private final Vec stringElements;
    private final Vec intElements;
    private byte[] bytes = {};
    private int[] offsets = {};

    public ArrowOutput(BufferAllocator allocator, Account account) {
        this.allocator = allocator;
        this.account = account;
        stringElements = new Vec(DataType.STRING, account);
        intElements = new Vec(DataType.INT, account);
    }

    /** The end of the rows from {@code from} on that fit in {@code maxBytes}; at least one does. */
    public static int fit(Batch batch, int from, long maxBytes) {
        int to = batch.rows();
        while (to > from + 1 && size(batch, from, to) > maxBytes) {
            to = from + (to - from) / 2;
        }
        return to;
    }

    /** A bound on the bytes of rows [from, to) in Arrow. */
    public static long size(Batch batch, int from, int to) {
        long size = 0;
        for (Vec column : batch.columns()) {
            size += (to - from) * 9L;
            for (int row = from; row < to && column.type().isBytes(); row++) {
                size += Vec.length(column.word(row)) * (column.type().isArray() ? 17L : 16L) / 16;
            }
        }
        return size;
    }

    /** Rows [from, to), which the caller closes. */
    public ArrowRecordBatch write(Batch batch, int from, int to) {
        try {
            for (Vec column : batch.columns()) {
                write(column, from, to);
            }
            return new ArrowRecordBatch(to - from, List.copyOf(nodes), List.copyOf(buffers));
        } finally {
            buffers.forEach(ArrowBuf::close);
            buffers.clear();
            nodes.clear();
        }
    }

    private void write(Vec column, int from, int to) {
        writeValidity(column, from, to);
        switch (column.type()) {
            case INT, FLOAT, TIMESTAMP ->
                allocate((to - from) * 8L)
                        .nioBuffer()
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .asLongBuffer()
                        .put(column.words(), from, to - from);
            case BOOL -> {
                clearBits(to - from, 0);
                for (int row = from; row < to; row++) {
                    bytes[(row - from) >>> 3] |= (byte) (column.word(row) << ((row - from) & 7));
                }
                addBytes(bitBytes(to - from));
            }
            case STRING, BINARY -> writeBytes(column, from, to);
            case STRING_ARRAY, INT_ARRAY -> writeList(column, from, to);
        }
    }

    private void writeValidity(Vec column, int from, int to) {
        clearBits(to - from, -1);
        int nulls = 0;
        for (int row = from; row < to && column.hasNulls(); row++) {
            if (column.isNull(row)) {
                bytes[(row - from) >>> 3] &= (byte) ~(1 << ((row - from) & 7));
                nulls++;
            }
        }
        nodes.add(new ArrowFieldNode((long) to - from, nulls));
        addBytes(bitBytes(to - from));
    }

    private void writeBytes(Vec column, int from, int to) {
        long[] views = column.words();
        offsets = account.grow(offsets, to - from + 1L);
        int[] starts = offsets;
        int length = 0;
        for (int row = from; row < to; row++) {
            length += Vec.length(views[row]);
            starts[row - from + 1] = length;
        }
        bytes = account.grow(bytes, (long) length + Bytes.SHORT_COPY);
        for (int row = from; row < to; row++) {
            Bytes.copy(column.heap(), Vec.offset(views[row]), bytes, starts[row - from], Vec.length(views[row]));
        }
        addOffsets(to - from);
        addBytes(length);
    }

    private void writeList(Vec column, int from, int to) {
        boolean strings = column.type() == DataType.STRING_ARRAY;
        offsets = account.grow(offsets, to - from + 1L);
        Vec elements = strings ? stringElements : intElements;
        elements.clear();
        elements.shareHeap(column);
        for (int row = from; row < to; row++) {
            int at = Vec.offset(column.word(row));
            for (int end = at + Vec.length(column.word(row)); at < end; ) {
                int length = strings ? Bytes.getInt(column.heap(), at) : 0;
                elements.append(strings ? Vec.view(at + Integer.BYTES, length) : Bytes.getLong(column.heap(), at));
                at += strings ? Integer.BYTES + length : Long.BYTES;
            }
            offsets[row - from + 1] = elements.size();
        }
        addOffsets(to - from);
        write(elements, 0, elements.size());
    }

    private void clearBits(int count, int fill) {
        bytes = account.grow(bytes, bitBytes(count));
        Arrays.fill(bytes, 0, bitBytes(count), (byte) fill);
        if (count % 8 != 0) {
            // Arrow counts nulls by whole bytes in places, so the spare bits stay clear.
            bytes[count / 8] &= (byte) ((1 << (count % 8)) - 1);
        }
    }

    private static int bitBytes(int count) {
        return (count + 7) / 8;
    }

    private void addOffsets(int rows) {
        allocate((rows + 1L) * Integer.BYTES)
                .nioBuffer()
                .order(ByteOrder.LITTLE_ENDIAN)
                .asIntBuffer()
                .put(offsets, 0, rows + 1);
    }

    private void addBytes(int length) {
        allocate(length).setBytes(0, bytes, 0, length);
    }

    private ArrowBuf allocate(long size) {
        ArrowBuf buffer = allocator.buffer(size);
        buffers.add(buffer);
        return buffer.writerIndex(size);
    }
}
