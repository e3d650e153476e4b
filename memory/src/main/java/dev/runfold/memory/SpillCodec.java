package dev.runfold.memory;

import com.google.flatbuffers.FlatBufferBuilder;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Arrays;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.FieldNode;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.MetadataVersion;
import org.apache.arrow.flatbuf.RecordBatch;

/**
 * Turns rows into an Arrow IPC record batch message and back, for a {@link SpillFile}. A byte type is Arrow's Binary.
 * Any other is the narrowest signed Int that holds the batch's words, which its buffer's length tells. The reader knows
 * the types, so no schema is written. One thread at a time.
 */
public final class SpillCodec {
    private static final int CONTINUATION = -1;
    private static final int METADATA_AT = SpillFile.BLOCK_HEADER_BYTES + 2 * Integer.BYTES;
    /** Room for the metadata's tables, and for each of its field nodes and buffers. */
    private static final int TABLE_BYTES = 112;

    private static final int STRUCT_BYTES = 16;
    private static final VarHandle SHORTS =
            MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN);

    private final Account account;
    private final FlatBufferBuilder metadata = new FlatBufferBuilder(TABLE_BYTES);
    private byte[] block = {};
    private long[] words = {};

    private int[] nullCounts = {};
    private int[] bufferLengths = {};
    private int buffers;
    private int end;
    private long decodedBytes;

    public SpillCodec(Account account) {
        this.account = account;
    }

    /** The memory that the last block written takes when it is read back. */
    public long decodedBytes() {
        return decodedBytes;
    }

    /** The array that {@link #encode} fills, with room for at least {@code length} bytes. */
    byte[] block(int length) {
        block = account.grow(block, length);
        return block;
    }

    /** Encodes the rows that {@code rows[from..to)} name after a block's header, and returns the block's length. */
    int encode(Batch batch, int[] rows, int from, int to) {
        ColumnVector[] columns = batch.columns();
        int count = to - from;
        int bufferCount = 0;
        for (ColumnVector column : columns) {
            bufferCount += column.type().isBytes() ? 3 : 2;
        }
        words = account.grow(words, count);
        nullCounts = account.grow(nullCounts, columns.length);
        bufferLengths = account.grow(bufferLengths, bufferCount);
        int body = METADATA_AT + TABLE_BYTES + STRUCT_BYTES * (columns.length + bufferCount);
        buffers = 0;
        end = body;
        decodedBytes = (long) count * columns.length * Long.BYTES;
        for (int column = 0; column < columns.length; column++) {
            nullCounts[column] = writeValidity(columns[column], rows, from, count);
            long magnitudes = gather(columns[column].words(), rows, from, count);
            if (columns[column].type().isBytes()) {
                writeBytes(columns[column].dictionary(), count);
            } else {
                writeInts(magnitudes, count);
            }
        }
        writeMetadata(columns.length, count, body);
        return end;
    }

    void decode(byte[] bytes, Batch out) {
        int body = METADATA_AT + Bytes.getInt(bytes, METADATA_AT - Integer.BYTES);
        RecordBatch batch =
                (RecordBatch) Message.getRootAsMessage(ByteBuffer.wrap(bytes).position(METADATA_AT))
                        .header(new RecordBatch());
        int count = (int) batch.length();
        Buffer buffer = new Buffer();
        int next = 0;
        for (ColumnVector column : out.columns()) {
            LongArray values = column.reset(count);
            int validity = batch.buffers(buffer, next++).length() == 0 ? -1 : body + (int) buffer.offset();
            int at = body + (int) batch.buffers(buffer, next++).offset();
            if (column.type().isBytes()) {
                batch.buffers(buffer, next++);
                column.ownDictionary().read(bytes, at, body + (int) buffer.offset(), values, count);
            } else {
                words = account.grow(words, count);
                readInts(bytes, at, (int) buffer.length() / count, words, count);
                values.set(0, words, 0, count);
            }
            for (int row = 0; validity >= 0 && row < count; row++) {
                if ((bytes[validity + (row >>> 3)] & (1 << (row & 7))) == 0) {
                    column.setNull(row);
                }
            }
        }
        out.setRows(count);
    }

    /** Copies the named rows to {@link #words}, and returns the OR of their magnitudes, which decides the width. */
    private long gather(LongArray source, int[] rows, int from, int count) {
        long[] out = words;
        long magnitudes = 0;
        for (int i = 0; i < count; i++) {
            long word = source.get(rows[from + i]);
            out[i] = word;
            magnitudes |= word ^ (word >> 63);
        }
        return magnitudes;
    }

    /** Returns the number of nulls. */
    private int writeValidity(ColumnVector column, int[] rows, int from, int count) {
        int at = addBuffer(column.hasNulls() ? (count + 7) / 8 : 0);
        Arrays.fill(block, at, end, (byte) 0);
        int nulls = 0;
        for (int i = 0; i < count && column.hasNulls(); i++) {
            int valid = column.isNull(rows[from + i]) ? 0 : 1;
            block[at + (i >>> 3)] |= (byte) (valid << (i & 7));
            nulls += 1 - valid;
        }
        return nulls;
    }

    private void writeInts(long magnitudes, int count) {
        int width = magnitudes <= Byte.MAX_VALUE
                ? 1
                : magnitudes <= Short.MAX_VALUE ? 2 : magnitudes <= Integer.MAX_VALUE ? 4 : 8;
        int at = addBuffer((long) count * width);
        byte[] out = block;
        long[] in = words;
        switch (width) {
            case 1 -> {
                for (int i = 0; i < count; i++) {
                    out[at + i] = (byte) in[i];
                }
            }
            case 2 -> {
                for (int i = 0; i < count; i++) {
                    SHORTS.set(out, at + 2 * i, (short) in[i]);
                }
            }
            case 4 -> {
                for (int i = 0; i < count; i++) {
                    Bytes.putInt(out, at + 4 * i, (int) in[i]);
                }
            }
            default -> longs(out, at, count).put(in, 0, count);
        }
    }

    private static void readInts(byte[] in, int at, int width, long[] out, int count) {
        switch (width) {
            case 1 -> {
                for (int i = 0; i < count; i++) {
                    out[i] = in[at + i];
                }
            }
            case 2 -> {
                for (int i = 0; i < count; i++) {
                    out[i] = (short) SHORTS.get(in, at + 2 * i);
                }
            }
            case 4 -> {
                for (int i = 0; i < count; i++) {
                    out[i] = Bytes.getInt(in, at + 4 * i);
                }
            }
            default -> longs(in, at, count).get(out, 0, count);
        }
    }

    private static LongBuffer longs(byte[] bytes, int at, int count) {
        return ByteBuffer.wrap(bytes, at, count * Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer();
    }

    private void writeBytes(Dictionary values, int count) {
        long[] codes = words;

        int offsets = addBuffer((count + 1L) * Integer.BYTES);
        byte[] out = block;
        long length = 0;
        Bytes.putInt(out, offsets, 0);
        for (int i = 0; i < count; i++) {
            length += values.length(codes[i]);
            Bytes.putInt(out, offsets + (i + 1) * Integer.BYTES, (int) length);
        }
        decodedBytes += length + (long) count * Integer.BYTES;
        int at = addBuffer(length);
        out = block;
        for (int i = 0; i < count; i++) {
            int size = values.length(codes[i]);
            values.data().getLast(values.start(codes[i]), out, at, size);
            at += size;
        }
    }

    /** Makes room for the body's next buffer, and returns where it starts. */
    private int addBuffer(long length) {
        block = account.grow(block, end + padded(length));
        int at = end;
        end += (int) padded(length);
        bufferLengths[buffers++] = (int) length;
        return at;
    }

    private static long padded(long length) {
        return (length + 7) & -8;
    }

    /** FlatBuffers are built back to front. */
    private void writeMetadata(int columns, int count, int body) {
        metadata.clear();
        RecordBatch.startNodesVector(metadata, columns);
        for (int column = columns - 1; column >= 0; column--) {
            FieldNode.createFieldNode(metadata, count, nullCounts[column]);
        }
        int nodes = metadata.endVector();
        RecordBatch.startBuffersVector(metadata, buffers);
        long offset = (long) end - body;
        for (int buffer = buffers - 1; buffer >= 0; buffer--) {
            offset -= padded(bufferLengths[buffer]);
            Buffer.createBuffer(metadata, offset, bufferLengths[buffer]);
        }
        int batch = RecordBatch.createRecordBatch(metadata, count, nodes, metadata.endVector(), 0, 0);
        metadata.finish(
                Message.createMessage(metadata, MetadataVersion.V5, MessageHeader.RecordBatch, batch, end - body, 0));
        Bytes.putInt(block, SpillFile.BLOCK_HEADER_BYTES, CONTINUATION);
        Bytes.putInt(block, METADATA_AT - Integer.BYTES, body - METADATA_AT);
        ByteBuffer.wrap(block, METADATA_AT, body - METADATA_AT)
                .put(metadata.dataBuffer().duplicate());
    }
}
