package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.ChunkDecoder;
import dev.runfold.memory.Account;
import dev.runfold.memory.Vec;
import dev.runfold.memory.WordMemo;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decodes the rows of one block that lie in a time range, a column at a time. Reused from block to block. */
public final class BlockReader {
    private final ChunkDecoder times;
    private final ChunkDecoder values;
    private final WordMemo views = new WordMemo();
    /** Whose codes {@link #views} has, as views of the vector that was last appended to. */
    private @Nullable ColumnHeaders dictionary;

    private @Nullable Blocks part;
    private int block;

    private int from;
    private int to;
    private boolean timesOpen;
    private long timeBytes;
    private long valueBytes;

    public BlockReader(Account account, Kernels kernels) {
        times = new ChunkDecoder(account, kernels);
        values = new ChunkDecoder(account, kernels);
    }

    /** Moves to the rows from {@code first} to {@code last} of a block that overlaps them, and counts them. */
    public int open(Blocks blocks, int block, long first, long last) {
        moveTo(blocks, block, 0, blocks.rows(block));
        from = first <= blocks.firstTime(block) ? 0 : times().countUpTo(first - 1);
        to = last >= blocks.lastTime(block) ? to : times().countUpTo(last);
        return to - from;
    }

    /** Moves to rows [from, to) of a block. */
    public void moveTo(Blocks blocks, int block, int from, int to) {
        if (part != blocks) {
            part = blocks;
        }
        this.block = block;
        this.from = from;
        this.to = to;
        timesOpen = false;
    }

    /** Where in the block the range starts. */
    public int firstRow() {
        return from;
    }

    /** The time of the row after the range, or the largest time. */
    public long timeAfter() {
        return to < blocks().rows(block) ? times().get(to) : Long.MAX_VALUE;
    }

    /** The time of the row before the range, or the smallest time. */
    public long timeBefore() {
        return from > 0 ? times().get(from - 1) : Long.MIN_VALUE;
    }

    /** The stored bytes of the time chunks opened since the counts were reset. */
    public long timeBytes() {
        return timeBytes;
    }

    /** The same for all other columns. */
    public long valueBytes() {
        return valueBytes;
    }

    public void resetCounts() {
        timeBytes = 0;
        valueBytes = 0;
    }

    /** Makes {@code out} the range's values of a column that is no series tag. */
    public void read(int column, Vec out) {
        out.clear();
        append(column, out);
    }

    /** Appends them instead. A vector is filled, from empty, before the next one is begun. */
    public void append(int column, Vec out) {
        ColumnHeaders headers = blocks().column(column);
        int start = out.size();
        if (headers == null || headers.isConstant(block)) {
            appendLast(headers, to - from, out);
        } else if (column == Measure.TIME) {
            times().decode(from, to, out);
        } else {
            valueBytes += openChunk(headers, values);
            values.decode(from, to, out);
            if (out.type().isBytes()) {
                lookUp(headers, start, out);
            }
        }
    }

    /** Appends the value of the block's last point, from its header; null if the block has any null.  */
    public void appendLast(int column, Vec out) {
        appendLast(blocks().column(column), 1, out);
    }

    private void appendLast(@Nullable ColumnHeaders headers, int count, Vec out) {
        int start = out.extend(count);
        long word = 0;
        if (headers == null || headers.nulls(block) > 0) {
            Arrays.fill(out.nulls(), start, start + count, true);
        } else if (out.type().isBytes()) {
            useDictionary(headers, out);
            word = view(headers, headers.last(block), out);
        } else {
            word = headers.last(block);
        }
        Arrays.fill(out.words(), start, start + count, word);
    }

    /** Replaces dictionary codes by views, so that equal values mostly share one. */
    private void lookUp(ColumnHeaders headers, int start, Vec out) {
        useDictionary(headers, out);
        long[] words = out.words();
        for (int row = start; row < out.size(); row++) {
            if (!out.isNull(row)) {
                words[row] = view(headers, words[row], out);
            }
        }
    }

    private void useDictionary(ColumnHeaders headers, Vec out) {
        if (headers != dictionary || out.heapSize() == 0) {
            dictionary = headers;
            views.clear();
        }
    }

    private long view(ColumnHeaders headers, long code, Vec out) {
        int slot = WordMemo.slot(code);
        return views.has(slot, code) ? views.get(slot) : views.put(slot, code, headers.copyValue((int) code, out));
    }

    private ChunkDecoder times() {
        if (!timesOpen) {
            timeBytes += openChunk(Objects.requireNonNull(blocks().column(Measure.TIME)), times);
            timesOpen = true;
        }
        return times;
    }

    private int openChunk(ColumnHeaders headers, ChunkDecoder decoder) {
        Blocks blocks = blocks();
        int at = headers.chunk(block);
        blocks.input().check(at * Long.BYTES, (at + 1) * Long.BYTES);
        int length = ChunkDecoder.length(blocks.words().get(at));
        blocks.input().check(at * Long.BYTES, (at + length) * Long.BYTES);
        decoder.open(blocks.words(), at, length, blocks.rows(block));
        return length * Long.BYTES;
    }

    private Blocks blocks() {
        return Objects.requireNonNull(part);
    }
}
