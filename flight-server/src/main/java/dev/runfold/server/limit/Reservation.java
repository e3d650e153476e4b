package dev.runfold.server.limit;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.concurrent.atomic.AtomicLong;

/** One call's share of the memory for messages in transit. Closing it gives all back. Thread-safe. */
public final class Reservation implements AutoCloseable {
    /** A call that holds no more than this is never refused, so that large transfers cannot lock everyone out. */
    public static final int SMALL_BYTES = 64 << 10;

    private final AtomicLong heldByAll;
    private final long limitForAll;
    private long held;
    private boolean closed;

    Reservation(AtomicLong heldByAll, long limitForAll) {
        this.heldByAll = heldByAll;
        this.limitForAll = limitForAll;
    }

    /** Counts bytes that are about to be allocated, or throws if the server has no room for them. */
    public void take(long bytes) {
        if (!add(bytes)) {
            add(-bytes);
            throw usedUp();
        }
    }

    /** Counts more bytes, or fewer if negative, and returns whether they are within the limit. */
    public synchronized boolean add(long bytes) {
        if (closed) {
            return true;
        }
        held += bytes;
        return heldByAll.addAndGet(bytes) <= limitForAll || bytes <= 0 || held <= SMALL_BYTES;
    }

    public static RunfoldException usedUp() {
        return new RunfoldException(
                ErrorCode.RESOURCE_EXHAUSTED,
                "the server's memory for messages in transit is used up; try again when other transfers end");
    }

    @Override
    public synchronized void close() {
        add(-held);
        closed = true;
    }
}
