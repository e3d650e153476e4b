package dev.runfold.engine.function.aggregate;

import com.google.common.collect.Iterables;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The quantile that a histogram's buckets suggest, as Prometheus estimates it. Calls that differ only in it share a state. */
abstract class HistogramQuantile extends AggregateFunction {
    private static final Parameter FRACTION = Parameter.of("q", DataType.FLOAT);

    static final List<HistogramQuantile> ALL = List.of(new Classic(), new Native());

    private HistogramQuantile(Signature signature, String id) {
        super(signature, id);
    }

    static double fraction(AggregateCall call) {
        return Objects.requireNonNull((Double) fractionOf(call).value());
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return DataType.FLOAT;
    }

    @Override
    public boolean takesConstants() {
        return true;
    }

    @Override
    public int firstConstant() {
        return signature().parameters().size() - 1;
    }

    @Override
    void checkConstants(AggregateCall call) {
        OrderStatistic.checkFraction((Double) fractionOf(call).value());
    }

    /** A partial has no bound on its size, and the rows are few. */
    @Override
    public boolean foldsInShards() {
        return false;
    }

    @Override
    List<PartialField> partialFields(StateSpec state) {
        return List.of(new PartialField(Role.STATE, DataType.BINARY));
    }

    private static Expr.Literal fractionOf(AggregateCall call) {
        return (Expr.Literal) call.arguments().get(call.function().firstConstant());
    }

    private static final class Classic extends HistogramQuantile {
        private static final Signature SIGNATURE = Signature.of(
                "histogram_quantile",
                "A quantile of a classic histogram, from the count of observations up to each bound `le`.",
                Parameter.of("le", DataType.STRING, DataType.FLOAT, DataType.INT),
                Parameter.number("count"),
                FRACTION);

        Classic() {
            super(SIGNATURE, SIGNATURE.name());
        }

        @Override
        public AggregateCall simplify(AggregateCall call, Predicate<Expr> isTime) {
            List<Expr> given = call.arguments();
            return new AggregateCall(
                    this, List.of(asFloat(given.get(0)), asFloat(given.get(1)), given.get(2)), List.of());
        }

        @Override
        List<Expr> stateInputs(List<Expr> arguments) {
            return arguments.subList(0, 2);
        }

        @Override
        Accumulator accumulator(StateSpec state, Accumulator.Context context) {
            return new ClassicBuckets(state, context.account());
        }

        private static Expr asFloat(Expr value) {
            return value.type() == DataType.FLOAT ? value : new Expr.Call(Op.CAST, List.of(value), DataType.FLOAT);
        }
    }

    /** Planning replaces its calls by those of the variant whose third argument is each point's predecessor. */
    private static final class Native extends HistogramQuantile {
        private static final Signature SIGNATURE = Signature.of(
                "native_histogram_quantile",
                "A quantile of what native or exponential histograms have observed, whether they are cumulative or not.",
                Parameter.of("buckets", DataType.STRING),
                FRACTION);

        private final @Nullable Native overSteps;

        Native() {
            super(SIGNATURE, SIGNATURE.name());
            overSteps = new Native(SIGNATURE.name() + " of steps");
        }

        private Native(String id) {
            super(SIGNATURE, id);
            overSteps = null;
        }

        @Override
        public boolean takesSteps() {
            return overSteps != null;
        }

        @Override
        public AggregateCall overSteps(AggregateCall call, Expr previous, Expr nanos, Expr series) {
            return new AggregateCall(
                    Objects.requireNonNull(overSteps),
                    List.of(call.argument(), call.arguments().get(1), previous),
                    List.of());
        }

        @Override
        List<Expr> shown(List<Expr> arguments) {
            return arguments.subList(0, 2);
        }

        @Override
        List<Expr> stateInputs(List<Expr> arguments) {
            return List.of(arguments.get(0), Iterables.getLast(arguments));
        }

        @Override
        Accumulator accumulator(StateSpec state, Accumulator.Context context) {
            return new NativeBuckets(state, context.account());
        }
    }
}
