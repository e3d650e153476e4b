package dev.runfold.memory;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.memory.BufferAllocator;

/** The memory that all queries share. The last of it is for small queries, so that large ones cannot shut them out. Thread-safe. */
public final class MemoryPool implements AutoCloseable {
    /** A query is small while it holds no more than this share of the pool, and is admitted once that much is free. */
    private static final int SMALL_SHARE = 64;
    /** The share that larger queries leave free. */
    private static final int RESERVED_SHARE = 8;

    private final BufferAllocator allocator;
    private final Duration maxWait;
    private final SpillSpace spillSpace;

    /** Makes a pool of {@code limit} bytes, in which a query waits up to {@code maxWait} for others to end. */
    public MemoryPool(BufferAllocator parent, long limit, Duration maxWait, SpillSpace spillSpace) {
        this.spillSpace = spillSpace;
        this.allocator = parent.newChildAllocator("queries", 0, limit);
        this.maxWait = maxWait;
    }

    /** Gives a query its budget, queueing briefly while the pool is nearly full. */
    public Budget admit(long limit) {
        if (!awaitHeadroom(Math.min(limit, limit() / SMALL_SHARE))) {
            throw new BudgetExceededException("admission", true);
        }
        return new Budget(this, allocator.newChildAllocator("query", 0, limit));
    }

    public SpillSpace spillSpace() {
        return spillSpace;
    }

    public long used() {
        return allocator.getAllocatedMemory();
    }

    public long limit() {
        return allocator.getLimit();
    }

    /** The bytes of the pool that a query must leave free if it is to hold {@code held} bytes. */
    long reserveAgainst(long held) {
        return held > limit() / SMALL_SHARE ? limit() / RESERVED_SHARE : 0;
    }

    long headroom() {
        return allocator.getHeadroom();
    }

    synchronized boolean awaitHeadroom(long bytes) {
        long deadline = System.nanoTime() + maxWait.toNanos();
        while (headroom() < bytes) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                return false;
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return false;
            }
        }
        return true;
    }

    synchronized void queryEnded() {
        notifyAll();
    }

    @Override
    public void close() {
        allocator.close();
    }
}
