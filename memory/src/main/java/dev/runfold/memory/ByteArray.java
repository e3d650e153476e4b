package dev.runfold.memory;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.util.MemoryUtil;

/** Bytes in Arrow memory, read a little-endian word at a time. Tags are short, and for them that beats bulk calls. */
public final class ByteArray extends NativeArray {
    private static final int SHORT_COPY = 2 * Long.BYTES;
    private static final int LONGEST_WORD_COPY = 8 * Long.BYTES;
    private static final long LOW_BITS = 0x0101010101010101L;

    private static final int LONGEST_COMPARED = 64;

    private static final long HASH_BASE = 0x9e3779b97f4a7c15L;

    public ByteArray(Account account) {
        super(account, Byte.BYTES);
    }

    public byte get(int index) {
        return MemoryUtil.getByte(address + Objects.checkIndex(index, length));
    }

    public void set(int index, byte value) {
        MemoryUtil.putByte(address + Objects.checkIndex(index, length), value);
    }

    public int getInt(int at) {
        return MemoryUtil.getInt(address + Objects.checkIndex(at, length - Integer.BYTES + 1));
    }

    public void setInt(int at, int value) {
        MemoryUtil.putInt(address + Objects.checkIndex(at, length - Integer.BYTES + 1), value);
    }

    public long getLong(int at) {
        return MemoryUtil.getLong(address + Objects.checkIndex(at, length - Long.BYTES + 1));
    }

    public void setLong(int at, long value) {
        MemoryUtil.putLong(address + Objects.checkIndex(at, length - Long.BYTES + 1), value);
    }

    public void fill(int from, int to, byte value) {
        MemoryUtil.setMemory(addressOf(from, to - from), (long) to - from, value);
    }

    /** Copies {@code count} bytes of another array, or of this one, to {@code at}. */
    public void set(int at, ByteArray source, int from, int count) {
        copy(source, from, at, count);
    }

    /** As {@link #set(int, ByteArray, int, int)} from another array, but may overwrite 16 bytes from {@code at}. */
    public void setLast(int at, ByteArray source, int from, int count) {
        if (count <= SHORT_COPY && from <= source.length - SHORT_COPY && at <= length - SHORT_COPY) {
            setLong(at, source.getLong(from));
            setLong(at + Long.BYTES, source.getLong(from + Long.BYTES));
        } else if (count > SHORT_COPY && count <= LONGEST_WORD_COPY) {
            for (int done = 0; done < count; done += SHORT_COPY) {
                int next = Math.min(done, count - SHORT_COPY);
                setLong(at + next, source.getLong(from + next));
                setLong(at + next + Long.BYTES, source.getLong(from + next + Long.BYTES));
            }
        } else {
            copy(source, from, at, count);
        }
    }

    public void set(int at, byte[] source, int from, int count) {
        Objects.checkFromIndexSize(from, count, source.length);
        MemoryUtil.copyToMemory(source, from, addressOf(at, count), count);
    }

    public void set(int at, ByteBuffer source, int from, int count) {
        if (count < Long.BYTES || count > LONGEST_WORD_COPY || source.order() != ByteOrder.LITTLE_ENDIAN) {
            view().put(at, source, from, count);
            return;
        }
        int last = count - Long.BYTES;
        for (int done = 0; done < last; done += Long.BYTES) {
            setLong(at + done, source.getLong(from + done));
        }
        setLong(at + last, source.getLong(from + last));
    }

    public void set(int at, ArrowBuf source, long from, int count) {
        Objects.checkFromIndexSize(from, count, source.capacity());
        MemoryUtil.copyMemory(source.memoryAddress() + from, addressOf(at, count), count);
    }

    public void get(int from, byte[] target, int at, int count) {
        Objects.checkFromIndexSize(at, count, target.length);
        MemoryUtil.copyFromMemory(addressOf(from, count), target, at, count);
    }

    /** As {@link #get(int, byte[], int, int)}, but may overwrite the 16 bytes from {@code at} on. */
    public void getLast(int from, byte[] target, int at, int count) {
        if (count <= SHORT_COPY && from <= length - SHORT_COPY && at <= target.length - SHORT_COPY) {
            Bytes.putLong(target, at, getLong(from));
            Bytes.putLong(target, at + Long.BYTES, getLong(from + Long.BYTES));
        } else if (count > SHORT_COPY && count <= LONGEST_WORD_COPY) {
            for (int done = 0; done < count; done += SHORT_COPY) {
                int next = Math.min(done, count - SHORT_COPY);
                Bytes.putLong(target, at + next, getLong(from + next));
                Bytes.putLong(target, at + next + Long.BYTES, getLong(from + next + Long.BYTES));
            }
        } else {
            get(from, target, at, count);
        }
    }

    public byte[] toArray(int from, int count) {
        byte[] copy = new byte[count];
        get(from, copy, 0, count);
        return copy;
    }

    /** Some bytes of UTF-8 as text. */
    public String text(int from, int count) {
        return new String(toArray(from, count), StandardCharsets.UTF_8);
    }

    /** Some bytes in place, for a library that reads or fills them. Valid until the array grows or is freed. */
    public ByteBuffer slice(int from, int count) {
        return view().slice(from, count);
    }

    /** Whether {@code count} bytes equal those of another array, or of this one. */
    public boolean matches(int from, ByteArray other, int otherFrom, int count) {
        return count < Long.BYTES
                ? shortWord(from, count) == other.shortWord(otherFrom, count)
                : equal(addressOf(from, count), other.addressOf(otherFrom, count), count);
    }

    /** Where in [from, to) {@code count} bytes of another array, at least one, first occur, or -1. */
    public int indexOf(int from, int to, ByteArray sought, int soughtFrom, int count) {
        if (count > LONGEST_COMPARED) {
            return indexOfLong(from, to, sought, soughtFrom, count);
        }
        long firsts = (sought.get(soughtFrom) & 0xffL) * LOW_BITS;
        long lasts = (sought.get(soughtFrom + count - 1) & 0xffL) * LOW_BITS;
        int at = from;
        // Eight places at a time, of which only those with the right first and last byte are compared.
        for (; at <= to - count && at + count - 1 <= length - Long.BYTES; at += Long.BYTES) {
            long differences = (getLong(at) ^ firsts) | (getLong(at + count - 1) ^ lasts);
            for (long hits = (differences - LOW_BITS) & ~differences & (LOW_BITS << 7); hits != 0; hits &= hits - 1) {
                int place = at + Long.numberOfTrailingZeros(hits) / Byte.SIZE;
                if (place <= to - count && matches(place, sought, soughtFrom, count)) {
                    return place;
                }
            }
        }
        for (; at <= to - count; at++) {
            if (matches(at, sought, soughtFrom, count)) {
                return at;
            }
        }
        return -1;
    }

    /** By a rolling hash, since comparing long values at every place could take the product of their lengths. */
    private int indexOfLong(int from, int to, ByteArray sought, int soughtFrom, int count) {
        if (count > to - from) {
            return -1;
        }
        long wanted = 0;
        long leaving = 1;
        for (int i = 0; i < count; i++) {
            wanted = wanted * HASH_BASE + sought.get(soughtFrom + i);
            leaving *= HASH_BASE;
        }
        long hash = 0;
        for (int at = from; at < to; at++) {
            int start = at - count + 1;
            hash = hash * HASH_BASE + get(at) - (start > from ? leaving * get(start - 1) : 0);
            if (start >= from && hash == wanted && matches(start, sought, soughtFrom, count)) {
                return start;
            }
        }
        return -1;
    }

    /** Orders two strings of unsigned bytes. */
    public int compare(int from, int count, ByteArray other, int otherFrom, int otherCount) {
        for (int done = 0, common = Math.min(count, otherCount); done < common; done += Long.BYTES) {
            long own = prefix(from + done, common - done);
            long theirs = other.prefix(otherFrom + done, common - done);
            if (own != theirs) {
                return own < theirs ? -1 : 1;
            }
        }
        return Integer.compare(count, otherCount);
    }

    /** The first eight of some bytes, padded with zeros, as a long that orders as they do. */
    public long prefix(int from, int count) {
        return Long.reverseBytes(count < Long.BYTES ? shortWord(from, count) : getLong(from)) ^ Long.MIN_VALUE;
    }

    /** A word that is equal for equal bytes. Not for anything stored. */
    long digest(int from, int count) {
        if (count < Long.BYTES) {
            return shortWord(from, count) | ((long) count << 56);
        }
        int last = count - Long.BYTES;
        long digest = KeyTable.mix(count ^ getLong(from));
        for (int i = Long.BYTES; i < last; i += Long.BYTES) {
            digest = KeyTable.mix(digest ^ getLong(from + i));
        }
        return digest ^ getLong(from + last);
    }

    /** Compares two ranges that have been checked, of no bytes or of at least a word. */
    static boolean equal(long a, long b, long count) {
        if (count <= SHORT_COPY) {
            return count == 0 || (difference(a, b, 0) | difference(a, b, count - Long.BYTES)) == 0;
        }
        long at = 0;
        for (; at < count - 4 * Long.BYTES; at += 4 * Long.BYTES) {
            if ((difference(a, b, at)
                            | difference(a, b, at + 8)
                            | difference(a, b, at + 16)
                            | difference(a, b, at + 24))
                    != 0) {
                return false;
            }
        }
        for (; at < count - Long.BYTES; at += Long.BYTES) {
            if (difference(a, b, at) != 0) {
                return false;
            }
        }
        return difference(a, b, count - Long.BYTES) == 0;
    }

    private static long difference(long a, long b, long at) {
        return MemoryUtil.getLong(a + at) ^ MemoryUtil.getLong(b + at);
    }

    private long shortWord(int from, int count) {
        if (from <= length - Long.BYTES) {
            return getLong(from) & ((1L << (count * 8)) - 1);
        }
        long word = 0;
        for (int i = 0; i < count; i++) {
            word |= (get(from + i) & 0xffL) << (i * 8);
        }
        return word;
    }
}
