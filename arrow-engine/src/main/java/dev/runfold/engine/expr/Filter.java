package dev.runfold.engine.expr;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Validity;

/** A compiled condition. Its loops write every row and count only those that pass, so no branch depends on data. */
interface Filter {
    /** Copies those of {@code rows[0..count)} that pass to {@code out}, which may be the same array. */
    int select(Batch batch, int[] rows, int count, int[] out);

    /** Copies the rows that are not among {@code removed}, an ascending subset of them. */
    static int subtract(int[] rows, int count, int[] removed, int removedCount, int[] out) {
        int left = 0;
        // A word of bits at a time, since stepping through both lists would wait for each load in turn.
        for (int read = 0, matched = 0; left < count - removedCount; ) {
            int first = rows[read];
            long bits = 0;
            for (; read < count && rows[read] - first < Long.SIZE; read++) {
                bits |= 1L << (rows[read] - first);
            }
            for (; matched < removedCount && removed[matched] - first < Long.SIZE; matched++) {
                bits ^= 1L << (removed[matched] - first);
            }
            for (; bits != 0; bits &= bits - 1) {
                out[left++] = first + Long.numberOfTrailingZeros(bits);
            }
        }
        return left;
    }

    /** Copies the rows in which an evaluated node is null, or those in which it is not. */
    static int byNullness(Node node, boolean wanted, int[] rows, int count, int[] out) {
        if (!node.vec.hasNulls()) {
            return wanted ? 0 : all(rows, count, out);
        }
        Validity validity = node.vec.validity();
        if (!node.isConstant() && count > 0 && rows[count - 1] == count - 1) {
            return byNullness(validity, wanted, count, out);
        }
        int flip = wanted ? 1 : 0;
        int found = 0;
        for (int i = 0; i < count; i++) {
            int row = rows[i];
            out[found] = row;
            found += validity.bit(row & node.mask) ^ flip;
        }
        return found;
    }

    private static int byNullness(Validity validity, boolean wanted, int count, int[] out) {
        int found = 0;
        for (int from = 0; from < count; from += Validity.WORD_ROWS) {
            int rows = Math.min(Validity.WORD_ROWS, count - from);
            long nulls = validity.nulls(from, rows);
            found = Kernels.listBits(wanted ? nulls : ~nulls & (-1L >>> -rows), from, out, found);
        }
        return found;
    }

    static int all(int[] rows, int count, int[] out) {
        if (rows != out) {
            System.arraycopy(rows, 0, out, 0, count);
        }
        return count;
    }
}
