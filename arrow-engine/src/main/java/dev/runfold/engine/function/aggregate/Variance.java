package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.List;
import java.util.function.DoubleUnaryOperator;

/**
 * Variances and standard deviations, which share one state of {@link Moments}. As in PostgreSQL, too few values give null,
 * and otherwise NaN or an infinity among them gives NaN.
 */
final class Variance extends AggregateFunction {
    static final List<Variance> ALL = List.of(
            new Variance(
                    "stddev stddev_samp",
                    "The sample standard deviation: null for one value, and NaN if a value is not finite.",
                    n -> n - 1,
                    true),
            new Variance("stddev_pop", "The population standard deviation.", n -> n, true),
            new Variance("variance var_samp", "The sample variance.", n -> n - 1, false),
            new Variance("var_pop", "The population variance.", n -> n, false),
            new Variance(
                    "sem",
                    "The standard error of the mean, from the population standard deviation.",
                    n -> n * n,
                    true));

    /** What the sum of squares is divided by, for a number of values. */
    private final DoubleUnaryOperator divisor;

    private final boolean root;

    private Variance(String names, String description, DoubleUnaryOperator divisor, boolean root) {
        super(Signature.of(names, description, Parameter.number("x")));
        this.divisor = divisor;
        this.root = root;
    }

    @Override
    public boolean hasSmallState() {
        return true;
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return DataType.FLOAT;
    }

    @Override
    List<PartialField> partialFields(StateSpec state) {
        return Moments.partialFields(state.inputs().get(0).type());
    }

    @Override
    Accumulator accumulator(StateSpec state, Accumulator.Context context) {
        return new Deviations(state.inputs().get(0), context.account(), context.kernels());
    }

    private static final class Deviations extends WordStates {

        private final Operand argument;
        private final Kernels kernels;
        private final Moments moments;
        private final Moments other;

        Deviations(Expr argument, Account account, Kernels kernels) {
            super(Moments.WORDS, account);
            this.kernels = kernels;
            this.argument = new Operand(argument, account);
            moments = new Moments(argument.type(), 0);
            other = new Moments(argument.type(), 0);
        }

        @Override
        public void fold(RowSource rows, Spans spans) {
            long[] window = spans.byRow ? null : rows.wordsWithoutNulls(argument, spans.end(spans.count - 1), kernels);
            ColumnVector values = null;
            LongArray[] words = words();
            for (int span = 0, row = 0; span < spans.count; span++) {
                moments.load(words, spans.groups[span]);
                int end = spans.end(span);
                if (window != null && other.setTo(window, row, end, kernels)) {
                    moments.align(other);
                    moments.absorb(other);
                    row = end;
                }
                for (; row < end; row++) {
                    if (window != null) {
                        moments.add(window[row]);
                        continue;
                    }
                    values = values == null ? rows.values(argument) : values;
                    if (!values.isNull(row)) {
                        moments.add(values.word(row));
                    }
                }
                moments.store(words, spans.groups[span]);
            }
        }

        @Override
        void merge(LongArray[] words, int group, LongArray[] partial, int row) {
            other.load(partial, row);
            if (other.count > 0) {
                moments.load(words, group);
                moments.align(other);
                moments.absorb(other);
                moments.store(words, group);
            }
        }

        @Override
        public void finish(StateLayout.Answer answer, int[] groups, ColumnVector rows, ColumnVector out) {
            Variance function = (Variance) answer.call().function();
            LongArray[] words = words();
            LongArray answers = out.reset(rows.size());
            for (int i = 0; i < rows.size(); i++) {
                moments.load(words, groups[i]);
                double divisor = function.divisor.applyAsDouble((double) moments.count);
                if (divisor <= 0) {
                    out.setNull(i);
                    continue;
                }
                moments.center();
                moments.squares.divide(divisor);
                answers.set(
                        i,
                        Double.doubleToLongBits(
                                function.root
                                        ? Math.scalb(moments.squares.squareRoot(), -moments.exponent())
                                        : Math.scalb(moments.squares.high, -2 * moments.exponent())));
            }
        }
    }
}
