package dev.runfold.engine.exec.window;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.aggregate.FrameKernel;
import dev.runfold.engine.function.window.RowCursor;
import dev.runfold.engine.function.window.WindowEvaluator;
import dev.runfold.engine.function.window.WindowRows;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;

/** An aggregate by its {@link FrameKernel}, wherever a batch's frames together span only a few pages. */
final class FrameScan implements WindowEvaluator {
    private static final int MAX_PAGES = 4;

    private final FrameKernel kernel;
    private final WindowEvaluator otherwise;
    private final int column;
    private final RowCursor cursor;
    private final ColumnVector values;
    private final int[] froms;
    private final int[] tos;

    FrameScan(
            FrameKernel kernel, Expr.ColumnRef argument, WindowEvaluator otherwise, PagedRows pages, Account account) {
        this.kernel = kernel;
        this.otherwise = otherwise;
        column = argument.index();
        cursor = pages.cursor();
        values = new ColumnVector(argument.type(), account);
        froms = account.grow(new int[0], pages.pageRows());
        tos = account.grow(new int[0], pages.pageRows());
    }

    @Override
    public void evaluate(WindowRows rows, long[] starts, long[] ends, ColumnVector out) {
        int count = rows.batch.rows();
        long first = starts[0];
        long end = ends[count - 1];
        if (end - first <= (long) MAX_PAGES * froms.length) {
            values.clear();
            for (long position = first; position < end; position = first + values.size()) {
                int from = cursor.seek(position);
                values.append(cursor.batch().column(column), from, (int)
                        Math.min(cursor.batch().rows(), from + end - position));
            }
            for (int row = 0; row < count; row++) {
                froms[row] = (int) (starts[row] - first);
                tos[row] = (int) (ends[row] - first);
            }
            if (kernel.answer(values, froms, tos, count, out)) {
                return;
            }
        }
        otherwise.evaluate(rows, starts, ends, out);
    }
}
