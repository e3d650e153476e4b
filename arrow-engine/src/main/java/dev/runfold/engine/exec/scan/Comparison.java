package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Values;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A filter term that compares a bare column with literals, as {@code column op value} or {@code column IN (…)}. */
public record Comparison(Expr.ColumnRef column, Op op, List<Expr.Literal> values) {
    private static final Map<Op, Op> MIRRORED =
            Map.of(Op.EQ, Op.EQ, Op.LT, Op.GT, Op.LE, Op.GE, Op.GT, Op.LT, Op.GE, Op.LE);

    /** Null for a term of any other shape. */
    public static @Nullable Comparison of(Expr term) {
        if (!(term instanceof Expr.Call call)
                || !(call.op() instanceof Op op)
                || !(op == Op.IN || MIRRORED.containsKey(op))) {
            return null;
        }
        List<Expr> args = call.args();
        List<Expr> rest = args.subList(1, args.size());
        if (args.get(0) instanceof Expr.ColumnRef column && rest.stream().allMatch(Expr.Literal.class::isInstance)) {
            return new Comparison(
                    column, op, rest.stream().map(Expr.Literal.class::cast).toList());
        }
        Op mirrored = MIRRORED.get(op);
        if (mirrored != null
                && args.get(0) instanceof Expr.Literal value
                && args.get(1) instanceof Expr.ColumnRef column) {
            return new Comparison(column, mirrored, List.of(value));
        }
        return null;
    }

    /** The columns that a filter holds to one value, each with that value. */
    public static Map<Integer, Expr.Literal> pinned(Expr filter) {
        Map<Integer, Expr.Literal> pinned = new HashMap<>();
        for (Expr term : filter.conjuncts()) {
            Comparison comparison = of(term);
            if (comparison != null && comparison.isLookUp() && comparison.values.size() == 1) {
                pinned.put(comparison.column.index(), comparison.values.get(0));
            }
        }
        return pinned;
    }

    /** The words for which some comparisons of one column all hold; null unless each is a {@link #range}. */
    static @Nullable TimeRange rangeOfAll(List<Expr> terms) {
        TimeRange all = null;
        for (Expr term : terms) {
            Comparison comparison = of(term);
            TimeRange range = comparison == null ? null : comparison.range();
            if (range == null) {
                return null;
            }
            all = all == null ? range : all.intersect(range);
        }
        return all;
    }

    /** The one word for which a term {@code column <> value} is false; null for any other term, and for floats. */
    static @Nullable TimeRange excluded(Expr term) {
        return term instanceof Expr.Call call
                        && call.op() == Op.NE
                        && call.args().get(0).type() != DataType.FLOAT
                ? rangeOfAll(List.of(new Expr.Call(Op.EQ, call.args(), call.type())))
                : null;
    }

    /** Joins the terms that are ranges of one column, as those of a BETWEEN are, so that one pass tests them. */
    static List<Expr> joinRanges(List<Expr> terms) {
        Map<Object, List<Expr>> joined = new LinkedHashMap<>();
        for (Expr term : terms) {
            Object key = rangeOfAll(List.of(term)) == null ? new Object() : term.columns();
            joined.computeIfAbsent(key, unused -> new ArrayList<>()).add(term);
        }
        return joined.values().stream().map(Expr::allOf).toList();
    }

    /** Whether the term is true just for the listed values. */
    boolean isLookUp() {
        return op == Op.EQ || op == Op.IN;
    }

    ColumnVector vector(Account account) {
        ColumnVector vec = new ColumnVector(column.type(), account);
        values.forEach(value -> Values.append(vec, value.value()));
        return vec;
    }

    /** The words, floats in sortable form, for which the term is true; null unless they are one range. */
    public @Nullable TimeRange range() {
        if (column.type().isBytes() || values.size() != 1) {
            return null;
        }
        Object value = values.get(0).value();
        if (value == null) {
            return TimeRange.NONE;
        }
        long word = value instanceof Double ? Floats.sortable(Values.word(value)) : Values.word(value);
        return switch (op) {
            case LT -> word == Long.MIN_VALUE ? TimeRange.NONE : new TimeRange(Long.MIN_VALUE, word - 1);
            case LE -> new TimeRange(Long.MIN_VALUE, word);
            case GT -> word == Long.MAX_VALUE ? TimeRange.NONE : new TimeRange(word + 1, Long.MAX_VALUE);
            case GE -> new TimeRange(word, Long.MAX_VALUE);
            default -> new TimeRange(word, word);
        };
    }
}
