package dev.runfold.engine.storage.write;

import com.google.common.base.Preconditions;
import com.google.common.hash.Hashing;
import dev.runfold.memory.ColumnVector;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One series of one measure, as bytes. A writer that keeps its keys spares the shard looking their series up again.
 *
 * <pre>
 * each series tag   up to the last that is not null: a varint, 0 for null and else one more than the value's length; the
 *                   value, any but a byte type's as a little-endian word
 * </pre>
 */
public final class SeriesKey {
    private final byte[] bytes;
    private final int hash;

    /** The lease under which {@link #id} is valid. The lock of the series' shard guards both. */
    @Nullable
    Object idLease;

    int id;

    /** The lease under which {@link #number} is valid. Both belong to the {@link KeyNumbers} of the shard's log. */
    @Nullable
    Object numberLease;

    int number;

    SeriesKey(byte[] bytes) {
        this.bytes = bytes;
        hash = Hashing.murmur3_32_fixed().hashBytes(bytes).asInt();
    }

    /** Takes the bytes of each series tag's value. */
    public static SeriesKey of(byte[] @Nullable [] values) {
        int count = 0;
        int size = 0;
        for (int tag = 0; tag < values.length; tag++) {
            byte[] value = values[tag];
            count = value == null ? count : tag + 1;
            size += Varints.MAX_BYTES + (value == null ? 0 : value.length);
        }
        ByteBuffer out = ByteBuffer.allocate(size);
        for (int tag = 0; tag < count; tag++) {
            byte[] value = values[tag];
            Varints.put(out, value == null ? 0 : value.length + 1);
            if (value != null) {
                out.put(value);
            }
        }
        return new SeriesKey(Arrays.copyOf(out.array(), out.position()));
    }

    public byte[] bytes() {
        return bytes;
    }

    /** Sets a row of each series tag's vector, whose rows are not null so far. */
    void read(ColumnVector[] tags, int row) {
        ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (ColumnVector tag : tags) {
            int length = in.hasRemaining() ? Varints.get(in) - 1 : -1;
            if (length < 0) {
                tag.setNull(row);
            } else if (tag.type().isBytes()) {
                long code = tag.ownDictionary().allocate(length);
                tag.data().set(tag.dictionary().start(code), bytes, in.position(), length);
                tag.set(row, code);
                in.position(in.position() + length);
            } else {
                tag.set(row, in.getLong());
            }
        }
        Preconditions.checkState(!in.hasRemaining(), "a series has more tags than its measure");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof SeriesKey key && hash == key.hash && Arrays.equals(bytes, key.bytes));
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
