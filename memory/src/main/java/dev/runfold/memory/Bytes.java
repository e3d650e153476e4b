package dev.runfold.memory;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Word-at-a-time access to byte arrays. Tags are short, and for them this beats the JDK's range methods. */
public final class Bytes {
    public static final int SHORT_COPY = 2 * Long.BYTES;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    private Bytes() {}

    public static long getLong(byte[] bytes, int at) {
        return (long) LONGS.get(bytes, at);
    }

    public static void putLong(byte[] bytes, int at, long value) {
        LONGS.set(bytes, at, value);
    }

    public static int getInt(byte[] bytes, int at) {
        return (int) INTS.get(bytes, at);
    }

    public static void putInt(byte[] bytes, int at, int value) {
        INTS.set(bytes, at, value);
    }

    /** As {@link System#arraycopy}, but may spoil {@link #SHORT_COPY} bytes from {@code to} on, which must be there. */
    public static void copy(byte[] source, int from, byte[] target, int to, int length) {
        if (length <= SHORT_COPY && from <= source.length - SHORT_COPY) {
            putLong(target, to, getLong(source, from));
            putLong(target, to + Long.BYTES, getLong(source, from + Long.BYTES));
        } else {
            System.arraycopy(source, from, target, to, length);
        }
    }

    public static boolean equal(byte[] a, int aFrom, byte[] b, int bFrom, int length) {
        if (length < Long.BYTES) {
            return shortWord(a, aFrom, length) == shortWord(b, bFrom, length);
        }
        int last = length - Long.BYTES;
        for (int i = 0; i < last; i += Long.BYTES) {
            if (getLong(a, aFrom + i) != getLong(b, bFrom + i)) {
                return false;
            }
        }
        return getLong(a, aFrom + last) == getLong(b, bFrom + last);
    }

    /** The first eight of some bytes, padded with zeros, as a long that orders as they do. */
    public static long prefix(byte[] bytes, int from, int length) {
        long word = length < Long.BYTES ? shortWord(bytes, from, length) : getLong(bytes, from);
        return Long.reverseBytes(word) ^ Long.MIN_VALUE;
    }

    static long digest(byte[] bytes, int from, int length) {
        if (length < Long.BYTES) {
            return shortWord(bytes, from, length) | ((long) length << 56);
        }
        int last = length - Long.BYTES;
        long digest = length;
        for (int i = 0; i < last; i += Long.BYTES) {
            digest = mix(digest ^ getLong(bytes, from + i));
        }
        return digest ^ getLong(bytes, from + last);
    }

    /** Spreads every bit of a word over the result. */
    static long mix(long word) {
        long mixed = (word ^ (word >>> 32)) * 0x9e3779b97f4a7c15L;
        return (mixed ^ (mixed >>> 29)) * 0xbf58476d1ce4e5b9L;
    }

    private static long shortWord(byte[] bytes, int from, int length) {
        if (from <= bytes.length - Long.BYTES) {
            return getLong(bytes, from) & ((1L << (length * 8)) - 1);
        }
        long word = 0;
        for (int i = 0; i < length; i++) {
            word |= (bytes[from + i] & 0xffL) << (i * 8);
        }
        return word;
    }
}
