package dev.runfold.memory;

import org.apache.arrow.memory.ArrowBuf;

/**
 * Byte strings in the two buffers of an Arrow Binary vector, offsets and data. A value's code is its index there plus
 * one, and code 0 is the empty value, which takes no room. A value may occur under several codes.
 */
public final class Dictionary {
    /** Stands in for the dictionary of a type that has none. */
    static final Dictionary NONE = new Dictionary(Account.unlimited());

    /** Values up to this long are given room without measuring each, and are copied in whole words. */
    private static final int SHORT_VALUE_BYTES = 16;

    private static final int SHORTEST_RUN = 8;

    private final IntArray offsets;
    private final ByteArray data;
    private int size;
    /** The first and the last offset. Only a borrowed dictionary may start after 0. */
    private int start;

    private int end;
    private int longest;

    public Dictionary(Account account) {
        offsets = new IntArray(account);
        data = new ByteArray(account);
    }

    /** The highest code. */
    public int size() {
        return size;
    }

    /** The bytes of all values. */
    public int dataSize() {
        return end - start;
    }

    /** A bound on the length of any value. */
    public int longest() {
        return longest;
    }

    public IntArray offsets() {
        return offsets;
    }

    public ByteArray data() {
        return data;
    }

    /** Where a value starts in {@link #data()}. */
    public int start(long code) {
        return code == 0 ? 0 : offsets.get((int) code - 1);
    }

    public int length(long code) {
        return code == 0 ? 0 : offsets.get((int) code) - offsets.get((int) code - 1);
    }

    public void clear() {
        if (size > 0) {
            size = 0;
            start = 0;
            end = 0;
            longest = 0;
            offsets.reset(0);
            data.reset(0);
        }
    }

    /** Adds a value of {@code length} bytes for the caller to fill, and returns its code. */
    public long allocate(int length) {
        if (length == 0) {
            return 0;
        }
        data.reserve((long) end + length + SHORT_VALUE_BYTES);
        offsets.reserve(size + 2L);
        offsets.set(size, end);
        end += length;
        offsets.set(++size, end);
        longest = Math.max(longest, length);
        return size;
    }

    public long add(byte[] source, int from, int length) {
        long code = allocate(length);
        data.set(end - length, source, from, length);
        return code;
    }

    public long add(byte[] source) {
        return add(source, 0, source.length);
    }

    public long add(ByteArray source, int from, int length) {
        long code = allocate(length);
        data.setLast(end - length, source, from, length);
        return code;
    }

    /** Adds a value of another dictionary. */
    public long add(Dictionary source, long code) {
        return add(source.data, source.start(code), source.length(code));
    }

    /** Adds the values of {@code count} codes of another dictionary, at least one, from {@code first} on, and returns the first's code. */
    public long addAll(Dictionary source, long first, int count) {
        int from = source.start(first);
        int length = source.offsets.get((int) first + count - 1) - from;
        data.reserve((long) end + length + SHORT_VALUE_BYTES);
        offsets.reserve(size + count + 1L);
        data.set(end, source.data, from, length);
        offsets.set(size, end);
        for (int i = 1, shift = end - from; i <= count; i++) {
            offsets.set(size + i, source.offsets.get((int) first + i - 1) + shift);
        }
        longest = Math.max(longest, Math.min(length, source.longest));
        size += count;
        end += length;
        return size - count + 1L;
    }

    /**
     * Becomes a read-only view of {@code count} values of an Arrow vector, from index {@code first} on. The caller has
     * checked that their offsets ascend and lie within the data, and that none is longer than {@code longest}. */
    public void borrow(ArrowBuf sourceOffsets, ArrowBuf sourceData, int first, int count, int longest) {
        offsets.borrow(sourceOffsets, first, count + 1);
        data.borrow(sourceData, 0, offsets.get(count));
        size = count;
        start = offsets.get(0);
        end = offsets.get(count);
        this.longest = longest;
    }

    void free() {
        offsets.free();
        data.free();
    }

    /**
     * Writes the values of {@code codes[from..to)} end to end, as the buffers of a plain Arrow vector, and returns the
     * number of bytes.
     */
    public int spellOut(LongArray codes, int from, int to, IntArray outOffsets, ByteArray outData) {
        outOffsets.reset(to - from + 1L);
        outOffsets.set(0, 0);
        outData.reset(roomFor(codes, from, to));
        int at = 0;
        int i = from;
        // Rows in order of series repeat each tag many times.
        while (i < to) {
            int runEnd = codes.endOfRun(i, to);
            if (i > from && runEnd - i < SHORTEST_RUN) {
                break;
            }
            at = repeat(codes.get(i), runEnd - i, outOffsets, i - from + 1, outData, at);
            i = runEnd;
        }
        for (; i < to; i++) {
            int code = (int) codes.get(i);
            if (code != 0) {
                int first = offsets.get(code - 1);
                int length = offsets.get(code) - first;
                outData.setLast(at, data, first, length);
                at += length;
            }
            outOffsets.set(i - from + 1, at);
        }
        return at;
    }

    /** Writes a value {@code count} times from {@code at} on, and their ends from {@code firstEnd} on. Returns the last end. */
    private int repeat(long code, int count, IntArray ends, int firstEnd, ByteArray out, int at) {
        int length = length(code);
        int bytes = count * length;
        if (length > 0) {
            out.set(at, data, start(code), length);
        }
        for (int done = length; done < bytes; done *= 2) {
            out.set(at + done, out, at, Math.min(done, bytes - done));
        }
        for (int i = 0; i < count; i++) {
            ends.set(firstEnd + i, at + (i + 1) * length);
        }
        return at + bytes;
    }

    /** Brings the values with codes {@code ids[i] + 1} into the caches. A negative id stands for any. Returns what was read. */
    long fetch(int[] ids, int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) {
            sum += offsets.get(ids[i] & ~(ids[i] >> 31));
        }
        for (int i = from; i < to; i++) {
            int index = ids[i] & ~(ids[i] >> 31);
            sum += data.get(offsets.get(index)) + data.get(Math.max(0, offsets.get(index + 1) - 1));
        }
        return sum;
    }

    long digest(long code) {
        return data.digest(start(code), length(code));
    }

    /** Adds the values of a plain Arrow vector, whose buffers are in a block, and makes {@code codes} theirs. The dictionary must be empty. */
    void read(byte[] block, int offsetsAt, int dataAt, LongArray codes, int count) {
        end = Bytes.getInt(block, offsetsAt + count * Integer.BYTES);
        data.reserve((long) end + SHORT_VALUE_BYTES);
        data.set(0, block, dataAt, end);
        offsets.reserve(count + 2L);
        offsets.set(0, 0);
        int values = 0;
        int widest = 0;
        for (int row = 0, first = 0; row < count; row++) {
            int next = Bytes.getInt(block, offsetsAt + (row + 1) * Integer.BYTES);
            int hasBytes = (first - next) >> 31;
            offsets.set(values + 1, next);
            values -= hasBytes;
            codes.set(row, values & hasBytes);
            widest = Math.max(widest, next - first);
            first = next;
        }
        size = values;
        longest = widest;
    }

    /** Adds the value of each of {@code codes[from..to)}, which are another dictionary's, and replaces it by its own code. */
    void addEach(Dictionary source, LongArray codes, int from, int to) {
        data.reserve(end + source.roomFor(codes, from, to));
        offsets.reserve((long) size + to - from + 1);
        offsets.set(size, end);
        int at = end;
        int count = size;
        for (int i = from; i < to; i++) {
            int code = (int) codes.get(i);
            if (code != 0) {
                int first = source.offsets.get(code - 1);
                int length = source.offsets.get(code) - first;
                data.setLast(at, source.data, first, length);
                at += length;
                offsets.set(++count, at);
                codes.set(i, count);
            }
        }
        longest = Math.max(longest, Math.min(at - end, source.longest));
        size = count;
        end = at;
    }

    /** The bytes that copying the values of some codes end to end may write. */
    private long roomFor(LongArray codes, int from, int to) {
        long room = (long) (to - from) * longest;
        if (longest > SHORT_VALUE_BYTES) {
            room = 0;
            for (int i = from; i < to; i++) {
                room += length(codes.get(i));
            }
        }
        return room + SHORT_VALUE_BYTES;
    }

    boolean same(long code, Dictionary other, long otherCode) {
        int length = length(code);
        return length == other.length(otherCode)
                && data.matches(start(code), other.data, other.start(otherCode), length);
    }

    /** Whether {@code count} values from one code on equal those from another, one by one. Neither code is 0. */
    boolean matches(long first, long otherFirst, int count) {
        int from = start(first);
        int distance = start(otherFirst) - from;
        int differences = 0;
        for (int i = 0; i < count; i++) {
            differences |= (offsets.get((int) otherFirst + i) - offsets.get((int) first + i)) ^ distance;
        }
        return differences == 0
                && data.matches(from, data, from + distance, offsets.get((int) first + count - 1) - from);
    }
}
