package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.storage.codec.ChunkEncoder;
import dev.runfold.engine.storage.codec.PackedArray;
import dev.runfold.engine.storage.codec.PackedArray.Content;
import dev.runfold.engine.storage.codec.Words;
import dev.runfold.engine.storage.file.PagedOutput;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import dev.runfold.memory.LongArray;
import java.io.IOException;
import java.util.List;

/** Writes the words of one column of a part: their chunks as they come, and their headers at the end. */
final class WordWriter {
    private final DataType type;
    private final boolean isTime;
    private final int spillWords;
    private final ChunkEncoder encoder;
    private final PagedOutput out;

    /** The open block's words; for a byte type, codes. */
    private final ColumnVector block;

    /** The words of the short blocks that will share the next chunk. */
    private final ColumnVector pack;

    private boolean packVaries;
    private boolean anyChunk;
    private final Words unwritten = new Words();

    /** For each pack, where its chunk starts: among the unwritten words, until they have a place in the file. */
    private final Words positions = new Words();

    private int firstUnwrittenPack;
    private final Words varies = new Words();
    private final Words nulls = new Words();
    private final Words mins = new Words();
    private final Words maxes = new Words();
    private final Words lasts = new Words();
    private final Words sums = new Words();
    private final Words sumHighs = new Words();

    WordWriter(Column column, int spillWords, ChunkEncoder encoder, PagedOutput out, Account account) {
        this.spillWords = spillWords;
        this.encoder = encoder;
        this.out = out;
        type = column.type();
        isTime = column.kind() == Column.Kind.TIME;
        block = new ColumnVector(type.isBytes() ? DataType.INT : type, account);
        pack = new ColumnVector(block.type(), account);
    }

    /** The open block, to append rows to. */
    ColumnVector block() {
        return block;
    }

    /** {@code alone} says that the block is a pack of its own; no other is then open. */
    void endBlock(boolean alone) throws IOException {
        LongArray words = block.words();
        boolean uniform = !anyNull() && words.isUniform(block.size());
        int nullRows = addRange(uniform ? 1 : block.size());
        addLastAndSum();
        boolean constant = nullRows == block.size() || (uniform && minGivesBack(words.get(0)));
        varies.add(constant ? 0 : 1);
        packVaries |= !constant;
        if (alone) {
            writeChunk(block);
        } else {
            pack.append(block, 0, block.size());
        }
        block.clear();
    }

    void endPack() throws IOException {
        writeChunk(pack);
        pack.clear();
    }

    /** Chunks are written in batches so that a scan of one column reads the file in long stretches. */
    void flush() throws IOException {
        for (; firstUnwrittenPack < positions.size(); firstUnwrittenPack++) {
            positions.array()[firstUnwrittenPack] += out.position() / Long.BYTES;
        }
        out.write(unwritten.array(), unwritten.size());
        unwritten.clear();
    }

    /** Adds the headers to the column's section, once all chunks are flushed. */
    void addHeaders(Words section) {
        boolean floats = type == DataType.FLOAT;
        PackedArray.encode(varies, Content.INTEGERS, section);
        PackedArray.encode(nulls, Content.INTEGERS, section);
        for (Words extremes : List.of(mins, maxes)) {
            PackedArray.encode(
                    type.isBytes() ? new Words() : extremes,
                    floats ? Content.SORTABLE_FLOATS : Content.INTEGERS,
                    section);
        }
        for (Words words : List.of(lasts, sums)) {
            PackedArray.encode(words, floats ? Content.FLOAT_BITS : Content.INTEGERS, section);
        }
        PackedArray.encode(sumHighs, Content.INTEGERS, section);
        PackedArray.encode(anyChunk ? positions : new Words(), Content.INTEGERS, section);
    }

    private void writeChunk(ColumnVector rows) throws IOException {
        positions.add(unwritten.size());
        if (packVaries) {
            encoder.encode(rows, rows.hasNulls(), unwritten);
            packVaries = false;
            anyChunk = true;
        }
        if (unwritten.size() >= spillWords) {
            flush();
        }
    }

    /** Adds the nulls, minimum and maximum of the open block, which its first rows show, and returns the nulls. */
    private int addRange(int rows) {
        LongArray words = block.words();
        boolean floats = type == DataType.FLOAT;
        if (floats || block.hasNulls()) {
            return addRangeOfValues(rows, floats);
        }
        long min = words.get(0);
        long max = words.get(rows - 1);
        // Times ascend.
        for (int row = isTime ? rows : 0; row < rows; row++) {
            min = Math.min(min, words.get(row));
            max = Math.max(max, words.get(row));
        }
        return addRange(0, min, max);
    }

    /** As {@link #addRange(int)}, for a block with nulls or floats, whose words do not compare as integers. */
    private int addRangeOfValues(int rows, boolean floats) {
        LongArray words = block.words();
        long min = Long.MAX_VALUE;
        long max = Long.MIN_VALUE;
        int nullRows = 0;
        for (int row = 0; row < rows; row++) {
            if (block.isNull(row)) {
                nullRows++;
            } else {
                long word = floats ? Floats.sortable(words.get(row)) : words.get(row);
                min = Math.min(min, word);
                max = Math.max(max, word);
            }
        }
        return nullRows == rows ? addRange(rows, 0, 0) : addRange(nullRows, min, max);
    }

    private int addRange(int nullRows, long min, long max) {
        nulls.add(nullRows);
        mins.add(min);
        maxes.add(max);
        return nullRows;
    }

    private boolean anyNull() {
        for (int row = 0; block.hasNulls() && row < block.size(); row++) {
            if (block.isNull(row)) {
                return true;
            }
        }
        return false;
    }

    private void addLastAndSum() {
        if (!isTime) {
            lasts.add(block.word(block.size() - 1));
        }
        if (type == DataType.FLOAT) {
            addFloatSum(block.words());
        } else if (type == DataType.INT) {
            addIntSum(block.words());
        }
    }

    private void addFloatSum(LongArray words) {
        double sum = 0;
        for (int row = 0; row < block.size(); row++) {
            sum += Double.longBitsToDouble(words.get(row));
        }
        sums.add(Double.doubleToLongBits(sum));
    }

    private void addIntSum(LongArray words) {
        long lowHalves = 0;
        long highHalves = 0;
        for (int row = 0; row < block.size(); row++) {
            lowHalves += words.get(row) & 0xffffffffL;
            highHalves += words.get(row) >> 32;
        }
        sums.add(lowHalves + (highHalves << 32));
        sumHighs.add((highHalves + (lowHalves >>> 32)) >> 32);
    }

    /** Whether the header's minimum gives a word back bit for bit; it does not for -0.0 or an unusual NaN. */
    private boolean minGivesBack(long word) {
        return type != DataType.FLOAT || Floats.fromSortable(Floats.sortable(word)) == word;
    }
}
