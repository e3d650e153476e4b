package dev.runfold.memory;

import java.util.Arrays;
import java.util.List;

/**
 * Gives each distinct tuple a dense id, in order of first appearance. Row {@code id} of {@link #keys()} is the tuple.
 * One thread at a time; after a refused charge the table may only be cleared.
 */
public final class KeyTable {
    private static final int FIRST_SLOTS = 16;

    private final Account account;
    private final Vec[] keys;
    /** Open addressing. A slot is the hash in its high half and the id plus one in its low half, or 0. */
    private long[] slots;

    private int size;
    /** How many of the tuples have no slot. */
    private int appended;

    public KeyTable(List<DataType> types, Account account) {
        this.account = account;
        this.keys = Batch.empty(types, account).columns();
        this.slots = account.grow(new long[0], FIRST_SLOTS);
    }

    public int size() {
        return size;
    }

    public Vec[] keys() {
        return keys;
    }

    /** The id of the tuple at {@code row}, which is added if new. */
    public int intern(Vec[] tuple, int row) {
        int hash = hash(tuple, row);
        int slot = probe(hash, tuple, row);
        return slots[slot] == 0 ? add(hash, slot, tuple, row) : (int) slots[slot] - 1;
    }

    /** Fills {@code ids}, from 0 on, with those of rows [from, to). */
    public void internAll(Vec[] tuple, int from, int to, int[] ids) {
        internAll(tuple, from, to, ids, 0);
    }

    /** Fills {@code ids}, from {@code at} on, with those of rows [from, to). */
    public void internAll(Vec[] tuple, int from, int to, int[] ids, int at) {
        // Tuples mostly recur in one order, as series do from one time to the next, which spares the hashing.
        boolean inStep = false;
        for (int row = from, id = -1; row < to; row++) {
            int guess = id + 1;
            id = inStep && guess < size && matches(guess, tuple, row) ? guess : intern(tuple, row);
            inStep = id == guess;
            ids[at + row - from] = id;
        }
    }

    /**
     * Fills {@code hashes} with a hash of the first {@code keyCount} columns of each row. Those of different seeds have
     * nothing to do with each other, nor with a table's own.
     */
    public static void hashAll(Vec[] tuple, int keyCount, int rows, int seed, long[] hashes) {
        Arrays.fill(hashes, 0, rows, Bytes.mix(seed + 1L));
        mixColumns(tuple, keyCount, rows, hashes);
    }

    private static void mixColumns(Vec[] tuple, int keyCount, int rows, long[] hashes) {
        for (int column = 0; column < keyCount; column++) {
            Vec values = tuple[column];
            if (values.type().isBytes() || values.type() == DataType.FLOAT) {
                for (int row = 0; row < rows; row++) {
                    hashes[row] = Bytes.mix(hashes[row] + values.digest(row));
                }
            } else {
                long[] words = values.words();
                for (int row = 0; row < rows; row++) {
                    hashes[row] = Bytes.mix(hashes[row] + words[row]);
                }
            }
        }
    }

    /**
     * Gives each of the first {@code rows} rows a new id with no look-up, and fills {@code ids} with them. Such a tuple is
     * never found, so this is for an owner that merges equal tuples later.
     */
    public void appendAll(Vec[] tuple, int rows, int[] ids) {
        for (int column = 0; column < keys.length; column++) {
            keys[column].append(tuple[column], 0, rows);
        }
        for (int row = 0; row < rows; row++) {
            ids[row] = size + row;
        }
        size += rows;
        appended += rows;
    }

    /**
     * As {@link #internAll} for the first {@code rows} rows, where they come in no order. All are hashed first, a column at
     * a time, into {@code hashes}.
     */
    public void internShuffled(Vec[] tuple, int rows, long[] hashes, int[] ids) {
        Arrays.fill(hashes, 0, rows, 0);
        mixColumns(tuple, keys.length, rows, hashes);
        if (arePlainWords(tuple)) {
            internWords(tuple, rows, hashes, ids);
            return;
        }
        for (int row = 0; row < rows; row++) {
            int hash = (int) (hashes[row] >>> 32);
            int slot = probe(hash, tuple, row);
            ids[row] = slots[slot] == 0 ? add(hash, slot, tuple, row) : (int) slots[slot] - 1;
        }
    }

    /** The id of the tuple at {@code row}, or -1. */
    public int find(Vec[] tuple, int row) {
        return (int) slots[probe(hash(tuple, row), tuple, row)] - 1;
    }

    /** Whether {@code id} is the tuple at {@code row}: cheaper than a look-up when the id can be guessed. */
    private boolean matches(int id, Vec[] tuple, int row) {
        for (int column = 0; column < keys.length; column++) {
            if (!keys[column].same(id, tuple[column], row)) {
                return false;
            }
        }
        return true;
    }

    /** Forgets all tuples. Capacity is kept unless the tuples used little of it. */
    public void clear() {
        int needed = Math.max(FIRST_SLOTS, Integer.highestOneBit(size) * 4);
        if (slots.length > needed * 8L) {
            account.release((long) (slots.length - needed) * Long.BYTES);
            slots = new long[needed];
        } else {
            Arrays.fill(slots, 0);
        }
        for (Vec key : keys) {
            key.clear();
        }
        size = 0;
        appended = 0;
    }

    /** Whether two tuples are the same just if their words are. */
    private boolean arePlainWords(Vec[] tuple) {
        for (int column = 0; column < keys.length; column++) {
            DataType type = keys[column].type();
            if (type.isBytes() || type == DataType.FLOAT || keys[column].hasNulls() || tuple[column].hasNulls()) {
                return false;
            }
        }
        return true;
    }

    private void internWords(Vec[] tuple, int rows, long[] hashes, int[] ids) {
        long[][] own = new long[keys.length][];
        long[][] given = new long[keys.length][];
        for (int column = 0; column < keys.length; column++) {
            keys[column].extend(rows);
            own[column] = keys[column].words();
            given[column] = tuple[column].words();
        }
        // At most half full, since each further probe is a branch that cannot be predicted.
        while (size - appended + rows > slots.length / 2) {
            rehash();
        }
        long[] table = slots;
        int mask = table.length - 1;
        int count = size;
        for (int row = 0; row < rows; row++) {
            int hash = (int) (hashes[row] >>> 32);
            int slot = hash & mask;
            long entry = table[slot];
            while (entry != 0 && ((int) (entry >>> 32) != hash || !sameWords(own, (int) entry - 1, given, row))) {
                slot = (slot + 1) & mask;
                entry = table[slot];
            }
            if (entry == 0) {
                for (int column = 0; column < own.length; column++) {
                    own[column][count] = given[column][row];
                }
                entry = ((long) hash << 32) | ++count;
                table[slot] = entry;
            }
            ids[row] = (int) entry - 1;
        }
        size = count;
        for (Vec key : keys) {
            key.resize(count);
        }
    }

    private static boolean sameWords(long[][] own, int id, long[][] given, int row) {
        long difference = 0;
        for (int column = 0; column < own.length; column++) {
            difference |= own[column][id] ^ given[column][row];
        }
        return difference == 0;
    }

    private int hash(Vec[] tuple, int row) {
        long hash = 0;
        for (int column = 0; column < keys.length; column++) {
            hash = Bytes.mix(hash + tuple[column].digest(row));
        }
        return (int) (hash >>> 32);
    }

    private int probe(int hash, Vec[] tuple, int row) {
        long[] table = slots;
        int mask = table.length - 1;
        int slot = hash & mask;
        for (long entry = table[slot]; entry != 0; entry = table[slot]) {
            if ((int) (entry >>> 32) == hash && matches((int) entry - 1, tuple, row)) {
                break;
            }
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private int add(int hash, int slot, Vec[] tuple, int row) {
        for (int column = 0; column < keys.length; column++) {
            keys[column].append(tuple[column], row);
        }
        slots[slot] = ((long) hash << 32) | ++size;
        if (size - appended > slots.length - slots.length / 4) {
            rehash();
        }
        return size - 1;
    }

    private void rehash() {
        long[] grown = account.grow(new long[0], slots.length * 2L);
        int mask = grown.length - 1;
        for (long entry : slots) {
            if (entry != 0) {
                int slot = (int) (entry >>> 32) & mask;
                while (grown[slot] != 0) {
                    slot = (slot + 1) & mask;
                }
                grown[slot] = entry;
            }
        }
        account.release((long) slots.length * Long.BYTES);
        slots = grown;
    }
}
