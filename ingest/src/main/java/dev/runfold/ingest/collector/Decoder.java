package dev.runfold.ingest.collector;

import org.apache.arrow.memory.BufferAllocator;

/** Reads the body of a collector's request into Arrow batches. Thread-safe. */
public interface Decoder {
    /**
     * Gives the points in the first {@code length} bytes to the sink: in one call, unless they take a lot of memory. A bad
     * point costs no other. A body that is not in the format at all is INVALID_DATA, and none of it reaches the sink. What
     * the sink or the allocator throws passes through, and no memory stays taken.
     */
    Outcome decode(byte[] body, int length, BufferAllocator allocator, PointSink sink);
}
