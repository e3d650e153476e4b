package dev.runfold.engine.storage;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.part.PartSink;
import dev.runfold.memory.Vec;
import java.io.IOException;
import java.util.Arrays;

/** The first {@code count} rows of a memtable, and how they become parts. */
record MemtableRows(Measure measure, Vec[] columns, int[] series, int count) {
    /** With this many times more series than rows, counting them costs more than comparing. */
    private static final int SPARSE_SERIES = 16;

    /** Writes the rows from {@code from} on, with no cut in time. */
    void writeWhole(int from, PartSink sink) throws IOException {
        int[] rows = new int[count - from];
        for (int row = from; row < count; row++) {
            rows[row - from] = row;
        }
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
        long[] lasts = cuts.windows().stream().mapToLong(TimeRange::last).toArray();
        int[] windowOfRow = new int[count];
        for (int row = 0; row < count && lasts.length > 1; row++) {
            int found = Arrays.binarySearch(lasts, times[row]);
            windowOfRow[row] = found >= 0 ? found : -found - 1;
        }
        Partition byWindow = Partition.of(windowOfRow, 0, count, lasts.length);
        for (int window = 0; window < lasts.length; window++) {
            write(byWindow.rows(), byWindow.start(window), byWindow.end(window), sink);
            sink.cut();
        }
    }

    /** Writes {@code rows[from..to)}, which ascend. */
    private void write(int[] rows, int from, int to, PartSink sink) throws IOException {
        int[] ids = new int[to - from];
        int greatest = 0;
        for (int i = 0; i < ids.length; i++) {
            ids[i] = series[rows[from + i]];
            greatest = Math.max(greatest, ids[i]);
        }
        int[] sorted = ids.length < greatest / SPARSE_SERIES
                ? compareSort(ids)
                : Partition.of(ids, 0, ids.length, greatest + 1).rows();
        VersionResolver resolver = new VersionResolver(columns);
        for (int start = 0, end = 0; start < sorted.length; start = end) {
            int id = ids[sorted[start]];
            for (; end < sorted.length && ids[sorted[end]] == id; end++) {
                sorted[end] = rows[from + sorted[end]];
            }
            int kept = resolver.resolve(sorted, start, end);
            sink.append(id, columns, sorted, measure.indexMode() ? kept - 1 : start, kept);
        }
    }

    /** The places of {@code ids} in stable order. */
    private static int[] compareSort(int[] ids) {
        long[] pairs = new long[ids.length];
        Arrays.setAll(pairs, at -> ((long) ids[at] << 32) | at);
        Arrays.sort(pairs);
        return Arrays.stream(pairs).mapToInt(pair -> (int) pair).toArray();
    }
}
