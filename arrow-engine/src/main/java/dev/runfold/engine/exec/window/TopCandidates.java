package dev.runfold.engine.exec.window;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.exec.sort.GroupedTopN;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.expr.RowOrder;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.Groups;
import dev.runfold.engine.function.aggregate.RowSource;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.plan.physical.PartitionTop;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Drops a row once enough better ones of its partition have passed, as a {@link PartitionTop} asks. When its memory is full it starts anew. */
public final class TopCandidates implements AutoCloseable {
    private static final String CONSUMER = "the window";

    private final List<Expr> partition;
    private final int kept;
    private final QueryContext context;
    private final Account account;
    private final Operand key;
    private final ColumnVector[] keys = new ColumnVector[1];
    private final RowOrder order;
    private final LongArray prefixes;
    private final long share;
    private final long maxPartitions;

    private Account table;
    private Groups partitions;
    private GroupedTopN best;
    private int[] everyRow = {};

    private TopCandidates(List<Expr> partition, SortKey first, int kept, long share, QueryContext context) {
        this.partition = partition;
        this.kept = kept;
        this.share = share;
        this.context = context;
        account = context.budget().account(CONSUMER);
        key = new Operand(first.expr(), account);
        order = new RowOrder(List.of(first.with(new Expr.ColumnRef(0, key.type()))));
        prefixes = new LongArray(account);
        maxPartitions = share / 2 / Long.BYTES / kept;
        openTable();
    }

    /** For the rows that a window's columns are computed from; null if it needs them all. */
    public static @Nullable TopCandidates of(WindowColumns window, long share, QueryContext context) {
        int rows = PartitionTop.rows(window.order(), window.calls(), window.condition(), window.width());
        if (rows == 0 || window.columns().stream().anyMatch(Fallibility::canFail)) {
            return null;
        }
        UnaryOperator<Expr> below = expr -> expr.mapColumns(window.columns()::get);
        SortKey first = window.order().get(0);
        return new TopCandidates(
                window.partition().stream().map(below).toList(),
                first.with(below.apply(first.expr())),
                rows,
                share,
                context);
    }

    /** The candidates among some rows. */
    public static RowStream among(RowStream input, PartitionTop node, QueryContext context) {
        TopCandidates top =
                new TopCandidates(node.partition(), node.first(), node.rows(), context.operatorShare() / 4, context);
        Batch out = Batch.empty(node.types(), top.account);
        Spans listed = new Spans(top.account);
        return () -> {
            for (Batch batch = input.next(); batch != null; batch = input.next()) {
                Batch rows = batch;
                int[] selected = listed.ofRows(rows.rows());
                int count = top.select(operand -> operand.evaluate(rows), rows.rows(), selected);
                if (count == rows.rows()) {
                    return rows;
                } else if (count > 0) {
                    out.gather(rows, selected, 0, count);
                    return out;
                }
            }
            top.close();
            return null;
        };
    }

    /** Lists the candidates among {@code count} rows, and counts them. No row may be offered twice before a {@link #clear}. */
    public int select(RowSource rows, int count, int[] selected) {
        if (partitions.size() > maxPartitions || table.mustSpill(share)) {
            table.close();
            openTable();
        }
        everyRow = account.identity(everyRow, count);
        int[] groups = selected;
        partitions.ofRows(rows, count, groups);
        int tracked = (int) Math.min(partitions.size(), maxPartitions);
        best.resize(tracked);
        keys[0] = rows.values(key);
        prefixes.reset(count);
        order.prefixes(keys, 0, 0, everyRow, 0, count, prefixes);
        for (int row = 0; row < count; row++) {
            if (groups[row] < tracked) {
                best.offer(groups[row], prefixes.get(row));
            }
        }
        int found = 0;
        for (int row = 0; row < count; row++) {
            if (groups[row] >= tracked || prefixes.get(row) <= best.bound(groups[row])) {
                selected[found++] = row;
            }
        }
        return found;
    }

    /** Forgets the rows that have passed. */
    public void clear() {
        partitions.clear();
        best.resize(0);
    }

    @Override
    public void close() {
        table.close();
        account.close();
    }

    private void openTable() {
        table = context.budget().account(CONSUMER);
        partitions = new Groups(partition, table);
        best = new GroupedTopN(kept, table);
    }
}
