package dev.runfold.engine.exec.scan;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.Ints;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.RowMask;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Which rows of a part's blocks are superseded or deleted, as far as scans have found out. That holds for as long as the
 * same parts overlap the part, so later scans need not compare times again. Thread-safe.
 */
final class SupersededRows {

    /** With shorter blocks, an array for each would outweigh its bits. */
    private static final int LONG_BLOCK_ROWS = 64;

    private static final int BYTES_PER_BLOCK = 32;
    private static final int HEAP_SHARE = 64;
    private static final Cache<Part, SupersededRows> KNOWN = CacheBuilder.newBuilder()
            .weakKeys()
            .concurrencyLevel(1)
            .maximumWeight(Runtime.getRuntime().maxMemory() / HEAP_SHARE)
            .<Part, SupersededRows>weigher((part, rows) ->
                    Ints.saturatedCast(part.rows() / Byte.SIZE + (long) BYTES_PER_BLOCK * rows.byBlock.length()))
            .build();

    /** The part and those that overlap it, in their order. Numbers, so that no memtable is kept from being freed. */
    private final long[] serials;

    private final AtomicReferenceArray<long @Nullable []> byBlock;

    private SupersededRows(long[] serials, int blocks) {
        this.serials = serials;
        byBlock = new AtomicReferenceArray<>(blocks);
    }

    /** For one of all the parts of a snapshot; null if its blocks are short. */
    static @Nullable SupersededRows of(Part part, List<Part> all) {
        int blocks = part.blocks().count();
        if (part.rows() < (long) LONG_BLOCK_ROWS * blocks) {
            return null;
        }
        long[] serials = all.stream()
                .filter(part::mayShareAPoint)
                .mapToLong(Part::serial)
                .toArray();
        SupersededRows known = KNOWN.getIfPresent(part);
        if (known == null || !Arrays.equals(known.serials, serials)) {
            known = new SupersededRows(serials, blocks);
            KNOWN.put(part, known);
        }
        return known;
    }

    /** A bit for each row of a block; null if it is not known. */
    long @Nullable [] get(int block) {
        return byBlock.getAcquire(block);
    }

    /** Keeps a block's bits, which are {@code rows} of these from {@code from} on. */
    void put(int block, long[] bits, int from, int rows) {
        long[] own = new long[(rows + Long.SIZE - 1) / Long.SIZE];
        RowMask.copyBits(word -> bits[word], from, own, 0, rows);
        byBlock.setRelease(block, own);
    }
}
