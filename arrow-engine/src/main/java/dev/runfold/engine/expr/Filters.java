package dev.runfold.engine.expr;

import dev.runfold.error.RunfoldException;
import java.util.Objects;

/** Compiles bound conditions. */
final class Filters {
    private Filters() {}

    /** Passes the rows in which the condition is {@code wanted}; never those in which it is null. */
    static Filter of(Expr condition, boolean wanted, Scratch scratch, int level) {
        if (condition instanceof Expr.Literal literal) {
            return Objects.equals(literal.value(), wanted) ? (batch, rows) -> {} : (batch, rows) -> rows.clear();
        }
        if (!(condition instanceof Expr.Call given)) {
            return byValue(condition, wanted, scratch, level);
        }
        Expr.Call call = ValueTests.spellOutShortList(ValueTests.normalize(given));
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
            return (batch, rows) -> {
                arg.evaluate(batch, rows);
                arg.keepByNullness(rows, wanted);
            };
        }
        return ValueTests.covers(call)
                ? againstConstants(call, wanted, scratch, level)
                : byValue(call, wanted, scratch, level);
    }

    private static Filter byValue(Expr condition, boolean wanted, Scratch scratch, int level) {
        return new RangeFilter(Nodes.of(condition, scratch, level), Op.EQ, wanted ? 1 : 0, true, scratch.kernels());
    }

    private static Filter againstConstants(Expr.Call call, boolean wanted, Scratch scratch, int level) {
        Expr subject = call.args().get(0);
        if (ValueTests.isComparison(call.op()) && !subject.type().isBytes()) {
            long constant = Nodes.of(call.args().get(1), scratch, level).word(0);
            return new RangeFilter(
                    Nodes.of(subject, scratch, level), (Op) call.op(), constant, wanted, scratch.kernels());
        }
        ValueTest test;
        try {
            test = ValueTests.of(call, scratch.account());
        } catch (RunfoldException e) {
            // A bad constant: the evaluator raises the error, if any row gets that far.
            return byValue(call, wanted, scratch, level);
        }
        return tested(Nodes.of(subject, scratch, level), test, wanted ? 0 : 1, scratch);
    }

    private static Filter tested(Node values, ValueTest test, int flip, Scratch scratch) {
        return (batch, rows) -> {
            values.evaluate(batch, rows);
            values.keepByNullness(rows, false);
            scratch.freshTestCache().narrow(test, flip, values, rows, scratch.kernels());
        };
    }

    private static Filter every(Filter[] terms) {
        return (batch, rows) -> {
            for (int term = 0; term < terms.length && rows.count() > 0; term++) {
                terms[term].narrow(batch, rows);
            }
        };
    }

    private static Filter any(Filter[] terms, Scratch scratch, int level) {
        Selection pending = scratch.pendingRows(level);
        Selection chosen = scratch.chosenRows(level);
        return (batch, rows) -> {
            pending.set(rows);
            for (int term = 0; term < terms.length && pending.count() > 0; term++) {
                chosen.set(pending);
                terms[term].narrow(batch, chosen);
                pending.remove(chosen);
            }
            rows.remove(pending);
        };
    }
}
