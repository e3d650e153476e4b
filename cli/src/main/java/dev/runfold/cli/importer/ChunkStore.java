package dev.runfold.cli.importer;

import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** Holds the parsed chunks on disk until the whole input has been checked. Thread-safe. */
final class ChunkStore implements AutoCloseable {
    /**
     * A chunk on disk.
     *
     * @param plainBytes about the size of its rows in an Arrow batch
     */
    record Stored(Chunk.Origin origin, long position, int length, int rows, long plainBytes) {}

    private static final int COLUMN_OVERHEAD = 64;

    private final TempFile file = new TempFile();

    Stored put(Chunk chunk) {
        int most = COLUMN_OVERHEAD + chunk.rows() * Long.BYTES;
        long plainBytes = 0;
        for (Cells cells : chunk.columns()) {
            Vec texts = cells.texts();
            most += COLUMN_OVERHEAD + chunk.rows() * (Long.BYTES + 1) + texts.size() * Integer.BYTES + texts.heapSize();
            plainBytes += cells.plainBytes();
        }
        ByteBuffer out = ByteBuffer.allocate(most).order(ByteOrder.LITTLE_ENDIAN);
        putLongs(out, chunk.lines());
        for (Cells cells : chunk.columns()) {
            out.put((byte) (cells.declared() == null ? -1 : cells.declared().ordinal()));
            out.put(cells.forms());
            putLongs(out, cells.words());
            Vec texts = cells.texts();
            out.putInt(texts.size());
            for (int id = 0; id < texts.size(); id++) {
                long view = texts.word(id);
                out.putInt(Vec.length(view)).put(texts.heap(), Vec.offset(view), Vec.length(view));
            }
        }
        int length = out.position();
        return new Stored(chunk.origin(), file.append(out.flip()), length, chunk.rows(), plainBytes);
    }

    Chunk get(Stored stored) {
        ByteBuffer in = file.read(
                stored.position(), ByteBuffer.allocate(stored.length()).order(ByteOrder.LITTLE_ENDIAN));
        long[] lines = getLongs(in, stored.rows());
        List<Cells> columns = new ArrayList<>();
        while (in.hasRemaining()) {
            byte declared = in.get();
            byte[] forms = new byte[stored.rows()];
            in.get(forms);
            long[] words = getLongs(in, stored.rows());
            Vec texts = new Vec(DataType.STRING, Account.unlimited());
            long[] views = texts.reset(in.getInt());
            for (int id = 0; id < texts.size(); id++) {
                views[id] = texts.allocateBytes(in.getInt());
                in.get(texts.heap(), Vec.offset(views[id]), Vec.length(views[id]));
            }
            columns.add(new Cells(declared < 0 ? null : DataType.values()[declared], forms, words, texts));
        }
        return new Chunk(stored.origin(), lines, columns);
    }

    @Override
    public void close() {
        file.close();
    }

    /** Writes each value's distance from the smallest, in as few bytes as the greatest needs. */
    private static void putLongs(ByteBuffer out, long[] values) {
        long min = Long.MAX_VALUE;
        long max = Long.MIN_VALUE;
        for (long value : values) {
            min = Math.min(min, value);
            max = Math.max(max, value);
        }
        int width = Math.max(1, (Long.SIZE + 7 - Long.numberOfLeadingZeros(max - min)) / Byte.SIZE);
        out.putLong(min).put((byte) width);
        int at = out.position();
        for (long value : values) {
            out.putLong(at, value - min);
            at += width;
        }
        out.position(at + Long.BYTES);
    }

    private static long[] getLongs(ByteBuffer in, int count) {
        long min = in.getLong();
        int width = in.get();
        long mask = -1L >>> (Long.SIZE - width * Byte.SIZE);
        long[] values = new long[count];
        int at = in.position();
        for (int i = 0; i < count; i++) {
            values[i] = min + (in.getLong(at) & mask);
            at += width;
        }
        in.position(at + Long.BYTES);
        return values;
    }
}
