package dev.runfold.ingest.collector;

import dev.runfold.engine.function.aggregate.NativeHistogram;
import dev.runfold.ingest.collector.MetricKeys.Part;
import dev.runfold.ingest.text.NumberText;
import dev.runfold.memory.Budget;
import dev.runfold.memory.DataType;
import java.util.BitSet;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/**
 * Turns the samples and histograms of Prometheus and OTLP into rows. The caller writes a series' {@link #key()}, and then for
 * each of its points calls {@link #nextPoint()} and the methods that store it.
 */
final class SampleWriter implements AutoCloseable {
    private static final int MAX_KEY_BYTES = 1 << 20;

    /** Symbols, resources and buckets repeat their bytes in each key, so the keys of a request are limited in all. */
    private static final long KEY_BYTES_PER_BODY_BYTE = 1000;

    private static final long LEAST_ALLOWANCE = 16 << 20;
    private static final long GREATEST_ALLOWANCE = 1 << 30;

    /** A histogram has a count, a sum, a minimum and a maximum beside its buckets. */
    private static final int OTHER_PARTS = 4;

    private static final String VALUE = "value";
    private static final String BUCKETS = "buckets";

    private final PointBuffer buffer;
    private final ProtoWriter key;
    private final long allowance;
    private final StringBuilder json = new StringBuilder();
    private byte[] jsonBytes = {};
    private long keyBytes;
    private int number;

    /** The batch whose last row has the present key, if one does. */
    private @Nullable FieldRows keyed;

    SampleWriter(MetricKeys format, String unit, int bodyBytes, BufferAllocator allocator, PointSink sink) {
        buffer = new PointBuffer(format, unit, bodyBytes, allocator, sink);
        key = new ProtoWriter(allocator);
        allowance = Math.min(GREATEST_ALLOWANCE, LEAST_ALLOWANCE + KEY_BYTES_PER_BODY_BYTE * bodyBytes);
    }

    /** The key, to be changed. */
    ProtoWriter key() {
        keyed = null;
        return key;
    }

    /** Numbers the next point from 1, and returns the number. */
    int nextPoint() {
        return ++number;
    }

    void refuse(String reason) {
        buffer.refuse(number, reason);
    }

    /** Takes leave to make so many keys of this length, before any is made. */
    void admitKeys(int count, long length) throws BadPoint {
        if (length > MAX_KEY_BYTES) {
            throw new BadPoint("the names and values of the series' tags take more than 1 MiB");
        }
        if (keyBytes + count * length > allowance) {
            throw new BadPoint("spelt out for each series, the tags of this request take more than "
                    + Budget.describe(allowance) + "; send fewer series at a time, or fewer tags");
        }
        keyBytes += count * length;
    }

    /** Takes leave for the keys of a histogram or summary. */
    void admitParts(int buckets) throws BadPoint {
        admitKeys(buckets + OTHER_PARTS, key.size());
    }

    void value(long time, double value) {
        FieldRows rows = startRow(VALUE, time);
        rows.set(rows.field(0, VALUE, DataType.FLOAT), Double.doubleToRawLongBits(value));
    }

    /** An integer is a FLOAT too, since senders of one metric differ. Where that rounds it, another field keeps it whole. */
    void wholeValue(long time, long value) {
        FieldRows rows = startRow(VALUE, time);
        rows.set(rows.field(0, VALUE, DataType.FLOAT), Double.doubleToRawLongBits((double) value));
        if (!NumberText.fitsFloat(value)) {
            rows.set(rows.field("exact_value", DataType.INT), value);
        }
    }

    void part(Part part, long time, double value) {
        part(part, Double.NaN, time, value);
    }

    /** {@code bound} is the value of the part's tag, if it has one. */
    void part(Part part, double bound, long time, double value) {
        int size = key.size();
        key().varint(MetricKeys.PART, part.ordinal());
        if (!part.tag.isEmpty()) {
            key.fixed64(MetricKeys.BOUND, Double.doubleToLongBits(bound));
        }
        value(time, value);
        key().truncate(size);
    }

    /**
     * Stores buckets as a classic histogram does: each with all observations up to its bound.
     *
     * @param counts doubles: one for each bound, and one for what is above the last
     */
    void buckets(long time, WordList bounds, WordList counts) throws BadPoint {
        for (int nth = 0; nth < bounds.size(); nth++) {
            if (Double.isNaN(bounds.getDouble(nth))
                    || (nth > 0 && bounds.getDouble(nth) <= bounds.getDouble(nth - 1))) {
                throw new BadPoint("the bounds of the histogram's buckets do not ascend");
            }
        }
        admitParts(counts.size());
        double total = 0;
        for (int nth = 0; nth < counts.size(); nth++) {
            total += counts.getDouble(nth);
            part(Part.BUCKET, nth < bounds.size() ? bounds.getDouble(nth) : Double.POSITIVE_INFINITY, time, total);
        }
    }

    /** Stores a histogram with exponential buckets as one row, and returns its batch for {@link #setField}. */
    FieldRows histogram(long time, NativeHistogram histogram) throws BadPoint {
        String problem = histogram.problem();
        if (problem != null) {
            throw new BadPoint(problem);
        }
        json.setLength(0);
        histogram.appendTo(json);
        if (jsonBytes.length < json.length()) {
            jsonBytes = new byte[json.capacity()];
        }
        for (int at = 0; at < json.length(); at++) {
            jsonBytes[at] = (byte) json.charAt(at);
        }
        FieldRows rows = startRow(BUCKETS, time);
        rows.set(rows.field(BUCKETS, DataType.STRING), jsonBytes, 0, json.length());
        return rows;
    }

    static void setField(FieldRows rows, String name, double value) {
        rows.set(rows.field(name, DataType.FLOAT), Double.doubleToRawLongBits(value));
    }

    Outcome finish(BitSet histograms) {
        return buffer.finish(number, histograms);
    }

    @Override
    public void close() {
        key.close();
        buffer.close();
    }

    private FieldRows startRow(String batch, long time) {
        if (buffer.isFull()) {
            buffer.flush();
        }
        FieldRows rows = buffer.batch(batch);
        if (rows == keyed) {
            rows.addToSeries(number, time);
        } else {
            rows.add(number, key.bytes(), 0, key.size(), time);
            keyed = rows;
        }
        return rows;
    }
}
