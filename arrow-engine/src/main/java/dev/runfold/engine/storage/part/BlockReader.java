package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.ChunkDecoder;
import dev.runfold.engine.storage.codec.Strides;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.WordMemo;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decodes some rows of one block, or of neighbours in one pack, a column at a time. Reused from block to block. */
public final class BlockReader {
    private static final int FEW_VALUES = 1024;
    /** For blocks that share no chunk. */
    private final OpenChunk times;

    private final OpenChunk values;
    private final Account account;
    private final Kernels kernels;
    private final ColumnCursors cursors;
    private final WordMemo codes = new WordMemo();

    /** The column whose dictionary codes {@link #codes} maps to those of the vector that was last appended to. */
    private @Nullable PartColumn dictionary;

    private @Nullable Blocks part;
    private int block;
    private int endBlock;

    /** Rows are counted from the start of the blocks' chunks. */
    private int from;

    private int to;

    private long timeBytes;
    private long valueBytes;
    private int[] fetchedCodes = {};
    private int[] ownCodes = {};

    /** Keeps the compiler from dropping the reads that only bring values into the caches. */
    @SuppressWarnings("UnusedVariable")
    private long fetched;

    public BlockReader(Account account, Kernels kernels) {
        this.account = account;
        this.kernels = kernels;
        times = new OpenChunk(account, kernels);
        values = new OpenChunk(account, kernels);
        cursors = new ColumnCursors(account, kernels);
    }

    /** Says that the next blocks come from so many parts in turn, and not from one after another. */
    public void readSideBySide(int parts) {
        cursors.begin(parts);
    }

    /** Moves to the rows from {@code first} to {@code last} of a block that overlaps them, and counts them. */
    public int open(Blocks blocks, int number, long first, long last) {
        int start = blocks.firstRow(number);
        int end = start + blocks.rows(number);
        moveTo(blocks, number, number + 1, start, end);
        from = first <= blocks.firstTime(number) ? start : firstOver(first - 1, start, end);
        to = last >= blocks.lastTime(number) ? end : firstOver(last, start, end);
        return to - from;
    }

    /** Moves to rows [fromRow, toRow) of the chunks that blocks [first, end) share. Each block has some of those. */
    public void moveTo(Blocks blocks, int first, int end, int fromRow, int toRow) {
        if (part != blocks) {
            part = blocks;
        }
        block = first;
        endBlock = end;
        from = fromRow;
        to = toRow;
    }

    /** The times of a block's chunk, until other times are read; null unless they are stored as strides. */
    public @Nullable Strides strides(Blocks blocks, int number) {
        moveTo(blocks, number, number + 1, 0, 0);
        return blocks instanceof MemoryBlocks || blocks.firstTime(number) == blocks.lastTime(number)
                ? null
                : times().strides();
    }

    /** How many of the block's rows lie before the range. */
    public int rowsBefore() {
        return from - blocks().firstRow(block);
    }

    /** The time of the block's row after the range, or the largest time. */
    public long timeAfter() {
        return to < blocks().firstRow(block) + blocks().rows(block) ? time(to) : Long.MAX_VALUE;
    }

    /** The time of the block's row before the range, or the smallest time. */
    public long timeBefore() {
        return from > blocks().firstRow(block) ? time(from - 1) : Long.MIN_VALUE;
    }

    /** The stored bytes of the time chunks opened since the counts were reset. */
    public long timeBytes() {
        return timeBytes;
    }

    /** The same for all other columns. */
    public long valueBytes() {
        return valueBytes + cursors.pageBytes();
    }

    public void resetCounts() {
        timeBytes = 0;
        valueBytes = -cursors.pageBytes();
    }

    /** Makes {@code out} the range's values of a column that is no series tag. */
    public void read(int column, ColumnVector out) {
        out.clear();
        append(column, out, null, 0);
    }

    /**
     * Appends them instead; true if that took a chunk. A vector is filled, from empty, before the next is begun. With
     * {@code wanted}, whose first {@code wantedCount} rows of {@code out} ascend, text in other rows may be left empty.
     */
    public boolean append(int column, ColumnVector out, int @Nullable [] wanted, int wantedCount) {
        PartColumn headers = blocks().column(column);
        int start = out.size();
        if (headers instanceof MemoryColumn inPlace) {
            inPlace.rows().decode(from, to, out);
        } else if (headers == null || !appendChunk((ColumnHeaders) headers, out)) {
            for (int at = block, row = from; at < endBlock; at++) {
                int end = at + 1 < endBlock ? blocks().firstRow(at + 1) : to;
                appendLast(headers, at, end - row, out);
                row = end;
            }
            return false;
        }
        if (out.type().isBytes()) {
            useDictionary(headers, out);
            if (hasFewValues(headers, Math.min(out.size() - start, wanted == null ? FEW_VALUES : wantedCount))) {
                lookUpFew(headers, start, out);
            } else if (wanted == null) {
                lookUp(headers, start, out);
            } else {
                lookUp(headers, start, out, wanted, wantedCount);
            }
        }
        return true;
    }

    /**
     * Decodes the range's words, or the part's codes, of a column to {@code out} from {@code at} on, with {@code nullWord} for a null, and
     * may overwrite one SIMD vector after them. True if that took a chunk.
     */
    public boolean decode(int column, long nullWord, long[] out, int at) {
        if (blocks().column(column) instanceof MemoryColumn inPlace) {
            inPlace.rows().decode(from, to, nullWord, out, at);
            return true;
        }
        ColumnHeaders headers = Objects.requireNonNull(storedBlocks().column(column));
        ChunkDecoder chunk = chunkOfRange(headers);
        if (chunk != null) {
            chunk.decode(from, to, nullWord, out, at);
            return true;
        }
        for (int number = block, row = from; number < endBlock; number++) {
            int end = number + 1 < endBlock ? blocks().firstRow(number + 1) : to;
            Arrays.fill(
                    out, at + row - from, at + end - from, headers.nulls(number) > 0 ? nullWord : headers.last(number));
            row = end;
        }
        return false;
    }

    /** Appends copies of the value of a block's last point, from its header; nulls if the block has any. */
    public void appendLast(@Nullable PartColumn headers, int number, int count, ColumnVector out) {
        int start = out.extend(count);
        long word = 0;
        if (headers == null || headers.nulls(number) > 0) {
            out.validity().fill(start, start + count, true);
        } else if (out.type().isBytes()) {
            useDictionary(headers, out);
            word = ownCode(headers, headers.last(number), out);
        } else {
            word = headers.last(number);
        }
        out.words().fill(start, start + count, word);
    }

    /** Makes {@code out} the values that some of a part's codes stand for. */
    public void readValues(PartColumn headers, int[] partCodes, int count, ColumnVector out) {
        if (headers instanceof ColumnHeaders stored && followEachOther(partCodes, count)) {
            stored.text().copyAll(partCodes[0], count, out);
            return;
        }
        LongArray words = out.reset(count);
        fetch(headers, partCodes, count);
        for (int i = 0; i < count; i++) {
            words.set(i, copyValue(headers, partCodes[i], out));
        }
    }

    private static boolean followEachOther(int[] partCodes, int count) {
        int differences = 0;
        for (int i = 1; i < count; i++) {
            differences |= partCodes[i] - partCodes[i - 1] - 1;
        }
        return count > 0 && partCodes[0] >= 0 && differences == 0;
    }

    /** Appends the range from its chunk; false if the column is constant in each block, and so may have none. */
    private boolean appendChunk(ColumnHeaders headers, ColumnVector out) {
        ChunkDecoder chunk = chunkOfRange(headers);
        if (chunk != null) {
            chunk.decode(from, to, out);
        }
        return chunk != null;
    }

    private @Nullable ChunkDecoder chunkOfRange(ColumnHeaders headers) {
        for (int at = block; at < endBlock; at++) {
            if (headers.varies(at)) {
                return openChunk(headers, at);
            }
        }
        return null;
    }

    /** Replaces the part's codes by the vector's own, copying only the values that are used, and mostly once. */
    private void lookUp(PartColumn headers, int start, ColumnVector out) {
        LongArray words = out.words();
        if (isLarge(headers)) {
            fetchedCodes = account.grow(fetchedCodes, out.size() - start);
            for (int row = start; row < out.size(); row++) {
                fetchedCodes[row - start] = (int) words.get(row);
            }
            fetch(headers, fetchedCodes, out.size() - start);
        }
        for (int row = start; row < out.size(); row++) {
            if (!out.isNull(row)) {
                words.set(row, ownCode(headers, words.get(row), out));
            }
        }
    }

    private void lookUp(PartColumn headers, int start, ColumnVector out, int[] wanted, int count) {
        LongArray words = out.words();
        int found = Arrays.binarySearch(wanted, 0, count, start);
        int end = start;
        for (int i = found >= 0 ? found : -found - 1; i < count && wanted[i] < out.size(); i++) {
            int row = wanted[i];
            words.fill(end, row, 0);
            words.set(row, out.isNull(row) ? 0 : ownCode(headers, words.get(row), out));
            end = row + 1;
        }
        words.fill(end, out.size(), 0);
    }

    private static boolean hasFewValues(PartColumn headers, int rows) {
        return headers.dictionarySize() > 0
                && headers.maxValues() == headers.dictionarySize()
                && headers.dictionarySize() <= Math.min(FEW_VALUES, rows);
    }

    /** As {@link #lookUp}, through an array by code. */
    private void lookUpFew(PartColumn headers, int start, ColumnVector out) {
        ownCodes = account.grow(ownCodes, headers.dictionarySize());
        int[] known = ownCodes;
        Arrays.fill(known, 0, headers.dictionarySize(), -1);
        int count = out.size() - start;
        long[] words = kernels.window(count);
        out.words().get(start, words, 0, count);
        for (int row = translate(words, 0, count, known); row < count; row = translate(words, row, count, known)) {
            known[(int) words[row]] = (int) ownCode(headers, words[row], out);
        }
        if (out.hasNulls()) {
            out.validity().fillNulls(start, count, words, 0);
        }
        out.words().set(start, words, 0, count);
    }

    /** Replaces codes as far as the first that is not known, and returns its row. */
    private static int translate(long[] words, int from, int to, int[] known) {
        for (int row = from; row < to; row++) {
            int own = known[(int) words[row]];
            if (own < 0) {
                return row;
            }
            words[row] = own;
        }
        return to;
    }

    private static boolean isLarge(PartColumn headers) {
        return headers.dictionarySize() > KeyTable.CACHED_KEYS;
    }

    private void fetch(PartColumn headers, int[] partCodes, int count) {
        if (isLarge(headers) && headers instanceof ColumnHeaders stored) {
            fetched = stored.text().fetch(partCodes, count);
        }
    }

    private void useDictionary(PartColumn headers, ColumnVector out) {
        if (headers != dictionary || out.dataSize() == 0) {
            dictionary = headers;
            codes.clear();
        }
    }

    private long ownCode(PartColumn headers, long code, ColumnVector out) {
        int slot = WordMemo.slot(code);
        return codes.has(slot, code) ? codes.get(slot) : codes.put(slot, code, copyValue(headers, (int) code, out));
    }

    private long copyValue(PartColumn headers, int code, ColumnVector out) {
        return headers instanceof MemoryColumn inPlace
                ? inPlace.copyValue(code, out)
                : cursors.copyValue((ColumnHeaders) headers, code, out);
    }

    private long time(int row) {
        return part instanceof MemoryBlocks inPlace ? inPlace.times().get(row) : times().get(row);
    }

    private int firstOver(long time, int start, int end) {
        return part instanceof MemoryBlocks inPlace
                ? inPlace.times().firstOver(time, start, end)
                : times().firstOver(time, start, end);
    }

    private ChunkDecoder times() {
        return openChunk(Objects.requireNonNull(storedBlocks().column(Measure.TIME)), block);
    }

    /** The chunk of a block in which the column varies. */
    private ChunkDecoder openChunk(ColumnHeaders headers, int number) {
        StoredBlocks blocks = storedBlocks();
        boolean isTime = headers.column() == Measure.TIME;
        int at = headers.chunk(blocks.pack(number));
        OpenChunk chunk = isTime ? times : values;
        if (!chunk.isAt(blocks, at)) {
            int rows = blocks.chunkRows(number);
            chunk = rows == blocks.rows(number) ? chunk : cursors.chunk(headers);
            int bytes = chunk.isAt(blocks, at) ? 0 : chunk.open(blocks, at, rows);
            timeBytes += isTime ? bytes : 0;
            valueBytes += isTime ? 0 : bytes;
        }
        return chunk.decoder;
    }

    private StoredBlocks storedBlocks() {
        return (StoredBlocks) blocks();
    }

    private Blocks blocks() {
        return Objects.requireNonNull(part);
    }
}
