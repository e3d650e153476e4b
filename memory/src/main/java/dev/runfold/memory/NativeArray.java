package dev.runfold.memory;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.jspecify.annotations.Nullable;

/**
 * A growable array in an Arrow buffer, which its account frees at the latest. This class and its subclasses have all
 * raw memory access. Every index is checked, and a freed array is empty, so a mistake raises an exception as it would on
 * the heap. {@code ArrowBuf}'s own accessors also check a reference count, which the JIT cannot move out of a loop.
 *
 * <p>One thread at a time may change it, and none may read it while it grows or is freed.
 */
public abstract sealed class NativeArray permits LongArray, IntArray, ByteArray {
    private final Account account;
    private final int shift;
    long address;
    int length;

    /** Null if the array is empty, or lies in its query's arena. */
    private @Nullable ArrowBuf buffer;

    private long charged;

    /** Whether another owner reads the buffer too, so that it must not be overwritten. */
    private boolean shared;
    /** How many elements the array last handed over. It will likely need as many again, and grows in one step. */
    private int handedOver;

    private @Nullable ByteBuffer view;

    /** Links among the arrays that hold memory of one account. */
    @Nullable
    NativeArray previous;

    @Nullable
    NativeArray next;

    NativeArray(Account account, int elementBytes) {
        this.account = account;
        shift = Integer.numberOfTrailingZeros(elementBytes);
    }

    /** The number of elements, which may be more than were asked for. */
    public final int length() {
        return length;
    }

    /** Makes room for {@code needed} elements, keeping those that it has. The new ones are 0. */
    public final void grow(long needed) {
        if (needed > length) {
            SlowPath.run(() -> {
                int before = length;
                reallocate(account.grownLength(length, needed, 1 << shift), before);
                MemoryUtil.setMemory(address + bytes(before), bytes(length - before), (byte) 0);
            });
        }
    }

    /** As {@link #grow}, but the new elements are undefined. */
    public final void reserve(long needed) {
        if (needed > length) {
            SlowPath.run(() -> reallocate(
                    account.grownLength(length, Math.max(needed, handedOver + handedOver / 8L), 1 << shift), length));
        }
    }

    /** Makes room for {@code needed} elements to overwrite. All are undefined, and no other owner reads them. */
    public final void reset(long needed) {
        if (shared || needed > length) {
            SlowPath.run(() -> replace(needed));
        }
    }

    /** Replaces a buffer that another owner reads by a copy, which may be written. */
    public final void own() {
        if (shared) {
            SlowPath.run(() -> reallocate(length, length));
        }
    }

    /** Becomes a read-only view of {@code count} elements of a buffer, which it holds until it is reset or freed. */
    public final void borrow(ArrowBuf source, long first, int count) {
        Objects.checkFromIndexSize(first << shift, bytes(count), source.capacity());
        free();
        if (count > 0) {
            ArrowBuf slice = source.slice(first << shift, bytes(count));
            slice.getReferenceManager().retain();
            hold(slice, slice.memoryAddress(), count, 0);
            shared = true;
        }
    }

    /**
     * Hands elements [from, to) over as a buffer of {@code owner}, which the caller closes. They must not be written
     * before the next {@link #reset}. Only those in an arena are copied, which is small and must go with its query.
     */
    public final ArrowBuf share(int from, int to, BufferAllocator owner) {
        long start = addressOf(from, to - from);
        long size = bytes(to - from);
        if (buffer == null || buffer.getReferenceManager().getAllocator().getRoot() != owner.getRoot()) {
            ArrowBuf copy = size == 0 ? owner.getEmpty() : BufferCache.allocate(owner, size);
            MemoryUtil.copyMemory(start, copy.memoryAddress(), size);
            return copy.writerIndex(size);
        }
        shared = true;
        handedOver = to;
        return buffer.getReferenceManager()
                .retain(buffer.slice(bytes(from), size), owner)
                .writerIndex(size);
    }

    /** Where the elements lie. For tests of what is not copied. */
    public final long address() {
        return address;
    }

    /** Gives the memory back, and leaves the array empty. */
    public final void free() {
        if (length > 0) {
            account.forget(this, charged);
            length = 0;
            shared = false;
            view = null;
            if (buffer != null) {
                buffer.close();
                buffer = null;
            }
        }
    }

    /** The address of a range, which is checked. */
    final long addressOf(int from, int count) {
        return address + bytes(Objects.checkFromIndexSize(from, count, length));
    }

    /** The same memory, for bulk copies to and from the heap. Valid until the array grows or is freed. */
    final ByteBuffer view() {
        if (view == null) {
            SlowPath.run(this::makeView);
        }
        return Objects.requireNonNull(view);
    }

    private void makeView() {
        ByteBuffer bytes =
                length == 0 ? ByteBuffer.allocate(0) : MemoryUtil.directBuffer(address, Math.toIntExact(bytes(length)));
        view = bytes.order(ByteOrder.LITTLE_ENDIAN);
    }

    final void copy(NativeArray source, int from, int at, int count) {
        MemoryUtil.copyMemory(source.addressOf(from, count), addressOf(at, count), bytes(count));
    }

    private long bytes(int elements) {
        return (long) elements << shift;
    }

    private void replace(long needed) {
        if (shared) {
            free();
        }
        if (needed > length) {
            reallocate(account.grownLength(length, needed, 1 << shift), 0);
        }
    }

    private void reallocate(int elements, int kept) {
        long size = Account.aligned(bytes(elements));
        long start = account.fromArena(size);
        ArrowBuf grown = start == 0 ? account.allocate(size) : null;
        start = grown == null ? start : grown.memoryAddress();
        MemoryUtil.copyMemory(address, start, bytes(kept));
        free();
        hold(grown, start, (int) Math.min(size >> shift, Integer.MAX_VALUE), size);
    }

    private void hold(@Nullable ArrowBuf held, long start, int elements, long size) {
        buffer = held;
        address = start;
        length = elements;
        charged = size;
        view = null;
        account.remember(this, size);
    }
}
