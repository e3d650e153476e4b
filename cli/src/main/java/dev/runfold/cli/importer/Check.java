package dev.runfold.cli.importer;

import static dev.runfold.cli.importer.Duplicates.WORDS;
import static dev.runfold.cli.importer.Duplicates.mix;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import dev.runfold.memory.Vec;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/** Converts every row without storing it, and notes what must be known before the first write. */
final class Check {
    /** A tag's values are counted by the bits that their hashes set, which ranks tags well into the millions. */
    private static final int SKETCH_BITS = 1 << 21;

    private static final long NULL_HASH = 0x9e3779b97f4a7c15L;

    private final Input input;
    private final Converter converter;
    private final Progress progress;
    private final int[] seriesTags;
    private final int[] others;
    private final Map<Integer, BitSet> sketches = new HashMap<>();
    private final SeriesSpans spans = new SeriesSpans(SeriesSpans.DEFAULT_MAX_BYTES);
    private long oldestTime = Long.MAX_VALUE;
    private long oldestRow = rowId(0, 0);

    private record Keys(int chunk, Vec series, Vec times) {}

    /** Refuses the first row that does not convert. */
    Check(Input input, Converter converter, Progress progress) {
        this.input = input;
        this.converter = converter;
        this.progress = progress;
        seriesTags = converter.layout().positions(true);
        others = converter.layout().positions(false);
        for (int tag : seriesTags) {
            sketches.put(tag, new BitSet());
        }
        forEachChunk(
                "Checking",
                (chunk, batch) -> new Keys(chunk, hashRows(batch, seriesTags), batch.column(0)),
                this::note);
    }

    static int chunkOf(long rowId) {
        return (int) (rowId >>> 32) - 1;
    }

    static int rowOf(long rowId) {
        return (int) rowId;
    }

    /** Finds the rows that repeat a series and a time or, without {@code byTime}, a series. */
    Duplicates.Found duplicates(boolean byTime) {
        if (byTime && !spans.mayRepeat()) {
            return Duplicates.Found.NOTHING;
        }
        try (Duplicates duplicates = new Duplicates(Duplicates.DEFAULT_TABLE_KEYS)) {
            forEachChunk(
                    "Finding duplicates",
                    (chunk, batch) -> records(chunk, batch, byTime),
                    records -> duplicates.add(records, records.length));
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

    /** Converts the chunks and does {@code work} on other threads, and takes its results in order. */
    private <T> void forEachChunk(String step, BiFunction<Integer, Batch, T> work, Consumer<T> results) {
        progress.startRows(step, input.rows());
        try (Workers<T> workers = new Workers<>(Workers.THREADS + 1, results)) {
            for (int chunk = 0; chunk < input.chunks().size(); chunk++) {
                int index = chunk;
                workers.submit(() -> work.apply(index, converter.convert(input.chunk(index))));
                progress.advance(input.chunks().get(chunk).rows());
            }
            workers.finish();
        }
    }

    private void note(Keys keys) {
        spans.add(keys.series(), keys.times());
        for (int row = 0; row < keys.times().size(); row++) {
            if (keys.times().word(row) < oldestTime) {
                oldestTime = keys.times().word(row);
                oldestRow = rowId(keys.chunk(), row);
            }
        }
    }

    private long[] records(int chunk, Batch batch, boolean byTime) {
        Vec series = hashRows(batch, seriesTags);
        Vec values = hashRows(batch, others);
        long[] records = new long[batch.rows() * WORDS];
        for (int row = 0; row < batch.rows(); row++) {
            records[row * WORDS + Duplicates.SERIES] = series.word(row);
            records[row * WORDS + Duplicates.TIME] = byTime ? batch.column(0).word(row) : 0;
            records[row * WORDS + Duplicates.VALUES] = values.word(row);
            records[row * WORDS + Duplicates.ROW] = rowId(chunk, row);
        }
        return records;
    }

    /** One hash for each row of some columns. The values of those that have a sketch are counted on the way. */
    private Vec hashRows(Batch batch, int[] columns) {
        Vec combined = new Vec(DataType.INT, Account.unlimited());
        combined.resize(batch.rows());
        long[] words = combined.words();
        long[] hashes = new long[batch.rows()];
        for (int column : columns) {
            hashValues(batch.column(column), hashes);
            for (int row = 0; row < hashes.length; row++) {
                words[row] = mix(words[row] + NULL_HASH) + hashes[row];
            }
            BitSet sketch = sketches.get(column);
            if (sketch != null) {
                count(hashes, sketch);
            }
        }
        return combined;
    }

    private static void count(long[] hashes, BitSet sketch) {
        synchronized (sketch) {
            for (long hash : hashes) {
                sketch.set((int) hash & (SKETCH_BITS - 1));
            }
        }
    }

    private static void hashValues(Vec column, long[] hashes) {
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
