package dev.runfold.engine.storage;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.part.PartSink;
import dev.runfold.memory.Vec;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** The first {@code count} rows of a memtable, and how they become parts. */
record MemtableRows(Measure measure, Vec[] columns, int[] series, int count) {
    /** Writes the rows from {@code from} on, with no cut in time. */
    void writeWhole(int from, PartSink sink) throws IOException {
        int[] rows = bySeries(from);
        write(rows, 0, rows.length, sink);
    }

    /** Writes all rows, cut into windows. */
    void write(PartWindows cuts, PartSink sink) throws IOException {
        if (measure.indexMode()) {
            writeWhole(0, sink);
            return;
        }
        long[] times = columns[Measure.TIME].words();
        cuts.add(times, count);
        List<TimeRange> windows = cuts.windows();
        long[] lasts = windows.stream().mapToLong(TimeRange::last).toArray();
        int[] sorted = bySeries(0);
        if (lasts.length == 1) {
            write(sorted, 0, count, sink);
            return;
        }
        Partition byWindow = Partition.of(count, lasts.length, at -> {
            int found = Arrays.binarySearch(lasts, times[sorted[at]]);
            return found >= 0 ? found : -found - 1;
        });
        int[] rows = byWindow.rows();
        Arrays.setAll(rows, at -> sorted[rows[at]]);
        for (int window = 0; window < lasts.length; window++) {
            write(rows, byWindow.start(window), byWindow.end(window), sink);
            sink.cut();
        }
    }

    private int[] bySeries(int from) {
        int seriesCount = Arrays.stream(series, from, count).max().orElse(0) + 1;
        if (count - from < seriesCount / 16) {
            // A few rows among many series: counting would cost more than comparing.
            long[] pairs = new long[count - from];
            Arrays.setAll(pairs, at -> ((long) series[from + at] << 32) | (from + at));
            Arrays.sort(pairs);
            return Arrays.stream(pairs).mapToInt(pair -> (int) pair).toArray();
        }
        int[] rows =
                Partition.of(count - from, seriesCount, at -> series[from + at]).rows();
        Arrays.setAll(rows, at -> from + rows[at]);
        return rows;
    }

    private void write(int[] rows, int from, int to, PartSink sink) throws IOException {
        VersionResolver resolver = new VersionResolver(columns);
        for (int start = from, end = from; start < to; start = end) {
            int id = series[rows[start]];
            while (end < to && series[rows[end]] == id) {
                end++;
            }
            int kept = resolver.resolve(rows, start, end);
            sink.append(id, columns, rows, measure.indexMode() ? kept - 1 : start, kept);
        }
    }
}
