package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Function;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** The aggregates whose state is a count and a few words. A row is a state of its own, so folding and merging are one step. */
final class Reduction extends AggregateFunction {
    private static final int COUNT = 0;
    private static final Parameter X = Parameter.number("x");

    static final List<Reduction> ALL = List.of(
            new Reduction(
                    Signature.of("product", "The product.", X),
                    DataType.FLOAT,
                    1,
                    (x, y, state) -> set(state, 1, x),
                    floats((a, b) -> a * b),
                    state -> state[1]),
            new Reduction(
                    Signature.of("geomean geometric_mean", "The geometric mean.", X),
                    DataType.FLOAT,
                    1,
                    (x, y, state) -> set(state, 1, StrictMath.log(x)),
                    floats(Double::sum),
                    state -> bits(StrictMath.exp(get(state, 1) / (double) state[COUNT]))),
            new Reduction(
                    Signature.of(
                            "weighted_avg wavg",
                            "The mean in which each value counts by its weight.",
                            X,
                            Parameter.number("weight")),
                    DataType.FLOAT,
                    2,
                    (x, weight, state) -> {
                        set(state, 1, x * weight);
                        set(state, 2, weight);
                    },
                    floats(Double::sum),
                    state -> bits(get(state, 1) / get(state, 2))),
            shape(
                    "skewness",
                    "The sample skewness; null for fewer than 3 values, or equal ones.",
                    3,
                    (n, ratio) -> ratio * Math.sqrt(n * (n - 1)) / (n - 2),
                    3),
            shape(
                    "kurtosis",
                    "The sample excess kurtosis; null for fewer than 4 values, or equal ones.",
                    4,
                    (n, ratio) -> (n - 1) * ((n + 1) * ratio - 3 * (n - 1)) / ((n - 2) * (n - 3)),
                    4),
            shape("kurtosis_pop", "The population excess kurtosis.", 4, (n, ratio) -> ratio - 3, 2),
            bitwise("bit_and", "The bits that all values have.", (a, b) -> a & b),
            bitwise("bit_or", "The bits that any value has.", (a, b) -> a | b),
            bitwise("bit_xor", "The bits that an odd number of the values have.", (a, b) -> a ^ b),
            new Reduction(
                    Signature.of("regr_count", "The number of rows that have both values.", Parameter.number("y"), X),
                    DataType.INT,
                    0,
                    (y, x, state) -> {},
                    (state, other) -> {},
                    state -> state[COUNT]));

    /** Sets the words of one row's state, which start as the first argument's word and then zeros. */
    private interface Start {
        void set(double first, double second, long[] state);
    }

    private final DataType type;

    /** The words of the state, the count included. */
    private final int width;

    private final Start start;

    /** Merges the second state into the first, but for the count. Neither is empty. */
    private final BiConsumer<long[], long[]> merger;

    private final Function<long[], @Nullable Long> answer;

    private Reduction(
            Signature signature,
            DataType type,
            int words,
            Start start,
            BiConsumer<long[], long[]> merger,
            Function<long[], @Nullable Long> answer) {
        super(signature);
        this.type = type;
        width = 1 + words;
        this.start = start;
        this.merger = merger;
        this.answer = answer;
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return type;
    }

    @Override
    public boolean isZeroWithoutRows() {
        return width == 1;
    }

    @Override
    public boolean hasSmallState() {
        return true;
    }

    @Override
    Object stateKind() {
        return this;
    }

    @Override
    List<PartialField> partialFields(StateSpec state) {
        List<PartialField> fields =
                new ArrayList<>(Collections.nCopies(width, new PartialField(Role.STATE, DataType.INT)));
        fields.set(COUNT, new PartialField(Role.COUNT, DataType.INT));
        return fields;
    }

    @Override
    Accumulator accumulator(StateSpec state, Accumulator.Context context) {
        return new States(state.inputs(), context.account());
    }

    private static Reduction bitwise(String name, String description, LongBinaryOperator operator) {
        return new Reduction(
                Signature.of(name, description, Parameter.of("x", DataType.INT)),
                DataType.INT,
                1,
                (x, y, state) -> {},
                (state, other) -> state[1] = operator.applyAsLong(state[1], other[1]),
                state -> state[1]);
    }

    /** {@code formula} takes the count, and the mean of that power of the standardized values. */
    private static Reduction shape(
            String name, String description, int power, DoubleBinaryOperator formula, int fewest) {
        return new Reduction(
                Signature.of(name, description, X),
                DataType.FLOAT,
                4,
                (x, y, state) -> set(state, 1, x),
                Reduction::mergePowers,
                state -> {
                    double n = (double) state[COUNT];
                    return n < fewest || get(state, 2) == 0
                            ? null
                            : bits(formula.applyAsDouble(
                                    n, get(state, power) / n / StrictMath.pow(get(state, 2) / n, power / 2.0)));
                });
    }

    /** The words are the mean, and the sums of the second, third and fourth powers of the differences from it. */
    private static void mergePowers(long[] state, long[] other) {
        double n = (double) (state[COUNT] + other[COUNT]);
        double distance = get(other, 1) - get(state, 1);
        double shift = distance * (double) other[COUNT] / n;
        recenter(state, -shift);
        recenter(other, distance - shift);
        set(state, 1, get(state, 1) + shift);
        for (int power = 2; power <= 4; power++) {
            set(state, power, get(state, power) + get(other, power));
        }
    }

    /** Adds {@code d} to each difference, by the binomial theorem. */
    private static void recenter(long[] state, double d) {
        double n = (double) state[COUNT];
        set(state, 4, get(state, 4) + d * (4 * get(state, 3) + d * (6 * get(state, 2) + n * d * d)));
        set(state, 3, get(state, 3) + d * (3 * get(state, 2) + n * d * d));
        set(state, 2, get(state, 2) + n * d * d);
    }

    private static BiConsumer<long[], long[]> floats(DoubleBinaryOperator operator) {
        return (state, other) -> {
            for (int word = 1; word < state.length; word++) {
                set(state, word, operator.applyAsDouble(get(state, word), get(other, word)));
            }
        };
    }

    private static double get(long[] state, int word) {
        return Double.longBitsToDouble(state[word]);
    }

    private static void set(long[] state, int word, double value) {
        state[word] = bits(value);
    }

    private static long bits(double value) {
        return Double.doubleToLongBits(value);
    }

    private final class States extends WordStates {
        private final Operand[] inputs;
        private final long[] own = new long[width];
        private final long[] other = new long[width];

        States(List<Expr> inputs, Account account) {
            super(width, account);
            this.inputs = Operand.of(inputs, account);
        }

        @Override
        public void fold(RowSource rows, Spans spans) {
            ColumnVector first = rows.values(inputs[0]);
            ColumnVector second = inputs.length > 1 ? rows.values(inputs[1]) : first;
            LongArray[] words = words();
            for (int span = 0, row = 0; span < spans.count; span++) {
                load(words, spans.groups[span], own);
                for (int end = spans.end(span); row < end; row++) {
                    if (!first.isNull(row) && !second.isNull(row)) {
                        for (int word = 0; word < width; word++) {
                            other[word] = word == COUNT ? 1 : word == 1 ? first.word(row) : 0;
                        }
                        start.set(real(first, row), real(second, row), other);
                        absorb();
                    }
                }
                store(words, spans.groups[span]);
            }
        }

        @Override
        void merge(LongArray[] words, int group, LongArray[] partial, int row) {
            load(partial, row, other);
            if (other[COUNT] > 0) {
                load(words, group, own);
                absorb();
                store(words, group);
            }
        }

        @Override
        public void finish(StateLayout.Answer call, int[] groups, ColumnVector rows, ColumnVector out) {
            LongArray[] words = words();
            out.repeatNull(rows.size());
            for (int i = 0; i < rows.size(); i++) {
                load(words, groups[i], own);
                Long word = own[COUNT] > 0 || isZeroWithoutRows() ? answer.apply(own) : null;
                if (word != null) {
                    out.set(i, word);
                }
            }
        }

        private void absorb() {
            if (own[COUNT] == 0) {
                System.arraycopy(other, 0, own, 0, width);
            } else {
                merger.accept(own, other);
                own[COUNT] += other[COUNT];
            }
        }

        private double real(ColumnVector values, int row) {
            return values.type() == DataType.INT
                    ? (double) values.word(row)
                    : Double.longBitsToDouble(values.word(row));
        }

        private void load(LongArray[] words, int at, long[] state) {
            for (int word = 0; word < width; word++) {
                state[word] = words[word].get(at);
            }
        }

        private void store(LongArray[] words, int at) {
            for (int word = 0; word < width; word++) {
                words[word].set(at, own[word]);
            }
        }
    }
}
