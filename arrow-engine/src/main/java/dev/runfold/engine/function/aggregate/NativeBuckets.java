package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Operand;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The observations that {@link NativeHistogram}s have gained. A step adds a point's buckets and takes away those of the
 * point before, each at its own scale, and the answer brings all to the coarsest.
 */
final class NativeBuckets extends BucketSums {
    /** The kind of a zero bucket, whose bound is its threshold. Any other kind is a sign times a scale plus the offset. */
    private static final int ZERO = 0;

    private static final int SCALE_OFFSET = 64;

    /** A bucket's place in the order of values is its sign times its index plus this. */
    private static final long INDEX_OFFSET = 1L << 32;

    private final Account account;
    private final Operand[] inputs;
    private final NativeHistogram current = new NativeHistogram();
    private final NativeHistogram earlier = new NativeHistogram();
    private byte[] text = {};

    NativeBuckets(StateSpec spec, Account account) {
        super(account);
        this.account = account;
        inputs = Operand.of(spec.inputs(), account);
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        ColumnVector values = rows.values(inputs[0]);
        ColumnVector previous = rows.values(inputs[1]);
        for (int span = 0, row = 0; span < spans.count; span++) {
            for (int end = spans.end(span); row < end; row++) {
                if (!values.isNull(row)) {
                    addStep(spans.groups[span], values, previous, row);
                }
            }
        }
    }

    @Override
    double quantile(double fraction, Bucket[] histogram) {
        int scale = Integer.MAX_VALUE;
        double threshold = 0;
        for (Bucket bucket : histogram) {
            if (bucket.kind() == ZERO) {
                threshold = Math.max(threshold, Double.longBitsToDouble(bucket.bound()));
            } else if (bucket.count() != 0) {
                scale = Math.min(scale, scaleOf(bucket));
            }
        }
        NavigableMap<Long, Double> byPlace = new TreeMap<>();
        for (Bucket bucket : histogram) {
            if (bucket.count() != 0) {
                byPlace.merge(placeOf(bucket, scale, threshold), bucket.count(), Double::sum);
            }
        }
        byPlace.values().removeIf(count -> count <= 0);
        double total = byPlace.values().stream().mapToDouble(count -> count).sum();
        // As in Prometheus, the upper half is counted from the top, which decides a rank that lies between two buckets.
        boolean upwards = fraction < 0.5;
        double rank = (upwards ? fraction : 1 - fraction) * total;
        for (Map.Entry<Long, Double> bucket : (upwards ? byPlace : byPlace.descendingMap()).entrySet()) {
            double count = bucket.getValue();
            if (count >= rank) {
                double share = upwards ? rank / count : 1 - rank / count;
                return bucket.getKey() == 0
                        ? withinZero(share, threshold, byPlace.firstKey() < 0, byPlace.lastKey() > 0)
                        : within(share, bucket.getKey(), scale, threshold);
            }
            rank -= count;
        }
        return Double.NaN;
    }

    /** Like a counter, a cumulative series has no step up to its first point. */
    private void addStep(int group, ColumnVector values, ColumnVector previous, int row) {
        read(values, row, current);
        if (current.cumulative) {
            if (previous.isNull(row)) {
                return;
            }
            read(previous, row, earlier);
            if (current.continues(earlier)) {
                add(group, earlier, -1);
            }
        }
        add(group, current, 1);
    }

    private void add(int group, NativeHistogram histogram, int factor) {
        if (histogram.zeroCount > 0) {
            add(group, ZERO, Double.doubleToLongBits(histogram.zeroThreshold), factor * histogram.zeroCount);
        }
        for (int sign = -1; sign <= 1; sign += 2) {
            NativeHistogram.Buckets side = sign < 0 ? histogram.negative : histogram.positive;
            for (int nth = 0; nth < side.size(); nth++) {
                add(group, (long) sign * (histogram.scale + SCALE_OFFSET), side.index(nth), factor * side.count(nth));
            }
        }
    }

    private void read(ColumnVector values, int row, NativeHistogram into) {
        int length = values.length(row);
        text = account.grow(text, length);
        values.data().get(values.start(row), text, 0, length);
        if (!into.read(text, length)) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "NATIVE_HISTOGRAM_QUANTILE needs the field buckets of a native or exponential histogram, and not "
                            + Failures.quote(values.data().text(values.start(row), length)));
        }
    }

    private static int scaleOf(Bucket bucket) {
        return (int) Math.abs(bucket.kind()) - SCALE_OFFSET;
    }

    private static long placeOf(Bucket bucket, int scale, double threshold) {
        if (bucket.kind() == ZERO || NativeHistogram.bound((double) bucket.bound(), scaleOf(bucket)) <= threshold) {
            return 0;
        }
        return Long.signum(bucket.kind())
                * (NativeHistogram.coarser(bucket.bound(), scaleOf(bucket) - scale) + INDEX_OFFSET);
    }

    /** Where all other observations have one sign, those in the zero bucket are taken to have it too. */
    private static double withinZero(double share, double threshold, boolean hasNegative, boolean hasPositive) {
        double lower = hasPositive && !hasNegative ? 0 : -threshold;
        double upper = hasNegative && !hasPositive ? 0 : threshold;
        return lower + (upper - lower) * share + 0.0;
    }

    /** Observations are taken to be spread evenly over the logarithms of a bucket's values. */
    private static double within(double share, long place, int scale, double threshold) {
        double index = (double) (Math.abs(place) - INDEX_OFFSET);
        double size = NativeHistogram.bound(index - (place > 0 ? 1 - share : share), scale);
        return Math.copySign(Math.max(size, threshold), (double) place);
    }
}
