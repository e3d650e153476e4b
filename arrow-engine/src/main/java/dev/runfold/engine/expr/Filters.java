package dev.runfold.engine.expr;

import dev.runfold.error.RunfoldException;
import dev.runfold.memory.ColumnVector;
import java.util.Objects;

/** Compiles bound conditions. */
final class Filters {
    private Filters() {}

    /** Passes the rows in which the condition is {@code wanted}; never those in which it is null. */
    static Filter of(Expr condition, boolean wanted, Scratch scratch, int level) {
        if (condition instanceof Expr.Literal literal) {
            boolean passes = Objects.equals(literal.value(), wanted);
            return (batch, rows, count, out) -> passes ? Filter.all(rows, count, out) : 0;
        }
        if (!(condition instanceof Expr.Call given)) {
            return byValue(condition, wanted, scratch, level);
        }
        Expr.Call call = ValueTests.normalize(given);
        if (call.op() == Op.NOT) {
            return of(call.args().get(0), !wanted, scratch, level);
        }
        if (call.op() == Op.AND || call.op() == Op.OR) {
            Filter[] terms = new Filter[call.args().size()];
            for (int term = 0; term < terms.length; term++) {
                terms[term] = of(call.args().get(term), wanted, scratch, level + 1);
            }
            return (call.op() == Op.AND) == wanted ? every(terms) : any(terms, scratch, level);
        }
        if (call.op() == Op.IS_NULL) {
            Node arg = Nodes.of(call.args().get(0), scratch, level);
            return (batch, rows, count, out) -> {
                arg.evaluate(batch, rows, count);
                return Filter.byNullness(arg, wanted, rows, count, out);
            };
        }
        return ValueTests.covers(call)
                ? againstConstants(call, wanted, scratch, level)
                : byValue(call, wanted, scratch, level);
    }

    private static Filter byValue(Expr condition, boolean wanted, Scratch scratch, int level) {
        return new RangeFilter(Nodes.of(condition, scratch, level), Op.EQ, wanted ? 1 : 0, true);
    }

    private static Filter againstConstants(Expr.Call call, boolean wanted, Scratch scratch, int level) {
        Expr subject = call.args().get(0);
        if (ValueTests.isComparison(call.op()) && !subject.type().isBytes()) {
            long constant = Nodes.of(call.args().get(1), scratch, level).word(0);
            return new RangeFilter(Nodes.of(subject, scratch, level), (Op) call.op(), constant, wanted);
        }
        ValueTest test;
        try {
            test = ValueTests.of(call, scratch.account());
        } catch (RunfoldException e) {
            // The evaluator raises it, if any row gets that far.
            return byValue(call, wanted, scratch, level);
        }
        return tested(Nodes.of(subject, scratch, level), test, wanted ? 0 : 1, scratch);
    }

    private static Filter tested(Node values, ValueTest test, int flip, Scratch scratch) {
        return (batch, rows, count, out) -> {
            values.evaluate(batch, rows, count);
            ColumnVector vec = values.vec;
            int[] live = vec.hasNulls() ? out : rows;
            int liveCount = vec.hasNulls() ? Filter.byNullness(values, false, rows, count, out) : count;
            return scratch.freshAnswers().select(test, flip, values, live, liveCount, out);
        };
    }

    private static Filter every(Filter[] terms) {
        return (batch, rows, count, out) -> {
            int left = terms[0].select(batch, rows, count, out);
            for (int term = 1; term < terms.length && left > 0; term++) {
                left = terms[term].select(batch, out, left, out);
            }
            return left;
        };
    }

    private static Filter any(Filter[] terms, Scratch scratch, int level) {
        return (batch, rows, count, out) -> {
            int[] pending = scratch.pendingRows(level, count);
            int[] chosen = scratch.chosenRows(level, count);
            int left = Filter.all(rows, count, pending);
            for (int term = 0; term < terms.length && left > 0; term++) {
                int passed = terms[term].select(batch, pending, left, chosen);
                left = Filter.subtract(pending, left, chosen, passed, pending);
            }
            return Filter.subtract(rows, count, pending, left, out);
        };
    }
}
