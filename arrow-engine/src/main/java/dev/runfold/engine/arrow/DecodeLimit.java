package dev.runfold.engine.arrow;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;

/**
 * How much one batch may still grow to. Dictionaries, views and missing columns let a small message stand for any
 * amount of data, and a write holds a few copies of it.
 */
public final class DecodeLimit {
    public static final long LIMIT = Runtime.getRuntime().maxMemory() / 4;

    private long left = LIMIT;

    DecodeLimit() {}

    void take(long bytes) {
        left -= bytes;
        if (left < 0) {
            throw new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED,
                    "the batch unpacks to more than " + (LIMIT >> 20)
                            + " MiB, a quarter of the heap, and was not stored; send fewer rows at a time");
        }
    }
}
