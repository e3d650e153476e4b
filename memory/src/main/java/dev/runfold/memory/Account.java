package dev.runfold.memory;

import java.util.Arrays;
import java.util.function.LongConsumer;
import org.apache.arrow.memory.AllocationListener;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.jspecify.annotations.Nullable;

/**
 * The memory of one consumer, all of which is given back when the account closes. Vectors, tables and state are {@link
 * NativeArray}s in its Arrow allocator. Lists of row numbers and other scratch are heap arrays, charged before they grow.
 * One thread at a time.
 */
public final class Account implements AutoCloseable {
    /** Every buffer starts on a cache line of its own, as Arrow recommends. */
    public static final long ALIGNMENT = 64;

    private static final int SPARE_SHARE = 32;
    private static final int BORROWED_SHARES = 3;
    private static final int MAX_LENGTH = Integer.MAX_VALUE - (int) ALIGNMENT;

    private static final long STEPS_BETWEEN_CHECKS = 1 << 16;

    private final @Nullable Budget budget;
    /** Where an account without a budget gets its buffers; null for the allocator of the process. */
    private final @Nullable BufferAllocator allocator;

    private final String consumer;
    private LongConsumer workCheck = steps -> {};
    private long uncheckedSteps;
    private long heapBytes;
    /** Charged to the budget ahead of need, since each charge updates the allocator and all its parents. */
    private long credit;

    private long nativeBytes;

    /** The head of the linked list of this account's arrays that hold memory. */
    private @Nullable NativeArray arrays;

    /** Made on first use, so that a missing JVM option is reported before Arrow meets it. */
    private static final class Unlimited {
        static final BufferAllocator ALLOCATOR = newRootAllocator();
    }

    Account(Budget budget, String consumer) {
        this(budget, null, consumer);
    }

    private Account(@Nullable Budget budget, @Nullable BufferAllocator allocator, String consumer) {
        this.budget = budget;
        this.allocator = allocator;
        this.consumer = consumer;
    }

    /** An account outside any query, which only counts. Its owner bounds it by watching {@link #charged()}, and closes it. */
    public static Account unlimited() {
        return new Account(null, null, "storage");
    }

    /** As {@link #unlimited()}, for vectors whose buffers are to pass to {@code allocator}. */
    public static Account unlimited(BufferAllocator allocator) {
        return new Account(null, allocator, "storage");
    }

    /** The Arrow memory of all accounts outside queries. */
    public static long unlimitedBytes() {
        return Unlimited.ALLOCATOR.getAllocatedMemory();
    }

    /** By default Arrow charges the next power of two, which would halve every budget. */
    public static BufferAllocator newRootAllocator() {
        return new RootAllocator(AllocationListener.NOOP, Long.MAX_VALUE, Account::aligned);
    }

    /** Sets what is called as the steps of {@link #work} add up. {@code check} throws to end the work. */
    public Account watchedBy(LongConsumer check) {
        workCheck = check;
        return this;
    }

    /** Counts the steps of a loop that may take long over one value, such as a pattern's, so that its query can end it. */
    public void work(long steps) {
        uncheckedSteps += steps;
        if (uncheckedSteps >= STEPS_BETWEEN_CHECKS) {
            long done = uncheckedSteps;
            uncheckedSteps = 0;
            workCheck.accept(done);
        }
    }

    public long charged() {
        return heapBytes + nativeBytes;
    }

    /**
     * Whether a consumer that can spill has to do so now: it holds more than its share, or so much of what is left that
     * its next growth might be refused.
     */
    public boolean mustSpill(long share) {
        return charged() > share || isShortOfMemory(share);
    }

    /** As {@link #mustSpill}, but the consumer may hold a few shares while the query has much budget left. */
    public boolean mustSpillIfCrowded(long share) {
        boolean isCrowded = budget == null || budget.available() < budget.capacity() / 8 * 3;
        return charged() / (isCrowded ? 1 : BORROWED_SHARES) > share || isShortOfMemory(share);
    }

    /** Whether the consumer holds a fair part of its share, and the budget could not grant it as much again with some to spare. */
    public boolean isShortOfMemory(long share) {
        return charged() > share / 16 && budget != null && budget.available() < charged() + budget.capacity() / 8;
    }

    /** Whether so many bytes are a small part of what the query has left, and may go to what only saves time. */
    public boolean canSpare(long bytes) {
        return budget == null || bytes <= budget.available() / SPARE_SHARE;
    }

    /** Charges for objects on the heap. */
    public void charge(long bytes) {
        if (budget != null && bytes > credit) {
            long ahead = budget.creditStep();
            long taken = bytes - credit + ahead;
            SlowPath.run(() -> budget.charge(consumer, taken));
            credit += taken;
        }
        credit -= budget == null ? 0 : bytes;
        heapBytes += bytes;
    }

    public void release(long bytes) {
        if (budget != null) {
            credit += bytes;
            if (credit > 2 * budget.creditStep()) {
                returnCredit(budget);
            }
        }
        heapBytes -= bytes;
    }

    /** Returns {@code array}, or a zero-padded copy of at least {@code needed} elements. */
    public long[] grow(long[] array, long needed) {
        if (needed <= array.length) {
            return array;
        }
        long[] grown = Arrays.copyOf(array, chargeGrowth(array.length, needed, Long.BYTES));
        release((long) array.length * Long.BYTES);
        return grown;
    }

    public int[] grow(int[] array, long needed) {
        if (needed <= array.length) {
            return array;
        }
        int[] grown = Arrays.copyOf(array, chargeGrowth(array.length, needed, Integer.BYTES));
        release((long) array.length * Integer.BYTES);
        return grown;
    }

    public byte[] grow(byte[] array, long needed) {
        if (needed <= array.length) {
            return array;
        }
        byte[] grown = Arrays.copyOf(array, chargeGrowth(array.length, needed, Byte.BYTES));
        release((long) array.length * Byte.BYTES);
        return grown;
    }

    public boolean[] grow(boolean[] array, long needed) {
        if (needed <= array.length) {
            return array;
        }
        boolean[] grown = Arrays.copyOf(array, chargeGrowth(array.length, needed, Byte.BYTES));
        release((long) array.length * Byte.BYTES);
        return grown;
    }

    /** Returns {@code array}, or a longer one, in which the first {@code needed} elements are their own indexes. */
    public int[] identity(int[] array, int needed) {
        int[] grown = grow(array, needed);
        for (int i = array.length; i < grown.length; i++) {
            grown[i] = i;
        }
        return grown;
    }

    /** Frees every array of the account, and releases what was charged. One outside any query may then be used again. */
    @Override
    public void close() {
        while (arrays != null) {
            arrays.free();
        }
        release(heapBytes);
        if (budget != null) {
            returnCredit(budget);
            budget.forget(this);
        }
    }

    static long aligned(long bytes) {
        return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    }

    /** The length to give an array that needs more elements than it has. */
    int grownLength(int length, long needed, int elementBytes) {
        if (needed > MAX_LENGTH) {
            throw new BudgetExceededException(consumer, false);
        }
        long wanted = Math.max(needed, length + length / 2L);
        // Once half the budget is used, arrays grow in small steps, to leave memory for other consumers.
        if (budget != null && budget.used() + wanted * elementBytes > budget.limit() / 2) {
            wanted = Math.max(needed, length + length / 8L);
        }
        return (int) Math.min(wanted, MAX_LENGTH);
    }

    /** The address of so many bytes in the query's arena, or 0 if it has none to give. */
    long fromArena(long bytes) {
        return budget == null ? 0 : budget.fromArena(consumer, bytes);
    }

    ArrowBuf allocate(long bytes) {
        if (budget != null) {
            return budget.allocate(consumer, bytes);
        }
        return BufferCache.allocate(allocator == null ? Unlimited.ALLOCATOR : allocator, bytes);
    }

    void remember(NativeArray array, long bytes) {
        nativeBytes += bytes;
        array.next = arrays;
        if (arrays != null) {
            arrays.previous = array;
        }
        arrays = array;
    }

    void forget(NativeArray array, long bytes) {
        nativeBytes -= bytes;
        if (array.next != null) {
            array.next.previous = array.previous;
        }
        if (array.previous != null) {
            array.previous.next = array.next;
        } else {
            arrays = array.next;
        }
        array.previous = null;
        array.next = null;
    }

    private void returnCredit(Budget lender) {
        long bytes = credit;
        credit = 0;
        if (bytes != 0) {
            SlowPath.run(() -> lender.release(bytes));
        }
    }

    private int chargeGrowth(int length, long needed, int elementBytes) {
        int grown = grownLength(length, needed, elementBytes);
        charge((long) grown * elementBytes);
        return grown;
    }
}
