package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.generated.PartEntry;
import dev.runfold.engine.storage.codec.ChunkEncoder;
import dev.runfold.engine.storage.codec.FixedWidthArray;
import dev.runfold.engine.storage.codec.PackedArray;
import dev.runfold.engine.storage.codec.Words;
import dev.runfold.engine.storage.file.PagedOutput;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Writes one part, from points in order of series and time. A block is up to 8,192 points of one series. A pack has one
 * chunk for each column, and is either one block or some neighbours of up to 64 points each. The part is a {@link
 * PagedOutput}, and every array below is a {@link PackedArray}.
 *
 * <pre>
 * chunks       of all but series tags and dropped columns, as {@link ChunkEncoder} writes them, in runs of one column;
 *              between the runs, pages of text as {@link TextPageEncoder} writes them
 * each column  its dictionary's values, end to end, and zeros up to a whole word; its index's groups; then its section:
 *                for each block: 1 unless the column is constant there, nulls, min and max (empty for a byte type), the
 *                  last point's word (empty for the time), sum, and the sum's high half (empty without a sum)
 *                for each pack: the chunk's position in words (empty without any chunk)
 *                a word, with bit 0 set for a byte type and bit 1 for an indexed tag
 *                for a byte type: the bounds of the dictionary's values, by code; and for each page the number of
 *                  values up to its end, its position in words, and its words
 *                for an indexed tag: what {@link BlockIndexWriter} says
 * root         for each block: its series, its rows, the rows before it in its pack, and the number of its pack
 *              for each pack: its rows
 *              for each column: its section's start and end (0 for a series tag or a dropped column)
 * </pre>
 *
 * Format version 2 has {@link FixedWidthArray}s, and numbers no packs. A section starts with each block's chunk position,
 * or 0, and after the sums has only the dictionary's bounds and {@link SeriesPostings}. The root has, in place of the
 * packs, the rows after each block in its pack.
 */
final class PartWriter {

    /** Enough to spread the cost of opening a chunk, and few enough to open for one block. */
    private static final int PACK_ROWS = 1024;

    private static final int MAX_PACKED_BLOCK_ROWS = 64;

    private static final int PART_BYTES = 512 << 20;
    /** This limit and those below bound the writer's memory. */
    private static final int DICTIONARY_BYTES = 32 << 20;

    private static final int INDEX_ENTRIES = 1 << 21;
    private static final int WINDOW_BYTES = 16 << 20;
    private static final int ALL_WINDOWS_BYTES = 32 << 20;

    /** A header takes up to about 150 bytes of heap until the part ends, and flushes and a merge write at the same time. */
    private static final long HEADERS = Math.min(1 << 19, Runtime.getRuntime().maxMemory() >> 11);

    private static final int UNWRITTEN_WORDS = 1 << 18;

    private final Measure measure;

    private final PagedOutput out;
    private final int[] stored;
    private final int[] storedBytes;
    private final ColumnWriter[] writers;
    private final Words blockSeries = new Words();
    private final Words blockRows = new Words();
    private final Words rowsBefore = new Words();
    private final Words blockPacks = new Words();
    private final Words rowsOfPacks = new Words();
    private int packRows;
    private int series = -1;
    private int seriesCount;
    private int openRows;
    private long openBytes;
    private long rows;
    private long firstTime = TimeRange.NONE.first();
    private long lastTime = TimeRange.NONE.last();

    PartWriter(Measure measure, ChunkEncoder encoder, PagedOutput out, Account account) {
        this.measure = measure;

        this.out = out;
        stored = measure.livePointColumns();
        storedBytes = IntStream.of(stored)
                .filter(column -> measure.columns().get(column).type().isBytes())
                .toArray();
        int windowBytes = Math.min(WINDOW_BYTES, ALL_WINDOWS_BYTES / Math.max(1, storedBytes.length));
        writers = IntStream.of(stored)
                .mapToObj(column -> new ColumnWriter(
                        measure.columns().get(column),
                        UNWRITTEN_WORDS / stored.length,
                        windowBytes,
                        encoder,
                        out,
                        account))
                .toArray(ColumnWriter[]::new);
    }

    /** Appends as many of rows [from, to) as the open block takes, and returns where it stopped. */
    int append(int id, ColumnVector[] columns, int from, int to) throws IOException {
        if (id != series || openRows == Batch.MAX_ROWS || openBytes >= Blocks.VALUE_BYTES) {
            endBlock();
            seriesCount += id == series ? 0 : 1;
            series = id;
        }
        int end = fitValueBytes(columns, from, Math.min(to, from + Batch.MAX_ROWS - openRows));
        for (int i = 0; i < stored.length; i++) {
            writers[i].append(columns[stored[i]], from, end);
        }
        firstTime = Math.min(firstTime, columns[Measure.TIME].word(from));
        lastTime = Math.max(lastTime, columns[Measure.TIME].word(end - 1));
        openRows += end - from;
        rows += end - from;
        return end;
    }

    boolean isFull() {
        long dictionaryBytes = 0;
        long indexEntries = 0;
        for (ColumnWriter writer : writers) {
            dictionaryBytes += writer.dictionaryBytes();
            indexEntries += writer.indexEntries();
        }
        return out.position() >= PART_BYTES
                || (long) blockRows.size() * stored.length >= HEADERS
                || dictionaryBytes >= DICTIONARY_BYTES
                || indexEntries >= INDEX_ENTRIES;
    }

    /** Writes all that is left, and returns the position of the root. */
    int finish() throws IOException {
        endBlock();
        endPack();
        for (ColumnWriter writer : writers) {
            writer.flush();
        }
        Words sections = new Words();
        sections.addZeros(2 * measure.columns().size());
        for (int i = 0; i < stored.length; i++) {
            sections.array()[2 * stored[i]] = writers[i].finish();
            sections.array()[2 * stored[i] + 1] = out.position();
        }
        int root = out.position();
        Words arrays = new Words();
        for (Words array : List.of(blockSeries, blockRows, rowsBefore, blockPacks, rowsOfPacks, sections)) {
            PackedArray.encode(array, PackedArray.Content.INTEGERS, arrays);
        }
        out.write(arrays.array(), arrays.size());
        return root;
    }

    /** What the manifest says of the finished part, but for its sequence and place. */
    PartEntry.Builder entry() {
        return PartEntry.newBuilder()
                .setFirstTime(firstTime)
                .setLastTime(lastTime)
                .setRows(rows)
                .setFirstSeries((int) blockSeries.array()[0])
                .setLastSeries(series)
                .setSeries(seriesCount)
                .setColumns(measure.columns().size())
                .setDroppedColumns(measure.droppedColumns().length)
                .setWidestRow(Arrays.stream(writers)
                        .mapToLong(ColumnWriter::longestValue)
                        .sum());
    }

    /** Counts the bytes of rows [from, to) up to the one that fills the block, and returns the end of those. */
    private int fitValueBytes(ColumnVector[] columns, int from, int to) {
        long bytes = valueBytes(columns, from, to);
        if (openBytes + bytes < Blocks.VALUE_BYTES) {
            openBytes += bytes;
            return to;
        }
        int end = from;
        for (; openBytes < Blocks.VALUE_BYTES; end++) {
            openBytes += valueBytes(columns, end, end + 1);
        }
        return end;
    }

    private long valueBytes(ColumnVector[] columns, int from, int to) {
        long bytes = 0;
        for (int column : storedBytes) {
            for (int row = from; row < to; row++) {
                bytes += columns[column].length(row);
            }
        }
        return bytes;
    }

    private void endBlock() throws IOException {
        if (openRows == 0) {
            return;
        }
        boolean alone = openRows > MAX_PACKED_BLOCK_ROWS;
        if (alone || packRows + openRows > PACK_ROWS) {
            endPack();
        }
        blockSeries.add(series);
        blockRows.add(openRows);
        rowsBefore.add(packRows);
        blockPacks.add(rowsOfPacks.size());
        for (ColumnWriter writer : writers) {
            writer.endBlock(alone);
        }
        if (alone) {
            rowsOfPacks.add(openRows);
        } else {
            packRows += openRows;
        }
        openRows = 0;
        openBytes = 0;
    }

    private void endPack() throws IOException {
        if (packRows > 0) {
            rowsOfPacks.add(packRows);
            for (ColumnWriter writer : writers) {
                writer.endPack();
            }
            packRows = 0;
        }
    }
}
