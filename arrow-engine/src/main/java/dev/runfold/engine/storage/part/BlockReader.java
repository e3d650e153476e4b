package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.ChunkDecoder;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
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
    private @Nullable Blocks part;
    private int block;
    private int blockRows;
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
        if (part != blocks) {
            part = blocks;
        }
        this.block = block;
        blockRows = blocks.rows(block);
        timesOpen = false;
        from = first <= blocks.firstTime(block) ? 0 : times().countUpTo(first - 1);
        to = last >= blocks.lastTime(block) ? blockRows : times().countUpTo(last);
        return to - from;
    }

    /** The time of the row after the range, or the largest time. */
    public long timeAfter() {
        return to < blockRows ? times().get(to) : Long.MAX_VALUE;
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
        ColumnHeaders headers = blocks().column(column);
        if (headers == null || headers.isConstant(block)) {
            readConstant(column, to - from, out);
        } else if (column == Measure.TIME) {
            times().decode(from, to, out);
        } else {
            valueBytes += openChunk(headers, values);
            values.decode(from, to, out);
            if (out.type().isBytes()) {
                lookUp(headers, out);
            }
        }
    }

    /** Makes {@code out} some copies of the one value that a column has in this block. */
    public void readConstant(int column, int count, Vec out) {
        ColumnHeaders headers = blocks().column(column);
        if (headers == null || headers.nulls(block) > 0) {
            out.repeatNull(count);
            return;
        }
        long[] words = out.reset(count);
        long word = headers.min(block);
        if (out.type().isBytes()) {
            word = headers.copyValue((int) word, out);
        } else if (out.type() == DataType.FLOAT) {
            word = Floats.fromSortable(word);
        }
        Arrays.fill(words, 0, count, word);
    }

    /** Replaces dictionary codes by views, so that equal values mostly share one. */
    private void lookUp(ColumnHeaders headers, Vec out) {
        views.clear();
        long[] words = out.words();
        for (int row = 0; row < out.size(); row++) {
            if (!out.isNull(row)) {
                long code = words[row];
                int slot = WordMemo.slot(code);
                words[row] = views.has(slot, code)
                        ? views.get(slot)
                        : views.put(slot, code, headers.copyValue((int) code, out));
            }
        }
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
        decoder.open(blocks.words(), at, length, blockRows);
        return length * Long.BYTES;
    }

    private Blocks blocks() {
        return Objects.requireNonNull(part);
    }
}
