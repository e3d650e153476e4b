package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.IntArray;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import java.util.List;

/**
 * Each group's histogram: a sum of counts for each bucket, which subclasses name by two words, its kind and its bound.
 * A partial is a group's buckets end to end, each as those two words and the sum.
 */
abstract class BucketSums implements Accumulator {
    private static final List<DataType> KEY = List.of(DataType.INT, DataType.INT, DataType.INT);
    private static final int BUCKET_BYTES = 3 * Long.BYTES;

    /** About what a bucket takes on the heap while its group's answer is worked out. */
    private static final int SCRATCH_BYTES = 128;

    private final Account account;
    private final KeyTable buckets;
    private final ColumnVector[] key;
    private final LongArray sums;

    /** For each bucket, the one before it in its group, or -1. */
    private final IntArray previous;

    private final GroupArray lastBuckets;

    record Bucket(long kind, long bound, double count) {}

    BucketSums(Account account) {
        this.account = account;
        buckets = new KeyTable(KEY, account);
        key = Batch.empty(KEY, account).columns();
        for (ColumnVector word : key) {
            word.resize(1);
        }
        sums = new LongArray(account);
        previous = new IntArray(account);
        lastBuckets = new GroupArray(account, -1);
    }

    /** A quantile of some buckets, which are in no order and may be reordered; NaN if they have none. */
    abstract double quantile(double fraction, Bucket[] histogram);

    final void add(int group, long kind, long bound, double count) {
        key[0].set(0, group);
        key[1].set(0, kind);
        key[2].set(0, bound);
        int known = buckets.size();
        int id = buckets.intern(key, 0);
        if (id == known) {
            sums.reserve(id + 1L);
            sums.set(id, 0);
            previous.reserve(id + 1L);
            previous.set(id, (int) lastBuckets.get(group));
            lastBuckets.words().set(group, id);
        }
        sums.set(id, Double.doubleToRawLongBits(Double.longBitsToDouble(sums.get(id)) + count));
    }

    @Override
    public final void resize(int groups) {
        lastBuckets.resize(groups);
        if (groups == 0) {
            buckets.clear();
        }
    }

    @Override
    public final void writePartial(int[] groups, ColumnVector rows, ColumnVector[] out, int at) {
        ColumnVector lists = out[at];
        lists.reset(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            lists.set(i, lists.ownDictionary().allocate(Math.multiplyExact(size(groups[i]), BUCKET_BYTES)));
            int end = lists.start(i);
            for (int id = (int) lastBuckets.get(groups[i]); id >= 0; id = previous.get(id), end += BUCKET_BYTES) {
                lists.data().setLong(end, buckets.keys()[1].word(id));
                lists.data().setLong(end + Long.BYTES, buckets.keys()[2].word(id));
                lists.data().setLong(end + 2 * Long.BYTES, sums.get(id));
            }
        }
    }

    @Override
    public final void merge(ColumnVector[] partial, int at, ColumnVector rows, int from, int to, int[] groups) {
        ColumnVector lists = partial[at];
        ByteArray data = lists.data();
        for (int row = from; row < to; row++) {
            for (int next = lists.start(row), end = next + lists.length(row); next < end; next += BUCKET_BYTES) {
                add(
                        groups[row - from],
                        data.getLong(next),
                        data.getLong(next + Long.BYTES),
                        Double.longBitsToDouble(data.getLong(next + 2 * Long.BYTES)));
            }
        }
    }

    @Override
    public final void finish(StateLayout.Answer answer, int[] groups, ColumnVector rows, ColumnVector out) {
        out.reset(rows.size());
        double fraction = HistogramQuantile.fraction(answer.call());
        for (int i = 0; i < rows.size(); i++) {
            int size = size(groups[i]);
            account.charge((long) size * SCRATCH_BYTES);
            Bucket[] histogram = new Bucket[size];
            for (int id = (int) lastBuckets.get(groups[i]), nth = 0; id >= 0; id = previous.get(id)) {
                histogram[nth++] = new Bucket(
                        buckets.keys()[1].word(id), buckets.keys()[2].word(id), Double.longBitsToDouble(sums.get(id)));
            }
            double value = size == 0 ? Double.NaN : quantile(fraction, histogram);
            account.release((long) size * SCRATCH_BYTES);
            if (Double.isNaN(value)) {
                out.setNull(i);
            } else {
                out.set(i, Double.doubleToLongBits(value));
            }
        }
    }

    private int size(int group) {
        int size = 0;
        for (int id = (int) lastBuckets.get(group); id >= 0; id = previous.get(id)) {
            size++;
        }
        return size;
    }
}
