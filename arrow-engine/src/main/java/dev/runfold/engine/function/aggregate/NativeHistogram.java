package dev.runfold.engine.function.aggregate;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A histogram with exponential buckets, as Prometheus and OpenTelemetry send one. It is filled again for each point, and
 * is stored as JSON text, in which members that are zero may be left out:
 *
 * <pre>
 * {"cumulative":true,"start":0,"scale":3,"zero_threshold":0,"zero_count":2,"positive":[[5,1],[7,4]],"negative":[]}
 * </pre>
 *
 * A pair is a bucket's index and count. With base = 2^(2^-scale), positive bucket i holds (base^(i-1), base^i], and the
 * negative ones mirror that.
 */
public final class NativeHistogram {
    private static final JsonFactory JSON = new JsonFactory();
    private static final int MIN_SCALE = -10;
    private static final int GREATEST_SCALE = 20;

    /** Whether the histogram counts all since {@link #start}, and not only what is new since the point before. */
    public boolean cumulative = true;

    /** In nanoseconds; 0 if the sender does not say. */
    public long start;

    /** Whether the sender says that it began to count anew after the point before. */
    public boolean reset;

    public int scale;

    /** The zero bucket holds the values that are no further from 0 than this. */
    public double zeroThreshold;

    public double zeroCount;
    public final Buckets positive = new Buckets();
    public final Buckets negative = new Buckets();

    /** The buckets of one sign that are not empty. */
    public static final class Buckets {
        private long[] indexes = new long[16];
        private double[] counts = new double[16];
        private int size;

        public void add(long index, double count) {
            if (size == indexes.length) {
                indexes = Arrays.copyOf(indexes, 2 * size);
                counts = Arrays.copyOf(counts, 2 * size);
            }
            indexes[size] = index;
            counts[size] = count;
            size += count == 0 ? 0 : 1;
        }

        public int size() {
            return size;
        }

        public long index(int nth) {
            return indexes[nth];
        }

        public double count(int nth) {
            return counts[nth];
        }

        private boolean isSound() {
            for (int nth = 0; nth < size; nth++) {
                if (!isAmount(counts[nth])
                        || indexes[nth] != (int) indexes[nth]
                        || (nth > 0 && indexes[nth] <= indexes[nth - 1])) {
                    return false;
                }
            }
            return true;
        }

        private void appendTo(StringBuilder json) {
            for (int nth = 0; nth < size; nth++) {
                appendNumber(
                        json.append(nth == 0 ? "[" : ",[").append(indexes[nth]).append(','), counts[nth]);
                json.append(']');
            }
        }

        private void read(JsonParser json) throws IOException {
            expect(json.currentToken() == JsonToken.START_ARRAY);
            while (json.nextToken() == JsonToken.START_ARRAY) {
                expect(json.nextToken() == JsonToken.VALUE_NUMBER_INT);
                long index = json.getLongValue();
                json.nextToken();
                add(index, json.getDoubleValue());
                expect(json.nextToken() == JsonToken.END_ARRAY);
            }
            expect(json.currentToken() == JsonToken.END_ARRAY);
        }
    }

    public void clear() {
        cumulative = true;
        start = 0;
        reset = false;
        scale = 0;
        zeroThreshold = 0;
        zeroCount = 0;
        positive.size = 0;
        negative.size = 0;
    }

    /** Why this is no histogram; null if it is one. */
    public @Nullable String problem() {
        if (scale < MIN_SCALE || scale > GREATEST_SCALE) {
            return "the histogram's scale is " + scale + ", and must be from " + MIN_SCALE + " to " + GREATEST_SCALE;
        }
        return isAmount(zeroThreshold) && isAmount(zeroCount) && positive.isSound() && negative.isSound()
                ? null
                : "the histogram's buckets are out of order, or have a count or width that is negative or not finite";
    }

    /** The text is ASCII. */
    public void appendTo(StringBuilder json) {
        json.append("{\"cumulative\":").append(cumulative).append(",\"start\":").append(start);
        json.append(reset ? ",\"reset\":true" : "");
        appendNumber(json.append(",\"scale\":").append(scale).append(",\"zero_threshold\":"), zeroThreshold);
        appendNumber(json.append(",\"zero_count\":"), zeroCount);
        positive.appendTo(json.append(",\"positive\":["));
        negative.appendTo(json.append("],\"negative\":["));
        json.append("]}");
    }

    /** Becomes what some bytes spell; false if that is no histogram. */
    boolean read(byte[] text, int length) {
        clear();
        try (JsonParser json = JSON.createParser(text, 0, length)) {
            expect(json.nextToken() == JsonToken.START_OBJECT);
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                json.nextToken();
                switch (name) {
                    case "cumulative" -> cumulative = json.getBooleanValue();
                    case "start" -> start = json.getLongValue();
                    case "reset" -> reset = json.getBooleanValue();
                    case "scale" -> scale = json.getIntValue();
                    case "zero_threshold" -> zeroThreshold = json.getDoubleValue();
                    case "zero_count" -> zeroCount = json.getDoubleValue();
                    case "positive" -> positive.read(json);
                    case "negative" -> negative.read(json);
                    default -> expect(false);
                }
            }
            return json.nextToken() == null && problem() == null;
        } catch (IOException e) {
            return false;
        }
    }

    /**
     * Whether this one has counted on from an earlier one, with no reset between. A sender may merge buckets as it goes, and
     * widen the zero bucket, but no count can fall.
     */
    boolean continues(NativeHistogram earlier) {
        if (reset || !earlier.cumulative || (start != 0 && earlier.start != 0 && start != earlier.start)) {
            return false;
        }
        return zeroCount >= earlier.zeroCount
                && covers(positive, earlier.positive, earlier.scale)
                && covers(negative, earlier.negative, earlier.scale);
    }

    /** The index, at a scale that is {@code steps} lower, of the bucket that holds this one. */
    static long coarser(long index, int steps) {
        return ((index - 1) >> steps) + 1;
    }

    /** The upper bound of a positive bucket, or with a fraction a point within the next. */
    static double bound(double index, int scale) {
        return StrictMath.pow(2, Math.scalb(index, -scale));
    }

    private boolean covers(Buckets own, Buckets earlier, int earlierScale) {
        if (earlierScale < scale) {
            return earlier.size == 0;
        }
        int at = 0;
        double needed = 0;
        for (int nth = 0; nth < earlier.size; nth++) {
            long index = coarser(earlier.indexes[nth], earlierScale - scale);
            for (; at < own.size && own.indexes[at] < index; at++) {
                needed = 0;
            }
            if (zeroThreshold == 0 || bound((double) earlier.indexes[nth], earlierScale) > zeroThreshold) {
                needed += earlier.counts[nth];
                if (at == own.size || own.indexes[at] != index || own.counts[at] < needed) {
                    return false;
                }
            }
        }
        return true;
    }

    private static boolean isAmount(double value) {
        return value >= 0 && Double.isFinite(value);
    }

    private static void appendNumber(StringBuilder json, double value) {
        if (value == Math.rint(value) && value < 0x1p53) {
            json.append((long) value);
        } else {
            json.append(value);
        }
    }

    private static void expect(boolean holds) throws IOException {
        if (!holds) {
            throw new IOException("not a histogram");
        }
    }
}
