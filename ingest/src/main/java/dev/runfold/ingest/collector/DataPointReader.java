package dev.runfold.ingest.collector;

import com.google.protobuf.WireFormat;
import dev.runfold.engine.function.aggregate.NativeHistogram;
import dev.runfold.ingest.collector.MetricKeys.Part;
import org.jspecify.annotations.Nullable;

/** Reads and stores OTLP's data points. The numbers of their fields are those of metrics.proto. */
final class DataPointReader {
    private static final int START_TIME = 2;
    private static final int TIME = 3;
    private static final int NO_RECORDED_VALUE = 1;

    private final SampleWriter out;
    private final ProtoReader fields;
    private final ProtoReader inner;
    private final ProtoReader packed;
    private final WordList bounds = new WordList();
    private final WordList counts = new WordList();
    private final WordList floatCounts = new WordList();
    private final NativeHistogram histogram = new NativeHistogram();
    private final Statistic count = new Statistic(Part.COUNT, "count");
    private final Statistic sum = new Statistic(Part.SUM, "sum");
    private final Statistic min = new Statistic(Part.MIN, "min");
    private final Statistic max = new Statistic(Part.MAX, "max");
    private final Statistic[] statistics = {count, sum, min, max};
    private long time;
    private long flags;

    /** The field that gave a number point's value, or 0, and that value. */
    private int valueField;

    private long value;

    /** The kinds of metric, with the field of a Metric that holds each, and those of its points' attributes and flags. */
    enum Kind {
        GAUGE(5, 7, 8),
        SUM(7, 7, 8),
        HISTOGRAM(9, 9, 10),
        EXPONENTIAL(10, 1, 10),
        SUMMARY(11, 7, 8);

        private final int field;
        private final int attributes;
        private final int flags;

        Kind(int field, int attributes, int flags) {
            this.field = field;
            this.attributes = attributes;
            this.flags = flags;
        }

        static @Nullable Kind ofField(int field) {
            for (Kind kind : values()) {
                if (kind.field == field) {
                    return kind;
                }
            }
            return null;
        }

        boolean hasTemporality() {
            return this != GAUGE && this != SUMMARY;
        }
    }

    /** A statistic that a histogram or summary may have. */
    private static final class Statistic {
        final Part part;
        final String name;
        boolean given;
        double value;

        Statistic(Part part, String name) {
            this.part = part;
            this.name = name;
        }

        void set(double newValue) {
            given = true;
            value = newValue;
        }
    }

    DataPointReader(byte[] body, SampleWriter out) {
        this.out = out;
        fields = new ProtoReader(body);
        inner = new ProtoReader(body);
        packed = new ProtoReader(body);
    }

    /** Stores the point that is the reader's current field, and adds its attributes to the key. */
    void read(ProtoReader data, Kind kind, long temporality) throws BadPoint {
        clear(kind);
        for (fields.open(data); fields.next(); ) {
            readField(kind);
        }
        if ((flags & NO_RECORDED_VALUE) != 0) {
            return;
        }
        if (time <= 0) {
            throw new BadPoint(time == 0 ? "the point has no time" : "the point's time is after the year 2262");
        }
        switch (kind) {
            case GAUGE, SUM -> storeNumber();
            case HISTOGRAM -> storeHistogram();
            case EXPONENTIAL -> storeExponential(temporality);
            case SUMMARY -> storeSummary();
        }
    }

    private void clear(Kind kind) {
        time = 0;
        flags = 0;
        valueField = 0;
        bounds.clear();
        counts.clear();
        histogram.clear();
        // Protobuf leaves a zero out, unless its field is optional, as the others are.
        count.set(0);
        sum.set(0);
        sum.given = kind == Kind.SUMMARY;
        min.given = false;
        max.given = false;
    }

    private void readField(Kind kind) throws BadPoint {
        int field = fields.field();
        if (field == kind.attributes) {
            out.key().delimited(AttributeKeys.ATTRIBUTE, fields.bytes(), fields.start(), fields.end());
        } else if (field == kind.flags) {
            flags = fields.varint();
        } else if (field == TIME) {
            time = fields.fixed64();
        } else if (field == START_TIME) {
            histogram.start = fields.fixed64();
        } else if (kind == Kind.GAUGE || kind == Kind.SUM) {
            if (field == 4 || field == 6) {
                valueField = field;
                value = fields.fixed64();
            }
        } else if (field == 4) {
            count.set(WordList.unsigned(fields.fixed64()));
        } else if (field == 5) {
            sum.set(fields.float64());
        } else if (kind == Kind.HISTOGRAM) {
            readHistogramField();
        } else if (kind == Kind.EXPONENTIAL) {
            readExponentialField();
        } else if (field == 6) {
            readQuantile();
        }
    }

    private void readHistogramField() throws BadPoint {
        switch (fields.field()) {
            case 6 -> fields.addValues(WireFormat.WIRETYPE_FIXED64, counts, packed);
            case 7 -> fields.addValues(WireFormat.WIRETYPE_FIXED64, bounds, packed);
            case 11 -> min.set(fields.float64());
            case 12 -> max.set(fields.float64());
            default -> {}
        }
    }

    private void readExponentialField() throws BadPoint {
        switch (fields.field()) {
            case 6 -> histogram.scale = fields.sint32();
            case 7 -> histogram.zeroCount = WordList.unsigned(fields.fixed64());
            case 8 -> readBuckets(histogram.positive);
            case 9 -> readBuckets(histogram.negative);
            case 12 -> min.set(fields.float64());
            case 13 -> max.set(fields.float64());
            case 14 -> histogram.zeroThreshold = fields.float64();
            default -> {}
        }
    }

    private void readBuckets(NativeHistogram.Buckets buckets) throws BadPoint {
        long offset = 0;
        counts.clear();
        for (inner.open(fields); inner.next(); ) {
            if (inner.field() == 1) {
                offset = inner.sint32();
            } else if (inner.field() == 2) {
                inner.addValues(WireFormat.WIRETYPE_VARINT, counts, packed);
            }
        }
        if (buckets.size() > 0) {
            throw new BadPoint("the histogram has its buckets twice");
        }
        for (int nth = 0; nth < counts.size(); nth++) {
            // OTLP numbers a bucket by its lower bound, and Prometheus by its upper.
            buckets.add(offset + nth + 1, WordList.unsigned(counts.get(nth)));
        }
    }

    /** Keeps the quantile among the bounds, and its value among the counts. */
    private void readQuantile() throws BadPoint {
        long quantile = 0;
        long atQuantile = 0;
        for (inner.open(fields); inner.next(); ) {
            if (inner.field() == 1) {
                quantile = inner.fixed64();
            } else if (inner.field() == 2) {
                atQuantile = inner.fixed64();
            }
        }
        bounds.add(quantile);
        counts.add(atQuantile);
    }

    private void storeNumber() throws BadPoint {
        if (valueField == 0) {
            throw new BadPoint("the point has no value");
        }
        out.admitKeys(1, out.key().size());
        if (valueField == 4) {
            out.value(time, Double.longBitsToDouble(value));
        } else {
            out.wholeValue(time, value);
        }
    }

    private void storeHistogram() throws BadPoint {
        if (counts.size() != bounds.size() + 1 && counts.size() + bounds.size() > 0) {
            throw new BadPoint("the histogram has " + counts.size() + " bucket counts for " + bounds.size()
                    + " bounds, and needs one more count than bounds");
        }
        floatCounts.clear();
        for (int nth = 0; nth < counts.size(); nth++) {
            floatCounts.add(WordList.unsigned(counts.get(nth)));
        }
        out.buckets(time, bounds, floatCounts);
        storeStatistics();
    }

    private void storeExponential(long temporality) throws BadPoint {
        if (temporality != AttributeKeys.DELTA && temporality != AttributeKeys.CUMULATIVE) {
            throw new BadPoint("the histogram is neither delta nor cumulative");
        }
        histogram.cumulative = temporality == AttributeKeys.CUMULATIVE;
        out.admitKeys(1, out.key().size());
        FieldRows rows = out.histogram(time, histogram);
        for (Statistic statistic : statistics) {
            if (statistic.given) {
                SampleWriter.setField(rows, statistic.name, statistic.value);
            }
        }
    }

    private void storeSummary() throws BadPoint {
        out.admitParts(bounds.size());
        for (int nth = 0; nth < bounds.size(); nth++) {
            out.part(Part.QUANTILE, bounds.getDouble(nth), time, counts.getDouble(nth));
        }
        storeStatistics();
    }

    private void storeStatistics() {
        for (Statistic statistic : statistics) {
            if (statistic.given) {
                out.part(statistic.part, time, statistic.value);
            }
        }
    }
}
