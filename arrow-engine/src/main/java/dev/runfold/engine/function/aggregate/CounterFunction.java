package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * DELTA, INCREASE and RATE, which add up the steps from each point of a series to the next. A step belongs to the later
 * point's group. A shard finds the steps as it scans. Elsewhere they are columns, which {@link #overSteps} reads.
 */
public final class CounterFunction extends AggregateFunction {
    static final List<CounterFunction> ALL = List.of(
            new CounterFunction(Kind.DELTA, "The sum of the differences between neighbouring points of each series."),
            new CounterFunction(Kind.INCREASE, "As `DELTA`, but a fall is a reset, and counts as the new value."),
            new CounterFunction(
                    Kind.RATE,
                    "The sum, over the series, of each one's `INCREASE` divided by the seconds of its steps."));

    private enum Kind {
        DELTA,
        INCREASE,
        RATE
    }

    private final Kind kind;

    /** Null if this is the variant that reads steps from columns. */
    private final @Nullable CounterFunction overSteps;

    private CounterFunction(Kind kind, String description) {
        super(Signature.of(kind.name().toLowerCase(Locale.ROOT), description, Parameter.number("x")));
        this.kind = kind;
        overSteps = new CounterFunction(kind, signature());
    }

    private CounterFunction(Kind kind, Signature signature) {
        super(signature, signature.name() + " of steps");
        this.kind = kind;
        overSteps = null;
    }

    /** The arguments of a call that takes steps are those that were written, the time, and then the series tags. */
    public static Expr time(AggregateCall call) {
        return call.arguments().get(call.function().signature().maxArguments());
    }

    public static List<Expr> seriesTags(AggregateCall call) {
        return call.arguments()
                .subList(
                        call.function().signature().maxArguments() + 1,
                        call.arguments().size());
    }

    /** Gives a counter further arguments: first the time, then what tells its series apart. Any other aggregate stays as it is. */
    public static AggregateCall withArguments(AggregateCall call, List<Expr> more) {
        return call.function().takesSteps()
                ? new AggregateCall(
                        call.function(),
                        Stream.concat(call.arguments().stream(), more.stream()).toList(),
                        call.order())
                : call;
    }

    /**
     * Whether removing the rows that have some values of a group key leaves the calls' other groups as they are. A step starts
     * at the point before, which may be in any group of its series.
     */
    public static boolean allowFilterOn(Expr key, List<AggregateCall> calls) {
        return calls.stream()
                .allMatch(call ->
                        !call.function().takesSteps() || seriesTags(call).contains(key));
    }

    @Override
    public AggregateCall overSteps(AggregateCall call, Expr previous, Expr nanos, Expr series) {
        return new AggregateCall(
                Objects.requireNonNull(overSteps), List.of(call.argument(), previous, nanos, series), List.of());
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return kind == Kind.RATE ? DataType.FLOAT : arguments.get(0).type();
    }

    @Override
    public boolean takesSteps() {
        return overSteps != null;
    }

    @Override
    List<Expr> shown(List<Expr> arguments) {
        return arguments.subList(0, 1);
    }

    @Override
    Object stateKind() {
        return this;
    }

    @Override
    List<Expr> stateInputs(List<Expr> arguments) {
        return takesSteps() ? arguments.subList(0, 1) : arguments;
    }

    @Override
    List<PartialField> partialFields(StateSpec state) {
        return kind == Kind.RATE
                ? Rates.partialFields(takesSteps())
                : StepSums.partialFields(state.inputs().get(0).type());
    }

    @Override
    Accumulator accumulator(StateSpec state, Accumulator.Context context) {
        return kind == Kind.RATE
                ? new Rates(state, context.account())
                : new StepSums(state, kind == Kind.INCREASE, context);
    }
}
