package dev.runfold.memory;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;

/** One query's memory. Arrow buffers and heap arrays count against the same allocator limit. Thread-safe. */
public final class Budget implements AutoCloseable {
    private final MemoryPool pool;
    private final BufferAllocator allocator;
    private final Set<Account> accounts = new HashSet<>();

    Budget(MemoryPool pool, BufferAllocator allocator) {
        this.pool = pool;
        this.allocator = allocator;
    }

    /** Opens an account for one consumer, whose name appears in a refusal. */
    public synchronized Account account(String consumer) {
        Account account = new Account(this, consumer);
        accounts.add(account);
        return account;
    }

    /** For the query's Arrow buffers. */
    public BufferAllocator allocator() {
        return allocator;
    }

    public long limit() {
        return allocator.getLimit();
    }

    public long used() {
        return allocator.getAllocatedMemory();
    }

    public long peak() {
        return allocator.getPeakMemoryAllocation();
    }

    void charge(String consumer, long bytes) {
        if (bytes > limit() - used()) {
            throw new BudgetExceededException(consumer, false);
        }
        long reserve = pool.reserveAgainst(used() + bytes);
        if (reserve == 0) {
            take(consumer, bytes, 0);
            return;
        }
        // One at a time, or two could each find room and together take the reserve.
        synchronized (pool) {
            take(consumer, bytes, reserve);
        }
    }

    void release(long bytes) {
        // Every array grows from an empty one, and the allocator would update each of its parents for nothing.
        if (bytes != 0) {
            allocator.releaseBytes(bytes);
        }
    }

    synchronized void forget(Account account) {
        accounts.remove(account);
    }

    private void take(String consumer, long bytes, long reserve) {
        long room = bytes + reserve;
        if (pool.headroom() < room && (room > pool.limit() - used() || !pool.awaitHeadroom(room))) {
            throw new BudgetExceededException(consumer, true);
        }
        if (!allocator.forceAllocate(bytes)) {
            allocator.releaseBytes(bytes);
            throw refusal(consumer);
        }
    }

    /** Another thread took the room first; blames whichever limit is nearer. */
    private BudgetExceededException refusal(String consumer) {
        return new BudgetExceededException(consumer, pool.limit() - pool.used() < limit() - used());
    }

    /** Closes the accounts still open. No thread may be using them. */
    @Override
    public void close() {
        List<Account> open;
        synchronized (this) {
            open = List.copyOf(accounts);
        }
        open.forEach(Account::close);
        allocator.close();
        pool.queryEnded();
    }
}
