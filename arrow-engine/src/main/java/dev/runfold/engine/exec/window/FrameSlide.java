package dev.runfold.engine.exec.window;

import dev.runfold.engine.function.aggregate.SlidingState;
import dev.runfold.engine.function.window.RowCursor;
import dev.runfold.engine.function.window.WindowEvaluator;
import dev.runfold.engine.function.window.WindowRows;
import dev.runfold.memory.ColumnVector;
import java.util.Arrays;
import java.util.stream.Stream;

/** An aggregate that follows the frame: each row is added to its state once, and taken out once. */
final class FrameSlide implements WindowEvaluator {
    private final SlidingState state;
    private final int column;
    private final FramePieces pieces;
    /** For each piece, the rows that are in the state, and the cursors at either end of them. */
    private final long[] start;

    private final long[] end;
    private final RowCursor[] leaving;
    private final RowCursor[] entering;

    FrameSlide(SlidingState state, int column, FramePieces pieces, PagedRows pages) {
        this.state = state;
        this.column = column;
        this.pieces = pieces;
        start = new long[pieces.count()];
        end = new long[pieces.count()];
        leaving = Stream.generate(pages::cursor).limit(pieces.count()).toArray(RowCursor[]::new);
        entering = Stream.generate(pages::cursor).limit(pieces.count()).toArray(RowCursor[]::new);
    }

    @Override
    public void evaluate(WindowRows rows, long[] starts, long[] ends, ColumnVector out) {
        pieces.cut(rows, starts, ends);
        out.reset(rows.batch.rows());
        for (int row = 0; row < out.size(); row++) {
            if (starts[row] >= end[end.length - 1]) {
                state.clear();
                Arrays.fill(start, starts[row]);
                Arrays.fill(end, starts[row]);
            }
            for (int piece = 0; piece < start.length; piece++) {
                move(piece, pieces.starts[piece][row], pieces.ends[piece][row]);
            }
            state.answer(out, row);
        }
    }

    private void move(int piece, long from, long to) {
        for (long position = start[piece]; position < Math.min(from, end[piece]); position++) {
            change(leaving[piece], position, -1);
        }
        for (long position = Math.max(from, end[piece]); position < to; position++) {
            change(entering[piece], position, 1);
        }
        start[piece] = from;
        end[piece] = to;
    }

    private void change(RowCursor cursor, long position, int change) {
        int row = cursor.seek(position);
        ColumnVector values = cursor.batch().column(column);
        if (!values.isNull(row)) {
            state.change(values, row, change);
        }
    }
}
