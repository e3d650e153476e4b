package dev.runfold.memory;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.jspecify.annotations.Nullable;

/** One query's memory: a child Arrow allocator, against whose limit its heap arrays count too. Thread-safe. */
public final class Budget implements AutoCloseable {
    /** An Arrow buffer takes half a microsecond to get and give back, so a query's first small arrays share this one. */
    private static final int ARENA_BYTES = 64 << 10;

    private static final int ARENAS_PER_BUDGET = 256;
    private static final int ARRAYS_PER_ARENA = 8;
    private static final int CREDIT_BYTES = 4 << 10;
    private static final int MIN_CREDITED_BYTES = 64 << 20;
    /** The query's budget: this one, unless this is a {@link #branch}. */
    private final Budget whole;

    private final MemoryPool pool;
    private final BufferAllocator allocator;
    private final Set<Account> accounts = new HashSet<>();
    private final List<SpillFile> spillFiles = new ArrayList<>();
    private final AtomicLong cachedSpill = new AtomicLong();
    private final long arenaBytes;
    private final long creditStep;
    private final AtomicLong arenaUsed = new AtomicLong();
    private final AtomicReference<@Nullable ArrowBuf> arena = new AtomicReference<>();

    private LongConsumer workCheck = steps -> {};

    Budget(MemoryPool pool, BufferAllocator allocator) {
        this(null, pool, allocator);
    }

    private Budget(@Nullable Budget whole, MemoryPool pool, BufferAllocator allocator) {
        this.whole = whole == null ? this : whole;
        this.pool = pool;
        this.allocator = allocator;
        creditStep = capacity() < MIN_CREDITED_BYTES ? 0 : CREDIT_BYTES;
        arenaBytes = Math.min(ARENA_BYTES, Long.highestOneBit(capacity() / ARENAS_PER_BUDGET));
    }

    /** The same memory, for a part of the query. Closing it closes only what was opened through it, and must come first. */
    public Budget branch() {
        return new Budget(whole, pool, allocator);
    }

    /** Sets {@link Account#watchedBy} for the accounts that are opened from now on. */
    public synchronized void watchWork(LongConsumer check) {
        workCheck = check;
    }

    /** Opens an account for one consumer, whose name appears in a refusal. */
    public synchronized Account account(String consumer) {
        Account account = new Account(this, consumer).watchedBy(workCheck);
        accounts.add(account);
        return account;
    }

    /**
     * Opens a spill file, which is closed with the budget at the latest.
     *
     * @param cacheLimit the most that all the query's spill files may keep in memory
     * @param written is told the size of each write to disk
     */
    public synchronized SpillFile spillFile(String consumer, long cacheLimit, LongConsumer written) {
        SpillFile file = new SpillFile(this, pool.spillSpace(), consumer, cacheLimit, written);
        spillFiles.add(file);
        return file;
    }

    /** A size as errors give it. */
    public static String describe(long bytes) {
        return bytes % (1 << 20) == 0 ? (bytes >> 20) + " MiB" : String.format(Locale.ROOT, "%,d bytes", bytes);
    }

    /** For the query's Arrow buffers. */
    public BufferAllocator allocator() {
        return allocator;
    }

    public long limit() {
        return allocator.getLimit();
    }

    /** The most that the query can hold: its limit, or less in a small pool. */
    public long capacity() {
        return Math.min(limit(), pool.limit() - pool.reserveAgainst(Long.MAX_VALUE));
    }

    /** What a large query could take now, without waiting for others. */
    public long available() {
        return Math.min(limit() - used(), pool.headroom() - pool.reserveAgainst(Long.MAX_VALUE));
    }

    /** How much an account may charge ahead of its need. */
    long creditStep() {
        return creditStep;
    }

    /** The bytes of spilled blocks that are kept in memory. */
    AtomicLong cachedSpill() {
        return whole.cachedSpill;
    }

    synchronized void forget(SpillFile file) {
        spillFiles.remove(file);
    }

    public long used() {
        return allocator.getAllocatedMemory();
    }

    public long peak() {
        return allocator.getPeakMemoryAllocation();
    }

    void charge(String consumer, long bytes) {
        grant(consumer, bytes, () -> {
            if (!allocator.forceAllocate(bytes)) {
                allocator.releaseBytes(bytes);
                throw refusal(consumer);
            }
            return bytes;
        });
    }

    ArrowBuf allocate(String consumer, long bytes) {
        return grant(consumer, bytes, () -> {
            try {
                return BufferCache.allocate(allocator, bytes);
            } catch (OutOfMemoryException e) {
                throw refusal(consumer);
            } catch (OutOfMemoryError e) {
                // The operating system has no more.
                throw new BudgetExceededException(consumer, true);
            }
        });
    }

    /** The address of so many bytes that stay taken until the query ends, or 0 if they are to have a buffer of their own. */
    long fromArena(String consumer, long bytes) {
        if (whole != this) {
            return whole.fromArena(consumer, bytes);
        }
        if (bytes > arenaBytes / ARRAYS_PER_ARENA || arenaUsed.get() >= arenaBytes) {
            return 0;
        }
        long start = arenaUsed.getAndAdd(bytes);
        if (start + bytes > arenaBytes) {
            return 0;
        }
        ArrowBuf shared;
        while ((shared = arena.get()) == null) {
            ArrowBuf made = allocate(consumer, arenaBytes);
            if (!arena.compareAndSet(null, made)) {
                made.close();
            }
        }
        return shared.memoryAddress() + start;
    }

    void release(long bytes) {
        allocator.releaseBytes(bytes);
    }

    synchronized void forget(Account account) {
        accounts.remove(account);
    }

    /** Runs {@code take} once the query's limit and the pool have room for it. */
    private <T> T grant(String consumer, long bytes, Supplier<T> take) {
        if (bytes > limit() - used()) {
            throw new BudgetExceededException(consumer, false);
        }
        long reserve = pool.reserveAgainst(used() + bytes);
        if (reserve == 0) {
            awaitRoom(consumer, bytes);
            return take.get();
        }
        // Large queries take turns, or two could both pass the check and together use up the reserve.
        synchronized (pool) {
            awaitRoom(consumer, bytes + reserve);
            return take.get();
        }
    }

    private void awaitRoom(String consumer, long room) {
        if (pool.headroom() < room && (room > pool.limit() - used() || !pool.awaitHeadroom(room))) {
            throw new BudgetExceededException(consumer, true);
        }
    }

    /** The error for a charge that lost a race with another thread. It blames the nearer limit. */
    private BudgetExceededException refusal(String consumer) {
        return new BudgetExceededException(consumer, pool.limit() - pool.used() < limit() - used());
    }

    /** Closes the accounts and spill files still open. No thread may be using them. */
    @Override
    public void close() {
        List<Account> open;
        List<SpillFile> files;
        synchronized (this) {
            open = List.copyOf(accounts);
            files = List.copyOf(spillFiles);
        }
        files.forEach(SpillFile::close);
        open.forEach(Account::close);
        if (whole != this) {
            return;
        }
        ArrowBuf shared = arena.getAndSet(null);
        if (shared != null) {
            shared.close();
        }
        allocator.close();
        pool.queryEnded();
    }
}
