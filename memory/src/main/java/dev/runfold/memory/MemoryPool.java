package dev.runfold.memory;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.memory.BufferAllocator;

/** The memory that all queries share. Thread-safe. */
public final class MemoryPool implements AutoCloseable {
    /** A query is admitted once this share of the pool is free, so that it does not starve those that run. */
    private static final int ADMISSION_SHARE = 16;

    private final BufferAllocator allocator;
    private final Duration patience;

    /** Makes a pool of {@code limit} bytes, in which a query waits up to {@code patience} for others to end. */
    public MemoryPool(BufferAllocator parent, long limit, Duration patience) {
        this.allocator = parent.newChildAllocator("queries", 0, limit);
        this.patience = patience;
    }

    /** Gives a query its budget, queueing briefly while the pool is nearly full. */
    public Budget admit(long limit) {
        if (!awaitHeadroom(Math.min(limit, allocator.getLimit() / ADMISSION_SHARE))) {
            throw new BudgetExceededException("admission", true);
        }
        return new Budget(this, allocator.newChildAllocator("query", 0, limit));
    }

    public long used() {
        return allocator.getAllocatedMemory();
    }

    public long limit() {
        return allocator.getLimit();
    }

    synchronized boolean awaitHeadroom(long bytes) {
        long deadline = System.nanoTime() + patience.toNanos();
        while (allocator.getHeadroom() < bytes) {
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
