package dev.runfold.engine.exec.operator;

import static java.math.BigInteger.ONE;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a bound condition asks of the time. It sees through AND, OR and NOT, buckets, and sums and differences with a constant.
 * Those are worked out without overflow, so the bounds hold up to the ends of time.
 *
 * @param times all for which the condition may be true, as ranges that include their start and not their end
 * @param exact whether it is true for each of them
 */
record TimeBounds(RangeSet<BigInteger> times, boolean exact) {
    private static final BigInteger START = BigInteger.valueOf(Long.MIN_VALUE);
    private static final BigInteger END = BigInteger.valueOf(Long.MAX_VALUE).add(ONE);
    private static final Range<BigInteger> ALL_TIMES = Range.closedOpen(START, END);
    private static final TimeBounds ALWAYS = new TimeBounds(ImmutableRangeSet.of(ALL_TIMES), true);
    private static final TimeBounds NEVER = new TimeBounds(ImmutableRangeSet.of(), true);
    private static final TimeBounds UNKNOWN = new TimeBounds(ALWAYS.times, false);

    static TimeBounds of(Expr condition) {
        return where(condition, true);
    }

    /** From the first time that may pass to the last. */
    TimeRange span() {
        if (times.isEmpty()) {
            return TimeRange.NONE;
        }
        Range<BigInteger> span = times.span();
        return new TimeRange(
                span.lowerEndpoint().longValueExact(),
                span.upperEndpoint().subtract(ONE).longValueExact());
    }

    /** Whether the condition is true for exactly the times of {@link #span}. */
    boolean isSpan() {
        return exact && times.asRanges().size() <= 1;
    }

    /** The times at which the condition has this answer. A null is neither answer. */
    private static TimeBounds where(Expr condition, boolean answer) {
        if (condition instanceof Expr.Literal literal) {
            return Objects.equals(literal.value(), answer) ? ALWAYS : NEVER;
        } else if (!(condition instanceof Expr.Call call && call.op() instanceof Op op)) {
            return UNKNOWN;
        } else {
            List<Expr> args = call.args();
            return switch (op) {
                case NOT -> where(args.get(0), !answer);
                case AND, OR ->
                    joined(args.stream().map(arg -> where(arg, answer)).toList(), (op == Op.AND) == answer);
                case IN ->
                    args.get(0).columns().get(Measure.TIME)
                            ? joined(
                                    args.stream()
                                            .skip(1)
                                            .map(arg -> compared(args.get(0), Op.EQ, arg, answer))
                                            .toList(),
                                    !answer)
                            : UNKNOWN;
                case EQ, NE, LT, LE, GT, GE ->
                    args.get(0) instanceof Expr.Literal
                            ? compared(args.get(1), op.mirrored(), args.get(0), answer)
                            : compared(args.get(0), op, args.get(1), answer);
                default -> UNKNOWN;
            };
        }
    }

    /** The times that are in all of the parts, or else in any. */
    private static TimeBounds joined(List<TimeBounds> parts, boolean inAll) {
        RangeSet<BigInteger> union = TreeRangeSet.create();
        parts.forEach(part -> union.addAll(inAll ? others(part.times) : part.times));
        return new TimeBounds(inAll ? others(union) : union, parts.stream().allMatch(TimeBounds::exact));
    }

    private static TimeBounds compared(Expr value, Op op, Expr constant, boolean answer) {
        BigInteger bound = number(constant);
        RangeSet<BigInteger> atLeast = bound == null ? null : atLeast(value, bound);
        if (bound == null || atLeast == null) {
            return UNKNOWN;
        }
        RangeSet<BigInteger> above = Objects.requireNonNull(atLeast(value, bound.add(ONE)));
        RangeSet<BigInteger> times = switch (op) {
            case GE, LT -> atLeast;
            case GT, LE -> above;
            default -> ImmutableRangeSet.copyOf(atLeast).difference(above);
        };
        boolean opposite = op == Op.LT || op == Op.LE || op == Op.NE;
        return new TimeBounds(opposite == answer ? others(times) : times, true);
    }

    /** The times at which a value reaches {@code least}. Null unless the value only rises, or only falls, with the time. */
    private static @Nullable RangeSet<BigInteger> atLeast(Expr value, BigInteger least) {
        if (value instanceof Expr.ColumnRef column && column.index() == Measure.TIME) {
            return ImmutableRangeSet.of(Range.closedOpen(least.max(START).min(END), END));
        }
        if (!(value instanceof Expr.Call call) || call.args().size() < 2) {
            return null;
        }
        Expr left = call.args().get(0);
        Expr right = call.args().get(1);
        if (call.op() == Op.TIME_BUCKET || call.op() == Op.DATE_TRUNC) {
            return atLeast(left, firstInBucketsFrom(least, Objects.requireNonNull(Buckets.of(call))));
        }
        BigInteger first = number(left);
        BigInteger second = number(right);
        if (call.op() == Op.ADD && first != null) {
            return atLeast(right, least.subtract(first));
        } else if (call.op() == Op.ADD && second != null) {
            return atLeast(left, least.subtract(second));
        } else if (call.op() == Op.SUBTRACT && second != null) {
            return atLeast(left, least.add(second));
        } else if (call.op() == Op.SUBTRACT && first != null) {
            RangeSet<BigInteger> tooLate = atLeast(right, first.subtract(least).add(ONE));
            return tooLate == null ? null : others(tooLate);
        }
        return null;
    }

    /** The first time whose bucket starts at {@code start} or later. */
    private static BigInteger firstInBucketsFrom(BigInteger start, Buckets buckets) {
        BigInteger before = start.subtract(ONE);
        return ALL_TIMES.contains(before)
                ? BigInteger.valueOf(buckets.last(buckets.ordinal(before.longValueExact())))
                        .add(ONE)
                : start;
    }

    private static RangeSet<BigInteger> others(RangeSet<BigInteger> times) {
        return ImmutableRangeSet.copyOf(times.complement().subRangeSet(ALL_TIMES));
    }

    private static @Nullable BigInteger number(Expr expr) {
        return expr instanceof Expr.Literal literal && literal.value() instanceof Long word
                ? BigInteger.valueOf(word)
                : null;
    }
}
