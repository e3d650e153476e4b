package dev.runfold.engine.storage.codec;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import dev.runfold.memory.ColumnVector;
import org.jspecify.annotations.Nullable;

/** The hash of a tag value that routing and tag indexes use. It is part of the stored format and must never change. */
public final class StableHash {
    private static final HashFunction MURMUR3 = Hashing.murmur3_32_fixed();
    private static final int OF_NULL = 0x5bd1e995;

    private StableHash() {}

    /** 32-bit MurmurHash3, seed 0, of the value's bytes or of its word in little-endian order. */
    public static int of(ColumnVector vec, int row) {
        if (vec.isNull(row)) {
            return OF_NULL;
        }
        if (!vec.type().isBytes()) {
            return MURMUR3.hashLong(vec.word(row)).asInt();
        }
        // With room to spare, a short value is copied as two words.
        int length = vec.length(row);
        byte[] bytes = new byte[Math.max(length, 2 * Long.BYTES)];
        vec.data().getLast(vec.start(row), bytes, 0, length);
        return MURMUR3.hashBytes(bytes, 0, length).asInt();
    }

    /**
     * The shard of a row of routing tags: their hashes are chained in order, and the result taken unsigned. After the
     * {@code first} tags a null is left out, so that a tag that joins an entity moves none of its series.
     */
    public static int shard(ColumnVector[] routingTags, int first, int row, int shards) {
        int hash = 0;
        for (int tag = 0; tag < routingTags.length; tag++) {
            if (tag < first || !routingTags[tag].isNull(row)) {
                hash = chain(hash, of(routingTags[tag], row));
            }
        }
        return Integer.remainderUnsigned(hash, shards);
    }

    /** The same for the bytes of the values, which for a word are in little-endian order. */
    public static int shard(byte[] @Nullable [] routingTags, int first, int shards) {
        int hash = 0;
        for (int tag = 0; tag < routingTags.length; tag++) {
            byte[] value = routingTags[tag];
            if (tag < first || value != null) {
                hash = chain(
                        hash, value == null ? OF_NULL : MURMUR3.hashBytes(value).asInt());
            }
        }
        return Integer.remainderUnsigned(hash, shards);
    }

    private static int chain(int hash, int next) {
        return MURMUR3.hashLong(((long) hash << 32) | Integer.toUnsignedLong(next))
                .asInt();
    }
}
