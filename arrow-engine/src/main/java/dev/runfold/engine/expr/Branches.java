package dev.runfold.engine.expr;

import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;

/** The calls that look at nulls, or that evaluate an argument only for the rows that are still undecided. */
final class Branches {
    private Branches() {}

    static Node isNull(Node arg, ColumnVector out) {
        return new Node(out) {
            @Override
            void evaluate(Batch batch, int[] rows, int count) {
                arg.evaluate(batch, rows, count);
                LongArray words = vec.reset(batch.rows());
                for (int i = 0; i < count; i++) {
                    words.set(rows[i], arg.isNull(rows[i]) ? 1 : 0);
                }
            }
        };
    }

    /** AND if the {@code deciding} word is 0, OR if it is 1. */
    static Node logic(Node[] terms, long deciding, Scratch scratch, int level) {
        return new Node(scratch.vec(level, DataType.BOOL)) {
            @Override
            void evaluate(Batch batch, int[] rows, int count) {
                vec.reset(batch.rows()).fill(0, batch.rows(), 1 - deciding);
                int[] pending = scratch.pendingRows(level, count);
                System.arraycopy(rows, 0, pending, 0, count);
                int left = count;
                for (int term = 0; term < terms.length && left > 0; term++) {
                    terms[term].evaluate(batch, pending, left);
                    left = decide(terms[term], pending, left);
                }
            }

            private int decide(Node term, int[] pending, int count) {
                int left = 0;
                for (int i = 0; i < count; i++) {
                    int row = pending[i];
                    if (term.isNull(row)) {
                        vec.setNull(row);
                    } else if (term.word(row) == deciding) {
                        vec.set(row, deciding);
                        continue;
                    }
                    pending[left++] = row;
                }
                return left;
            }
        };
    }

    /** There is one result more than there are conditions: the last is for rows that meet none. */
    static Node choice(Filter[] conditions, Node[] results, Scratch scratch, int level) {
        Node otherwise = results[conditions.length];
        boolean isAtHand =
                !otherwise.type().isBytes() && (otherwise instanceof Node.Constant || otherwise instanceof Node.Input);
        return new Node(scratch.vec(level, results[0].type())) {
            @Override
            void evaluate(Batch batch, int[] rows, int count) {
                // Giving all rows the last result first costs less than listing those that are left for it.
                boolean filled = isAtHand && count > batch.rows() / 4;
                if (filled) {
                    fill(batch, rows, count);
                } else {
                    vec.reset(batch.rows());
                }
                int[] pending = scratch.pendingRows(level, count);
                int[] chosen = scratch.chosenRows(level, count);
                System.arraycopy(rows, 0, pending, 0, count);
                int left = count;
                for (int branch = 0; branch < conditions.length && left > 0; branch++) {
                    int taken = conditions[branch].select(batch, pending, left, chosen);
                    take(results[branch], batch, chosen, taken);
                    left = filled && branch + 1 == conditions.length
                            ? 0
                            : Filter.subtract(pending, left, chosen, taken, pending);
                }
                take(otherwise, batch, pending, left);
            }

            private void fill(Batch batch, int[] rows, int count) {
                otherwise.evaluate(batch, rows, count);
                if (otherwise instanceof Node.Constant) {
                    vec.repeat(otherwise.vec, 0, batch.rows());
                } else {
                    vec.clear();
                    vec.append(otherwise.vec, 0, batch.rows());
                }
            }

            private void take(Node result, Batch batch, int[] rows, int count) {
                if (count > 0) {
                    result.evaluate(batch, rows, count);
                    result.copyTo(vec, rows, count);
                }
            }
        };
    }

    static Node coalesce(Node[] args, Scratch scratch, int level) {
        return new Node(scratch.vec(level, args[0].type())) {
            @Override
            void evaluate(Batch batch, int[] rows, int count) {
                vec.reset(batch.rows());
                int[] pending = scratch.pendingRows(level, count);
                System.arraycopy(rows, 0, pending, 0, count);
                int left = count;
                for (int arg = 0; arg < args.length && left > 0; arg++) {
                    args[arg].evaluate(batch, pending, left);
                    args[arg].copyTo(vec, pending, left);
                    left = Filter.byNullness(args[arg], true, pending, left, pending);
                }
            }
        };
    }

    /** GREATEST if {@code sign} is 1, LEAST if it is -1. */
    static Node extreme(Node[] args, int sign, Scratch scratch, int level) {
        return new Node(scratch.vec(level, args[0].type())) {
            @Override
            void evaluate(Batch batch, int[] rows, int count) {
                vec.repeatNull(batch.rows());
                int[] better = scratch.chosenRows(level, count);
                for (Node arg : args) {
                    arg.evaluate(batch, rows, count);
                    int found = 0;
                    for (int i = 0; i < count; i++) {
                        int row = rows[i];
                        if (!arg.isNull(row)
                                && (vec.isNull(row) || sign * vec.compare(row, arg.vec, row & arg.mask) < 0)) {
                            better[found++] = row;
                        }
                    }
                    arg.copyTo(vec, better, found);
                }
            }
        };
    }
}
