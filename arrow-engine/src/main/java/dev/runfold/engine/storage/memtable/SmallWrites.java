package dev.runfold.engine.storage.memtable;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureKind;
import dev.runfold.engine.storage.codec.FixedWidthArray;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.write.PointColumn;
import dev.runfold.engine.storage.write.WriteBatch;
import java.util.Arrays;
import java.util.BitSet;

/**
 * A memtable's newest writes, where those have a few rows of numbers each. They are kept row by row until there are enough
 * for a part, since making and merging parts would cost far more than such a write. Immutable: a later one shares the
 * array, and uses only its free end.
 */
final class SmallWrites {
    private static final int MAX_WORDS = 1 << 13;
    private static final int MAX_WORDS_OF_WRITE = MAX_WORDS / 8;
    private static final int MAX_COLUMNS = Integer.SIZE;
    private static final long OBJECT_BYTES = 256;

    /** The words in use by the newest that shares it, and then each row: its series and a bit for each null, and its columns. */
    private final long[] words;

    private final int end;
    private final int columns;

    private SmallWrites(long[] words, int end, int columns) {
        this.words = words;
        this.end = end;
        this.columns = columns;
    }

    static boolean takes(WriteBatch batch) {
        int count = batch.columns().length;
        return batch.dictionaries().length == 0
                && count <= MAX_COLUMNS
                && batch.points() <= MAX_WORDS_OF_WRITE / (count + 1);
    }

    /** An empty list of writes, for batches with this one's columns. */
    static SmallWrites like(WriteBatch batch) {
        return new SmallWrites(new long[] {1}, 1, batch.columns().length);
    }

    boolean isLike(WriteBatch batch) {
        return batch.columns().length == columns;
    }

    boolean isFull() {
        return end > MAX_WORDS - MAX_WORDS_OF_WRITE;
    }

    long bytes() {
        return OBJECT_BYTES + (long) Long.BYTES * words.length;
    }

    /** One thread at a time. */
    SmallWrites with(WriteBatch batch, int[] ids) {
        int width = columns + 1;
        int points = batch.points();
        int newEnd = end + points * width;
        long[] out = words[0] == end && newEnd <= words.length
                ? words
                : Arrays.copyOf(words, Math.min(MAX_WORDS, Math.max(newEnd, 2 * end)));
        for (int nth = 0, point = 0; nth < ids.length; nth++) {
            for (; point < batch.ends()[nth]; point++) {
                out[end + point * width] = (long) ids[nth] << Integer.SIZE;
            }
        }
        for (int place = 0; place < columns; place++) {
            PointColumn column = batch.columns()[place];
            BitSet nulls = column.nulls();
            for (int point = 0, at = end; point < points; point++, at += width) {
                out[at + 1 + place] = FixedWidthArray.get(column.words(), point);
                out[at] |= nulls != null && nulls.get(point) ? 1L << place : 0;
            }
        }
        out[0] = newEnd;
        return new SmallWrites(out, newEnd, columns);
    }

    Part toPart(Measure measure, MeasureKind kind) {
        int width = columns + 1;
        int rows = (end - 1) / width;
        int[] series = new int[rows];
        Arrays.setAll(series, row -> (int) (words[1 + row * width] >>> Integer.SIZE));
        int[] order = WriteParts.stableOrder(series);
        int[] ids = new int[rows];
        int[] ends = new int[rows];
        int count = 0;
        for (int at = 0; at < rows; at++) {
            if (count == 0 || ids[count - 1] != series[order[at]]) {
                ids[count++] = series[order[at]];
            }
            ends[count - 1] = at + 1;
        }
        PointColumn[] packed = new PointColumn[columns];
        long[] values = new long[rows];
        for (int place = 0; place < columns; place++) {
            BitSet nulls = new BitSet(0);
            for (int at = 0; at < rows; at++) {
                int start = 1 + order[at] * width;
                values[at] = words[start + 1 + place];
                if ((words[start] & (1L << place)) != 0) {
                    nulls.set(at);
                }
            }
            packed[place] = new PointColumn(FixedWidthArray.encode(values, rows), nulls.isEmpty() ? null : nulls);
        }
        return WriteParts.of(
                measure, kind, Arrays.copyOf(ids, count), Arrays.copyOf(ends, count), packed, new byte[0][]);
    }
}
