package dev.runfold.cli.importer;

import static dev.runfold.cli.importer.Duplicates.WORDS;
import static dev.runfold.cli.importer.Duplicates.mix;

import dev.runfold.memory.Batch;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import dev.runfold.memory.Vec;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Converts every row without storing it, and notes what must be known before the first write. */
final class Check {
    /** A tag's values are counted by the bits that their hashes set, which ranks tags well into the millions. */
    private static final int SKETCH_BITS = 1 << 21;

    private static final long NULL_HASH = 0x9e3779b97f4a7c15L;

    private final Input input;
    private final Converter converter;
    private final int[] seriesTags;
    private final int[] others;
    private final Map<Integer, BitSet> sketches = new HashMap<>();
    private long oldestTime = Long.MAX_VALUE;
    private long oldestRow = rowId(0, 0);

    Check(Input input, Converter converter) {
        this.input = input;
        this.converter = converter;
        seriesTags = converter.layout().positions(true);
        others = converter.layout().positions(false);
        for (int tag : seriesTags) {
            sketches.put(tag, new BitSet());
        }
    }

    static int chunkOf(long rowId) {
        return (int) (rowId >>> 32) - 1;
    }

    static int rowOf(long rowId) {
        return (int) rowId;
    }

    /** Finds the rows that repeat a series and a time or, without {@code byTime}, a series. */
    Duplicates.Found run(boolean byTime, Progress progress) {
        progress.start("Checking", input.rows(), "k", 1000);
        try (Duplicates duplicates = new Duplicates(Duplicates.DEFAULT_TABLE_KEYS);
                Workers<long[]> workers = new Workers<>(Workers.THREADS + 1, records -> {
                    noteOldest(records, byTime);
                    duplicates.add(records, records.length);
                    progress.advance(records.length / WORDS);
                })) {
            for (int chunk = 0; chunk < input.chunks().size(); chunk++) {
                int index = chunk;
                workers.submit(() -> records(index));
            }
            workers.finish();
            return duplicates.find();
        }
    }

    int distinctValues(int seriesTag) {
        return Objects.requireNonNull(sketches.get(seriesTag)).cardinality();
    }

    long oldestTime() {
        return oldestTime;
    }

    String oldestPlace() {
        return input.chunk(chunkOf(oldestRow)).place(rowOf(oldestRow));
    }

    private static long rowId(int chunk, int row) {
        return ((chunk + 1L) << 32) | row;
    }

    private void noteOldest(long[] records, boolean keepTimes) {
        for (int at = 0; at < records.length; at += WORDS) {
            if (records[at + Duplicates.TIME] < oldestTime) {
                oldestTime = records[at + Duplicates.TIME];
                oldestRow = records[at + Duplicates.ROW];
            }
            if (!keepTimes) {
                records[at + Duplicates.TIME] = 0;
            }
        }
    }

    private long[] records(int chunk) {
        Batch batch = converter.convert(input.chunk(chunk));
        long[] records = new long[batch.rows() * WORDS];
        long[] hashes = new long[batch.rows()];
        for (int row = 0; row < batch.rows(); row++) {
            records[row * WORDS + Duplicates.TIME] = batch.column(0).word(row);
            records[row * WORDS + Duplicates.ROW] = rowId(chunk, row);
        }
        for (int tag : seriesTags) {
            fold(batch.column(tag), hashes, records, Duplicates.SERIES);
            BitSet sketch = Objects.requireNonNull(sketches.get(tag));
            synchronized (sketch) {
                for (long hash : hashes) {
                    sketch.set((int) hash & (SKETCH_BITS - 1));
                }
            }
        }
        for (int other : others) {
            fold(batch.column(other), hashes, records, Duplicates.VALUES);
        }
        return records;
    }

    /** Hashes a column into {@code hashes}, and mixes them into one word of each record. */
    private static void fold(Vec column, long[] hashes, long[] records, int word) {
        long[] values = column.words();
        boolean bytes = column.type().isBytes();
        boolean floats = column.type() == DataType.FLOAT;
        for (int row = 0; row < hashes.length; row++) {
            long value = values[row];
            if (column.isNull(row)) {
                hashes[row] = NULL_HASH;
            } else if (bytes) {
                hashes[row] = hash(column.heap(), Vec.offset(value), Vec.length(value));
            } else {
                hashes[row] = mix(floats ? Floats.sortable(value) : value);
            }
            records[row * WORDS + word] = mix(records[row * WORDS + word] + NULL_HASH) + hashes[row];
        }
    }

    private static long hash(byte[] bytes, int from, int length) {
        long hash = mix(length + 1L);
        int at = from;
        for (; at + Long.BYTES <= from + length; at += Long.BYTES) {
            hash = mix(hash + Bytes.getLong(bytes, at));
        }
        long rest = 0;
        for (; at < from + length; at++) {
            rest = (rest << 8) | (bytes[at] & 0xff);
        }
        return mix(hash + rest);
    }
}
