package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.generated.PartEntry;
import dev.runfold.engine.storage.codec.HeapWords;
import dev.runfold.memory.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The blocks of a part in a memtable: ranges of rows in columns that are packed as in a write, and read in place. */
public final class MemoryBlocks implements Blocks {
    /** From this many rows in an average block on, statistics are kept. */
    private static final int LONG_BLOCK_ROWS = 64;
    /** A large part is seldom merged again, so keeping them pays for shorter blocks. */
    private static final int LARGE_PART_ROWS = 1 << 17;

    private static final int LARGE_PART_BLOCK_ROWS = 16;

    private static final long OBJECT_BYTES = 384;

    private final BlockBounds bounds;
    private final int[] series;
    private final int[] starts;
    private final int[] ends;
    private final HeapWords times;
    private final @Nullable MemoryColumn[] columns;
    private final MemoryColumn time;
    private final long[] zones;

    /** Takes the columns at their places in the measure. Every row is in one block. */
    public MemoryBlocks(BlockBounds blocks, @Nullable PackedColumn[] packed) {
        bounds = cutAtValueBytes(blocks, packed);
        series = bounds.series();
        starts = bounds.starts();
        ends = bounds.ends();
        times = Objects.requireNonNull(packed[Measure.TIME]).words();
        boolean keepsStatistics = times.size() / series.length
                >= (times.size() < LARGE_PART_ROWS ? LONG_BLOCK_ROWS : LARGE_PART_BLOCK_ROWS);
        columns = new MemoryColumn[packed.length];
        for (int column = 0; column < columns.length; column++) {
            PackedColumn rows = packed[column];
            columns[column] =
                    rows == null ? null : new MemoryColumn(rows, bounds, column == Measure.TIME, keepsStatistics);
        }
        time = Objects.requireNonNull(columns[Measure.TIME]);
        zones = Blocks.findZones(this);
    }

    /** These blocks as a part. Each series' times must ascend, and no row may replace another. */
    public Part toPart() {
        long first = Long.MAX_VALUE;
        long last = Long.MIN_VALUE;
        for (int at = 0; at < zones.length; at += 2) {
            first = Math.min(first, zones[at]);
            last = Math.max(last, zones[at + 1]);
        }
        long widestRow = 0;
        for (MemoryColumn column : columns) {
            widestRow += column == null ? 0 : longestValue(column.rows());
        }
        int seriesCount = 1;
        for (int block = 1; block < series.length; block++) {
            seriesCount += series[block] == series[block - 1] ? 0 : 1;
        }
        return new Part(
                PartEntry.newBuilder()
                        .setFirstTime(first)
                        .setLastTime(last)
                        .setRows(times.size())
                        .setFirstSeries(series[0])
                        .setLastSeries(series[series.length - 1])
                        .setSeries(seriesCount)
                        .setColumns(columns.length)
                        .setWidestRow(widestRow)
                        .setBytes(heapBytes())
                        .build(),
                null,
                this);
    }

    @Override
    public int count() {
        return series.length;
    }

    @Override
    public int series(int block) {
        return series[block];
    }

    @Override
    public int seek(int id, int from) {
        // Galloping, since callers mostly step to a neighbour.
        int low = from;
        int high = from;
        for (int jump = 1; high < series.length && series[high] < id; jump *= 2) {
            low = high + 1;
            high += jump;
        }
        high = Math.min(high, series.length);
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (series[middle] < id) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    @Override
    public int rows(int block) {
        return ends[block] - starts[block];
    }

    @Override
    public int firstRow(int block) {
        return starts[block];
    }

    @Override
    public long firstTime(int block) {
        return time.min(block);
    }

    @Override
    public long lastTime(int block) {
        return time.max(block);
    }

    @Override
    public int firstEndingFrom(long time, int from, int to) {
        int block = from;
        while (block < to && lastTime(block) < time) {
            block++;
        }
        return block;
    }

    @Override
    public long[] zones() {
        return zones;
    }

    @Override
    public @Nullable MemoryColumn column(int column) {
        return column < columns.length ? columns[column] : null;
    }

    /** Null where {@link #column} is. */
    public @Nullable PackedColumn packed(int column) {
        MemoryColumn found = column(column);
        return found == null ? null : found.rows();
    }

    /** The time of every row. */
    public HeapWords times() {
        return times;
    }

    private long heapBytes() {
        long bytes = OBJECT_BYTES + 3L * Integer.BYTES * series.length + (long) Long.BYTES * zones.length;
        for (MemoryColumn column : columns) {
            bytes += column == null ? Integer.BYTES : column.heapBytes();
        }
        return bytes;
    }

    private static int longestValue(PackedColumn column) {
        return column.dictionary() == null ? 0 : column.dictionary().longest();
    }

    /** Ends each block with the row at which its strings reach {@link #VALUE_BYTES}. */
    private static BlockBounds cutAtValueBytes(BlockBounds blocks, @Nullable PackedColumn[] packed) {
        List<PackedColumn> texts = new ArrayList<>();
        long widestRow = 0;
        for (PackedColumn column : packed) {
            if (column != null && column.dictionary() != null) {
                texts.add(column);
                widestRow += longestValue(column);
            }
        }
        if (widestRow * Batch.MAX_ROWS <= VALUE_BYTES) {
            return blocks;
        }
        BlockBounds.Builder cut = new BlockBounds.Builder(blocks.count());
        for (int block = 0; block < blocks.count(); block++) {
            int end = blocks.ends()[block];
            for (int from = blocks.starts()[block], to; from < end; from = to) {
                to = widestRow * (end - from) <= VALUE_BYTES ? end : endOfValueBytes(texts, from, end);
                cut.add(blocks.series()[block], from, to);
            }
        }
        return cut.build();
    }

    private static int endOfValueBytes(List<PackedColumn> texts, int from, int limit) {
        int end = from;
        for (long bytes = 0; end < limit && bytes < VALUE_BYTES; end++) {
            for (int nth = 0; nth < texts.size(); nth++) {
                bytes += texts.get(nth).length(end);
            }
        }
        return end;
    }
}
