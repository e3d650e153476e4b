package dev.runfold.memory;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The heap memory of one consumer. Arrays are charged before they grow, the old and the new copy both, and closing
 * the account returns everything at once. One thread at a time.
 */
public final class Account implements AutoCloseable {
    private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

    private final @Nullable Budget budget;
    private final String consumer;
    private long charged;

    Account(@Nullable Budget budget, String consumer) {
        this.budget = budget;
        this.consumer = consumer;
    }

    /** An account outside any query, which only counts. Its owner bounds it by watching {@link #charged()}. */
    public static Account unlimited() {
        return new Account(null, "storage");
    }

    public long charged() {
        return charged;
    }

    /**
     * Whether a consumer that can spill has to do so now: it holds more than its share, or so much of what is left that
     * its next growth might be refused.
     */
    public boolean mustSpill(long share) {
        return charged > share || isShortOfMemory(share);
    }

    /** Whether it holds a fair part of its share, and the budget could not grant it as much again with some to spare. */
    public boolean isShortOfMemory(long share) {
        return charged > share / 16 && budget != null && budget.available() < charged + budget.capacity() / 8;
    }

    public void charge(long bytes) {
        if (budget != null) {
            budget.charge(consumer, bytes);
        }
        charged += bytes;
    }

    public void release(long bytes) {
        if (budget != null) {
            budget.release(bytes);
        }
        charged -= bytes;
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

    private int chargeGrowth(int length, long needed, int elementBytes) {
        if (needed > MAX_LENGTH) {
            throw new BudgetExceededException(consumer, false);
        }
        long wanted = Math.max(needed, length + length / 2L);
        // In the budget's second half, slack would crowd out what others need.
        if (budget != null && budget.used() + wanted * elementBytes > budget.limit() / 2) {
            wanted = Math.max(needed, length + length / 8L);
        }
        int grown = (int) Math.min(wanted, MAX_LENGTH);
        charge((long) grown * elementBytes);
        return grown;
    }

    @Override
    public void close() {
        release(charged);
        if (budget != null) {
            budget.forget(this);
        }
    }
}
