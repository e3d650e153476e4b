package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.storage.codec.ChunkEncoder;
import dev.runfold.engine.storage.codec.StableHash;
import dev.runfold.engine.storage.codec.Words;
import dev.runfold.engine.storage.file.PagedOutput;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.WordMemo;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Writes one column of a part: its words, and its text and index if it has them. */
final class ColumnWriter {
    private final PagedOutput out;
    private final ChunkEncoder encoder;
    private final WordWriter words;
    private final @Nullable TextWriter text;
    private final @Nullable BlockIndexWriter index;
    private final WordMemo noted = new WordMemo();
    private final Account account;
    private int block;

    /** While rows are appended: where each stretch of one word ends, and its value's place in {@link #valueRows}, or -1 for nulls. */
    private int[] stretchEnds = {};

    private int[] stretchValues = {};
    private int stretches;

    /** A row with each of their values, which are mostly distinct, and its code. */
    private int[] valueRows = {};

    private int[] valueCodes = {};

    ColumnWriter(
            Column column, int spillWords, int windowBytes, ChunkEncoder encoder, PagedOutput out, Account account) {
        this.out = out;
        this.encoder = encoder;
        this.account = account;
        words = new WordWriter(column, spillWords, encoder, out, account);
        text = column.type().isBytes()
                ? new TextWriter(column.type(), windowBytes, words, encoder, out, account)
                : null;
        index = column.indexed() ? new BlockIndexWriter(account) : null;
    }

    void append(ColumnVector source, int from, int to) {
        if (text == null) {
            words.block().append(source, from, to);
            if (index == null) {
                return;
            }
        }
        if (stretchEnds.length < to - from) {
            stretchEnds = account.grow(stretchEnds, to - from);
            stretchValues = account.grow(stretchValues, stretchEnds.length);
            valueRows = account.grow(valueRows, stretchEnds.length);
            valueCodes = account.grow(valueCodes, stretchEnds.length);
        }
        int values = findStretches(source, from, to);
        if (index != null) {
            addToIndex(index, source, values);
        }
        if (text != null) {
            text.code(source, valueRows, values, valueCodes);
            addText(text, source, from);
        }
    }

    /** {@code alone} says that the block is a pack of its own; no other is then open. */
    void endBlock(boolean alone) throws IOException {
        block++;
        if (text == null) {
            words.endBlock(alone);
        } else {
            text.endBlock(alone);
        }
    }

    void endPack() throws IOException {
        if (text == null) {
            words.endPack();
        } else {
            text.endPack();
        }
    }

    /** Writes the pages and chunks that are left. */
    void flush() throws IOException {
        if (text != null) {
            text.endWindow();
        }
        words.flush();
    }

    /** The memory of the dictionary, which grows with the part. */
    long dictionaryBytes() {
        return text == null ? 0 : text.dictionaryBytes();
    }

    int indexEntries() {
        return index == null ? 0 : index.size();
    }

    /** The bytes of the longest value. */
    long longestValue() {
        return text == null ? 0 : text.longestValue();
    }

    /** Writes the dictionary, the index and the section, and returns where that starts. */
    int finish() throws IOException {
        Words section = new Words();
        words.addHeaders(section);
        section.add((text == null ? 0 : ColumnHeaders.HAS_TEXT) | (index == null ? 0 : ColumnHeaders.HAS_INDEX));
        if (text != null) {
            text.finish(section);
        }
        if (index != null) {
            index.finish(block, encoder, out, section);
        }
        int start = out.position();
        out.write(section.array(), section.size());
        return start;
    }

    /** Tags seldom change within a series, so they are taken a stretch of one word at a time. Returns the number of values. */
    private int findStretches(ColumnVector source, int from, int to) {
        noted.clear();
        stretches = 0;
        int values = 0;
        for (int row = from, value = -1, end; row < to; row = end) {
            boolean isNull = source.isNull(row);
            long word = source.word(row);
            end = row + 1;
            while (end < to && source.word(end) == word && source.isNull(end) == isNull) {
                end++;
            }
            int slot = WordMemo.slot(word);
            if (isNull) {
                value = -1;
            } else if (noted.has(slot, word)) {
                value = (int) noted.get(slot);
            } else if (value < 0 || !source.same(row - 1, source, row)) {
                // Writes may each have their own code for a string, hence the comparison of values.
                valueRows[values] = row;
                value = (int) noted.put(slot, word, values++);
            }
            stretchEnds[stretches] = end;
            stretchValues[stretches++] = value;
        }
        return values;
    }

    private void addToIndex(BlockIndexWriter index, ColumnVector source, int values) {
        for (int value = 0; value < values; value++) {
            index.add(StableHash.of(source, valueRows[value]), block);
        }
    }

    private void addText(TextWriter text, ColumnVector source, int from) {
        for (int nth = 0, row = from; nth < stretches; row = stretchEnds[nth++]) {
            int value = stretchValues[nth];
            text.add(value < 0 ? TextWriter.NULL : valueCodes[value], stretchEnds[nth] - row, source.length(row));
        }
    }
}
