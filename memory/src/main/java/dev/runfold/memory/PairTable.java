package dev.runfold.memory;

/**
 * Gives each distinct pair of numbers from 0 up a dense id, in order of first appearance. While the possible pairs are few, each has a
 * slot of its own, and otherwise they are hashed. One thread at a time; after a refused charge the table may only be cleared.
 */
public final class PairTable {
    private static final int HASHED = -1;
    private static final int MIN_SLOTS = 16;
    /** Looking up a row takes longer than clearing so many slots. */
    private static final int SLOTS_PER_ROW = 8;

    private static final int CACHED_SLOTS = 1 << 15;
    private static final int STEP_ROWS = 256;

    /** While most guesses fail, one step in this many tries them again. */
    private static final int STEPS_PER_TRIAL = 8;

    private final Account account;
    private final long spareSlots;
    /** By id, the first number in the high half and the second in the low half. */
    private final LongArray pairs;
    /** An id plus one, or 0. */
    private final IntArray slots;

    private int slotCount;
    /** How many bits of a pair's own slot are its second number, or {@link #HASHED}. */
    private int secondBits = HASHED;

    private int size;
    /** How many of the first pairs have a slot. */
    private int indexed;

    private long rowsSeen;

    /** The guesses of {@link #internByGuess}: for each number of the side with more values, its last pair's id. */
    private final IntArray lastIds;

    private boolean isFirstFiner;
    private int finerBound;
    private int stepsToGuess;
    private int[] missed = {};
    /** Keeps the compiler from dropping the reads that only bring slots into the caches. */
    @SuppressWarnings("UnusedVariable")
    private long fetched;

    /** The table may use {@code spareBytes} for direct slots, which need no hashing, even if the pairs are few. */
    public PairTable(long spareBytes, Account account) {
        spareSlots = Math.min(1 << 22, spareBytes / Integer.BYTES);
        this.account = account;
        lastIds = new IntArray(account);
        pairs = new LongArray(account);
        slots = new IntArray(account);
    }

    public int size() {
        return size;
    }

    public int first(int id) {
        return (int) (pairs.get(id) >>> Integer.SIZE);
    }

    public int second(int id) {
        return (int) pairs.get(id);
    }

    /** Makes room to intern so many more rows. All pairs, the earlier ones too, have numbers under these bounds. */
    public void reserve(int rows, int firstBound, int secondBound) {
        rowsSeen += rows;
        isFirstFiner = firstBound >= secondBound;
        finerBound = Math.max(firstBound, secondBound);

        pairs.reserve((long) size + rows);
        long hashedSlots = 2L * (size + rows);
        int bits = bitsFor(secondBound);
        if (secondBits >= bits && (long) firstBound << secondBits <= slotCount) {
            return;
        }
        long ownSlots = 1L << (bitsFor(firstBound) + bits);
        if (ownSlots <= Math.max(2 * hashedSlots, Math.min(spareSlots, rowsSeen * SLOTS_PER_ROW))) {
            SlowPath.run(() -> rebuild(ownSlots, bits));
        } else if (secondBits != HASHED || hashedSlots > slotCount) {
            SlowPath.run(() -> rebuild(Math.max(MIN_SLOTS, 1L << bitsFor(hashedSlots)), HASHED));
        }
    }

    /** The id of a pair, which is added if new. There must be {@linkplain #reserve room}. */
    public int intern(int first, int second) {
        long pair = pack(first, second);
        int slot = slotOf(pair);
        int id = slots.get(slot) - 1;
        return id >= 0 ? id : add(pair, slot);
    }

    /** Replaces the first {@code rows} of {@code firsts} by the ids of their pairs. There must be {@linkplain #reserve room}. */
    public void internAll(int[] firsts, int[] seconds, int rows) {
        if (secondBits != HASHED) {
            internInOwnSlots(firsts, seconds, rows);
            return;
        }
        for (int from = 0; from < rows; from += STEP_ROWS) {
            int to = Math.min(rows, from + STEP_ROWS);
            if (slotCount > CACHED_SLOTS && finerBound <= slotCount && --stepsToGuess < 0) {
                internByGuess(firsts, seconds, from, to);
                continue;
            } else if (slotCount > CACHED_SLOTS) {
                fetch(firsts, seconds, from, to);
            }
            for (int row = from; row < to; row++) {
                firsts[row] = intern(firsts[row], seconds[row]);
            }
        }
    }

    /** As {@link #internAll}, but each row gets a new id with no look-up. Nothing may then be interned before the table is cleared. */
    public void appendAll(int[] firsts, int[] seconds, int rows) {
        pairs.reserve((long) size + rows);
        for (int row = 0; row < rows; row++) {
            pairs.set(size + row, pack(firsts[row], seconds[row]));
            firsts[row] = size + row;
        }
        size += rows;
    }

    /** Forgets all pairs. The slots are kept unless the pairs used few of them. */
    public void clear() {
        if (secondBits != HASHED) {
            for (int id = 0; id < indexed; id++) {
                slots.set(slotOf(pairs.get(id)), 0);
            }
        } else if (slotCount > 32L * indexed) {
            slotCount = 0;
        } else {
            slots.fill(0, slotCount, 0);
        }
        size = 0;
        indexed = 0;
    }

    private void internInOwnSlots(int[] firsts, int[] seconds, int rows) {
        IntArray table = slots;
        int shift = secondBits;
        for (int row = 0; row < rows; row++) {
            int slot = (firsts[row] << shift) | seconds[row];
            int id = table.get(slot) - 1;
            firsts[row] = id >= 0 ? id : add(pack(firsts[row], seconds[row]), slot);
        }
    }

    /** Tries first the last pair with the row's finer number: a user, say, mostly stays on one page for a while. */
    private void internByGuess(int[] firsts, int[] seconds, int from, int to) {
        int[] finer = isFirstFiner ? firsts : seconds;
        lastIds.grow(finerBound);
        missed = account.grow(missed, STEP_ROWS);
        int[] rows = missed;
        int count = 0;
        for (int row = from; row < to; row++) {
            int id = Math.min(lastIds.get(finer[row]), size - 1);
            long difference = id < 0 ? 1 : pairs.get(id) ^ pack(firsts[row], seconds[row]);
            int isMiss = (int) (-difference >>> 63);
            firsts[row] ^= (firsts[row] ^ id) & (isMiss - 1);
            rows[count] = row;
            count += isMiss;
        }
        int wrong = 0;
        for (int nth = 0; nth < count; nth++) {
            int row = rows[nth];
            int number = finer[row];
            int before = size;
            firsts[row] = intern(firsts[row], seconds[row]);
            wrong += size > before || lastIds.get(number) != firsts[row] ? 1 : 0;
            lastIds.set(number, firsts[row]);
        }
        stepsToGuess = wrong * 2 > to - from ? STEPS_PER_TRIAL : 0;
    }

    /** Reads the first slot of each row and the pair there, so that their cache misses overlap. */
    private void fetch(int[] firsts, int[] seconds, int from, int to) {
        long sum = 0;
        for (int row = from; row < to; row++) {
            int entry = slots.get(hash(pack(firsts[row], seconds[row])));
            sum += pairs.get(entry + (-entry >> 31));
        }
        fetched = sum;
    }

    private int add(long pair, int slot) {
        pairs.set(size, pair);
        indexed = ++size;
        slots.set(slot, size);
        return size - 1;
    }

    /** The slot that has a pair, or is to take it. */
    private int slotOf(long pair) {
        if (secondBits != HASHED) {
            return ((int) (pair >>> Integer.SIZE) << secondBits) | (int) pair;
        }
        int slot = hash(pair);
        for (int entry = slots.get(slot); entry != 0 && pairs.get(entry - 1) != pair; entry = slots.get(slot)) {
            slot = (slot + 1) & (slotCount - 1);
        }
        return slot;
    }

    private int hash(long pair) {
        return (int) (KeyTable.mix(pair) >>> Integer.SIZE) & (slotCount - 1);
    }

    private void rebuild(long count, int bits) {
        slotCount = 0;
        secondBits = HASHED;
        slots.free();
        slots.grow(count);
        slotCount = (int) count;
        secondBits = bits;
        for (int id = 0; id < size; id++) {
            // The pairs all differ, so none is compared.
            int slot = bits == HASHED ? hash(pairs.get(id)) : slotOf(pairs.get(id));
            while (slots.get(slot) != 0) {
                slot = (slot + 1) & (slotCount - 1);
            }
            slots.set(slot, id + 1);
        }
    }

    private static long pack(int first, int second) {
        return ((long) first << Integer.SIZE) | second;
    }

    /** The bits that the numbers under a bound need. */
    private static int bitsFor(long bound) {
        return Long.SIZE - Long.numberOfLeadingZeros(Math.max(0, bound - 1));
    }
}
