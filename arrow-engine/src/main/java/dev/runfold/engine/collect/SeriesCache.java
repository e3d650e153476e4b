package dev.runfold.engine.collect;

import dev.runfold.collect.SeriesFormat;
import dev.runfold.memory.Bytes;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * What the series keys that collectors have sent stand for. Series come round in turn. So each entry remembers the one that
 * followed it, which is tried before any hashing; entries lie in the order that they came in, which the processor reads
 * ahead; and a full cache keeps what it has, and starts over only after many misses.
 *
 * <p>Thread-safe: a reader takes no lock, and at worst misses an entry.
 */
final class SeriesCache {
    private static final int FIRST_ENTRIES = 1 << 9;

    /** The objects and slots of an entry. */
    private static final int ENTRY_BYTES = 168;

    private static final int MISSES_PER_ENTRY = 8;

    private final long mostBytes;

    /** So that no sender can choose keys that collide. */
    private final long seed = ThreadLocalRandom.current().nextLong();

    private volatile Table table = new Table(FIRST_ENTRIES);
    private int size;
    private long bytes;
    private long missesWhileFull;

    private static final class Table {
        final @Nullable Entry[] entries;

        /** A hash table of the entries' numbers plus one. */
        final int[] slots;

        Table(int capacity) {
            entries = new Entry[capacity];
            slots = new int[2 * capacity];
        }

        void add(int number, Entry entry) {
            int slot = entry.hash & (slots.length - 1);
            while (slots[slot] > 0) {
                slot = (slot + 1) & (slots.length - 1);
            }
            entries[number] = entry;
            slots[slot] = number + 1;
        }

        /** The number of a key's entry, or -1. */
        int find(int hash, String group, SeriesFormat format, byte[] key, int length) {
            for (int slot = hash & (slots.length - 1); ; slot = (slot + 1) & (slots.length - 1)) {
                int number = slots[slot] - 1;
                Entry entry = number < 0 ? null : entries[number];
                if (number < 0 || (entry != null && entry.hash == hash && entry.is(group, format, key, length))) {
                    return number;
                }
            }
        }
    }

    private static final class Entry {
        final int hash;
        final SeriesFormat format;
        final byte[] key;
        final KnownSeries series;

        /** Only a guess, so threads may race for it. */
        int next;

        Entry(int hash, SeriesFormat format, byte[] key, KnownSeries series) {
            this.hash = hash;
            this.format = format;
            this.key = key;
            this.series = series;
        }

        boolean is(String group, SeriesFormat otherFormat, byte[] other, int length) {
            return Arrays.equals(key, 0, key.length, other, 0, length)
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

    /** Looks up the keys of one batch in order. Their array has a word to spare. One thread at a time. */
    final class Cursor {
        private final String group;
        private final SeriesFormat format;
        private @Nullable Entry last;

        Cursor(String group, SeriesFormat format) {
            this.group = group;
            this.format = format;
        }

        @Nullable
        KnownSeries get(byte[] key, int length) {
            Table now = table;
            Entry before = last;
            int guess = before == null ? 0 : before.next;
            Entry entry = guess < now.entries.length ? now.entries[guess] : null;
            if (entry == null || !entry.is(group, format, key, length)) {
                int number = now.find(hash(key, length), group, format, key, length);
                entry = number < 0 ? null : now.entries[number];
                if (before != null && number >= 0) {
                    before.next = number;
                }
            }
            last = entry;
            return entry == null ? null : entry.series;
        }

        /** Takes the key that {@link #get} was last given, and a copy of just its bytes to keep. */
        void put(byte[] key, byte[] copy, KnownSeries series) {
            SeriesCache.this.put(group, new Entry(hash(key, copy.length), format, copy, series));
        }

        private int hash(byte[] key, int length) {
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
    }

    SeriesCache(long mostBytes) {
        this.mostBytes = mostBytes;
    }

    Cursor cursor(String group, SeriesFormat format) {
        return new Cursor(group, format);
    }

    private synchronized void put(String group, Entry entry) {
        int number = table.find(entry.hash, group, entry.format, entry.key, entry.key.length);
        if (number >= 0) {
            bytes += entry.bytes()
                    - Objects.requireNonNull(table.entries[number]).bytes();
            table.entries[number] = entry;
        } else if (bytes + entry.bytes() <= mostBytes) {
            if (size == table.entries.length) {
                Table larger = new Table(2 * size);
                for (int old = 0; old < size; old++) {
                    larger.add(old, Objects.requireNonNull(table.entries[old]));
                }
                table = larger;
            }
            table.add(size++, entry);
            bytes += entry.bytes();
        } else if (++missesWhileFull > (long) MISSES_PER_ENTRY * size) {
            table = new Table(FIRST_ENTRIES);
            size = 0;
            bytes = 0;
            missesWhileFull = 0;
        }
    }

    private static long mix(long word) {
        long factor = 0x9e3779b97f4a7c15L;
        return (word * factor) ^ Math.multiplyHigh(word, factor);
    }
}
