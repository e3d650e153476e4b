package dev.runfold.memory;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;
import org.apache.arrow.memory.util.MemoryUtil;

/**
 * Makes the Arrow buffers of {@link NativeArray}s, and keeps some that were freed for the next. Arrow's own pool gives
 * its chunks back after each query, and then the operating system has to clear every page again. Thread-safe.
 */
final class BufferCache {
    private static final long MAX_IDLE_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);

    /** The C library reuses smaller blocks well enough, and larger ones would crowd out all others. */
    private static final int MIN_SHIFT = 14;

    private static final int MAX_SHIFT = 23;

    /** Each power of two has four sizes, so a block is at most a quarter larger than its buffer. */
    private static final int STEP_BITS = 2;

    /** By size, the address of the first idle block, which starts with that of the next; 0 ends a list. */
    private static final long[] IDLE = new long[(MAX_SHIFT - MIN_SHIFT) << STEP_BITS];

    private static long idleBytes;

    private BufferCache() {}

    /** A buffer of just so many bytes, with any contents, that counts against {@code allocator}. */
    static ArrowBuf allocate(BufferAllocator allocator, long bytes) {
        int shift = Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes - 1);
        boolean cached = shift >= MIN_SHIFT && shift < MAX_SHIFT;
        long steps = (bytes - 1) >>> (shift - STEP_BITS);
        int list = cached ? ((shift - MIN_SHIFT - 1) << STEP_BITS) + (int) steps : -1;
        Block block = Block.of(bytes, list);
        try {
            return allocator.wrapForeignAllocation(block);
        } catch (RuntimeException | Error e) {
            block.release0();
            throw e;
        }
    }

    private static synchronized long take(int list) {
        long address = IDLE[list];
        if (address != 0) {
            IDLE[list] = MemoryUtil.getLong(address);
            idleBytes -= bytesOf(list);
        }
        return address;
    }

    /** Makes room by freeing idle blocks, the largest first. */
    private static synchronized void keep(int list, long address) {
        MemoryUtil.putLong(address, IDLE[list]);
        IDLE[list] = address;
        idleBytes += bytesOf(list);
        for (int other = IDLE.length - 1; idleBytes > MAX_IDLE_BYTES; ) {
            long freed = take(other);
            other -= freed == 0 ? 1 : 0;
            MemoryUtil.freeMemory(freed);
        }
    }

    private static long bytesOf(int list) {
        long steps = (1L << STEP_BITS) + (list & ((1 << STEP_BITS) - 1));
        return (steps + 1) << (MIN_SHIFT + (list >> STEP_BITS) - STEP_BITS);
    }

    private static final class Block extends ForeignAllocation {

        private final int list;
        private long address;

        private Block(long bytes, int list, long address) {
            super(bytes, Account.aligned(address));

            this.list = list;
            this.address = address;
        }

        static Block of(long bytes, int list) {
            long idle = list < 0 ? 0 : take(list);
            long blockBytes = list < 0 ? bytes : bytesOf(list);
            return new Block(bytes, list, idle != 0 ? idle : MemoryUtil.allocateMemory(blockBytes + Account.ALIGNMENT));
        }

        @Override
        protected void release0() {
            if (list < 0 || address == 0) {
                MemoryUtil.freeMemory(address);
            } else {
                keep(list, address);
            }
            address = 0;
        }
    }
}
