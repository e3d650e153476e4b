package dev.runfold.engine.exec.window;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.function.aggregate.DistinctStrategy;
import dev.runfold.engine.function.aggregate.RowSource;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.function.window.RowCursor;
import dev.runfold.engine.function.window.WindowEvaluator;
import dev.runfold.engine.function.window.WindowRows;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;

/**
 * An aggregate whose state keeps its values, so that merging would gain nothing. It adds the rows by which a frame is longer than
 * the one before, and starts over when the frame's start moves or it has several pieces.
 */
final class FrameFold implements WindowEvaluator {
    private static final int[] ONLY_CELL = {0};

    private final StateLayout layout;
    private final FramePieces pieces;
    private final CellStates states;
    private final RowCursor cursor;
    private final Spans spans;
    private final Batch slice;
    private final RowSource source;
    private final int[] everyRow;
    private final ColumnVector[] answer;
    private final QueryContext context;
    private long start = -1;
    private long end;

    /** {@code types} are those of the pages' columns. */
    FrameFold(
            StateLayout layout,
            FramePieces pieces,
            PagedRows pages,
            List<DataType> types,
            Kernels kernels,
            Account account,
            QueryContext context) {
        this.layout = layout;
        this.pieces = pieces;
        this.context = context;
        states = new CellStates(layout.states(), state -> DistinctStrategy.VALUES, account, kernels);
        cursor = pages.cursor();
        spans = new Spans(account);
        slice = Batch.empty(types, account);
        source = operand -> operand.evaluate(slice);
        everyRow = account.identity(new int[0], pages.pageRows());
        answer = Batch.empty(List.of(layout.answers().get(0).call().type()), account)
                .columns();
    }

    @Override
    public void evaluate(WindowRows rows, long[] starts, long[] ends, ColumnVector out) {
        pieces.cut(rows, starts, ends);
        out.reset(rows.batch.rows());
        for (int row = 0; row < out.size(); row++) {
            if (pieces.count() > 1 || starts[row] != start || ends[row] != end) {
                moveTo(row);
            } else if (row > 0 && !out.isNull(row - 1)) {
                out.set(row, out.word(row - 1));
                continue;
            }
            out.set(row, answer[0], 0);
        }
    }

    private void moveTo(int row) {
        context.check();
        if (pieces.count() > 1 || pieces.starts[0][row] != start) {
            states.resize(0);
            states.resize(1);
            start = pieces.starts[0][row];
            end = start;
        }
        for (int piece = 0; piece < pieces.count(); piece++) {
            long to = pieces.ends[piece][row];
            for (end = Math.max(end, pieces.starts[piece][row]); end < to; end += slice.rows()) {
                int first = cursor.seek(end);
                slice.gather(cursor.batch(), everyRow, first, (int)
                        Math.min(cursor.batch().rows(), first + to - end));
                spans.ofOne(0, slice.rows());
                states.fold(source, spans);
            }
        }
        states.finish(layout, ONLY_CELL, 1, answer, 0);
    }
}
