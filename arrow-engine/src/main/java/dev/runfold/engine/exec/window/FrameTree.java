package dev.runfold.engine.exec.window;

import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.function.aggregate.DistinctStrategy;
import dev.runfold.engine.function.aggregate.RowSource;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.function.window.WindowEvaluator;
import dev.runfold.engine.function.window.WindowRows;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * An aggregate over frames, by merging states. The bounds of a batch's frames cut the rows into segments, which are folded once and
 * become the leaves of a segment tree. Whole pages within a segment come from a second tree, which is kept. So a row costs the
 * logarithm of its frame's size, and no value is ever taken out of a state again, which a NaN or rounding would not survive.
 */
final class FrameTree implements WindowEvaluator {
    private final PagedRows pages;
    private final PagedRows.Cursor cursor;
    private final RowSource source;
    private final StateLayout layout;
    private final Spans spans;
    private final ColumnVector[] partial;
    private final ColumnVector[] result = new ColumnVector[1];
    private final CellStates answers;
    private CellStates level;
    private CellStates above;

    /** The states of aligned runs of pages, by the run's first page plus its last. */
    private final CellStates runs;

    private final Map<Long, Integer> runCells = new HashMap<>();
    private long runsEnd;

    private final long[] bounds;
    private final int[] frameOfRow;

    /** For each different frame, the nodes of the level that it has yet to take: from low up to high. */
    private final int[] lows;

    private final int[] highs;
    private final int[] nodes;
    private final int[] targets;

    FrameTree(StateLayout layout, PagedRows pages, Kernels kernels, Account account) {
        this.pages = pages;
        this.layout = layout;
        cursor = pages.cursor();
        source = operand -> operand.evaluate(cursor.batch());
        spans = new Spans(account);
        List<DataType> types = new ArrayList<>(List.of(DataType.INT));
        layout.states().forEach(state -> state.partialFields().forEach(field -> types.add(field.type())));
        partial = Batch.empty(types, account).columns();
        Supplier<CellStates> states =
                () -> new CellStates(layout.states(), state -> DistinctStrategy.VALUES, account, kernels);
        answers = states.get();
        level = states.get();
        above = states.get();
        runs = states.get();
        int rows = pages.pageRows();
        bounds = account.grow(new long[0], 2L * rows);
        frameOfRow = account.grow(new int[0], rows);
        lows = account.grow(new int[0], rows);
        highs = account.grow(new int[0], rows);
        nodes = account.grow(new int[0], 2L * rows);
        targets = account.grow(new int[0], 2L * rows);
    }

    @Override
    public void evaluate(WindowRows rows, long[] starts, long[] ends, ColumnVector out) {
        foldFrames(starts, ends, rows.batch.rows());
        result[0] = out;
        answers.finish(layout, frameOfRow, rows.batch.rows(), result, 0);
    }

    /** Merges the state of each of {@code count} frames into its cell of {@code totals}. */
    void mergeInto(CellStates totals, int[] cells, long[] starts, long[] ends, int count) {
        foldFrames(starts, ends, count);
        answers.writePartial(frameOfRow, count, partial, 0);
        totals.merge(partial, 0, 0, count, cells);
    }

    private void foldFrames(long[] starts, long[] ends, int count) {
        int segments = cut(starts, ends, count) - 1;
        int frames = frameOfRow[count - 1] + 1;
        foldSegments(segments);
        restart(answers, frames);
        for (int width = segments; takeEdges(frames); width = (width + 1) / 2) {
            rise(width);
        }
    }

    /** Lists the different bounds in order, and each different frame as a range of segments. Returns the number of bounds. */
    private int cut(long[] starts, long[] ends, int count) {
        for (int row = 0, frame = -1; row < count; row++) {
            frame += row == 0 || starts[row] != starts[row - 1] || ends[row] != ends[row - 1] ? 1 : 0;
            frameOfRow[row] = frame;
        }
        int size = 0;
        for (int started = 0, ended = 0; ended < count; ) {
            boolean isStart = started < count && starts[started] <= ends[ended];
            long bound = isStart ? starts[started] : ends[ended];
            if (size == 0 || bounds[size - 1] != bound) {
                bounds[size++] = bound;
            }
            if (isStart) {
                lows[frameOfRow[started++]] = size - 1;
            } else {
                highs[frameOfRow[ended++]] = size - 1;
            }
        }
        return size;
    }

    /** Folds each segment into its cell. A fold starts at a page's first row, so a spare cell takes earlier rows. */
    private void foldSegments(int segments) {
        restart(level, segments + 1);
        if (bounds[0] >= runsEnd) {
            runs.resize(0);
            runCells.clear();
        }
        int segment = 0;
        for (long position = bounds[0]; position < bounds[segments]; ) {
            segment += bounds[segment + 1] == position ? 1 : 0;
            long page = pages.pageOf(position);
            long wholePages = pages.startOf(page) == position ? pages.pageOf(bounds[segment + 1]) - page : 0;
            if (wholePages > 0) {
                long length = Long.lowestOneBit(page | Long.highestOneBit(wholePages));
                mergeOne(runs, run(page, length), level, segment);
                position = pages.startOf(page + length);
                runsEnd = Math.max(runsEnd, position);
                continue;
            }
            int from = cursor.seek(position);
            int to = (int) Math.min(cursor.batch().rows(), from + bounds[segments] - position);
            int[] cells = spans.ofRows(to);
            Arrays.fill(cells, 0, from, segments);
            for (int row = from; row < to; row++, position++) {
                segment += bounds[segment + 1] == position ? 1 : 0;
                cells[row] = segment;
            }
            level.fold(source, spans);
        }
    }

    /** The cell of so many pages, a power of two that divides the first one's number. */
    private int run(long page, long length) {
        long key = 2 * page + length - 1;
        Integer known = runCells.get(key);
        if (known != null) {
            return known;
        }
        int cell = runs.size();
        runs.resize(cell + 1);
        runCells.put(key, cell);
        if (length == 1) {
            cursor.seek(pages.startOf(page));
            spans.ofOne(cell, cursor.batch().rows());
            runs.fold(source, spans);
        } else {
            mergeOne(runs, run(page, length / 2), runs, cell);
            mergeOne(runs, run(page + length / 2, length / 2), runs, cell);
        }
        return cell;
    }

    /** Gives each frame the nodes at its edges that have no parent within it. Returns whether any frame needs the level above. */
    private boolean takeEdges(int frames) {
        int count = 0;
        boolean more = false;
        for (int frame = 0; frame < frames; frame++) {
            int low = lows[frame];
            int high = highs[frame];
            if (low < high) {
                // Whether a node is taken cannot be predicted, so each is written, and only then counted or not.
                nodes[count] = low;
                targets[count] = frame;
                count += low & 1;
                nodes[count] = high - 1;
                targets[count] = frame;
                count += high & 1;
                lows[frame] = (low + 1) / 2;
                highs[frame] = high / 2;
                more |= (low + 1) / 2 < high / 2;
            }
        }
        merge(level, answers, count);
        return more;
    }

    private void rise(int width) {
        for (int node = 0; node < width; node++) {
            nodes[node] = node;
            targets[node] = node / 2;
        }
        restart(above, (width + 1) / 2);
        merge(level, above, width);
        CellStates below = level;
        level = above;
        above = below;
    }

    private void mergeOne(CellStates from, int cell, CellStates to, int target) {
        nodes[0] = cell;
        targets[0] = target;
        merge(from, to, 1);
    }

    private void merge(CellStates from, CellStates to, int count) {
        if (count > 0) {
            from.writePartial(nodes, count, partial, 0);
            to.merge(partial, 0, 0, count, targets);
        }
    }

    private static void restart(CellStates states, int cells) {
        states.resize(0);
        states.resize(cells);
    }
}
