package dev.runfold.memory;

import java.util.Arrays;
import java.util.List;

/**
 * Gives each distinct tuple a dense id, in order of first appearance. Row {@code id} of {@link #keys()} is the tuple.
 * One thread at a time; after a refused charge the table may only be cleared.
 */
public final class KeyTable {
    private static final int FIRST_SLOTS = 16;

    /** A table of more keys than this outgrows the processor's nearer caches. */
    public static final int CACHED_KEYS = 1 << 12;

    /** With more keys than this, {@link #internShuffled} is faster than a look-up for each row, even one through a {@link WordMemo}. */
    public static final int FEW_KEYS = 64;

    private static final int CACHED_SLOTS = 1 << 17;
    private static final int STEP_ROWS = 256;

    /** In place of an id: the first key with the row's hash has other words or bytes, so the row needs a closer look. */
    private static final int UNDECIDED = -2;

    private final Account account;
    private final ColumnVector[] keys;
    /** Open addressing. A slot is the hash in its high half and the id plus one in its low half, or 0. */
    private LongArray slots;

    private int slotCount = FIRST_SLOTS;
    private int size;
    /** How many of the tuples have no slot. */
    private int appended;

    /** How many of the last tuples get their slots only when something is looked up. */
    private int unindexed;

    private int[] newRows = {};
    private int[] ownIds = {};
    private final LongArray ownHashes;

    /** By column, how many of the first keys are known to have one word, as those of one bucket or group do. */
    private final int[] uniformKeys;
    /** Keeps the compiler from dropping the reads that only bring keys into the caches. */
    @SuppressWarnings("UnusedVariable")
    private long fetched;

    public KeyTable(List<DataType> types, Account account) {
        this.account = account;
        this.keys = Batch.empty(types, account).columns();
        slots = new LongArray(account, FIRST_SLOTS);
        uniformKeys = new int[keys.length];
        ownHashes = new LongArray(account);
    }

    public int size() {
        return size;
    }

    public ColumnVector[] keys() {
        return keys;
    }

    /** The id of the tuple at {@code row}, which is added if new. */
    public int intern(ColumnVector[] tuple, int row) {
        index();
        int hash = hash(tuple, row);
        int slot = probe(hash, tuple, row);
        return slots.get(slot) == 0 ? add(hash, slot, tuple, row) : (int) slots.get(slot) - 1;
    }

    /** Fills {@code ids}, from 0 on, with those of rows [from, to). */
    public void internAll(ColumnVector[] tuple, int from, int to, int[] ids) {
        internAll(tuple, from, to, ids, 0);
    }

    /** Fills {@code ids}, from {@code at} on, with those of rows [from, to). */
    public void internAll(ColumnVector[] tuple, int from, int to, int[] ids, int at) {
        // Tuples mostly recur in one order, as series do from one time to the next, which spares the hashing.
        boolean inStep = false;
        for (int row = from, id = -1, hashed = 0; row < to; row++) {
            if (hashed > FEW_KEYS + (row - from) / 2 && size > FEW_KEYS) {
                internShuffled(tuple, row, to, ids, at + row - from);
                return;
            }
            int guess = id + 1;
            boolean isGuessed = inStep && guess < size && matches(keys, guess, tuple, row);
            hashed += isGuessed ? 0 : 1;
            id = isGuessed ? guess : intern(tuple, row);
            inStep = id == guess;
            ids[at + row - from] = id;
        }
    }

    private void internShuffled(ColumnVector[] tuple, int from, int to, int[] ids, int at) {
        ownIds = account.grow(ownIds, to);
        ownHashes.reset(to);
        internShuffled(tuple, from, to, ownHashes, ownIds);
        System.arraycopy(ownIds, from, ids, at, to - from);
    }

    /**
     * Fills {@code hashes} with a hash of the first {@code keyCount} columns of each row. Those of different seeds have
     * nothing to do with each other, nor with a table's own.
     */
    public static void hashAll(ColumnVector[] tuple, int keyCount, int rows, int seed, LongArray hashes) {
        hashes.fill(0, rows, mix(seed + 1L));
        mixColumns(tuple, keyCount, 0, rows, hashes);
    }

    private static void mixColumns(ColumnVector[] tuple, int keyCount, int from, int to, LongArray hashes) {
        for (int column = 0; column < keyCount; column++) {
            ColumnVector values = tuple[column];
            if (values.type().isBytes()) {
                Dictionary text = values.dictionary();
                LongArray codes = values.words();
                for (int row = from; row < to; row++) {
                    hashes.set(row, mix(hashes.get(row) + text.digest(codes.get(row))));
                }
            } else if (values.type() == DataType.FLOAT) {
                for (int row = from; row < to; row++) {
                    hashes.set(row, mix(hashes.get(row) + values.digest(row)));
                }
            } else {
                LongArray words = values.words();
                for (int row = from; row < to; row++) {
                    hashes.set(row, mix(hashes.get(row) + words.get(row)));
                }
            }
        }
    }

    /**
     * Gives each of the first {@code rows} rows a new id with no look-up, and fills {@code ids} with them. Such a tuple is
     * never found, so this is for an owner that merges equal tuples later.
     */
    public void appendAll(ColumnVector[] tuple, int rows, int[] ids) {
        index();
        append(tuple, rows, ids);
        appended += rows;
    }

    /**
     * As {@link #internAll} for the first {@code rows} rows, which are known to differ from each other and from all keys. They
     * are not hashed unless something is looked up later.
     */
    public void appendDistinct(ColumnVector[] tuple, int rows, int[] ids) {
        append(tuple, rows, ids);
        unindexed += rows;
    }

    /** Makes room for all rows of a batch as keys, which spares growing in steps. */
    public void reserveFor(Batch rows) {
        reserveSlots(rows.rows());
        for (int column = 0; column < keys.length; column++) {
            keys[column].reserve(rows.rows(), rows.column(column).dataSize());
        }
    }

    private void reserveSlots(int count) {
        int wanted = slotCount;
        while (count > maxKeys(wanted)) {
            wanted = Math.multiplyExact(wanted, 2);
        }
        if (wanted > slotCount) {
            rehash(wanted);
        }
    }

    /**
     * As {@link #internAll} for the first {@code rows} rows, where they come in no order. All are hashed first, a column at
     * a time, into {@code hashes}.
     */
    public void internShuffled(ColumnVector[] tuple, int rows, LongArray hashes, int[] ids) {
        internShuffled(tuple, 0, rows, hashes, ids);
    }

    private void internShuffled(ColumnVector[] tuple, int first, int end, LongArray hashes, int[] ids) {
        index();
        hashes.fill(first, end, 0);
        mixColumns(tuple, keys.length, first, end, hashes);
        for (int from = first, to; from < end; from = to) {
            to = Math.min(end, from + STEP_ROWS);
            guessAll(tuple, from, to, hashes, ids);
            internRest(tuple, from, to, hashes, ids);
        }
    }

    /** As {@link #internShuffled}, but a tuple that is new gets -1. */
    public void findAll(ColumnVector[] tuple, int rows, LongArray hashes, int[] ids) {
        index();
        hashes.fill(0, rows, 0);
        mixColumns(tuple, keys.length, 0, rows, hashes);
        for (int from = 0; from < rows; from += STEP_ROWS) {
            guessAll(tuple, from, Math.min(rows, from + STEP_ROWS), hashes, ids);
        }
        for (int row = 0; row < rows; row++) {
            if (ids[row] == UNDECIDED) {
                ids[row] = find(tuple, row);
            }
        }
    }

    /** The id of the tuple at {@code row}, or -1. */
    public int find(ColumnVector[] tuple, int row) {
        index();
        return (int) slots.get(probe(hash(tuple, row), tuple, row)) - 1;
    }

    /** Whether row {@code id} of {@code known} is the tuple at {@code row}: cheaper than a look-up when the id can be guessed. */
    private boolean matches(ColumnVector[] known, int id, ColumnVector[] tuple, int row) {
        for (int column = 0; column < keys.length; column++) {
            if (!known[column].same(id, tuple[column], row)) {
                return false;
            }
        }
        return true;
    }

    /** Forgets all tuples. Capacity is kept unless the tuples used little of it. */
    public void clear() {
        int needed = Math.max(FIRST_SLOTS, Integer.highestOneBit(size) * 4);
        if (slotCount > needed * 8L) {
            slots.free();
            slots.grow(needed);
            slotCount = needed;
        } else {
            slots.fill(0, slotCount, 0);
        }
        for (ColumnVector key : keys) {
            key.clear();
        }
        size = 0;
        appended = 0;
        unindexed = 0;
        Arrays.fill(uniformKeys, 0);
    }

    private void append(ColumnVector[] tuple, int rows, int[] ids) {
        for (int column = 0; column < keys.length; column++) {
            keys[column].append(tuple[column], 0, rows);
        }
        for (int row = 0; row < rows; row++) {
            ids[row] = size + row;
        }
        size += rows;
    }

    private void index() {
        if (unindexed > 0) {
            SlowPath.run(this::indexRest);
        }
    }

    private void indexRest() {
        reserveSlots(size - appended);
        LongArray entries = new LongArray(account, Math.min(STEP_ROWS, unindexed));
        for (int count; unindexed > 0; unindexed -= count) {
            count = Math.min(STEP_ROWS, unindexed);
            for (int nth = 0, id = size - unindexed; nth < count; nth++, id++) {
                entries.set(nth, ((long) hash(keys, id) << 32) | (id + 1));
            }
            long sum = 0;
            for (int nth = 0; nth < count; nth++) {
                sum += slots.get((int) (entries.get(nth) >>> 32) & (slotCount - 1));
            }
            fetched = sum;
            for (int nth = 0; nth < count; nth++) {
                place(entries.get(nth), slots, slotCount - 1);
            }
        }
        entries.free();
    }

    /** Finds or adds those of rows [from, to) that have no id yet. New keys take their slots first, and are then copied together. */
    private void internRest(ColumnVector[] tuple, int from, int to, LongArray hashes, int[] ids) {
        newRows = account.grow(newRows, to - from);
        int[] rows = newRows;
        int missing = 0;
        for (int row = from; row < to; row++) {
            rows[missing] = row;
            missing += ids[row] >>> 31;
        }
        reserveSlots(size - appended + missing);
        int added = takeSlots(tuple, missing, hashes, ids);
        for (int column = 0; column < keys.length && added > 0; column++) {
            if (keys[column].type().isBytes()) {
                keys[column].appendFlat(tuple[column], rows, 0, added);
            } else {
                keys[column].append(tuple[column], rows, 0, added);
            }
        }
        size += added;
    }

    /** Gives the first {@code count} of {@link #newRows} their ids, leaves there those that bring a new key, and counts them. */
    private int takeSlots(ColumnVector[] tuple, int count, LongArray hashes, int[] ids) {
        LongArray table = slots;
        int mask = slotCount - 1;
        int[] rows = newRows;
        int added = 0;
        for (int nth = 0; nth < count; nth++) {
            int row = rows[nth];
            int hash = (int) (hashes.get(row) >>> 32);
            int slot = hash & mask;
            long entry = table.get(slot);
            while (entry != 0 && ((int) (entry >>> 32) != hash || !matchesOldOrNew((int) entry - 1, tuple, row))) {
                slot = (slot + 1) & mask;
                entry = table.get(slot);
            }
            if (entry == 0) {
                rows[added++] = row;
                entry = ((long) hash << 32) | (size + added);
                table.set(slot, entry);
            }
            ids[row] = (int) entry - 1;
        }
        return added;
    }

    private boolean matchesOldOrNew(int id, ColumnVector[] tuple, int row) {
        return id < size ? matches(keys, id, tuple, row) : matches(tuple, newRows[id - size], tuple, row);
    }

    /**
     * Gives each of rows [from, to) the id of the first key with its hash, if that is its tuple; -1 if there is none, and
     * else {@link #UNDECIDED}. Each step is a short loop over all the rows, in which many cache misses overlap.
     */
    private void guessAll(ColumnVector[] tuple, int from, int to, LongArray hashes, int[] ids) {
        LongArray table = slots;
        int mask = slotCount - 1;
        for (int row = from; row < to; row++) {
            ids[row] = (int) table.get((int) (hashes.get(row) >>> 32) & mask);
        }
        for (int row = from; row < to; row++) {
            int hash = (int) (hashes.get(row) >>> 32);
            int slot = hash & mask;
            long entry = ids[row] == 0 ? 0 : table.get(slot);
            while (entry != 0 && (int) (entry >>> 32) != hash) {
                slot = (slot + 1) & mask;
                entry = table.get(slot);
            }
            ids[row] = (int) entry - 1;
        }
        for (int column = 0; column < keys.length && size > 0; column++) {
            dropOthers(column, tuple[column], from, to, ids);
        }
    }

    /** Sets a row's id to {@link #UNDECIDED} where the guessed key differs from the row in this column. */
    private void dropOthers(int column, ColumnVector values, int from, int to, int[] ids) {
        ColumnVector key = keys[column];
        boolean plain = !key.hasNulls() && !values.hasNulls();
        if (plain && key.type().isBytes() && key.dictionary().size() == size) {
            // Each key has added one value, so its code follows from its id.
            fetched = size > CACHED_KEYS ? key.dictionary().fetch(ids, from, to) : 0;
            for (int row = from; row < to; row++) {
                if (ids[row] >= 0 && !key.dictionary().same(ids[row] + 1L, values.dictionary(), values.word(row))) {
                    ids[row] = UNDECIDED;
                }
            }
            return;
        }
        if (plain && !key.type().isBytes()) {
            uniformKeys[column] = key.words().endOfRun(Math.max(0, uniformKeys[column] - 1), size);
            dropOtherWords(key.words(), uniformKeys[column] == size ? 0 : -1, values.words(), from, to, ids);
            return;
        }
        long sum = 0;
        for (int row = from; row < to; row++) {
            sum += key.word(ids[row] & ~(ids[row] >> 31));
        }
        fetched = sum;
        for (int row = from; row < to; row++) {
            if (ids[row] >= 0 && !key.same(ids[row], values, row)) {
                ids[row] = UNDECIDED;
            }
        }
    }

    /** With an {@code idMask} of 0 the first key stands for all, which spares the cache misses. */
    private static void dropOtherWords(LongArray key, int idMask, LongArray values, int from, int to, int[] ids) {
        for (int row = from; row < to; row++) {
            int isMissing = ids[row] >> 31;
            if (((key.get(ids[row] & ~isMissing & idMask) ^ values.get(row)) & ~isMissing) != 0) {
                ids[row] = UNDECIDED;
            }
        }
    }

    /** Spreads every bit of a word over the result. */
    public static long mix(long word) {
        long mixed = (word ^ (word >>> 32)) * 0x9e3779b97f4a7c15L;
        return (mixed ^ (mixed >>> 29)) * 0xbf58476d1ce4e5b9L;
    }

    private int hash(ColumnVector[] tuple, int row) {
        long hash = 0;
        for (int column = 0; column < keys.length; column++) {
            hash = mix(hash + tuple[column].digest(row));
        }
        return (int) (hash >>> 32);
    }

    private int probe(int hash, ColumnVector[] tuple, int row) {
        LongArray table = slots;
        int mask = slotCount - 1;
        int slot = hash & mask;
        for (long entry = table.get(slot); entry != 0; entry = table.get(slot)) {
            if ((int) (entry >>> 32) == hash && matches(keys, (int) entry - 1, tuple, row)) {
                break;
            }
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private int add(int hash, int slot, ColumnVector[] tuple, int row) {
        for (int column = 0; column < keys.length; column++) {
            keys[column].append(tuple[column], row);
        }
        slots.set(slot, ((long) hash << 32) | ++size);
        if (size - appended > maxKeys(slotCount)) {
            rehash(slotCount * 2);
        }
        return size - 1;
    }

    /** The load limit. A small table is kept emptier, since in the caches mispredicted probes cost most. */
    private static int maxKeys(int slots) {
        return slots <= CACHED_SLOTS ? slots / 2 : slots - slots / 4;
    }

    private static void place(long entry, LongArray table, int mask) {
        int slot = (int) (entry >>> 32) & mask;
        while (table.get(slot) != 0) {
            slot = (slot + 1) & mask;
        }
        table.set(slot, entry);
    }

    private void rehash(int count) {
        LongArray grown = new LongArray(account, count);
        for (int old = 0; old < slotCount; old++) {
            long entry = slots.get(old);
            if (entry != 0) {
                place(entry, grown, count - 1);
            }
        }
        slots.free();
        slots = grown;
        slotCount = count;
    }
}
