package dev.runfold.engine.collect;

import dev.runfold.collect.SeriesFormat;
import dev.runfold.memory.Bytes;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * What the series keys that collectors have sent stand for. When it is full it keeps what it has, since series come
 * round in turn and the one that was used longest ago is the next to come; it starts over after many misses. Thread-safe:
 * a reader takes no lock, and at worst misses an entry.
 */
final class SeriesCache {
    private static final int FIRST_SLOTS = 1 << 10;

    /** The objects and slots of an entry. */
    private static final int ENTRY_BYTES = 160;

    private static final int MISSES_PER_ENTRY = 8;

    private final long mostBytes;

    /** So that no sender can choose keys that collide. */
    private final long seed = ThreadLocalRandom.current().nextLong();

    private volatile @Nullable Entry[] slots = new Entry[FIRST_SLOTS];
    private int size;
    private long bytes;
    private long missesWhileFull;

    private static final class Entry {
        final int hash;
        final SeriesFormat format;
        final byte[] key;
        final KnownSeries series;

        Entry(int hash, SeriesFormat format, byte[] key, KnownSeries series) {
            this.hash = hash;
            this.format = format;
            this.key = key;
            this.series = series;
        }

        boolean is(int otherHash, String group, SeriesFormat otherFormat, byte[] other, int length) {
            return hash == otherHash
                    && Arrays.equals(key, 0, key.length, other, 0, length)
                    && format.equals(otherFormat)
                    && series.target().measure.name().group().equals(group);
        }

        long bytes() {
            long total = (long) ENTRY_BYTES + key.length + series.key().bytes().length;
            return series.pointTags().isEmpty()
                    ? total
                    : 2 * total + (long) ENTRY_BYTES * series.pointTags().size();
        }
    }

    SeriesCache(long mostBytes) {
        this.mostBytes = mostBytes;
    }

    /** The hash of a key at the start of an array that has a word to spare. */
    int hash(String group, byte[] key, int length) {
        long even = seed ^ length;
        long odd = ~seed + group.hashCode();
        int at = 0;
        for (; at <= length - 2 * Long.BYTES; at += 2 * Long.BYTES) {
            even = mix(even ^ Bytes.getLong(key, at));
            odd = mix(odd ^ Bytes.getLong(key, at + Long.BYTES));
        }
        for (; at < length; at += Long.BYTES) {
            even = mix(even ^ (Bytes.getLong(key, at) << (Byte.SIZE * Math.max(0, at + Long.BYTES - length))));
        }
        return (int) mix(even + mix(odd));
    }

    @Nullable
    KnownSeries get(int hash, String group, SeriesFormat format, byte[] key, int length) {
        @Nullable Entry[] table = slots;
        for (int slot = hash & (table.length - 1); ; slot = (slot + 1) & (table.length - 1)) {
            Entry entry = table[slot];
            if (entry == null || entry.is(hash, group, format, key, length)) {
                return entry == null ? null : entry.series;
            }
        }
    }

    /** Takes the array itself. */
    synchronized void put(int hash, SeriesFormat format, byte[] key, KnownSeries series) {
        Entry entry = new Entry(hash, format, key, series);
        String group = series.target().measure.name().group();
        @Nullable Entry[] table = slots;
        int slot = hash & (table.length - 1);
        Entry old = table[slot];
        for (; old != null && !old.is(hash, group, format, key, key.length); old = table[slot]) {
            slot = (slot + 1) & (table.length - 1);
        }
        if (old == null && bytes + entry.bytes() > mostBytes) {
            if (++missesWhileFull > (long) MISSES_PER_ENTRY * size) {
                slots = new Entry[FIRST_SLOTS];
                size = 0;
                bytes = 0;
                missesWhileFull = 0;
            }
            return;
        }
        table[slot] = entry;
        bytes += entry.bytes() - (old == null ? 0 : old.bytes());
        if (old == null && ++size > table.length / 2) {
            slots = doubled(table);
        }
    }

    private static @Nullable Entry[] doubled(@Nullable Entry[] table) {
        @Nullable Entry[] larger = new Entry[2 * table.length];
        for (Entry entry : table) {
            if (entry != null) {
                int slot = entry.hash & (larger.length - 1);
                while (larger[slot] != null) {
                    slot = (slot + 1) & (larger.length - 1);
                }
                larger[slot] = entry;
            }
        }
        return larger;
    }

    private static long mix(long word) {
        long factor = 0x9e3779b97f4a7c15L;
        return (word * factor) ^ Math.multiplyHigh(word, factor);
    }
}
