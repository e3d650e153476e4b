package dev.runfold.engine.storage;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.WriteBatch.PointColumn;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.PartSink;
import dev.runfold.memory.Account;
import dev.runfold.memory.Vec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Points that are in the log but in no file yet, in write order. Queries read them as parts in memory, so there is one
 * read path. Thread-safe; a reader sees whole batches.
 */
final class Memtable {
    private final Account account = Account.unlimited();
    private Measure measure;
    private Vec[] columns = {};
    private int[] series = {};
    private int rows;

    /** Has a lock of its own, so that writers need not wait while a query encodes. */
    private final List<Sealed> sealed = new ArrayList<>();

    private record Sealed(int from, int to, List<Part> parts) {}

    Memtable(Measure measure) {
        this.measure = measure;
    }

    /** Adds a batch whose series have the given ids. */
    synchronized void append(Measure current, WriteBatch batch, int[] seriesIds) {
        if (current.columns().size() > columns.length) {
            widen(current);
        }
        int total = rows + batch.points();
        series = account.grow(series, total);
        long[] seriesOfPoint = batch.seriesOfPoint().words();
        for (int point = 0; point < batch.points(); point++) {
            series[rows + point] = seriesIds[(int) seriesOfPoint[point]];
        }
        int[] stored = measure.pointColumns();
        for (int i = 0; i < stored.length; i++) {
            if (i < batch.columns().size()) {
                append(columns[stored[i]], batch.columns().get(i));
            } else {
                padWithNulls(columns[stored[i]], total);
            }
        }
        rows = total;
    }

    synchronized long bytes() {
        return account.charged();
    }

    synchronized MemtableRows rows() {
        return new MemtableRows(
                measure, Arrays.stream(columns).map(Vec::snapshot).toArray(Vec[]::new), series, rows);
    }

    /** Every row so far, as parts from the oldest to the newest. */
    List<Part> parts() {
        synchronized (sealed) {
            MemtableRows all = rows();
            int from = sealed.isEmpty() ? 0 : sealed.get(sealed.size() - 1).to();
            if (from < all.count()) {
                // Taking in older parts of like size keeps their number logarithmic.
                while (!sealed.isEmpty() && from - sealed.get(sealed.size() - 1).from() <= 2 * (all.count() - from)) {
                    from = sealed.remove(sealed.size() - 1).from();
                }
                sealed.add(new Sealed(from, all.count(), encode(all, from)));
            }
            return sealed.stream().flatMap(range -> range.parts().stream()).toList();
        }
    }

    private static List<Part> encode(MemtableRows rows, int from) {
        try (PartSink sink = new PartSink(rows.measure(), 0, null, () -> 0)) {
            rows.writeWhole(from, sink);
            return sink.finish();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void widen(Measure current) {
        int known = columns.length;
        measure = current;
        columns = Arrays.copyOf(columns, current.columns().size());
        for (int column = known; column < columns.length; column++) {
            columns[column] = new Vec(current.columns().get(column).type(), account);
            padWithNulls(columns[column], rows);
        }
    }

    private static void append(Vec target, PointColumn column) {
        Vec words = column.words();
        Vec dictionary = column.dictionary();
        if (dictionary == null) {
            target.append(words, 0, words.size());
            return;
        }
        long[] views = new long[dictionary.size()];
        for (int code = 0; code < views.length; code++) {
            long view = dictionary.word(code);
            views[code] = target.addBytes(dictionary.heap(), Vec.offset(view), Vec.length(view));
        }
        int start = target.size();
        target.resize(start + words.size());
        for (int point = 0; point < words.size(); point++) {
            if (words.isNull(point)) {
                target.setNull(start + point);
            } else {
                target.words()[start + point] = views[(int) words.word(point)];
            }
        }
    }

    private static void padWithNulls(Vec column, int size) {
        while (column.size() < size) {
            column.appendNull();
        }
    }
}
