package dev.runfold.engine.storage;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.runfold.engine.storage.codec.FixedWidthArray;
import dev.runfold.engine.storage.codec.VecCodec;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * One shard's share of a write: the unit that is logged, replicated and applied whole. Its points are grouped by series,
 * and within a series are in write order.
 *
 * <pre>
 * header        measure id (8 bytes); the numbers of series, series tags, dictionaries and columns (4 each)
 * vectors       each series tag, then each dictionary, as {@link VecCodec} writes them
 * ends          for each series, the number of points up to its last (4 bytes each)
 * each column   its words or dictionary codes, as a {@link FixedWidthArray}; the length (4 bytes) of a bitmap of its
 *               nulls, lowest bit first; that bitmap
 * </pre>
 */
public final class WriteBatch {
    private static final int HEADER_BYTES = 24;

    private final long measureId;
    private final Batch series;
    private final int[] ends;
    private final PointColumn[] columns;
    private final Vec[] dictionaries;

    /**
     * Takes the arrays themselves.
     *
     * @param series the distinct series, at least one
     * @param columns the measure's point columns, as far as it had them when the batch was made
     * @param dictionaries one for each of those columns that has a byte type
     */
    WriteBatch(long measureId, Batch series, int[] ends, PointColumn[] columns, Vec[] dictionaries) {
        this.measureId = measureId;
        this.series = series;
        this.ends = ends;
        this.columns = columns;
        this.dictionaries = dictionaries;
    }

    public long measureId() {
        return measureId;
    }

    public int points() {
        return ends[ends.length - 1];
    }

    Batch series() {
        return series;
    }

    int[] ends() {
        return ends;
    }

    PointColumn[] columns() {
        return columns;
    }

    Vec[] dictionaries() {
        return dictionaries;
    }

    /** Shares the columns' arrays. */
    public ByteString encode() {
        List<byte[]> pieces = new ArrayList<>();
        pieces.add(buffer(HEADER_BYTES)
                .putLong(measureId)
                .putInt(series.rows())
                .putInt(series.columns().length)
                .putInt(dictionaries.length)
                .putInt(columns.length)
                .array());
        for (Vec[] vectors : List.of(series.columns(), dictionaries)) {
            Arrays.stream(vectors).map(VecCodec::encode).forEach(pieces::add);
        }
        byte[] endBytes = new byte[ends.length * Integer.BYTES];
        ByteBuffer.wrap(endBytes).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().put(ends);
        pieces.add(endBytes);
        for (PointColumn column : columns) {
            byte[] nulls = column.nulls() == null ? new byte[0] : column.nulls().toByteArray();
            pieces.add(column.words());
            pieces.add(buffer(Integer.BYTES).putInt(nulls.length).array());
            pieces.add(nulls);
        }
        return ByteString.copyFrom(
                pieces.stream().map(UnsafeByteOperations::unsafeWrap).toList());
    }

    /** Reads what {@link #encode} wrote, from bytes whose checksum has been checked. */
    public static WriteBatch decode(ByteBuffer bytes) {
        ByteBuffer in = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
        Account account = Account.unlimited();
        long measureId = in.getLong();
        int[] ends = new int[in.getInt()];
        Vec[] tags = new Vec[in.getInt()];
        Vec[] dictionaries = new Vec[in.getInt()];
        PointColumn[] columns = new PointColumn[in.getInt()];
        Arrays.setAll(tags, tag -> VecCodec.read(in, account));
        Arrays.setAll(dictionaries, dictionary -> VecCodec.read(in, account));
        Arrays.setAll(ends, series -> in.getInt());
        for (int column = 0; column < columns.length; column++) {
            byte[] words = FixedWidthArray.take(in);
            byte[] nulls = new byte[in.getInt()];
            in.get(nulls);
            columns[column] = new PointColumn(words, nulls.length == 0 ? null : BitSet.valueOf(nulls));
        }
        return new WriteBatch(measureId, new Batch(tags, ends.length), ends, columns, dictionaries);
    }

    private static ByteBuffer buffer(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
