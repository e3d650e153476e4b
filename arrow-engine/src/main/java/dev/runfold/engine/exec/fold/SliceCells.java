package dev.runfold.engine.exec.fold;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.RowSorter;
import java.util.List;

/**
 * Numbers the cells of a slice of buckets. When dense, each group has a row of cells, one for every bucket, and a cell
 * is found by arithmetic. When most would stay empty, cells are hashed instead.
 */
final class SliceCells {
    private final boolean descending;
    private final Account account;
    private final KeyTable hashed;
    private final ColumnVector[] probe;
    private final RowSorter sorter;
    private boolean dense;
    private int buckets;

    /** The length of a group's row. It is odd, so that one bucket's cells do not all fall in one set of the cache. */
    private int stride;

    private int[] inOrder = {};
    private int groups;
    private int nextBucket;
    private int next;

    SliceCells(boolean descending, Account account) {
        this.descending = descending;
        this.account = account;
        sorter = new RowSorter(account);
        List<DataType> groupAndBucket = List.of(DataType.INT, DataType.INT);
        hashed = new KeyTable(groupAndBucket, account);
        probe = Batch.empty(groupAndBucket, account).columns();
    }

    /** Buckets are then known by their offset from the slice's first. */
    void begin(int bucketCount, boolean denseCells) {
        buckets = bucketCount;
        stride = bucketCount | 1;
        dense = denseCells;
        hashed.clear();
    }

    long count(int groupCount) {
        return dense ? (long) groupCount * stride : hashed.size();
    }

    int cell(int group, int bucket) {
        return dense ? group * stride + bucket : hash(group, bucket);
    }

    /** Turns the buckets in {@code cells[from..to)} into that group's cells. */
    void assign(int group, int[] cells, int from, int to) {
        if (dense) {
            int first = group * stride;
            for (int i = from; i < to; i++) {
                cells[i] += first;
            }
        } else {
            for (int i = from; i < to; i++) {
                cells[i] = hash(group, cells[i]);
            }
        }
    }

    /** Turns the groups in {@code cells[from..to)} into that bucket's cells. */
    void assignBucket(int bucket, int[] cells, int from, int to) {
        if (dense) {
            for (int i = from; i < to; i++) {
                cells[i] = cells[i] * stride + bucket;
            }
        } else {
            for (int i = from; i < to; i++) {
                cells[i] = hash(cells[i], bucket);
            }
        }
    }

    /** Turns the groups in {@code cells[0..count)} into their cells in the bucket that each has. */
    void assign(int[] cells, int[] bucketOf, int count) {
        if (dense) {
            for (int i = 0; i < count; i++) {
                cells[i] = cells[i] * stride + bucketOf[i];
            }
        } else {
            for (int i = 0; i < count; i++) {
                cells[i] = hash(cells[i], bucketOf[i]);
            }
        }
    }

    /** Gets ready to list the cells in bucket order. */
    void rewind(int groupCount) {
        groups = groupCount;
        nextBucket = 0;
        next = 0;
        if (!dense) {
            inOrder = account.grow(inOrder, hashed.size());
            for (int cell = 0; cell < hashed.size(); cell++) {
                inOrder[cell] = cell;
            }
            LongArray bucketOf = hashed.keys()[1].words();
            sorter.sort(
                    inOrder,
                    0,
                    hashed.size(),
                    (a, b) -> Long.compare(bucketOf.get(a), bucketOf.get(b)) * (descending ? -1 : 1));
        }
    }

    /** Lists up to {@code max} more cells that have rows, with their groups and buckets, and counts them. */
    int list(LongArray rowCounts, int max, int[] cells, int[] groupOf, LongArray bucketOf) {
        int count = 0;
        if (!dense) {
            for (; count < max && next < hashed.size(); count++) {
                cells[count] = inOrder[next++];
                groupOf[count] = (int) hashed.keys()[0].word(cells[count]);
                bucketOf.set(count, hashed.keys()[1].word(cells[count]));
            }
            return count;
        }
        while (nextBucket < buckets && count < max) {
            int bucket = descending ? buckets - 1 - nextBucket : nextBucket;
            int first = count;
            int group = next;
            for (int end = Math.min(groups, group + max - count), cell = group * stride + bucket;
                    group < end;
                    group++, cell += stride) {
                cells[count] = cell;
                groupOf[count] = group;
                count += (int) (-rowCounts.get(cell) >>> 63);
            }
            bucketOf.fill(first, count, bucket);
            next = group == groups ? 0 : group;
            nextBucket += group == groups ? 1 : 0;
        }
        return count;
    }

    /** Takes back the last {@code count} cells that were listed, the first of which has this group and bucket. */
    void putBack(int count, int group, int bucket) {
        next = dense ? group : next - count;
        nextBucket = descending ? buckets - 1 - bucket : bucket;
    }

    private int hash(int group, int bucket) {
        probe[0].reset(1).set(0, group);
        probe[1].reset(1).set(0, bucket);
        return hashed.intern(probe, 0);
    }
}
