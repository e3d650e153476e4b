package dev.runfold.engine.storage.memtable;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.codec.CountingSort;
import dev.runfold.engine.storage.codec.HeapDictionary;
import dev.runfold.engine.storage.codec.HeapWords;
import dev.runfold.engine.storage.part.MemoryBlocks;
import dev.runfold.engine.storage.part.PackedColumn;
import dev.runfold.engine.storage.part.PartSink;
import dev.runfold.engine.storage.part.PartWindows;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Unpacks runs of a memtable's parts for a flush, a window of time after another. It takes many series at a time and reads
 * one part after another, because a series at a time would touch every part for a few words, and miss the caches.
 */
final class RunWriter {
    /** About so many values of all columns are unpacked at a time. */
    private static final int CACHED_VALUES = 1 << 17;

    private static final int MIN_SLICE_ROWS = 1024;

    /** Where a part has this many rows for each value, it pays to find its values among those of the other parts. */
    private static final int REPEATED_VALUE_ROWS = 16;

    private final Measure measure;
    private final MemoryBlocks[] parts;
    private final PartSink sink;
    private final int[] stored;
    private final ColumnVector[] columns;
    /** For each column of a byte type, the dictionaries of all parts, end to end. */
    private final ColumnVector[] dictionaries;
    /** By column and part, where the part's values start in those. */
    private final int[][] firstCodes;

    private final int sliceRows;
    private final long[] words;

    RunWriter(Measure measure, MemoryBlocks[] parts, PartSink sink, Account account) {
        this.measure = measure;
        this.parts = parts;
        this.sink = sink;
        stored = measure.livePointColumns();
        columns = Batch.empty(measure.types(), account).columns();
        dictionaries = Batch.empty(measure.types(), account).columns();
        firstCodes = new int[columns.length][parts.length];
        long rows = Arrays.stream(parts).mapToLong(part -> part.times().size()).sum();
        sliceRows = Math.max(MIN_SLICE_ROWS, CACHED_VALUES / stored.length);
        words = new long[(int) Math.min(rows, Math.max(Batch.MAX_ROWS, sliceRows))];
        for (int column : stored) {
            if (columns[column].type().isBytes()) {
                joinDictionaries(column, account);
            }
        }
    }

    /** Takes runs in order of series and time. */
    void write(Runs runs, PartWindows cuts) throws IOException {
        for (Runs window : measure.changesStage() ? cut(runs, cuts) : new Runs[] {runs}) {
            for (int first = 0, end; first < window.size(); first = end) {
                end = window.endOfRows(first, sliceRows);
                write(window, first, end);
            }
            sink.cut();
        }
    }

    /** A value that repeats often gets one word in all parts, so the writer looks it up once for each block. */
    private void joinDictionaries(int column, Account account) {
        ColumnVector[] all = {dictionaries[column]};
        KeyTable repeated = new KeyTable(List.of(all[0].type()), account);
        long[] firstWords = {};
        for (int part = 0; part < parts.length; part++) {
            PackedColumn source = parts[part].packed(column);
            HeapDictionary values = source == null ? null : source.dictionary();
            firstCodes[column][part] = all[0].size();
            for (int code = 0; values != null && code < values.size(); code++) {
                all[0].append(values.copyValue(code, all[0]));
            }
            if (values != null && values.size() <= parts[part].times().size() / REPEATED_VALUE_ROWS) {
                for (int row = firstCodes[column][part]; row < all[0].size(); row++) {
                    int known = repeated.size();
                    int id = repeated.intern(all, row);
                    firstWords = account.grow(firstWords, repeated.size());
                    firstWords[id] = id == known ? all[0].word(row) : firstWords[id];
                    all[0].set(row, firstWords[id]);
                }
            }
        }
    }

    /** Each loop has a method of its own, or the JIT would compile all that this calls once for each. */
    private void write(Runs runs, int first, int end) throws IOException {
        Slice slice = new Slice(runs, first, end, parts.length);
        for (int column : stored) {
            read(column, slice);
        }
        for (int run = first, next; run < end; run = next) {
            next = runs.endOfSeries(run, end);
            sink.append(runs.series(run), columns, slice.starts[run - first], slice.starts[next - first]);
        }
    }

    /** The runs of each window. */
    private Runs[] cut(Runs runs, PartWindows cuts) {
        countBySegment(runs, cuts);
        long[] lasts = cuts.windows().stream().mapToLong(TimeRange::last).toArray();
        if (lasts.length == 1) {
            return new Runs[] {runs};
        }
        Runs[] windows = new Runs[lasts.length];
        Arrays.setAll(windows, window -> new Runs(1));
        for (int run = 0; run < runs.size(); run++) {
            HeapWords times = parts[runs.part(run)].times();
            for (int from = runs.from(run), to; from < runs.to(run); from = to) {
                int found = Arrays.binarySearch(lasts, times.get(from));
                int window = found >= 0 ? found : -found - 1;
                to = endUpTo(lasts[window], times, from, runs.to(run));
                windows[window].add(runs.series(run), runs.part(run), from, to);
            }
        }
        return windows;
    }

    private void countBySegment(Runs runs, PartWindows cuts) {
        TimeRange segment = cuts.segmentOf(parts[runs.part(0)].times().get(runs.from(0)));
        long rows = 0;
        for (int run = 0; run < runs.size(); run++) {
            HeapWords times = parts[runs.part(run)].times();
            for (int from = runs.from(run), to; from < runs.to(run); from = to) {
                long time = times.get(from);
                if (time < segment.first() || time > segment.last()) {
                    cuts.add(segment.first(), rows);
                    segment = cuts.segmentOf(time);
                    rows = 0;
                }
                to = endUpTo(segment.last(), times, from, runs.to(run));
                rows += to - from;
            }
        }
        cuts.add(segment.first(), rows);
    }

    /** The end of those of rows [from, to) that are not after a time. */
    private static int endUpTo(long time, HeapWords times, int from, int to) {
        return times.get(to - 1) <= time ? to : times.firstOver(time, from, to);
    }

    private void read(int column, Slice slice) {
        ColumnVector out = columns[column];
        LongArray target = out.reset(slice.rows());
        out.shareDictionary(dictionaries[column]);
        for (int part = 0; part < parts.length; part++) {
            PackedColumn source = parts[part].packed(column);
            if (source != null) {
                slice.decode(part, source.words(), words);
                if (source.dictionary() != null) {
                    slice.lookUp(part, source, dictionaries[column].words(), firstCodes[column][part], words);
                }
            }
        }
        target.set(0, words, 0, slice.rows());
        for (int part = 0; part < parts.length; part++) {
            PackedColumn source = parts[part].packed(column);
            if (source == null || source.nulls() != null) {
                slice.markNulls(part, source, out);
            }
        }
    }

    /** The runs from {@code first} on that are unpacked together. Each method works on those of one part. */
    private static final class Slice {
        private final Runs runs;
        private final int first;

        /** Where each run's rows go, and then their end. */
        private final int[] starts;

        private final int[] order;
        private final CountingSort byPart;

        Slice(Runs runs, int first, int end, int parts) {
            this.runs = runs;
            this.first = first;
            int[] partOfRun = new int[end - first];
            starts = new int[end - first + 1];
            for (int nth = 0; nth < partOfRun.length; nth++) {
                partOfRun[nth] = runs.part(first + nth);
                starts[nth + 1] = starts[nth] + runs.rows(first + nth);
            }
            byPart = CountingSort.of(partOfRun, parts);
            order = byPart.rows();
        }

        int rows() {
            return starts[order.length];
        }

        void decode(int part, HeapWords source, long[] out) {
            for (int i = byPart.start(part), end = byPart.end(part); i < end; i++) {
                source.decode(runs.from(first + order[i]), runs.to(first + order[i]), out, starts[order[i]]);
            }
        }

        /** Replaces the part's codes by those of the dictionary of all parts. A null's code may be any. */
        void lookUp(int part, PackedColumn source, LongArray values, int firstCode, long[] codes) {
            for (int i = byPart.start(part), end = byPart.end(part); i < end; i++) {
                int row = runs.from(first + order[i]);
                for (int at = starts[order[i]], to = starts[order[i] + 1]; at < to; at++, row++) {
                    codes[at] = source.isNull(row) ? 0 : values.get(firstCode + (int) codes[at]);
                }
            }
        }

        /** All rows are null if the part lacks the column. */
        void markNulls(int part, @Nullable PackedColumn source, ColumnVector out) {
            for (int i = byPart.start(part), end = byPart.end(part); i < end; i++) {
                int row = runs.from(first + order[i]);
                for (int at = starts[order[i]], to = starts[order[i] + 1]; at < to; at++, row++) {
                    if (source == null || source.isNull(row)) {
                        out.setNull(at);
                    }
                }
            }
        }
    }
}
