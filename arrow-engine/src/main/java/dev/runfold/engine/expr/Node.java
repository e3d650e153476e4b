package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.ArrayValues;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.StructValues;
import dev.runfold.memory.Validity;
import java.util.Objects;

/**
 * A compiled expression. It is evaluated for some rows of a batch, so that the others can raise no error, and leaves
 * each result at its row's own position. What the other positions hold is undefined.
 */
public abstract class Node {
    ColumnVector vec;
    /** ANDed with a row to give its position in {@link #vec}: 0 for a constant, which is held once. */
    final int mask;

    Node(ColumnVector vec) {
        this(vec, -1);
    }

    private Node(ColumnVector vec, int mask) {
        this.vec = vec;
        this.mask = mask;
    }

    abstract void evaluate(Batch batch, Selection rows);

    public final DataType type() {
        return vec.type();
    }

    public final boolean isConstant() {
        return mask == 0;
    }

    public final long word(int row) {
        return vec.word(row & mask);
    }

    public final double real(int row) {
        return Double.longBitsToDouble(word(row));
    }

    public final ByteArray data() {
        return vec.data();
    }

    /** Where the row's bytes start in {@link #data()}. */
    public final int from(int row) {
        return vec.start(row & mask);
    }

    public final int to(int row) {
        return from(row) + length(row);
    }

    public final int length(int row) {
        return vec.length(row & mask);
    }

    public final String text(int row) {
        return data().text(from(row), length(row));
    }

    /** Makes {@code elements} those of the row's array. */
    public final void spread(int row, ColumnVector elements) {
        vec.account().work(length(row));
        elements.clear();
        ArrayValues.spread(vec, row & mask, elements);
    }

    /** Makes each of {@code fields} one row, of the row's struct. */
    public final void spread(int row, ColumnVector[] fields) {
        for (ColumnVector field : fields) {
            field.clear();
        }
        StructValues.spread(vec, row & mask, fields);
    }

    public final void appendTo(ColumnVector out, int row) {
        out.append(vec, row & mask);
    }

    /** The row's value as {@link Values} has it. It is not null. */
    public final Object value(int row) {
        return Objects.requireNonNull(Values.get(vec, row & mask));
    }

    /** Whether the row's value equals one of a vector of the same type. */
    public final boolean same(int row, ColumnVector other, int otherRow) {
        return vec.same(row & mask, other, otherRow);
    }

    /** Keeps those of the evaluated rows that are null, or those that are not. */
    final void keepByNullness(Selection rows, boolean wanted) {
        if (!isConstant()) {
            rows.keepByNullness(vec, wanted);
        } else if (vec.isNull(0) != wanted) {
            rows.clear();
        }
    }

    /** Copies the results of these rows to the same rows of {@code out}. */
    final void copyTo(ColumnVector out, Selection rows) {
        copyWords(out, rows.list(), rows.count());
        if (vec.hasNulls() || out.hasNulls()) {
            Validity validity = out.validity();
            for (int from = 0; from < rows.size(); from += Long.SIZE) {
                validity.set(from, rows.bits(from), nulls(from, Math.min(Long.SIZE, rows.size() - from)));
            }
        }
    }

    /** As {@link #copyTo(ColumnVector, Selection)}, but faster if {@code isBlank} lets it overwrite other rows. */
    final void copyTo(ColumnVector out, Selection rows, boolean isBlank) {
        if (!isBlank || !rows.isDense() || type().isBytes()) {
            copyTo(out, rows);
        } else if (isConstant()) {
            out.repeat(vec, 0, rows.size());
        } else {
            out.clear();
            out.append(vec, 0, rows.size());
        }
    }

    /** As {@link #copyTo}, but leaves the nulls of {@code out} as they are. */
    final void copyWords(ColumnVector out, int[] rows, int count) {
        if (!type().isBytes()) {
            copyWords(vec.words(), mask, rows, count, out.words());
            return;
        }
        long lastCode = 0;
        long lastCopy = 0;
        for (int i = 0; i < count; i++) {
            long code = word(rows[i]);
            if (code != lastCode) {
                lastCode = code;
                lastCopy = out.ownDictionary().add(vec.dictionary(), code);
            }
            out.words().set(rows[i], lastCopy);
        }
    }

    private static void copyWords(LongArray from, int mask, int[] rows, int count, LongArray to) {
        for (int i = 0; i < count; i++) {
            to.set(rows[i], from.get(rows[i] & mask));
        }
    }

    private long nulls(int from, int count) {
        return !vec.hasNulls() ? 0 : !isConstant() ? vec.validity().nulls(from, count) : vec.isNull(0) ? -1 : 0;
    }

    static final class Constant extends Node {
        Constant(Expr.Literal literal, Account account) {
            super(Values.vector(literal, account), 0);
        }

        @Override
        void evaluate(Batch batch, Selection rows) {}
    }

    static final class Input extends Node {
        final int index;

        Input(Expr.ColumnRef column, Account account) {
            super(new ColumnVector(column.type(), account));
            this.index = column.index();
        }

        @Override
        void evaluate(Batch batch, Selection rows) {
            vec = batch.column(index);
        }
    }
}
