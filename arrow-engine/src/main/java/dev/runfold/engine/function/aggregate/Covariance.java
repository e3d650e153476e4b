package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/**
 * The statistics of pairs, over the rows that have both values. They share one state: the {@link Moments} of each side, and
 * the sum of the products of their differences. Where a side is constant, the answers are DuckDB's.
 */
final class Covariance extends AggregateFunction {
    static final List<Covariance> ALL = List.of(
            new Covariance(
                    "covar_samp",
                    "The sample covariance.",
                    pair -> pair.x.count > 1,
                    pair -> pair.covariance(pair.x.count - 1)),
            new Covariance(
                    "covar_pop", "The population covariance.", pair -> true, pair -> pair.covariance(pair.x.count)),
            new Covariance("corr", "Pearson's correlation.", pair -> true, Pair::correlation),
            new Covariance("regr_slope", "The slope of the least-squares line.", pair -> true, Pair::slope),
            new Covariance(
                    "regr_intercept",
                    "The value of the least-squares line where `x` is 0.",
                    Pair::hasLine,
                    pair -> pair.y.mean() - pair.slope() * pair.x.mean()),
            new Covariance(
                    "regr_r2",
                    "The share of the variance of `y` that the least-squares line explains.",
                    Pair::hasLine,
                    pair -> pair.y.squares.high == 0 ? 1 : Math.pow(pair.correlation(), 2)),
            new Covariance(
                    "regr_avgx", "The mean of `x`, in the rows that have both.", pair -> true, pair -> pair.x.mean()),
            new Covariance(
                    "regr_avgy", "The mean of `y`, in the rows that have both.", pair -> true, pair -> pair.y.mean()),
            new Covariance(
                    "regr_sxx",
                    "The sum of the squared differences of `x` from its mean.",
                    pair -> true,
                    pair -> pair.x.sumOfSquares()),
            new Covariance("regr_syy", "The same of `y`.", pair -> true, pair -> pair.y.sumOfSquares()),
            new Covariance(
                    "regr_sxy",
                    "The sum of the products of both differences.",
                    pair -> true,
                    pair -> pair.covariance(1)));

    private static final int PRODUCTS = 2 * Moments.WORDS;
    private static final int WORDS = PRODUCTS + 2;

    private final Predicate<Pair> isDefined;
    private final ToDoubleFunction<Pair> value;

    private Covariance(String name, String description, Predicate<Pair> isDefined, ToDoubleFunction<Pair> value) {
        super(Signature.of(name, description, Parameter.number("y"), Parameter.number("x")));
        this.isDefined = isDefined;
        this.value = value;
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
        List<PartialField> fields = new ArrayList<>();
        state.inputs().forEach(input -> fields.addAll(Moments.partialFields(input.type())));
        fields.addAll(Collections.nCopies(WORDS - PRODUCTS, new PartialField(Role.TOTAL, DataType.FLOAT)));
        return fields;
    }

    @Override
    Accumulator accumulator(StateSpec state, Accumulator.Context context) {
        return new Pairs(state.inputs(), context.account(), context.kernels());
    }

    /** One group's state while it is worked on. */
    private static final class Pair {
        private final Moments y;
        private final Moments x;
        private final DoubleDouble products = new DoubleDouble();

        /** The power of two by which the products are multiplied. */
        private int exponent;

        Pair(List<Expr> inputs) {
            y = new Moments(inputs.get(0).type(), 0);
            x = new Moments(inputs.get(1).type(), Moments.WORDS);
        }

        void load(LongArray[] words, int at) {
            y.load(words, at);
            x.load(words, at);
            products.load(words, PRODUCTS, at);
            exponent = y.exponent() + x.exponent();
        }

        void store(LongArray[] words, int at) {
            y.store(words, at);
            x.store(words, at);
            products.store(words, PRODUCTS, at);
        }

        void add(long wordOfY, long wordOfX) {
            y.add(wordOfY);
            x.add(wordOfX);
            followScales();
            products.addProduct(y.difference, x.difference);
        }

        /** As {@link Moments#setTo}. */
        boolean setTo(long[] ys, long[] xs, int from, int to, Kernels kernels) {
            if (!y.setTo(ys, from, to, kernels) || !x.setTo(xs, from, to, kernels)) {
                return false;
            }
            y.sumProducts(ys, x, xs, from, to, products);
            exponent = y.exponent() + x.exponent();
            return true;
        }

        /** Adds another state to this one, and leaves the other unusable. */
        void merge(Pair other) {
            y.align(other.y);
            x.align(other.x);
            followScales();
            other.followScales();
            // With d and e the differences between the origins, the new products are p + d sx + e (sy + n d).
            products.add(other.products.high, other.products.low);
            products.addProduct(y.difference, other.x.sum);
            y.absorb(other.y);
            products.addProduct(x.difference, other.y.sum);
            x.absorb(other.x);
        }

        /** Takes out the means, which the answers below need. */
        void center() {
            y.center();
            x.center();
            products.addProduct(y.difference, x.sum);
        }

        double covariance(long divisor) {
            return Math.scalb(products.high / (double) divisor, -exponent);
        }

        double correlation() {
            double ratio = products.high / y.squares.squareRoot() / x.squares.squareRoot();
            return Math.max(-1, Math.min(1, ratio));
        }

        boolean hasLine() {
            return x.squares.high != 0;
        }

        double slope() {
            return Math.scalb(products.high / x.squares.high, x.exponent() - y.exponent());
        }

        private void followScales() {
            if (exponent != y.exponent() + x.exponent()) {
                products.scale(y.exponent() + x.exponent() - exponent);
                exponent = y.exponent() + x.exponent();
            }
        }
    }

    private static final class Pairs extends WordStates {
        private final Operand[] inputs;
        private final Pair pair;
        private final Pair other;
        private final Account account;
        private final Kernels kernels;
        private long[] wordsOfY = {};

        Pairs(List<Expr> inputs, Account account, Kernels kernels) {
            super(WORDS, account);
            this.account = account;
            this.kernels = kernels;
            this.inputs = Operand.of(inputs, account);
            pair = new Pair(inputs);
            other = new Pair(inputs);
        }

        @Override
        public void fold(RowSource rows, Spans spans) {
            ColumnVector ys = rows.values(inputs[0]);
            ColumnVector xs = rows.values(inputs[1]);
            long[] wordsOfX = null;
            if (!spans.byRow && !ys.hasNulls() && !xs.hasNulls()) {
                int count = spans.end(spans.count - 1);
                wordsOfY = account.grow(wordsOfY, count);
                ys.words().get(0, wordsOfY, 0, count);
                wordsOfX = kernels.load(xs.words(), count);
            }
            LongArray[] words = words();
            for (int span = 0, row = 0; span < spans.count; span++) {
                pair.load(words, spans.groups[span]);
                if (wordsOfX != null && other.setTo(wordsOfY, wordsOfX, row, spans.end(span), kernels)) {
                    pair.merge(other);
                    row = spans.end(span);
                }
                for (int end = spans.end(span); row < end; row++) {
                    if (!ys.isNull(row) && !xs.isNull(row)) {
                        pair.add(ys.word(row), xs.word(row));
                    }
                }
                pair.store(words, spans.groups[span]);
            }
        }

        @Override
        void merge(LongArray[] words, int group, LongArray[] partial, int row) {
            other.load(partial, row);
            if (other.x.count > 0) {
                pair.load(words, group);
                pair.merge(other);
                pair.store(words, group);
            }
        }

        @Override
        public void finish(StateLayout.Answer answer, int[] groups, ColumnVector rows, ColumnVector out) {
            Covariance function = (Covariance) answer.call().function();
            LongArray[] words = words();
            LongArray answers = out.reset(rows.size());
            for (int i = 0; i < rows.size(); i++) {
                pair.load(words, groups[i]);
                pair.center();
                if (pair.x.count > 0 && function.isDefined.test(pair)) {
                    answers.set(i, Double.doubleToLongBits(function.value.applyAsDouble(pair)));
                } else {
                    out.setNull(i);
                }
            }
        }
    }
}
