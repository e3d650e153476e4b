package dev.runfold.engine.storage;

import java.util.concurrent.atomic.AtomicLong;

/** The heap that all shards of a process hold outside queries, and its limits. Thread-safe. */
public final class StorageMemory {
    /** All memtables together, those being flushed included, may take this many times one shard's share. */
    private static final int MEMTABLE_SHARES = 8;

    private final long shardMemtableBytes;
    private final long seriesLimit;
    private final AtomicLong memtableBytes = new AtomicLong();
    private final AtomicLong seriesBytes = new AtomicLong();

    public StorageMemory(long shardMemtableBytes, long seriesLimit) {
        this.shardMemtableBytes = shardMemtableBytes;
        this.seriesLimit = seriesLimit;
    }

    /** The size at which a shard's memtables are flushed. */
    public long shardMemtableBytes() {
        return shardMemtableBytes;
    }

    public long seriesLimit() {
        return seriesLimit;
    }

    public boolean memtablesAreFull() {
        return memtableBytes.get() >= MEMTABLE_SHARES * shardMemtableBytes;
    }

    public boolean seriesAreFull() {
        return seriesBytes.get() >= seriesLimit;
    }

    void add(long memtables, long series) {
        memtableBytes.addAndGet(memtables);
        seriesBytes.addAndGet(series);
    }
}
