package dev.runfold.engine.collect;

import dev.runfold.collect.SeriesFormat;
import dev.runfold.memory.Bytes;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Maps the series keys that collectors have sent to their series. Collectors repeat their series in one order. So each
 * entry remembers its successor, which is tried before any hashing; keys are stored in arrival order, which the processor
 * prefetches; and a full cache keeps its entries, and starts over only after many misses.
 *
 * <p>Thread-safe: a reader takes no lock, and at worst misses an entry.
 */
final class SeriesCache {
    private static final int FIRST_ENTRIES = 1 << 9;

    /** The objects and slots of an entry. */
    private static final int ENTRY_BYTES = 176;

    private static final int MISSES_PER_ENTRY = 8;

    private static final int PAGE_BYTES = 1 << 16;

    /** A longer key has an array of its own, so that little of a page stays empty. */
    private static final int MAX_PAGED_BYTES = PAGE_BYTES / 16;

    private final long maxBytes;

    /** The hash's seed is random, so that no sender can choose keys that collide. */
    private final long seed = ThreadLocalRandom.current().nextLong();

    private volatile Table table = new Table(FIRST_ENTRIES);
    private int size;
    private long bytes;
    private long missesWhileFull;

    /** The array that takes the next keys, end to end. */
    private byte[] page = {};

    private int pageEnd;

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
        final String group;
        final SeriesFormat format;
        final byte[] page;
        final int start;
        final int length;
        final KnownSeries series;

        /** The entry that last followed this one. It is only a hint, so threads may race to set it. */
        int next;

        Entry(int hash, SeriesFormat format, byte[] page, int start, int length, KnownSeries series) {
            this.hash = hash;
            this.format = format;
            this.page = page;
            this.start = start;
            this.length = length;
            this.series = series;
            group = series.mapping().measure.name().group();
        }

        boolean is(String otherGroup, SeriesFormat otherFormat, byte[] key, int keyLength) {
            return Arrays.equals(page, start, start + length, key, 0, keyLength)
                    && format.equals(otherFormat)
                    && group.equals(otherGroup);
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

        void put(byte[] key, int length, KnownSeries series) {
            SeriesCache.this.put(hash(key, length), group, format, key, length, series);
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

    SeriesCache(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    Cursor cursor(String group, SeriesFormat format) {
        return new Cursor(group, format);
    }

    private synchronized void put(
            int hash, String group, SeriesFormat format, byte[] key, int length, KnownSeries series) {
        int number = table.find(hash, group, format, key, length);
        if (number >= 0) {
            Entry old = Objects.requireNonNull(table.entries[number]);
            bytes += bytesOf(length, series) - bytesOf(length, old.series);
            table.entries[number] = new Entry(hash, format, old.page, old.start, length, series);
        } else if (bytes + bytesOf(length, series) <= maxBytes) {
            if (size == table.entries.length) {
                Table larger = new Table(2 * size);
                for (int old = 0; old < size; old++) {
                    larger.add(old, Objects.requireNonNull(table.entries[old]));
                }
                table = larger;
            }
            table.add(size++, newEntry(hash, format, key, length, series));
            bytes += bytesOf(length, series);
        } else if (++missesWhileFull > (long) MISSES_PER_ENTRY * size) {
            table = new Table(FIRST_ENTRIES);
            size = 0;
            bytes = 0;
            missesWhileFull = 0;
        }
    }

    private Entry newEntry(int hash, SeriesFormat format, byte[] key, int length, KnownSeries series) {
        if (length > MAX_PAGED_BYTES) {
            return new Entry(hash, format, Arrays.copyOf(key, length), 0, length, series);
        }
        if (length > page.length - pageEnd) {
            page = new byte[PAGE_BYTES];
            pageEnd = 0;
        }
        System.arraycopy(key, 0, page, pageEnd, length);
        pageEnd += length;
        return new Entry(hash, format, page, pageEnd - length, length, series);
    }

    private static long bytesOf(int keyLength, KnownSeries series) {
        long total = (long) ENTRY_BYTES + keyLength + series.key().bytes().length;
        return series.pointTags().isEmpty()
                ? total
                : 2 * total + (long) ENTRY_BYTES * series.pointTags().size();
    }

    private static long mix(long word) {
        long factor = 0x9e3779b97f4a7c15L;
        return (word * factor) ^ Math.multiplyHigh(word, factor);
    }
}
