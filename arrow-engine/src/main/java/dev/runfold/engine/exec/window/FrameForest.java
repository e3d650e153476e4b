package dev.runfold.engine.exec.window;

import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.function.aggregate.DistinctStrategy;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.function.window.WindowEvaluator;
import dev.runfold.engine.function.window.WindowRows;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import java.util.Arrays;

/** An aggregate over frames in several pieces: a {@link FrameTree} for each, whose states are merged for each row. */
final class FrameForest implements WindowEvaluator {
    private final StateLayout layout;
    private final FramePieces pieces;
    private final FrameTree[] trees;
    private final CellStates totals;
    private final int[] everyRow;
    private final ColumnVector[] result = new ColumnVector[1];

    FrameForest(StateLayout layout, FramePieces pieces, PagedRows pages, Kernels kernels, Account account) {
        this.layout = layout;
        this.pieces = pieces;
        trees = new FrameTree[pieces.count()];
        Arrays.setAll(trees, piece -> new FrameTree(layout, pages, kernels, account));
        totals = new CellStates(layout.states(), state -> DistinctStrategy.VALUES, account, kernels);
        everyRow = account.identity(new int[0], pages.pageRows());
    }

    @Override
    public void evaluate(WindowRows rows, long[] starts, long[] ends, ColumnVector out) {
        int count = rows.batch.rows();
        pieces.cut(rows, starts, ends);
        totals.resize(0);
        totals.resize(count);
        for (int piece = 0; piece < trees.length; piece++) {
            trees[piece].mergeInto(totals, everyRow, pieces.starts[piece], pieces.ends[piece], count);
        }
        result[0] = out;
        totals.finish(layout, everyRow, count, result, 0);
    }
}
