package dev.runfold.ingest.collector;

import dev.runfold.ingest.report.Printable;
import java.util.Arrays;

/** The values of one repeated protobuf field. The list is used again and again, and its length is limited. */
final class WordList {
    private static final int MAX_SIZE = 1 << 14;

    private long[] words = new long[16];
    private int size;

    /** The value of a uint64. */
    static double unsigned(long word) {
        return word >= 0 ? (double) word : 0x1p64 + (double) word;
    }

    void add(long word) throws BadPoint {
        if (size == words.length) {
            if (size == MAX_SIZE) {
                throw new BadPoint("a list of buckets or labels has more than " + Printable.count(MAX_SIZE, "value"));
            }
            words = Arrays.copyOf(words, 2 * size);
        }
        words[size++] = word;
    }

    void add(double value) throws BadPoint {
        add(Double.doubleToRawLongBits(value));
    }

    int size() {
        return size;
    }

    long get(int index) {
        return words[index];
    }

    double getDouble(int index) {
        return Double.longBitsToDouble(words[index]);
    }

    void clear() {
        size = 0;
    }
}
