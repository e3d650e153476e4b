package dev.runfold.engine.storage.codec;

import dev.runfold.memory.Bytes;
import dev.runfold.memory.ColumnVector;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Byte strings that lie end to end in a byte array, by code from 0. A value may have several codes. Immutable. */
public final class HeapDictionary {
    private final byte[] data;
    /** Where each value starts, and then where the last ends. */
    private final int[] bounds;

    private final int longest;

    HeapDictionary(byte[] data, int[] bounds) {
        this.data = data;
        this.bounds = bounds;
        int most = 0;
        for (int code = 0; code < size(); code++) {
            most = Math.max(most, length(code));
        }
        longest = most;
    }

    /** A word that is equal for equal bytes. Not for anything stored. */
    public static long hash(byte[] bytes, int from, int to) {
        long hash = (long) to - from;
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            hash = mix(hash ^ Bytes.getLong(bytes, at));
        }
        for (; at < to; at++) {
            hash = Long.rotateLeft(hash, Byte.SIZE) ^ bytes[at];
        }
        return mix(hash);
    }

    private static long mix(long word) {
        long product = word * 0x9e3779b97f4a7c15L;
        return product ^ (product >>> Integer.SIZE);
    }

    public int size() {
        return bounds.length - 1;
    }

    public int length(int code) {
        return bounds[code + 1] - bounds[code];
    }

    public int longest() {
        return longest;
    }

    /** The codes, in order, of the values that have any of some hashes, which ascend. */
    public long[] codesWith(long[] hashes) {
        LongStream.Builder codes = LongStream.builder();
        for (int code = 0; code < size(); code++) {
            if (Arrays.binarySearch(hashes, hash(code)) >= 0) {
                codes.add(code);
            }
        }
        return codes.build().toArray();
    }

    private long hash(int code) {
        return hash(data, bounds[code], bounds[code + 1]);
    }

    public long heapBytes() {
        return data.length + (long) Integer.BYTES * bounds.length;
    }

    /** Copies a value to the vector's dictionary, and returns its code there. */
    public long copyValue(int code, ColumnVector out) {
        return out.ownDictionary().add(data, bounds[code], length(code));
    }

    /** Makes one dictionary from values of others. A value that was added lately is mostly not added again. */
    public static final class Builder {
        private static final int MAX_REMEMBERED = 1 << 12;

        private final byte[] data;
        private final int[] bounds;
        /** By hash: one more than the code of the last value that had it. */
        private final int[] recent;

        private int size;

        /** Has room for each value of the sources once. */
        public Builder(List<HeapDictionary> sources) {
            int values = 0;
            int bytes = 0;
            for (HeapDictionary source : sources) {
                values += source.size();
                bytes += source.bounds[source.size()] - source.bounds[0];
            }
            data = new byte[bytes];
            bounds = new int[values + 1];
            recent = new int[Math.min(MAX_REMEMBERED, 8 * Integer.highestOneBit(Math.max(1, values)))];
        }

        /** Returns the value's code in the new dictionary. */
        public int add(HeapDictionary source, int code) {
            int from = source.bounds[code];
            int to = source.bounds[code + 1];
            int slot = (int) source.hash(code) & (recent.length - 1);
            int known = recent[slot] - 1;
            if (known >= 0 && Arrays.equals(data, bounds[known], bounds[known + 1], source.data, from, to)) {
                return known;
            }
            System.arraycopy(source.data, from, data, bounds[size], to - from);
            bounds[size + 1] = bounds[size] + to - from;
            recent[slot] = ++size;
            return size - 1;
        }

        public HeapDictionary build() {
            return size + 1 == bounds.length
                    ? new HeapDictionary(data, bounds)
                    : new HeapDictionary(Arrays.copyOf(data, bounds[size]), Arrays.copyOf(bounds, size + 1));
        }
    }
}
