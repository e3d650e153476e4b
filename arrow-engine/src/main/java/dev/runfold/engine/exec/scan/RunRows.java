package dev.runfold.engine.exec.scan;

import dev.runfold.engine.expr.Selection;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.PartColumn;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import java.util.function.Predicate;

/** Which rows of some neighbours in a {@link BlockList} are selected, and how to decode them end to end. */
final class RunRows {
    private final BlockList list;

    /** The blocks that are decoded, and by place in the list how many rows of each are left out at either end. */
    private int from;

    private int to;
    private final int[] cutBefore;
    private final int[] cutAfter;
    /** By place in the list: where the block's rows start among the decoded ones. */
    private final int[] starts;

    /** Blocks that one call decodes: the places of the first and the last, and the rows of their chunks. */
    private final int[] stretches;

    private int stretchWords;

    /** For each block with selected rows: its place in the list, and the end of those rows. */
    final int[] places;

    final int[] ends;
    int blocks;
    int count;

    private int added;
    /** Which of the added rows are selected, unless all are. */
    private final Selection selection;

    private boolean allSelected;

    RunRows(BlockList list, Account account) {
        this.list = list;
        selection = new Selection(account);
        account.charge(9L * Integer.BYTES * list.capacity());
        cutBefore = new int[list.capacity()];
        cutAfter = new int[list.capacity()];
        starts = new int[list.capacity()];
        stretches = new int[4 * list.capacity()];
        places = new int[list.capacity()];
        ends = new int[list.capacity()];
    }

    /** Starts on the list's blocks [first, end), each of which is then to be added. */
    void begin(int first, int end) {
        from = first;
        to = end;
        blocks = 0;
        count = 0;
        stretchWords = 0;
        allSelected = true;
    }

    /** Selects the rows of the next block but some at either end. */
    void add(int at, int before, int after) {
        int rows = list.rows(at) - before - after;
        cutBefore[at] = before;
        cutAfter[at] = after;
        starts[at] = count;
        count += rows;
        added = count;
        places[blocks] = at;
        ends[blocks] = count;
        blocks += rows > 0 ? 1 : 0;
    }

    /** Where a selected row, which is of the block at this place, lies among all the rows of that block. */
    int rowInBlock(int at, int row) {
        return (allSelected ? row : selection.list()[row]) - starts[at] + cutBefore[at];
    }

    /** Keeps some of the selected rows. */
    void narrow(Selection kept) {
        narrowBlocks(kept);
        if (allSelected) {
            selection.set(kept);
        } else {
            selection.keepNth(kept);
        }
        allSelected = false;
        count = kept.count();
    }

    /** Makes {@code out} a stored column's values in all rows that were added, but text only in those selected; true if that took any chunk. */
    boolean decode(BlockReader reader, int column, ColumnVector out) {
        if (stretchWords == 0) {
            findStretches();
        }
        out.clear();
        boolean anyChunk = false;
        for (int i = 0; i < stretchWords; i += 4) {
            moveTo(reader, i);
            anyChunk |= reader.append(column, out, allSelected ? null : selection.list(), count);
        }
        return anyChunk;
    }

    /** Whether the parts of the rows that were added all have a stored column, and a test holds for it. */
    boolean holdsInParts(int column, Predicate<PartColumn> test) {
        for (int at = from, tested = -1; at < to; at++) {
            if (list.part(at) != tested) {
                tested = list.part(at);
                PartColumn headers = list.headers(at, column);
                if (headers == null || !test.test(headers)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The number of rows that were added. */
    int added() {
        return added;
    }

    /** Makes the first of {@code out}, which has room for all that were added, a column's selected words. */
    boolean decode(BlockReader reader, int column, long nullWord, long[] out) {
        if (stretchWords == 0) {
            findStretches();
        }
        boolean anyChunk = false;
        for (int i = 0, at = 0; i < stretchWords; at += stretches[i + 3] - stretches[i + 2], i += 4) {
            moveTo(reader, i);
            anyChunk |= reader.decode(column, nullWord, out, at);
        }
        if (!allSelected) {
            selection.compact(out);
        }
        return anyChunk;
    }

    /** How many rows of the block at a place were added. */
    int added(int at) {
        return list.rows(at) - cutBefore[at] - cutAfter[at];
    }

    /** Where the added rows of the block at a place start in its chunks. */
    int firstRow(int at) {
        return list.blocks(at).firstRow(list.block(at)) + cutBefore[at];
    }

    /** As {@link BlockRun#narrowSpans}. */
    void narrowSpans(int nth, int[] spanEnds, int first, int spanCount) {
        int shift = starts[places[nth]] - (nth == 0 ? 0 : ends[nth - 1]);
        for (int span = first; span < spanCount; span++) {
            spanEnds[span] = selection.rank(spanEnds[span] + shift);
        }
    }

    /** The selected ones of the decoded rows, for which {@code spare} may be used. */
    ColumnVector select(ColumnVector decoded, ColumnVector spare, Kernels kernels) {
        if (allSelected) {
            return decoded;
        }
        selection.gather(decoded, spare, kernels);
        return spare;
    }

    private void moveTo(BlockReader reader, int stretch) {
        int first = stretches[stretch];
        reader.moveTo(
                list.blocks(first),
                list.block(first),
                list.block(stretches[stretch + 1]) + 1,
                stretches[stretch + 2],
                stretches[stretch + 3]);
    }

    private void findStretches() {
        int words = 0;
        for (int at = from, previous = -1, endRow = 0; at < to; at++) {
            int rows = added(at);
            if (rows == 0) {
                continue;
            }
            int firstRow = list.blocks(at).firstRow(list.block(at));
            boolean continues = firstRow > 0
                    && previous >= 0
                    && firstRow + cutBefore[at] == endRow
                    && list.block(at) == list.block(previous) + 1
                    && list.part(at) == list.part(previous);
            if (!continues) {
                stretches[words] = at;
                stretches[words + 2] = firstRow + cutBefore[at];
                words += 4;
            }
            endRow = firstRow + cutBefore[at] + rows;
            stretches[words - 3] = at;
            stretches[words - 1] = endRow;
            previous = at;
        }
        stretchWords = words;
    }

    private void narrowBlocks(Selection kept) {
        int blocksLeft = 0;
        for (int nth = 0, end = 0; nth < blocks; nth++) {
            int start = end;
            end = kept.rank(ends[nth]);
            places[blocksLeft] = places[nth];
            ends[blocksLeft] = end;
            blocksLeft += (start - end) >>> 31;
        }
        blocks = blocksLeft;
    }
}
