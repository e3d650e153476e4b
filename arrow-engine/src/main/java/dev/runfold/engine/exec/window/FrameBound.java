package dev.runfold.engine.exec.window;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.window.RowCursor;
import dev.runfold.engine.function.window.WindowFrame;
import dev.runfold.engine.function.window.WindowRows;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import java.util.List;

/** Finds where the frames of a window's rows start, or where they end. */
final class FrameBound {
    private final WindowFrame.Edge edge;
    private final long offset;
    private final boolean byRange;
    private final int past;
    private final List<SortKey> order;
    private final RowCursor cursor;
    private final long[] positions;

    /** How far the search by range has come. */
    private long reached;

    /** The keys of {@code order} are columns. */
    FrameBound(WindowFrame frame, boolean isEnd, List<SortKey> order, PagedRows rows, Account account) {
        WindowFrame.Bound bound = isEnd ? frame.end() : frame.start();
        this.order = order;
        edge = bound.edge();
        offset = bound.word();
        byRange = frame.byRange();
        past = isEnd ? 1 : 0;
        cursor = rows.cursor();
        positions = account.grow(new long[0], rows.pageRows());
    }

    /** The bound of each row, within its partition. The caller must not change it. */
    long[] find(WindowRows rows) {
        if (edge == WindowFrame.Edge.UNBOUNDED_PRECEDING || edge == WindowFrame.Edge.UNBOUNDED_FOLLOWING) {
            return past == 0 ? rows.partitionStarts : rows.partitionEnds;
        } else if (byRange) {
            long[] peers = past == 0 ? rows.peerStarts : rows.peerEnds;
            return edge == WindowFrame.Edge.CURRENT_ROW ? peers : search(rows, peers);
        }
        long shift = rows.first
                + past
                + Math.min(offset, WindowRows.MAX_OFFSET) * (edge == WindowFrame.Edge.PRECEDING ? -1 : 1);
        for (int row = 0; row < rows.batch.rows(); row++) {
            positions[row] = Math.min(Math.max(row + shift, rows.partitionStarts[row]), rows.partitionEnds[row]);
        }
        return positions;
    }

    /** A null is at no distance from any value, so its bound is that of its peers. */
    private long[] search(WindowRows rows, long[] peers) {
        SortKey key = order.get(0);
        int column = ((Expr.ColumnRef) key.expr()).index();
        ColumnVector keys = rows.batch.column(column);
        boolean floats = keys.type() == DataType.FLOAT;
        int sign = (edge == WindowFrame.Edge.FOLLOWING) != key.descending() ? 1 : -1;
        for (int row = 0; row < rows.batch.rows(); row++) {
            if (keys.isNull(row)) {
                positions[row] = peers[row];
                continue;
            }
            long own = keys.word(row);
            long target = floats
                    ? Floats.sortable(Double.doubleToLongBits(
                            Double.longBitsToDouble(own) + sign * Double.longBitsToDouble(offset)))
                    : own + sign * offset;
            boolean overflows = !floats && Long.compare(target, own) == -sign;
            for (reached = Math.max(reached, rows.partitionStarts[row]); reached < rows.partitionEnds[row]; reached++) {
                int at = cursor.seek(reached);
                ColumnVector others = cursor.batch().column(column);
                int byValue = overflows
                        ? -sign
                        : Long.compare(floats ? Floats.sortable(others.word(at)) : others.word(at), target);
                int place = others.isNull(at) ? (key.nullsFirst() ? -1 : 1) : key.descending() ? -byValue : byValue;
                if (place >= past) {
                    break;
                }
            }
            positions[row] = reached;
        }
        return positions;
    }
}
