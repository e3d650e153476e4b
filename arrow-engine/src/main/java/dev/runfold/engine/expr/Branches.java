package dev.runfold.engine.expr;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import java.util.Arrays;

/** The calls that look at nulls, or that evaluate an argument only for the rows that are still undecided. */
final class Branches {
    private Branches() {}

    static Node isNull(Node arg, Scratch scratch, int level) {
        Node truth = new Node.Constant(Expr.Literal.TRUE, scratch.account());
        Selection nulls = scratch.chosenRows(level);
        return new Node(scratch.vec(level, DataType.BOOL)) {
            @Override
            void evaluate(Batch batch, Selection rows) {
                arg.evaluate(batch, rows);
                nulls.set(rows);
                arg.keepByNullness(nulls, true);
                vec.reset(batch.rows()).fill(0, batch.rows(), 0);
                truth.copyTo(vec, nulls);
            }
        };
    }

    /** AND if the {@code deciding} value is false, OR if it is true. */
    static Node logic(Node[] terms, boolean deciding, Scratch scratch, int level) {
        Node decided = new Node.Constant(new Expr.Literal(DataType.BOOL, deciding), scratch.account());
        Filter[] decides = Arrays.stream(terms)
                .map(term -> new RangeFilter(term, Op.EQ, decided.word(0), true, scratch.kernels()))
                .toArray(Filter[]::new);
        Selection pending = scratch.pendingRows(level);
        Selection chosen = scratch.chosenRows(level);
        return new Node(scratch.vec(level, DataType.BOOL)) {
            @Override
            void evaluate(Batch batch, Selection rows) {
                vec.reset(batch.rows()).fill(0, batch.rows(), deciding ? 0 : 1);
                pending.set(rows);
                for (int term = 0; term < terms.length && pending.count() > 0; term++) {
                    chosen.set(pending);
                    decides[term].narrow(batch, chosen);
                    decided.copyTo(vec, chosen);
                    pending.remove(chosen);
                    chosen.set(pending);
                    terms[term].keepByNullness(chosen, true);
                    chosen.setNulls(vec);
                }
            }
        };
    }

    /** There is one result more than there are conditions: the last is for rows that meet none. */
    static Node choice(Filter[] conditions, Node[] results, Scratch scratch, int level) {
        Selection pending = scratch.pendingRows(level);
        Selection chosen = scratch.chosenRows(level);
        return new Node(scratch.vec(level, results[0].type())) {
            private boolean isBlank;

            @Override
            void evaluate(Batch batch, Selection rows) {
                vec.reset(batch.rows());
                isBlank = true;
                pending.set(rows);
                for (int branch = 0; branch < conditions.length && pending.count() > 0; branch++) {
                    chosen.set(pending);
                    conditions[branch].narrow(batch, chosen);
                    pending.remove(chosen);
                    // Of the last two branches the larger goes first, since the first result is copied in bulk.
                    if (branch + 1 == conditions.length && pending.count() > chosen.count()) {
                        take(results[branch + 1], batch, pending);
                        pending.clear();
                    }
                    take(results[branch], batch, chosen);
                }
                take(results[conditions.length], batch, pending);
            }

            private void take(Node result, Batch batch, Selection rows) {
                if (rows.count() > 0) {
                    result.evaluate(batch, rows);
                    result.copyTo(vec, rows, isBlank);
                    isBlank = false;
                }
            }
        };
    }

    static Node coalesce(Node[] args, Scratch scratch, int level) {
        Selection pending = scratch.pendingRows(level);
        return new Node(scratch.vec(level, args[0].type())) {
            @Override
            void evaluate(Batch batch, Selection rows) {
                vec.reset(batch.rows());
                pending.set(rows);
                for (int arg = 0; arg < args.length && pending.count() > 0; arg++) {
                    args[arg].evaluate(batch, pending);
                    args[arg].copyTo(vec, pending, arg == 0);
                    args[arg].keepByNullness(pending, true);
                }
            }
        };
    }

    /** GREATEST if {@code sign} is 1, LEAST if it is -1. */
    static Node extreme(Node[] args, int sign, Scratch scratch, int level) {
        Selection better = scratch.chosenRows(level);
        return new Node(scratch.vec(level, args[0].type())) {
            @Override
            void evaluate(Batch batch, Selection rows) {
                vec.reset(batch.rows());
                args[0].evaluate(batch, rows);
                args[0].copyTo(vec, rows, true);
                for (int arg = 1; arg < args.length; arg++) {
                    args[arg].evaluate(batch, rows);
                    better.set(rows);
                    args[arg].keepByNullness(better, false);
                    for (int from = 0; from < rows.size(); from += Long.SIZE) {
                        better.keep(
                                from,
                                type().isBytes() || vec.hasNulls()
                                        ? wins(args[arg], from, better.bits(from))
                                        : wordsWin(args[arg], from, Math.min(from + Long.SIZE, rows.size())));
                    }
                    args[arg].copyTo(vec, better);
                }
            }

            private long wordsWin(Node arg, int from, int to) {
                boolean floats = type() == DataType.FLOAT;
                long flip = sign < 0 ? -1 : 0;
                long wins = 0;
                for (int row = from; row < to; row++) {
                    long kept = floats ? Floats.sortable(vec.word(row)) : vec.word(row);
                    long offered = floats ? Floats.sortable(arg.word(row)) : arg.word(row);
                    wins |= Kernels.lessThan(kept ^ flip, offered ^ flip) << row;
                }
                return wins;
            }

            private long wins(Node arg, int from, long selected) {
                long wins = 0;
                for (long rest = selected; rest != 0; rest &= rest - 1) {
                    int row = from + Long.numberOfTrailingZeros(rest);
                    wins |= (vec.isNull(row) ? 1L : (sign * vec.compare(row, arg.vec, row & arg.mask)) >>> 31) << row;
                }
                return wins;
            }
        };
    }
}
