package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.nio.charset.StandardCharsets;

/**
 * A compiled expression. It is evaluated for some rows of a batch, so that the others can raise no error, and leaves
 * each result at its row's own position. What the other positions hold is undefined.
 */
public abstract class Node {
    Vec vec;
    /** ANDed with a row to give its position in {@link #vec}: 0 for a constant, which is held once. */
    final int mask;

    Node(Vec vec) {
        this(vec, -1);
    }

    private Node(Vec vec, int mask) {
        this.vec = vec;
        this.mask = mask;
    }

    /** Computes {@code rows[0..count)}, which ascend. */
    abstract void evaluate(Batch batch, int[] rows, int count);

    public final DataType type() {
        return vec.type();
    }

    final boolean isNull(int row) {
        return vec.isNull(row & mask);
    }

    public final long word(int row) {
        return vec.word(row & mask);
    }

    public final double real(int row) {
        return Double.longBitsToDouble(word(row));
    }

    public final byte[] heap() {
        return vec.heap();
    }

    /** Where the row's bytes start in the heap. */
    public final int from(int row) {
        return Vec.offset(word(row));
    }

    public final int to(int row) {
        return from(row) + length(row);
    }

    public final int length(int row) {
        return Vec.length(word(row));
    }

    public final String text(int row) {
        return new String(heap(), from(row), length(row), StandardCharsets.UTF_8);
    }

    /** Copies the results of these rows to the same rows of {@code out}. */
    final void copyTo(Vec out, int[] rows, int count) {
        boolean bytes = type().isBytes();
        long lastView = 0;
        long lastCopy = 0;
        for (int i = 0; i < count; i++) {
            int row = rows[i];
            long word = word(row);
            if (isNull(row)) {
                out.setNull(row);
                continue;
            }
            if (bytes && word != lastView) {
                lastView = word;
                lastCopy = out.addBytes(heap(), from(row), length(row));
            }
            out.set(row, bytes ? lastCopy : word);
        }
    }

    static final class Constant extends Node {
        Constant(Expr.Literal literal, Account account) {
            super(new Vec(literal.type(), account), 0);
            Values.append(vec, literal.value());
        }

        @Override
        void evaluate(Batch batch, int[] rows, int count) {}
    }

    static final class Input extends Node {
        final int index;

        Input(Expr.ColumnRef column, Account account) {
            super(new Vec(column.type(), account));
            this.index = column.index();
        }

        @Override
        void evaluate(Batch batch, int[] rows, int count) {
            vec = batch.column(index);
        }
    }
}
