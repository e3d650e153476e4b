package dev.runfold.engine.storage.index;

import dev.runfold.engine.storage.codec.CountingSort;
import dev.runfold.engine.storage.file.PagedInput;
import dev.runfold.engine.storage.file.PagedOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A stored hash table from a {@link TagHash} to the places of the entries that may have it. The hash's high bits choose
 * the bucket, and up to ten of its low bits are kept to tell most entries of a bucket apart.
 *
 * <pre>
 * columns   the bounds of the buckets; for each entry by bucket, its place and below that the kept bits
 * </pre>
 */
final class HashBuckets {
    static final int HEADER_BYTES = 2 * IntColumn.HEADER_BYTES;
    private static final int ENTRIES_PER_BUCKET = 3;
    private static final int MAX_KEPT_BITS = 10;

    private final IntColumn bounds;
    private final IntColumn entries;
    private final int keptBits;

    HashBuckets(PagedInput input, ByteBuffer root) {
        bounds = new IntColumn(input, root);
        entries = new IntColumn(input, root);
        keptBits = keptBits(entries.size());
    }

    /** A table with no entry. */
    HashBuckets(PagedInput input) {
        bounds = new IntColumn(input, 2, 0);
        entries = new IntColumn(input, 0, 0);
        keptBits = 0;
    }

    /** Writes the table of entries that have these hashes. */
    static void write(int[] hashes, PagedOutput out, ByteBuffer root) throws IOException {
        int buckets = hashes.length / ENTRIES_PER_BUCKET + 1;
        int[] bucketOfPlace = new int[hashes.length];
        Arrays.setAll(bucketOfPlace, place -> bucket(hashes[place], buckets));
        CountingSort byBucket = CountingSort.of(bucketOfPlace, buckets);
        int kept = keptBits(hashes.length);
        int[] entries = byBucket.rows();
        for (int i = 0; i < entries.length; i++) {
            entries[i] = entries[i] << kept | (hashes[entries[i]] & (1 << kept) - 1);
        }
        IntColumn.write(byBucket.bounds(), buckets + 1, out, root);
        IntColumn.write(entries, entries.length, out, root);
    }

    /** The first entry that may have the hash, or -1. */
    int first(int hash) {
        return next(hash, bounds.get(bucket(hash, bounds.size() - 1)) - 1);
    }

    /** The next such entry, or -1. */
    int next(int hash, int entry) {
        int mask = (1 << keptBits) - 1;
        for (int at = entry + 1, end = bounds.get(bucket(hash, bounds.size() - 1) + 1); at < end; at++) {
            if (((entries.get(at) ^ hash) & mask) == 0) {
                return at;
            }
        }
        return -1;
    }

    int place(int entry) {
        return entries.get(entry) >>> keptBits;
    }

    private static int keptBits(int entries) {
        return Math.min(MAX_KEPT_BITS, Integer.numberOfLeadingZeros(entries) - 1);
    }

    private static int bucket(int hash, int buckets) {
        return (int) ((Integer.toUnsignedLong(hash) * buckets) >>> Integer.SIZE);
    }
}
