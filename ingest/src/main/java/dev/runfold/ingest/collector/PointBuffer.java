package dev.runfold.ingest.collector;

import com.google.common.base.Ascii;
import com.google.common.primitives.Longs;
import dev.runfold.collect.PointBatch;
import dev.runfold.collect.SeriesFormat;
import dev.runfold.collect.WriteResult;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.Account;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.arrow.memory.BufferAllocator;

/**
 * The decoded points of one request, and its refusals. The points go to the sink at the end, and also whenever they
 * have outgrown a multiple of the body's size, as sparse fields and shared attributes can make them do.
 */
final class PointBuffer implements AutoCloseable {
    private static final int BYTES_PER_BODY_BYTE = 128;
    private static final long LEAST_LIMIT = 4 << 20;
    private static final long GREATEST_LIMIT = 32 << 20;
    private static final int REASON_CHARS = 500;

    private final SeriesFormat format;
    private final String unit;
    private final BufferAllocator allocator;
    private final PointSink sink;
    private final Account account;
    private final int bodyBytes;
    private final long limit;
    private final Map<String, FieldRows> batches = new LinkedHashMap<>();
    private final BitSet refused = new BitSet();
    private final TreeMap<Integer, Outcome.Refused> refusals = new TreeMap<>();
    private long bytes;

    /** {@code unit} is as in {@link Outcome}. */
    PointBuffer(SeriesFormat format, String unit, int bodyBytes, BufferAllocator allocator, PointSink sink) {
        this.format = format;
        this.unit = unit;
        this.bodyBytes = bodyBytes;
        this.allocator = allocator;
        this.sink = sink;
        account = Account.unlimited(allocator);
        limit = Longs.constrainToRange(
                Math.min((long) bodyBytes * BYTES_PER_BODY_BYTE, allocator.getLimit() / 4),
                LEAST_LIMIT,
                GREATEST_LIMIT);
    }

    /** The batch that the caller knows by this name. It is valid until the next flush. */
    FieldRows batch(String name) {
        FieldRows rows = batches.get(name);
        if (rows == null) {
            rows = new FieldRows(this, account);
            batches.put(name, rows);
        }
        return rows;
    }

    /** Counts memory that is held until the next flush. */
    void count(long more) {
        bytes += more;
    }

    int bodyBytes() {
        return bodyBytes;
    }

    boolean isFull() {
        return bytes > limit;
    }

    void flush() {
        List<FieldRows> full =
                batches.values().stream().filter(rows -> rows.rows() > 0).toList();
        List<PointBatch> points = new ArrayList<>();
        try {
            full.forEach(rows -> points.add(PointBatch.ofSeries(rows.toArrow(allocator), format)));
            if (!points.isEmpty()) {
                for (WriteResult.Refusal row : sink.write(points).refused()) {
                    refuse(full.get(row.batch()).number(row.row()), row.code(), row.cause());
                }
            }
        } finally {
            points.forEach(batch -> batch.rows().close());
        }
        batches.clear();
        account.close();
        bytes = 0;
    }

    void refuse(int number, String reason) {
        refuse(number, ErrorCode.INVALID_DATA, reason);
    }

    /** Stores what is left of {@code total} points. {@code histograms} has the numbers of the native histograms. */
    Outcome finish(int total, BitSet histograms) {
        flush();
        histograms.andNot(refused);
        int count = refused.cardinality();
        return new Outcome(unit, (long) total - count, histograms.cardinality(), count, List.copyOf(refusals.values()));
    }

    @Override
    public void close() {
        account.close();
    }

    /** A histogram has many rows, and counts once. */
    private void refuse(int number, ErrorCode code, String reason) {
        if (!refused.get(number) && (refusals.size() < Outcome.MAX_REFUSALS || number < refusals.lastKey())) {
            refusals.put(
                    number,
                    new Outcome.Refused(
                            number, code, unit + " " + number, Ascii.truncate(reason, REASON_CHARS, "...")));
            if (refusals.size() > Outcome.MAX_REFUSALS) {
                refusals.pollLastEntry();
            }
        }
        refused.set(number);
    }
}
