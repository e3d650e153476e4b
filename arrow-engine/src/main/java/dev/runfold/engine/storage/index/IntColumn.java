package dev.runfold.engine.storage.index;

import dev.runfold.engine.storage.file.PagedInput;
import dev.runfold.engine.storage.file.PagedOutput;
import dev.runfold.memory.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Integers that are read in place, checking only the pages that they lie in. Each is stored as its distance from a line,
 * so that numbers with a fixed step take no room. Immutable.
 *
 * <pre>
 * header   in the root: the data's position, the count, the base, the step and the bits of a distance (4 bytes each)
 * data     for each index i, its value less (base + i * step), lowest bit first
 * </pre>
 */
final class IntColumn {
    static final int HEADER_BYTES = 5 * Integer.BYTES;

    /** Scattered reads check all that lies between them at once, if that is no more than this. */
    private static final int NEAR_BYTES = 1 << 17;

    private static final int WRITE_BUFFER_BYTES = 1 << 12;

    private final PagedInput input;
    private final ByteBuffer buffer;
    private final int start;
    private final int count;
    private final int base;
    private final int step;
    private final int bits;
    private final long mask;

    /** Reads the header at the position of {@code root}, and moves past it. */
    IntColumn(PagedInput input, ByteBuffer root) {
        this.input = input;
        buffer = input.buffer();
        start = root.getInt();
        count = root.getInt();
        base = root.getInt();
        step = root.getInt();
        bits = root.getInt();
        mask = (1L << bits) - 1;
    }

    /** Numbers with a fixed step, which are stored nowhere. */
    IntColumn(PagedInput input, int count, int step) {
        this(
                input,
                ByteBuffer.allocate(HEADER_BYTES)
                        .putInt(0)
                        .putInt(count)
                        .putInt(0)
                        .putInt(step)
                        .rewind());
    }

    /** Writes the first {@code count} values, and adds their header to {@code root}. */
    static void write(int[] values, int count, PagedOutput out, ByteBuffer root) throws IOException {
        int slope = count < 2 ? 0 : (int) Math.round(((double) values[count - 1] - values[0]) / (count - 1));
        Line flat = Line.under(values, count, 0);
        Line sloped = slope == 0 ? flat : Line.under(values, count, slope);
        Line line = sloped.bits() < flat.bits() ? sloped : flat;
        root.putInt(out.position()).putInt(count).putInt(line.base()).putInt(line.step());
        root.putInt(line.bits());
        if (line.bits() > 0) {
            pack(values, count, line, out);
        }
    }

    int size() {
        return count;
    }

    int get(int index) {
        if (bits == 0) {
            return base + index * step;
        }
        int at = position(index);
        input.check(at, at + Long.BYTES);
        return base + index * step + (int) (buffer.getLong(at) >>> (index * bits & 7) & mask);
    }

    int last() {
        return get(count - 1);
    }

    /** Replaces each of {@code indexes[from..to)} by the value at that index. */
    void gather(int[] indexes, int from, int to) {
        if (bits == 0) {
            for (int i = from; i < to; i++) {
                indexes[i] = base + indexes[i] * step;
            }
        } else if (checkIfNear(indexes, from, to)) {
            // Locals, since the JIT reads fields again after each access to a buffer.
            ByteBuffer bytes = buffer;
            int data = start;
            int width = bits;
            int first = base;
            int slope = step;
            long low = mask;
            for (int i = from; i < to; i++) {
                long bit = (long) indexes[i] * width;
                indexes[i] = first
                        + indexes[i] * slope
                        + (int) (bytes.getLong(data + (int) (bit >>> 3)) >>> (bit & 7) & low);
            }
        } else {
            for (int i = from; i < to; i++) {
                indexes[i] = get(indexes[i]);
            }
        }
    }

    /** Whether each value is one more than the last. */
    boolean isGapless() {
        return bits == 0 && (step == 1 || count == 1);
    }

    /**
     * In a column that strictly ascends, the first index whose value is at least {@code value}, or the size. It takes
     * two reads if there is no gap between that index and {@code near}.
     */
    int firstAtLeast(int value, int near) {
        long gap = (long) value - get(near);
        int low = (int) Math.max(0, Math.min(near, near + gap));
        int high = (int) Math.min(count, Math.max(near, near + gap));
        int guess = gap < 0 ? low : high;
        if (guess < count && get(guess) == value) {
            return guess;
        }
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (get(middle) < value) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** In a column that strictly ascends, the end of the indexes from {@code from} on whose values have no gap. */
    int endOfRun(int from) {
        int shift = get(from) - from;
        int low = from + 1;
        int high = count;
        for (int jump = 1; low < high; jump = Math.min(2 * jump, count)) {
            int probe = Math.min(low + jump - 1, (low + high) >>> 1);
            if (get(probe) - probe == shift) {
                low = probe + 1;
            } else {
                high = probe;
            }
        }
        return low;
    }

    private boolean checkIfNear(int[] indexes, int from, int to) {
        int least = 0;
        int greatest = count - 1;
        if (position(greatest) - start > NEAR_BYTES) {
            least = greatest;
            greatest = 0;
            for (int i = from; i < to; i++) {
                least = Math.min(least, indexes[i]);
                greatest = Math.max(greatest, indexes[i]);
            }
        }
        boolean near = position(greatest) - position(least) <= NEAR_BYTES;
        if (near) {
            input.check(position(least), position(greatest) + Long.BYTES);
        }
        return near;
    }

    private int position(int index) {
        return start + (int) (((long) index * bits) >>> 3);
    }

    private static void pack(int[] values, int count, Line line, PagedOutput out) throws IOException {
        byte[] bytes = new byte[(int) Math.min(WRITE_BUFFER_BYTES, (count + 1L) * Integer.BYTES)];
        int filled = 0;
        long pending = 0;
        int pendingBits = 0;
        for (int i = 0; i < count; i++) {
            pending |= Integer.toUnsignedLong(values[i] - line.base() - i * line.step()) << pendingBits;
            pendingBits += line.bits();
            if (pendingBits >= Integer.SIZE) {
                Bytes.putInt(bytes, filled, (int) pending);
                pending >>>= Integer.SIZE;
                pendingBits -= Integer.SIZE;
                filled += Integer.BYTES;
                if (filled == bytes.length) {
                    out.write(bytes);
                    filled = 0;
                }
            }
        }
        Bytes.putInt(bytes, filled, (int) pending);
        out.write(bytes, 0, filled + (pendingBits + 7) / Byte.SIZE);
    }

    /** A line that no value lies below, and the bits of the greatest distance from it. */
    private record Line(int base, int step, int bits) {
        static Line under(int[] values, int count, int step) {
            long least = count == 0 ? 0 : values[0];
            long greatest = least;
            for (int i = 0; i < count; i++) {
                long distance = values[i] - (long) i * step;
                least = Math.min(least, distance);
                greatest = Math.max(greatest, distance);
            }
            return new Line((int) least, step, Long.SIZE - Long.numberOfLeadingZeros(greatest - least));
        }
    }
}
