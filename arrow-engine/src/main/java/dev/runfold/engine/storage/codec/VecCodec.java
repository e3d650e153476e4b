package dev.runfold.engine.storage.codec;

import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.nio.ByteBuffer;

/**
 * A whole vector as bytes, for log entries and series files, where speed counts for more than size.
 *
 * <pre>
 * type ordinal (1 byte); the null rows; the words, or the lengths for a byte type (both {@link FixedWidthArray});
 * then a byte type's values, end to end
 * </pre>
 */
public final class VecCodec {
    private VecCodec() {}

    public static byte[] encode(Vec vec) {
        int rows = vec.size();
        boolean bytes = vec.type().isBytes();
        long[] scratch = new long[bytes || vec.hasNulls() ? rows : 0];
        int nulls = 0;
        for (int row = 0; vec.hasNulls() && row < rows; row++) {
            if (vec.isNull(row)) {
                scratch[nulls++] = row;
            }
        }
        byte[] nullRows = FixedWidthArray.encode(scratch, nulls);
        int valueBytes = 0;
        for (int row = 0; bytes && row < rows; row++) {
            scratch[row] = Vec.length(vec.word(row));
            valueBytes = Math.addExact(valueBytes, Vec.length(vec.word(row)));
        }
        byte[] words = FixedWidthArray.encode(bytes ? scratch : vec.words(), rows);
        ByteBuffer out = ByteBuffer.allocate(1 + nullRows.length + words.length + valueBytes);
        out.put((byte) vec.type().ordinal()).put(nullRows).put(words);
        for (int row = 0; bytes && row < rows; row++) {
            out.put(vec.heap(), Vec.offset(vec.word(row)), Vec.length(vec.word(row)));
        }
        return out.array();
    }

    /** Reads a vector at the position of a little-endian buffer, and moves past it. */
    public static Vec read(ByteBuffer in, Account account) {
        Vec vec = new Vec(DataType.values()[in.get()], account);
        FixedWidthArray nulls = new FixedWidthArray(in, in.position());
        FixedWidthArray values = new FixedWidthArray(in, nulls.end());
        in.position(values.end());
        long[] words = vec.reset(values.size());
        for (int row = 0; row < values.size(); row++) {
            words[row] = values.get(row);
            if (vec.type().isBytes()) {
                words[row] = vec.allocateBytes((int) words[row]);
                in.get(vec.heap(), Vec.offset(words[row]), Vec.length(words[row]));
            }
        }
        for (int i = 0; i < nulls.size(); i++) {
            vec.setNull((int) nulls.get(i));
        }
        return vec;
    }
}
