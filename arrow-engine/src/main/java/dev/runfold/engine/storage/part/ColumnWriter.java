package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.storage.codec.ChunkEncoder;
import dev.runfold.engine.storage.codec.FixedWidthArray;
import dev.runfold.engine.storage.codec.Words;
import dev.runfold.engine.storage.file.PagedOutput;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.Vec;
import dev.runfold.memory.WordMemo;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes one column of a part: its chunks as they come, and its dictionary, index and headers at the end. */
final class ColumnWriter {
    private final DataType type;
    private final boolean isTime;
    private final int spillWords;
    /** The open block's words; for a byte type, dictionary codes. */
    private final Vec block;

    /** The words of the short blocks that will share the next chunk. */
    private final Vec pack;

    private boolean packVaries;

    private final Vec[] gathered;
    private final KeyTable dictionary;
    private final WordMemo codes = new WordMemo();
    private final @Nullable PostingsWriter postings;
    private final Words unwritten = new Words();
    private int firstUnwrittenBlock;
    private final Words chunks = new Words();
    private final Words nulls = new Words();
    private final Words mins = new Words();
    private final Words maxes = new Words();
    private final Words lasts = new Words();
    private final Words sums = new Words();
    private final Words sumHighs = new Words();

    ColumnWriter(Column column, int spillWords, Account account) {
        this.spillWords = spillWords;
        type = column.type();
        isTime = column.kind() == Column.Kind.TIME;
        block = new Vec(type.isBytes() ? DataType.INT : type, account);
        gathered = new Vec[] {new Vec(type, account)};
        pack = new Vec(block.type(), account);
        dictionary = new KeyTable(List.of(type), account);
        postings = column.indexed() ? new PostingsWriter() : null;
    }

    void append(int series, Vec source, int[] rows, int from, int to) {
        if (type.isBytes() || postings != null) {
            gathered[0].gather(source, rows, from, to);
        }
        if (postings != null) {
            postings.add(series, gathered[0]);
        }
        if (!type.isBytes()) {
            block.append(source, rows, from, to);
            return;
        }
        codes.clear();
        int start = block.size();
        block.resize(start + to - from);
        long[] target = block.words();
        for (int row = 0; row < to - from; row++) {
            long view = gathered[0].word(row);
            int slot = WordMemo.slot(view);
            if (gathered[0].isNull(row)) {
                block.setNull(start + row);
            } else {
                target[start + row] = codes.has(slot, view)
                        ? codes.get(slot)
                        : codes.put(slot, view, dictionary.intern(gathered, row));
            }
        }
    }

    /** {@code alone} says that the block has a chunk of its own; no pack is then open. */
    void endBlock(boolean alone, ChunkEncoder encoder, PagedOutput out) throws IOException {
        int nullRows = addStatistics();
        boolean constant = nullRows == block.size() || (nullRows == 0 && isConstant());
        // One more than the position among the unwritten words, until they have a place in the file.
        chunks.add(constant ? 0 : unwritten.size() + 1L);
        packVaries |= !constant;
        if (alone) {
            writeChunk(block, encoder, out);
        } else {
            pack.append(block, 0, block.size());
        }
        block.clear();
    }

    void endPack(ChunkEncoder encoder, PagedOutput out) throws IOException {
        writeChunk(pack, encoder, out);
        pack.clear();
    }

    private void writeChunk(Vec rows, ChunkEncoder encoder, PagedOutput out) throws IOException {
        if (packVaries) {
            encoder.encode(rows, rows.hasNulls(), unwritten);
            packVaries = false;
        }
        if (unwritten.size() >= spillWords) {
            spill(out);
        }
    }

    /** Chunks are written in batches so that a scan of one column reads the file in long stretches. */
    void spill(PagedOutput out) throws IOException {
        long shift = out.position() / Long.BYTES - 1L;
        for (; firstUnwrittenBlock < chunks.size(); firstUnwrittenBlock++) {
            if (chunks.array()[firstUnwrittenBlock] != 0) {
                chunks.array()[firstUnwrittenBlock] += shift;
            }
        }
        out.write(unwritten.array(), unwritten.size());
        unwritten.clear();
    }

    /** The heap that grows with the part, other than headers. */
    long dictionaryBytes() {
        return dictionary.keys()[0].heapSize() + 24L * dictionary.size() + (postings == null ? 0 : postings.bytes());
    }

    /** The bytes of the dictionary's longest value. */
    long longestValue() {
        Vec values = dictionary.keys()[0];
        return Arrays.stream(values.words(), 0, values.size())
                .map(Vec::length)
                .max()
                .orElse(0);
    }

    /** Writes all that is not a chunk, and returns where the column's section starts. */
    int finish(PagedOutput out) throws IOException {
        Words valueBounds = new Words();
        Vec values = dictionary.keys()[0];
        valueBounds.add(out.position());
        for (int code = 0; code < values.size(); code++) {
            out.write(values.heap(), Vec.offset(values.word(code)), Vec.length(values.word(code)));
            valueBounds.add(out.position());
        }
        Words postingHashes = new Words();
        Words postingBounds = new Words();
        if (postings != null) {
            postings.write(out, postingHashes, postingBounds);
        }
        int start = out.position();
        for (Words array :
                List.of(chunks, nulls, mins, maxes, lasts, sums, sumHighs, valueBounds, postingHashes, postingBounds)) {
            out.write(FixedWidthArray.encode(array.array(), array.size()));
        }
        return start;
    }

    /** Adds the open block's header, and returns its number of nulls. */
    private int addStatistics() {
        long[] words = block.words();
        boolean floats = type == DataType.FLOAT;
        long min = Long.MAX_VALUE;
        long max = Long.MIN_VALUE;
        int nullRows = 0;
        for (int row = 0; row < block.size(); row++) {
            if (block.isNull(row)) {
                nullRows++;
            } else {
                long word = floats ? Floats.sortable(words[row]) : words[row];
                min = Math.min(min, word);
                max = Math.max(max, word);
            }
        }
        nulls.add(nullRows);
        mins.add(min > max ? 0 : min);
        maxes.add(min > max ? 0 : max);
        if (!isTime) {
            lasts.add(words[block.size() - 1]);
        }
        if (floats) {
            addFloatSum(words);
        } else if (type == DataType.INT) {
            addIntSum(words);
        }
        return nullRows;
    }

    private void addFloatSum(long[] words) {
        double sum = 0;
        for (int row = 0; row < block.size(); row++) {
            sum += Double.longBitsToDouble(words[row]);
        }
        sums.add(Double.doubleToLongBits(sum));
    }

    private void addIntSum(long[] words) {
        long lowHalves = 0;
        long highHalves = 0;
        for (int row = 0; row < block.size(); row++) {
            lowHalves += words[row] & 0xffffffffL;
            highHalves += words[row] >> 32;
        }
        sums.add(lowHalves + (highHalves << 32));
        sumHighs.add((highHalves + (lowHalves >>> 32)) >> 32);
    }

    /** Whether the header's minimum gives back every row, bit for bit; it does not for -0.0 or an unusual NaN. */
    private boolean isConstant() {
        long min = mins.array()[mins.size() - 1];
        long word = type == DataType.FLOAT ? Floats.fromSortable(min) : min;
        for (int row = 0; row < block.size(); row++) {
            if (block.word(row) != word) {
                return false;
            }
        }
        return true;
    }
}
