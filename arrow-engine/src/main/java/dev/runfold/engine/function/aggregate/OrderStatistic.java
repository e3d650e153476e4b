package dev.runfold.engine.function.aggregate;

import com.google.common.base.Preconditions;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Percentiles and MODE, which are read from the values in their order. All those of one argument share one {@link
 * ValueCounts}. NaN is the greatest value.
 */
final class OrderStatistic extends AggregateFunction {
    private static final Parameter FRACTION = Parameter.of("q", DataType.FLOAT);

    static final List<OrderStatistic> ALL = List.of(
            new OrderStatistic(
                    Kind.MEDIAN,
                    Signature.of(
                            "median",
                            "The middle value, or the mean of the middle two. Of text it is the first of those.",
                            Parameter.scalar("x"))),
            new OrderStatistic(
                    Kind.CONTINUOUS,
                    Signature.of(
                            "quantile_cont percentile_cont approx_quantile approx_percentile_cont",
                            "The exact quantile, on the line between the two values around it.",
                            Parameter.of("x", DataType.INT, DataType.FLOAT, DataType.TIMESTAMP, DataType.INTERVAL),
                            FRACTION)),
            new OrderStatistic(
                    Kind.DISCRETE,
                    Signature.of(
                            "quantile_disc percentile_disc quantile reservoir_quantile",
                            "The first value that has the fraction `q` of all values at or before it.",
                            Parameter.scalar("x"),
                            FRACTION)),
            new OrderStatistic(
                    Kind.MODE,
                    Signature.of("mode", "The most frequent value; of several, the least.", Parameter.scalar("x"))),
            new OrderStatistic(
                    Kind.DEVIATION,
                    Signature.of(
                            "mad",
                            "The median of the absolute differences from the median. A group's values must fit in memory.",
                            Parameter.number("x"))),
            new OrderStatistic(
                    Kind.ENTROPY,
                    Signature.of(
                            "entropy",
                            "The entropy of the values, in bits; 0 for none. A group's values must fit in memory.",
                            Parameter.scalar("x"))),
            new OrderStatistic(
                    Kind.HISTOGRAM,
                    Signature.of(
                            "histogram",
                            "A map from each value to its count. With bounds, from each to the count of the numbers up to it and over the one before; the type's greatest value stands for the rest.",
                            Parameter.scalar("x"),
                            Parameter.of("bounds", DataType.FLOAT_ARRAY).optional())));

    private enum Kind {
        MEDIAN,
        CONTINUOUS,
        DISCRETE,
        MODE,
        DEVIATION,
        ENTROPY,
        HISTOGRAM
    }

    private final Kind kind;

    /** Null if this is the descending variant. */
    private final @Nullable OrderStatistic reverse;

    private OrderStatistic(Kind kind, Signature signature) {
        super(signature);
        this.kind = kind;
        reverse = new OrderStatistic(kind, signature, signature.name() + " descending");
    }

    private OrderStatistic(Kind kind, Signature signature, String id) {
        super(signature, id);
        this.kind = kind;
        reverse = null;
    }

    static OrderStatistic of(AggregateCall call) {
        return (OrderStatistic) Distinct.plain(call.function());
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        DataType type = arguments.get(0).type();
        if (kind == Kind.HISTOGRAM) {
            return DataType.map(type, DataType.INT);
        }
        return needsDistribution() || (type == DataType.INT && interpolates(type)) ? DataType.FLOAT : type;
    }

    @Override
    public boolean isZeroWithoutRows() {
        return kind == Kind.ENTROPY;
    }

    @Override
    public boolean takesConstants() {
        return true;
    }

    @Override
    public OrderUse orderUse() {
        return OrderUse.WITHIN_GROUP;
    }

    @Override
    public AggregateFunction descending() {
        return reverse == null ? this : reverse;
    }

    @Override
    public boolean collectsValues() {
        return true;
    }

    @Override
    void checkConstants(AggregateCall call) {
        if (kind != Kind.HISTOGRAM) {
            checkFraction(fraction(call));
        } else if (call.arguments().size() > 1) {
            bounds(call);
        }
    }

    /** The words of a histogram's bounds in its argument's type, in ascending order. */
    private static long[] bounds(AggregateCall call) {
        DataType type = call.argument().type();
        if (!type.isNumeric()
                || !(((Expr.Literal) call.arguments().get(1)).value() instanceof List<?> bounds)
                || bounds.stream().anyMatch(Objects::isNull)) {
            throw new RunfoldException(
                    ErrorCode.INVALID_STATEMENT, "HISTOGRAM with bounds counts numbers, and no bound can be null");
        }
        return bounds.stream()
                .mapToDouble(Double.class::cast)
                .sorted()
                .mapToLong(bound -> type == DataType.INT ? Math.round(bound) : Double.doubleToLongBits(bound))
                .distinct()
                .toArray();
    }

    static void checkFraction(@Nullable Double fraction) {
        if (fraction == null || !(fraction >= 0 && fraction <= 1)) {
            throw new RunfoldException(
                    ErrorCode.INVALID_STATEMENT,
                    "a quantile is a fraction from 0 to 1, such as 0.95, and not "
                            + (fraction == null ? "NULL" : fraction));
        }
    }

    @Override
    List<Expr> stateInputs(List<Expr> arguments) {
        return arguments.subList(0, 1);
    }

    @Override
    void checkInputs(List<Expr> inputs) {
        Preconditions.checkArgument(
                inputs.size() == 1
                        && signature().parameter(0).accepts(inputs.get(0).type()),
                "%s cannot take its inputs",
                this);
    }

    @Override
    List<PartialField> partialFields(StateSpec state) {
        return List.of(new PartialField(Role.STATE, DataType.BINARY));
    }

    @Override
    Accumulator accumulator(StateSpec state, Accumulator.Context context) {
        Expr value = state.inputs().get(0);
        return value.type().isBytes()
                ? new TextCounts(value, context.account())
                : new NumberCounts(value, context.account(), context.kernels());
    }

    @Override
    public @Nullable SlidingState slidingState(AggregateCall call, Account account) {
        if (needsDistribution()) {
            return null;
        }
        DataType type = call.argument().type();
        return new ValueTree(type, account) {
            @Override
            public void answer(ColumnVector out, int row) {
                if (total() == 0) {
                    out.setNull(row);
                    return;
                }
                double position = isMode() ? 0 : position(call, total());
                int low = isMode() ? mode(isDescending()) : atRank((long) position);
                double share = position - Math.floor(position);
                if (share == 0 && out.type() == type) {
                    out.set(row, values, low);
                } else {
                    out.set(
                            row,
                            between(type, values.word(low), values.word(atRank((long) Math.ceil(position))), share));
                }
            }
        };
    }

    boolean isMode() {
        return kind == Kind.MODE;
    }

    boolean needsDistribution() {
        return kind == Kind.DEVIATION || kind == Kind.ENTROPY || kind == Kind.HISTOGRAM;
    }

    /** The word of an answer that {@link #needsDistribution}. */
    long answer(AggregateCall call, Distribution values, ColumnVector out) {
        if (kind == Kind.HISTOGRAM) {
            return values.histogram(call.arguments().size() == 1 ? null : bounds(call), out);
        }
        return Double.doubleToLongBits(kind == Kind.ENTROPY ? values.entropy() : values.medianDeviation());
    }

    boolean isDescending() {
        return reverse == null;
    }

    /** Where a quantile lies among so many values in ascending order, counted from 0. It has a fraction if it is between two. */
    double position(AggregateCall call, long count) {
        double fraction = Objects.requireNonNull(fraction(call));
        double position = interpolates(call.argument().type())
                ? whole(fraction * (double) (count - 1))
                : Math.max(0, Math.ceil(whole(fraction * (double) count)) - 1);
        return isDescending() ? (double) (count - 1) - position : position;
    }

    /** The word of the answer that lies {@code share} of the way from one value's word to the next's. */
    static long between(DataType type, long low, long high, double share) {
        if (!type.isNumeric()) {
            // Their distance may be more than a long holds, and half of it is not.
            double half = share * ((double) ((high - low) >>> 1) + ((high - low) & 1) / 2.0);
            return Math.min(high, low + 2 * (long) half + Math.round(2 * (half - Math.floor(half))));
        }
        double from = type == DataType.INT ? (double) low : Double.longBitsToDouble(low);
        double to = type == DataType.INT ? (double) high : Double.longBitsToDouble(high);
        return Double.doubleToLongBits(
                low == high ? from : Math.max(from, Math.min(to, from * (1 - share) + to * share)));
    }

    private boolean interpolates(DataType type) {
        return kind == Kind.CONTINUOUS
                || (kind == Kind.MEDIAN
                        && (type.isNumeric() || type == DataType.TIMESTAMP || type == DataType.INTERVAL));
    }

    private static @Nullable Double fraction(AggregateCall call) {
        return call.arguments().size() == 1
                ? Double.valueOf(0.5)
                : (Double) ((Expr.Literal) call.arguments().get(1)).value();
    }

    /** A fraction is written as a decimal, so 0.07 of 100 is 7, and not the float just above it. */
    private static double whole(double product) {
        double nearest = Math.rint(product);
        return Math.abs(product - nearest) <= Math.ulp(product) ? nearest : product;
    }
}
