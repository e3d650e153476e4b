package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.Operand;
import dev.runfold.engine.exec.scan.RowSource;
import dev.runfold.engine.exec.sort.RowOrder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.SortKey;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Each cell's first row in some order: its place in that order, then its values. */
final class FirstRows implements Accumulator {
    private static final int GARBAGE_BYTES = 1 << 12;

    private final Operand[] operands;
    private final int ranks;
    private final boolean skipsNulls;
    private final boolean descending;
    private final RowOrder order;
    private final CellArray found;
    private final Vec[] kept;
    private final Vec[] offered;
    private final Vec[] lasts;
    /** For each kept vector, the heap size at which the bytes of replaced values are dropped. */
    private final long[] compactAt;

    FirstRows(StateSpec spec, Account account) {
        List<Expr> exprs = new ArrayList<>();
        List<SortKey> keys = new ArrayList<>();
        for (SortKey key : spec.order()) {
            keys.add(key.with(new Expr.ColumnRef(exprs.size(), key.expr().type())));
            exprs.add(key.expr());
        }
        ranks = exprs.size();
        exprs.addAll(spec.inputs());
        operands = Operand.of(exprs, account);
        skipsNulls = spec.kind() == StateSpec.Kind.FIRST;
        descending = ranks > 0 && keys.get(0).descending();
        order = new RowOrder(keys);
        found = new CellArray(account, 0);
        kept = Batch.empty(exprs.stream().map(Expr::type).toList(), account).columns();
        offered = kept.clone();
        lasts = Batch.empty(exprs.stream().map(Expr::type).toList(), account).columns();
        compactAt = new long[kept.length];
    }

    @Override
    public void resize(int cells) {
        found.resize(cells);
        for (int column = 0; column < kept.length; column++) {
            if (cells == 0) {
                kept[column].clear();
                compactAt[column] = 0;
            }
            kept[column].resize(cells);
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        for (int column = 0; column < operands.length; column++) {
            offered[column] = rows.values(operands[column]);
        }
        boolean byTime = isByTime(rows);
        for (int span = 0, from = 0; span < spans.count; from = spans.end(span++)) {
            int best = byTime ? firstInTime(from, spans.end(span)) : firstInOrder(from, spans.end(span));
            if (best >= 0) {
                offer(spans.cells[span], best);
            }
        }
    }

    @Override
    public boolean canFoldHeader(RowSource block) {
        boolean wantsLast = descending && isByTime(block);
        for (Operand operand : operands) {
            ColumnHeaders headers = block.headers(operand);
            boolean lastIsKnown = wantsLast && headers != null && headers.nulls(block.block()) == 0;
            if (!lastIsKnown && !isAtEdges(block, operand)) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void foldHeader(RowSource block, int cell) {
        for (int column = 0; column < operands.length; column++) {
            Operand operand = operands[column];
            if (isAtEdges(block, operand)) {
                offered[column] = block.edges(operand);
            } else {
                // Only the second of the two rows can win, so the first may have any value.
                Objects.requireNonNull(block.headers(operand)).readLast(block.block(), lasts[column]);
                lasts[column].append(lasts[column].word(0));
                offered[column] = lasts[column];
            }
        }
        int best = firstInOrder(0, 2);
        if (best >= 0) {
            offer(cell, best);
        }
    }

    @Override
    public void writePartial(int[] cells, Vec rows, Vec[] out, int at) {
        found.gather(cells, rows.size(), out[at]);
        for (int column = 0; column < kept.length; column++) {
            out[at + 1 + column].clear();
            out[at + 1 + column].append(kept[column], cells, 0, rows.size());
        }
    }

    @Override
    public void merge(Vec[] partial, int at, Vec rows, int from, int to, int[] cells) {
        System.arraycopy(partial, at + 1, offered, 0, offered.length);
        for (int row = from; row < to; row++) {
            if (partial[at].word(row) != 0) {
                offer(cells[row - from], row);
            }
        }
    }

    @Override
    public void finish(StateLayout.Answer answer, int[] cells, Vec rows, Vec out) {
        out.gather(kept[ranks + answer.input()], cells, 0, rows.size());
        for (int i = 0; i < rows.size(); i++) {
            if (found.get(cells[i]) == 0) {
                out.setNull(i);
            }
        }
    }

    private static boolean isAtEdges(RowSource block, Operand operand) {
        return block.isTime(operand) || block.isConstant(operand);
    }

    private boolean isByTime(RowSource rows) {
        return ranks > 0 && rows.isTime(operands[0]);
    }

    private boolean counts(int row) {
        return !skipsNulls || !offered[ranks].isNull(row);
    }

    private int firstInTime(int from, int to) {
        for (int i = 0; i < to - from; i++) {
            int row = descending ? to - 1 - i : from + i;
            if (counts(row)) {
                return row;
            }
        }
        return -1;
    }

    private int firstInOrder(int from, int to) {
        int best = -1;
        for (int row = from; row < to; row++) {
            if (counts(row) && (best < 0 || order.compare(offered, row, offered, best) < 0)) {
                best = row;
            }
        }
        return best;
    }

    private void offer(int cell, int row) {
        if (found.get(cell) != 0 && order.compare(offered, row, kept, cell) >= 0) {
            return;
        }
        found.words()[cell] = 1;
        for (int column = 0; column < kept.length; column++) {
            Vec values = kept[column];
            values.set(cell, offered[column], row);
            if (values.heapSize() > compactAt[column] + GARBAGE_BYTES) {
                values.compactHeap();
                compactAt[column] = 2L * values.heapSize() + values.size();
            }
        }
    }
}
