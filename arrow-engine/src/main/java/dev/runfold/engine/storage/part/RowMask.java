package dev.runfold.engine.storage.part;

import dev.runfold.engine.storage.codec.FixedWidthArray;
import dev.runfold.engine.storage.file.PagedInput;
import java.nio.ByteBuffer;
import java.util.function.IntToLongFunction;

/** Which rows of a part are deleted, laid out as {@link RowMaskWriter} says. Rows count from their block's first. Immutable. */
public final class RowMask {
    static final long NONE = 0;
    static final long ALL = -1;

    private final ByteBuffer buffer;
    private final FixedWidthArray blocks;

    RowMask(PagedInput input) {
        input.check(0, input.length());
        buffer = input.buffer();
        blocks = new FixedWidthArray(buffer, input.root());
    }

    public boolean hasAny(int block) {
        return blocks.get(block) != NONE;
    }

    public boolean hasAll(int block) {
        return blocks.get(block) == ALL;
    }

    public boolean has(int block, int row) {
        return (word(block, row >>> 6) >>> row & 1) != 0;
    }

    /** Sets the bit {@code at + i} of {@code bits} for each deleted row {@code first + i}, with i below {@code count}. */
    public void addTo(long[] bits, int at, int block, int first, int count) {
        copyBits(nth -> word(block, nth), first, bits, at, count);
    }

    /** Sets the bit {@code at + i} of {@code out} for each set bit {@code from + i} of some words, with i below {@code count}. */
    public static void copyBits(IntToLongFunction words, int from, long[] out, int at, int count) {
        for (int done = 0, step; done < count; done += step) {
            int source = from + done;
            int target = at + done;
            step = Math.min(count - done, Long.SIZE - Math.max(source & 63, target & 63));
            out[target >>> 6] |= (words.applyAsLong(source >>> 6) >>> source & -1L >>> -step) << target;
        }
    }

    private long word(int block, int nth) {
        long start = blocks.get(block);
        return start == NONE ? 0 : start == ALL ? -1 : buffer.getLong(((int) start + nth) * Long.BYTES);
    }
}
