package dev.runfold.ingest.collector;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.runfold.engine.function.aggregate.NativeHistogram;
import dev.runfold.ingest.collector.MetricKeys.Part;

/** Reads remote write's Histogram message, which is the same in 1.0 and 2.0. */
final class NativeHistogramReader {
    /** The NaN with which Prometheus marks the end of a series, as a value or as a histogram's sum. */
    static final long STALE = 0x7ff0000000000002L;

    /** The schema of a classic histogram that was converted, and so has bounds of its own. */
    private static final int CUSTOM_BUCKETS = -53;

    private static final int RESET_HINT = 1;
    private static final int GAUGE_HINT = 3;

    private final SampleWriter out;
    private final ProtoReader fields;
    private final ProtoReader inner;
    private final NativeHistogram histogram = new NativeHistogram();
    private final Side negative = new Side(histogram.negative);
    private final Side positive = new Side(histogram.positive);
    private final WordList bounds = new WordList();
    private final WordList counts = new WordList();
    private double count;
    private long sum;
    private long millis;

    NativeHistogramReader(byte[] body, SampleWriter out) {
        this.out = out;
        fields = new ProtoReader(body);
        inner = new ProtoReader(body);
    }

    /** Stores the histogram that is the reader's current field. */
    void read(ProtoReader series) throws BadPoint {
        histogram.clear();
        negative.clear();
        positive.clear();
        bounds.clear();
        count = 0;
        sum = 0;
        millis = 0;
        for (fields.open(series); fields.next(); ) {
            readField();
        }
        if (sum == STALE) {
            return;
        }
        long time = Precision.MILLISECONDS.toNanos(millis);
        negative.unpack();
        positive.unpack();
        if (histogram.scale == CUSTOM_BUCKETS) {
            storeAsClassic(time);
        } else {
            out.admitParts(0);
            FieldRows rows = out.histogram(time, histogram);
            SampleWriter.setField(rows, "count", count);
            SampleWriter.setField(rows, "sum", Double.longBitsToDouble(sum));
        }
    }

    private void readField() throws BadPoint {
        switch (fields.field()) {
            case 1 -> count = WordList.unsigned(fields.varint());
            case 2 -> count = fields.float64();
            case 3 -> sum = fields.fixed64();
            case 4 -> histogram.scale = fields.sint32();
            case 5 -> histogram.zeroThreshold = fields.float64();
            case 6 -> histogram.zeroCount = WordList.unsigned(fields.varint());
            case 7 -> histogram.zeroCount = fields.float64();
            case 8 -> negative.readSpan();
            case 9 -> fields.addValues(WireFormat.WIRETYPE_VARINT, negative.deltas, inner);
            case 10 -> fields.addValues(WireFormat.WIRETYPE_FIXED64, negative.floats, inner);
            case 11 -> positive.readSpan();
            case 12 -> fields.addValues(WireFormat.WIRETYPE_VARINT, positive.deltas, inner);
            case 13 -> fields.addValues(WireFormat.WIRETYPE_FIXED64, positive.floats, inner);
            case 14 -> {
                long hint = fields.varint();
                histogram.reset = hint == RESET_HINT;
                histogram.cumulative = hint != GAUGE_HINT;
            }
            case 15 -> millis = fields.varint();
            case 16 -> fields.addValues(WireFormat.WIRETYPE_FIXED64, bounds, inner);
            case 17 -> histogram.start = Precision.MILLISECONDS.toNanos(fields.varint());
            default -> {}
        }
    }

    private void storeAsClassic(long time) throws BadPoint {
        NativeHistogram.Buckets given = histogram.positive;
        int next = 0;
        counts.clear();
        for (int index = 0; index <= bounds.size(); index++) {
            counts.add(next < given.size() && given.index(next) == index ? given.count(next++) : 0.0);
        }
        if (next < given.size() || histogram.negative.size() > 0) {
            throw new BadPoint("the histogram has a bucket that none of its custom bounds belongs to");
        }
        out.buckets(time, bounds, counts);
        out.part(Part.COUNT, time, count);
        out.part(Part.SUM, time, Double.longBitsToDouble(sum));
    }

    /** The buckets of one sign as they are sent: spans of indexes, and counts that are floats or else differences. */
    private final class Side {
        final WordList deltas = new WordList();
        final WordList floats = new WordList();

        /** Each span's gap from the one before, and its length. */
        private final WordList spans = new WordList();

        private final NativeHistogram.Buckets buckets;

        Side(NativeHistogram.Buckets buckets) {
            this.buckets = buckets;
        }

        void clear() {
            deltas.clear();
            floats.clear();
            spans.clear();
        }

        void readSpan() throws BadPoint {
            long gap = 0;
            long length = 0;
            for (inner.open(fields); inner.next(); ) {
                if (inner.field() == 1) {
                    gap = inner.sint32();
                } else if (inner.field() == 2) {
                    length = inner.varint() & 0xffffffffL;
                }
            }
            spans.add(gap);
            spans.add(length);
        }

        void unpack() throws BadPoint {
            long spanned = 0;
            for (int span = 0; span < spans.size(); span += 2) {
                spanned += spans.get(span + 1);
            }
            if (spanned != deltas.size() + floats.size() || (deltas.size() > 0 && floats.size() > 0)) {
                throw new BadPoint("the histogram's spans have " + spanned + " buckets, which its counts do not match");
            }
            long index = 0;
            long whole = 0;
            for (int span = 0, nth = 0; span < spans.size(); span += 2) {
                index += spans.get(span);
                for (long left = spans.get(span + 1); left > 0; left--, nth++) {
                    whole += deltas.size() > 0 ? CodedInputStream.decodeZigZag64(deltas.get(nth)) : 0;
                    double value = deltas.size() > 0 ? (double) whole : floats.getDouble(nth);
                    if (!(value >= 0)) {
                        throw new BadPoint("a bucket of the histogram has the count " + value);
                    }
                    buckets.add(index++, value);
                }
            }
        }
    }
}
