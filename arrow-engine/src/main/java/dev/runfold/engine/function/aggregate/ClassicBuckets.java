package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import java.util.Arrays;
import java.util.Comparator;

/** The buckets of classic histograms, each of which counts all observations up to its bound. The rule is Prometheus's. */
final class ClassicBuckets extends BucketSums {
    /** Counts that differ by less than this share of their sum differ only by rounding. */
    private static final double TOLERANCE = 1e-12;

    private final Operand[] inputs;

    ClassicBuckets(StateSpec spec, Account account) {
        super(account);
        inputs = Operand.of(spec.inputs(), account);
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        ColumnVector bounds = rows.values(inputs[0]);
        ColumnVector counts = rows.values(inputs[1]);
        for (int span = 0, row = 0; span < spans.count; span++) {
            for (int end = spans.end(span); row < end; row++) {
                // Adding 0 makes -0 the same bound as 0.
                double bound = Double.longBitsToDouble(bounds.word(row)) + 0.0;
                if (!bounds.isNull(row) && !counts.isNull(row) && !Double.isNaN(bound)) {
                    add(
                            spans.groups[span],
                            0,
                            Double.doubleToLongBits(bound),
                            Double.longBitsToDouble(counts.word(row)));
                }
            }
        }
    }

    @Override
    double quantile(double fraction, Bucket[] histogram) {
        Arrays.sort(histogram, Comparator.comparingDouble(ClassicBuckets::upper));
        int last = histogram.length - 1;
        double[] counts = new double[histogram.length];
        for (int nth = 0; nth <= last; nth++) {
            double count = histogram[nth].count();
            // A scrape may catch a histogram in the middle of an update, so a count can be below the one before.
            boolean same =
                    nth > 0 && count - counts[nth - 1] <= TOLERANCE * (Math.abs(count) + Math.abs(counts[nth - 1]));
            counts[nth] = same ? counts[nth - 1] : count;
        }
        if (last == 0 || upper(histogram[last]) != Double.POSITIVE_INFINITY || !(counts[last] > 0)) {
            return Double.NaN;
        }
        double rank = fraction * counts[last];
        int found = 0;
        while (found < last && counts[found] < rank) {
            found++;
        }
        if (found == last || (found == 0 && upper(histogram[0]) <= 0)) {
            return upper(histogram[Math.min(found, last - 1)]);
        }
        double lower = found == 0 ? 0 : upper(histogram[found - 1]);
        double below = found == 0 ? 0 : counts[found - 1];
        return lower + (upper(histogram[found]) - lower) * ((rank - below) / (counts[found] - below));
    }

    private static double upper(Bucket bucket) {
        return Double.longBitsToDouble(bucket.bound());
    }
}
