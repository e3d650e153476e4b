package dev.runfold.engine.durability;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** A file or directory twice: as a process sees it, and as far as the disk has promised to keep it. */
sealed interface Inode {
    long size();

    void sync();

    void failSync(Random random);

    /** What a process sees now, synced. */
    Inode copy();

    /** One of the states that a power cut can leave. */
    Inode afterPowerCut(Random random);

    final class File implements Inode {
        /** Smaller than any real one, so that small writes tear too. */
        private static final int SECTOR = 16;

        byte[] bytes = {};
        private byte[] durable = {};
        private final BitSet dirty = new BitSet();

        void write(int at, byte[] data) {
            bytes = Arrays.copyOf(bytes, Math.max(bytes.length, at + data.length));
            System.arraycopy(data, 0, bytes, at, data.length);
            dirty.set(at / SECTOR, (at + data.length + SECTOR - 1) / SECTOR);
        }

        @Override
        public long size() {
            return bytes.length;
        }

        void truncate(int length) {
            bytes = Arrays.copyOf(bytes, Math.min(length, bytes.length));
        }

        @Override
        public void sync() {
            durable = Arrays.copyOf(durable, bytes.length);
            dirty.stream().forEach(sector -> store(sector, durable));
            dirty.clear();
        }

        /** As Linux does: what was not stored counts as clean, so that the next fsync succeeds without it. */
        @Override
        public void failSync(Random random) {
            dirty.stream().filter(sector -> random.nextBoolean()).forEach(sector -> store(sector, durable));
            if (random.nextBoolean()) {
                sync();
            }
            dirty.clear();
        }

        @Override
        public Inode afterPowerCut(Random random) {
            int between = Math.min(bytes.length, durable.length)
                    + random.nextInt(Math.abs(bytes.length - durable.length) + 1);
            File left = new File();
            left.bytes = new byte[new int[] {durable.length, between, bytes.length}[random.nextInt(3)]];
            if (random.nextBoolean()) {
                random.nextBytes(left.bytes);
            }
            System.arraycopy(durable, 0, left.bytes, 0, Math.min(durable.length, left.bytes.length));
            double kept = new double[] {0, 0.5, 0.95, 1}[random.nextInt(4)];
            dirty.stream().filter(sector -> random.nextDouble() < kept).forEach(sector -> store(sector, left.bytes));
            left.durable = left.bytes.clone();
            return left;
        }

        @Override
        public Inode copy() {
            File copy = new File();
            copy.bytes = bytes.clone();
            copy.durable = bytes.clone();
            return copy;
        }

        private void store(int sector, byte[] to) {
            int length = Math.min(SECTOR, Math.min(bytes.length, to.length) - sector * SECTOR);
            if (length > 0) {
                System.arraycopy(bytes, sector * SECTOR, to, sector * SECTOR, length);
            }
        }
    }

    final class Directory implements Inode {
        final Map<String, Inode> entries = new TreeMap<>();
        private Map<String, Inode> durable = Map.of();
        private final List<Map<String, Inode>> unsynced = new ArrayList<>();

        @Override
        public long size() {
            return entries.values().stream().mapToLong(Inode::size).sum();
        }

        /** One atomic change: a creation, a deletion or a rename. Either name may be null. */
        void change(String removed, String added, Inode inode) {
            Map<String, Inode> change = new HashMap<>();
            if (removed != null) {
                change.put(removed, null);
            }
            if (added != null) {
                change.put(added, inode);
            }
            apply(change, entries);
            unsynced.add(change);
        }

        @Override
        public void sync() {
            durable = new TreeMap<>(entries);
            unsynced.clear();
        }

        @Override
        public void failSync(Random random) {
            if (random.nextBoolean()) {
                sync();
            }
        }

        /** Any of the unsynced changes may last, whatever became of those before it. */
        @Override
        public Inode afterPowerCut(Random random) {
            Directory left = new Directory();
            left.entries.putAll(durable);
            unsynced.stream().filter(change -> random.nextBoolean()).forEach(change -> apply(change, left.entries));
            left.entries.replaceAll((name, inode) -> inode.afterPowerCut(random));
            left.sync();
            return left;
        }

        @Override
        public Inode copy() {
            Directory copy = new Directory();
            entries.forEach((name, inode) -> copy.entries.put(name, inode.copy()));
            copy.sync();
            return copy;
        }

        private static void apply(Map<String, Inode> change, Map<String, Inode> entries) {
            change.forEach((name, inode) -> entries.compute(name, (same, old) -> inode));
        }
    }
}
