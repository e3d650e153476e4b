package dev.runfold.engine.storage;

import dev.runfold.engine.storage.codec.VecCodec;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One shard's share of a write: the unit that is logged, replicated and applied whole.
 *
 * <pre>
 * measure id (8 bytes), then series, series tags and columns (4 each), then {@link VecCodec} vectors:
 * the series tags; each point's series; each column's words, a byte that says whether a dictionary follows, and that
 * </pre>
 *
 * @param series the batch's distinct series
 * @param seriesOfPoint for each point, a row of {@code series}
 * @param columns the measure's point columns, as far as it had them when the batch was made
 */
public record WriteBatch(long measureId, Batch series, Vec seriesOfPoint, List<PointColumn> columns) {
    private static final int HEADER_BYTES = 20;

    /** A column's words or, for a byte type, codes into its dictionary. */
    public record PointColumn(Vec words, @Nullable Vec dictionary) {}

    public int points() {
        return seriesOfPoint.size();
    }

    public byte[] encode() {
        ByteArrayOutputStream out = new ByteArrayOutputStream(points() * columns.size() * Integer.BYTES);
        out.writeBytes(ByteBuffer.allocate(HEADER_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(measureId)
                .putInt(series.rows())
                .putInt(series.columns().length)
                .putInt(columns.size())
                .array());
        for (Vec tag : series.columns()) {
            VecCodec.write(tag, out);
        }
        VecCodec.write(seriesOfPoint, out);
        for (PointColumn column : columns) {
            VecCodec.write(column.words(), out);
            out.write(column.dictionary() == null ? 0 : 1);
            if (column.dictionary() != null) {
                VecCodec.write(column.dictionary(), out);
            }
        }
        return out.toByteArray();
    }

    /** Reads what {@link #encode} wrote, from bytes whose checksum has been checked. */
    public static WriteBatch decode(ByteBuffer bytes) {
        ByteBuffer in = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
        Account account = Account.unlimited();
        long measureId = in.getLong();
        int series = in.getInt();
        Vec[] tags = new Vec[in.getInt()];
        int columnCount = in.getInt();
        Arrays.setAll(tags, tag -> VecCodec.read(in, account));
        Vec seriesOfPoint = VecCodec.read(in, account);
        List<PointColumn> columns = new ArrayList<>();
        for (int column = 0; column < columnCount; column++) {
            Vec words = VecCodec.read(in, account);
            columns.add(new PointColumn(words, in.get() == 0 ? null : VecCodec.read(in, account)));
        }
        return new WriteBatch(measureId, new Batch(tags, series), seriesOfPoint, columns);
    }
}
