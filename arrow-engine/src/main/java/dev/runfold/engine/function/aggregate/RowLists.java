package dev.runfold.engine.function.aggregate;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Nesting;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.expr.RowOrder;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.ArrayValues;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.IntArray;
import dev.runfold.memory.RowSorter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Each group's values with their places in an order, which are sorted and joined at the end. Values that tie stay as they
 * came. A partial is a group's rows end to end: for each column a byte that is 1 for null, then a word, or a length and bytes.
 */
final class RowLists implements Accumulator {
    private final Account account;
    private final String name;
    private final byte @Nullable [] separator;
    private final Operand[] operands;
    private final ColumnVector[] offered;
    private final RowOrder order;
    private final RowSorter sorter;

    /** All groups' rows: the value, then the keys of the order. */
    private final ColumnVector[] kept;

    /** For each row, the one before it in its group, or -1. */
    private final IntArray previous;

    private final GroupArray lastRows;

    /** The bytes of each group's values, each with a separator. */
    private final GroupArray lengths;

    /** Null unless the values are arrays. */
    private final @Nullable ColumnVector elements;

    private int[] listed = {};

    RowLists(StateSpec spec, Account account) {
        this.account = account;
        name = spec.function().signature().name().toUpperCase(Locale.ROOT);
        String between = spec.inputs().size() == 1
                ? ""
                : (String) ((Expr.Literal) spec.inputs().get(1)).value();
        separator = between == null ? null : between.getBytes(StandardCharsets.UTF_8);
        List<Expr> exprs = new ArrayList<>(List.of(spec.inputs().get(0)));
        List<SortKey> keys = new ArrayList<>();
        for (SortKey key : spec.order()) {
            keys.add(key.with(new Expr.ColumnRef(exprs.size(), key.expr().type())));
            exprs.add(key.expr());
        }
        operands = Operand.of(exprs, account);
        order = new RowOrder(keys);
        sorter = new RowSorter(account);
        kept = Batch.empty(Lists.transform(exprs, Expr::type), account).columns();
        offered = kept.clone();
        elements = kept[0].type().isArray() ? new ColumnVector(kept[0].type().element(), account) : null;
        previous = new IntArray(account);
        lastRows = new GroupArray(account, -1);
        lengths = new GroupArray(account, 0);
    }

    @Override
    public void resize(int groups) {
        lastRows.resize(groups);
        lengths.resize(groups);
        for (int column = 0; groups == 0 && column < kept.length; column++) {
            kept[column].clear();
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        for (int column = 0; column < operands.length; column++) {
            offered[column] = rows.values(operands[column]);
        }
        for (int span = 0, row = 0; span < spans.count && separator != null; span++) {
            int group = spans.groups[span];
            for (int end = spans.end(span); row < end; row++) {
                boolean addsNothing = offered[0].length(row) + separator.length == 0 && lastRows.get(group) >= 0;
                if (!offered[0].isNull(row) && !addsNothing) {
                    for (int column = 0; column < kept.length; column++) {
                        kept[column].append(offered[column], row);
                    }
                    link(group);
                }
            }
        }
    }

    @Override
    public void writePartial(int[] groups, ColumnVector rows, ColumnVector[] out, int at) {
        ColumnVector lists = out[at];
        lists.reset(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            int count = list(groups[i]);
            long length = 0;
            for (int nth = 0; nth < count; nth++) {
                for (ColumnVector column : kept) {
                    length += 1 + (column.type().isBytes() ? Integer.BYTES + column.length(listed[nth]) : Long.BYTES);
                }
            }
            lists.set(i, lists.ownDictionary().allocate(Math.toIntExact(length)));
            for (int nth = 0, end = lists.start(i); nth < count; nth++) {
                end = writeRow(listed[nth], lists.data(), end);
            }
        }
    }

    @Override
    public void merge(ColumnVector[] partial, int at, ColumnVector rows, int from, int to, int[] groups) {
        ColumnVector lists = partial[at];
        for (int row = from; row < to; row++) {
            for (int next = lists.start(row), end = next + lists.length(row); next < end; ) {
                next = readRow(lists.data(), next);
                link(groups[row - from]);
            }
        }
    }

    @Override
    public void finish(StateLayout.Answer answer, int[] groups, ColumnVector rows, ColumnVector out) {
        out.reset(rows.size());
        ColumnVector values = kept[0];
        for (int i = 0; i < rows.size(); i++) {
            int count = list(groups[i]);
            if (count == 0 || separator == null) {
                out.setNull(i);
                continue;
            }
            sorter.sort(listed, 0, count, (a, b) -> order.compare(kept, a, kept, b));
            if (elements != null) {
                elements.clear();
                for (int nth = 0; nth < count; nth++) {
                    ArrayValues.spread(values, listed[nth], elements);
                }
                out.set(i, Nesting.array(elements, 0, elements.size(), out));
                continue;
            }
            out.set(i, out.ownDictionary().allocate((int) lengths.get(groups[i]) - separator.length));
            for (int nth = 0, end = out.start(i); nth < count; nth++) {
                if (nth > 0) {
                    out.data().set(end, separator, 0, separator.length);
                    end += separator.length;
                }
                out.data().set(end, values.data(), values.start(listed[nth]), values.length(listed[nth]));
                end += values.length(listed[nth]);
            }
        }
    }

    /** Gives the row that was kept last to a group. */
    private void link(int group) {
        int row = kept[0].size() - 1;
        int between = Objects.requireNonNull(separator).length;
        previous.reserve(row + 1L);
        previous.set(row, (int) lastRows.get(group));
        lastRows.words().set(group, row);
        lengths.words().add(group, (long) kept[0].length(row) + between);
        if (lengths.get(group) - between > Measure.MAX_VALUE_BYTES) {
            throw new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED,
                    name + " makes a value of more than 1 MiB; give it fewer rows, or DISTINCT");
        }
    }

    /** Lists a group's rows as they came, and counts them. */
    private int list(int group) {
        int count = 0;
        for (int row = (int) lastRows.get(group); row >= 0; row = previous.get(row)) {
            listed = account.grow(listed, count + 1L);
            listed[count++] = row;
        }
        Ints.reverse(listed, 0, count);
        return count;
    }

    private int writeRow(int row, ByteArray out, int start) {
        int at = start;
        for (ColumnVector column : kept) {
            out.set(at++, (byte) (column.isNull(row) ? 1 : 0));
            if (column.type().isBytes()) {
                out.setInt(at, column.length(row));
                out.set(at + Integer.BYTES, column.data(), column.start(row), column.length(row));
                at += Integer.BYTES + column.length(row);
            } else {
                out.setLong(at, column.word(row));
                at += Long.BYTES;
            }
        }
        return at;
    }

    private int readRow(ByteArray in, int start) {
        int at = start;
        for (ColumnVector column : kept) {
            boolean isNull = in.get(at++) != 0;
            if (column.type().isBytes()) {
                column.append(column.ownDictionary().add(in, at + Integer.BYTES, in.getInt(at)));
                at += Integer.BYTES + in.getInt(at);
            } else {
                column.append(in.getLong(at));
                at += Long.BYTES;
            }
            if (isNull) {
                column.setNull(column.size() - 1);
            }
        }
        return at;
    }
}
