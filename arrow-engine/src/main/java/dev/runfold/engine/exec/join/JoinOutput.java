package dev.runfold.engine.exec.join;

import com.google.common.primitives.Ints;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Puts the result of a join together from rows of its two sides. */
final class JoinOutput {
    private final Join.Kind kind;
    private final int leftWidth;

    /** For each column of a pair, the column of its side's input. */
    private final int[] sources;

    private final Batch own;
    private final Batch pairs;

    /** Stands in for the columns that are not in {@link #read}. */
    private final Batch blanks;

    private final BitSet read = new BitSet();
    private final ColumnVector marks;
    private final Batch out;

    JoinOutput(HashJoin join, Account account) {
        kind = join.kind();
        leftWidth = join.left().columns().size();
        sources = Ints.concat(
                Ints.toArray(join.left().columns()), Ints.toArray(join.right().columns()));
        own = Batch.empty(
                Join.Kind.INNER.types(join.left().types(), join.right().types()), account);
        blanks = Batch.empty(
                Join.Kind.INNER.types(join.left().types(), join.right().types()), account);
        read.set(0, sources.length);
        join.unread().forEach(read::clear);
        pairs = new Batch(own.columns().clone(), 0);
        marks = new ColumnVector(DataType.BOOL, account);
        out = new Batch(new ColumnVector[join.types().size()], 0);
    }

    int columns() {
        return sources.length;
    }

    /** Sets one side of the pairs to the first {@code count} named rows, or with null to the input as it is. Only the wanted columns get their values, or with null those that are read. */
    void set(boolean left, Batch input, int @Nullable [] rows, int count, @Nullable BitSet wanted) {
        for (int column = left ? 0 : leftWidth, end = left ? leftWidth : sources.length; column < end; column++) {
            if (!(wanted == null ? read : wanted).get(column)) {
                ColumnVector blank = blanks.column(column);
                blank.resize(wanted == null ? Math.max(count, blank.size()) : blank.size());
                pairs.columns()[column] = blank;
            } else if (rows == null) {
                pairs.columns()[column] = input.column(sources[column]);
            } else {
                own.column(column).gather(input.column(sources[column]), rows, 0, count);
                pairs.columns()[column] = own.column(column);
            }
        }
        pairs.setRows(count);
    }

    Batch pairs() {
        return pairs;
    }

    /** The result for rows of one side that stand without a partner. {@code matched} is by row of the input. */
    Batch alone(boolean left, Batch input, int[] rows, int count, boolean[] matched) {
        set(left, input, rows, count, null);
        if (kind.pairs()) {
            for (int column = left ? leftWidth : 0, end = left ? sources.length : leftWidth; column < end; column++) {
                own.column(column).repeatNull(count);
                pairs.columns()[column] = own.column(column);
            }
            return pairs;
        }
        System.arraycopy(pairs.columns(), 0, out.columns(), 0, leftWidth);
        if (kind == Join.Kind.MARK) {
            LongArray words = marks.reset(count);
            for (int nth = 0; nth < count; nth++) {
                words.set(nth, matched[rows[nth]] ? 1 : 0);
            }
            out.columns()[leftWidth] = marks;
        }
        out.setRows(count);
        return out;
    }
}
