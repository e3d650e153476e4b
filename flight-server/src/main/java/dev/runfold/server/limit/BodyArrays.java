package dev.runfold.server.limit;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Pools the arrays of large bodies. The JVM would give each array whole regions of the heap, clear them, and collect
 * garbage every few requests to get them back. Thread-safe.
 */
public final class BodyArrays {
    private static final long MAX_IDLE_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 32);

    private static final int MIN_BYTES = 256 << 10;
    private static final long MAX_BYTES = MAX_IDLE_BYTES / 4;

    /** The number of array sizes between one power of two and the next. */
    private static final int STEPS = 8;

    /** The arrays that nothing uses, the latest first. */
    private static final Deque<byte[]> IDLE = new ArrayDeque<>();

    private static long idleBytes;

    private BodyArrays() {}

    /** An array of at least this size and at most a quarter more, which may hold an earlier body. */
    public static byte[] take(int size) {
        if (!isPooled(size)) {
            return new byte[size];
        }
        int step = Integer.highestOneBit(size) / STEPS;
        synchronized (IDLE) {
            for (byte[] idle : IDLE) {
                if (idle.length >= size && idle.length <= size + 2 * step) {
                    IDLE.remove(idle);
                    idleBytes -= idle.length;
                    return idle;
                }
            }
        }
        return new byte[(size + step - 1) & -step];
    }

    /** Takes an array that nothing uses any more. */
    static void giveBack(byte[] array) {
        if (isPooled(array.length)) {
            synchronized (IDLE) {
                IDLE.addFirst(array);
                for (idleBytes += array.length; idleBytes > MAX_IDLE_BYTES; ) {
                    idleBytes -= IDLE.removeLast().length;
                }
            }
        }
    }

    private static boolean isPooled(int size) {
        return size >= MIN_BYTES && size <= MAX_BYTES;
    }
}
