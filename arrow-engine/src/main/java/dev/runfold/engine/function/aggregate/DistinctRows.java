package dev.runfold.engine.function.aggregate;

import com.google.common.collect.Lists;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Hands another accumulator the rows that are new to their group. Merging is right only between inputs that share none. */
final class DistinctRows implements SetAccumulator {
    private final Account account;
    private final boolean keepsSet;
    private final Operand[] operands;
    private final Accumulator plain;

    /** The group, then the operands. */
    private final KeyTable seen;

    private final ColumnVector[] tuple;
    private final GroupArray counts;
    private final ColumnVector gatheredCounts;
    private final Batch newRows;
    private final RowSource source;
    private final Spans newSpans;
    private int[] selected = {};
    private int groupCount;

    DistinctRows(StateSpec spec, Context context) {
        account = context.account();
        keepsSet = context.strategy() != DistinctStrategy.UNIQUE;
        List<Expr> exprs = Stream.concat(
                        Stream.of(spec.inputs().get(0)),
                        spec.expressions().filter(expr -> !expr.columns().isEmpty()))
                .distinct()
                .toList();
        operands = Operand.of(exprs, account);
        plain = spec.map(expr -> expr.columns().isEmpty() ? expr : new Expr.ColumnRef(exprs.indexOf(expr), expr.type()))
                .accumulator(context);
        List<DataType> types = Lists.transform(exprs, Expr::type);
        seen = new KeyTable(Lists.asList(DataType.INT, types.toArray(DataType[]::new)), account);
        tuple = seen.keys().clone();
        tuple[0] = new ColumnVector(DataType.INT, account);
        counts = new GroupArray(account, 0);
        gatheredCounts = new ColumnVector(DataType.INT, account);
        Batch rows = Batch.empty(types, account);
        newRows = rows;
        source = operand -> operand.evaluate(rows);
        newSpans = new Spans(account);
    }

    @Override
    public void resize(int groups) {
        groupCount = groups;
        counts.resize(groups);
        plain.resize(groups);
        if (groups == 0) {
            seen.clear();
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        for (int column = 0; column < operands.length; column++) {
            tuple[column + 1] = rows.values(operands[column]);
        }
        LongArray groups = tuple[0].reset(spans.end(spans.count - 1));
        for (int span = 0, from = 0; span < spans.count; from = spans.end(span++)) {
            groups.fill(from, spans.end(span), spans.groups[span]);
        }
        foldNewRows();
    }

    @Override
    public void writePartial(int[] groups, ColumnVector rows, ColumnVector[] out, int at) {
        counts.gather(groups, rows.size(), out[at]);
        plain.writePartial(groups, out[at], out, at + 1);
    }

    @Override
    public void merge(ColumnVector[] partial, int at, ColumnVector rows, int from, int to, int[] groups) {
        LongArray own = counts.words();
        for (int row = from; row < to; row++) {
            own.add(groups[row - from], partial[at].word(row));
        }
        plain.merge(partial, at + 1, partial[at], from, to, groups);
    }

    @Override
    public void finish(StateLayout.Answer answer, int[] groups, ColumnVector rows, ColumnVector out) {
        counts.gather(groups, rows.size(), gatheredCounts);
        plain.finish(Distinct.plain(answer), groups, gatheredCounts, out);
    }

    @Override
    public @Nullable ValueCollector collector() {
        return plain.collector();
    }

    @Override
    public long size() {
        return seen.size();
    }

    @Override
    public void takeMembers(int maxRows, Members out) {
        selected = account.grow(selected, maxRows);
        int[] owners = newSpans.ofRows(maxRows);
        for (int from = 0; from < seen.size(); from += maxRows) {
            int count = Math.min(maxRows, seen.size() - from);
            for (int row = 0; row < count; row++) {
                selected[row] = from + row;
                owners[row] = (int) seen.keys()[0].word(from + row);
            }
            for (int column = 0; column < operands.length; column++) {
                newRows.column(column).gather(seen.keys()[column + 1], selected, 0, count);
            }
            out.take(owners, newRows.columns(), count);
        }
        if (keepsSet) {
            int groups = groupCount;
            resize(0);
            resize(groups);
        }
    }

    @Override
    public void addMembers(ColumnVector[] columns, int at, int rows, int[] groups) {
        System.arraycopy(columns, at, tuple, 1, operands.length);
        LongArray groupOfRow = tuple[0].reset(rows);
        for (int row = 0; row < rows; row++) {
            groupOfRow.set(row, groups[row]);
        }
        foldNewRows();
    }

    private void foldNewRows() {
        int rows = tuple[0].size();
        int[] groups = newSpans.ofRows(rows);
        selected = account.grow(selected, rows);
        LongArray own = counts.words();
        int count = 0;
        for (int row = 0; row < rows; row++) {
            int known = seen.size();
            if (!tuple[1].isNull(row) && (!keepsSet || seen.intern(tuple, row) == known)) {
                groups[count] = (int) tuple[0].word(row);
                own.add(groups[count], 1);
                selected[count++] = row;
            }
        }
        if (count > 0) {
            for (int column = 0; column < operands.length; column++) {
                newRows.column(column).gather(tuple[column + 1], selected, 0, count);
            }
            newRows.setRows(count);
            newSpans.count = count;
            plain.fold(source, newSpans);
        }
    }
}
