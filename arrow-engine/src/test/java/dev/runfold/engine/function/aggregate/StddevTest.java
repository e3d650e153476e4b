package dev.runfold.engine.function.aggregate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.Lists;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Compares with exact arithmetic, on values that defeat sums of doubles, however they are split and merged. */
class StddevTest {
    private static final int[] ONE_GROUP = {0};

    @Test
    void givesTheNearestFloatToTheExactAnswer() {
        Random random = new Random(Long.getLong("seed", 1));
        for (int round = 0; round < 1_500; round++) {
            DataType type = round % 3 == 0 ? DataType.INT : DataType.FLOAT;
            long[] words = type == DataType.INT ? integers(random) : floats(random);
            StateLayout layout =
                    StateLayout.of(List.of(AggregateCall.of("stddev", new Expr.ColumnRef(0, type))), List::of);
            ColumnVector out = new ColumnVector(DataType.FLOAT, Account.unlimited());
            foldInPieces(layout.states().get(0), words, random)
                    .finish(layout.answers().get(0), ONE_GROUP, vec(DataType.INT, words.length), out);

            BigDecimal exact = exact(type, words);
            double found = Double.longBitsToDouble(out.word(0));
            if (exact.signum() == 0 || Double.isInfinite(exact.doubleValue())) {
                assertThat(found).as("round " + round).isEqualTo(exact.doubleValue());
            } else {
                // A denormal answer is rounded twice.
                BigDecimal ulps = new BigDecimal(found < Double.MIN_NORMAL ? "1" : "0.500001");
                assertThat(new BigDecimal(found))
                        .as("round " + round)
                        .isCloseTo(exact, within(new BigDecimal(Math.ulp(found)).multiply(ulps)));
            }
        }
    }

    private static long[] integers(Random random) {
        long centre = random.nextLong();
        int shift = random.nextInt(Long.SIZE);
        return random.longs(2 + random.nextInt(200))
                .map(noise -> centre + (noise >> shift))
                .toArray();
    }

    /** Values of every size: close together, far apart, or close together but for an outlier that comes first. */
    private static long[] floats(Random random) {
        int exponent = random.nextBoolean() ? random.nextInt(-1074, 1023) : random.nextInt(-30, 30);
        double centre = Math.scalb(random.nextDouble(-1, 1), exponent);
        int spread = exponent - random.nextInt(60);
        boolean mixed = random.nextInt(4) == 0;
        long[] words = LongStream.range(0, 2 + random.nextInt(random.nextBoolean() ? 3 : 100))
                .mapToDouble(i -> mixed
                        ? Math.scalb(random.nextDouble(-1, 1), random.nextInt(-1074, Math.max(-1073, exponent)))
                        : centre + Math.scalb(random.nextDouble(-1, 1), spread))
                .mapToLong(Double::doubleToLongBits)
                .toArray();
        if (random.nextInt(4) == 0) {
            words[0] = Double.doubleToLongBits(random.nextInt(8) == 0 ? -Double.MAX_VALUE : -centre);
        }
        return words;
    }

    /** Folds the values, or merges the partials of two pieces of them. */
    private static Accumulator foldInPieces(StateSpec spec, long[] words, Random random) {
        Account account = Account.unlimited();
        Accumulator accumulator =
                spec.accumulator(new Accumulator.Context(account, Kernels.create(false), DistinctStrategy.VALUES));
        accumulator.resize(1);
        if (words.length > 0 && random.nextInt(9) < 4) {
            int cut = random.nextInt(words.length + 1);
            for (long[] piece : List.of(Arrays.copyOf(words, cut), Arrays.copyOfRange(words, cut, words.length))) {
                ColumnVector[] partial = Batch.empty(
                                Lists.transform(spec.partialFields(), StateSpec.PartialField::type), account)
                        .columns();
                ColumnVector rows = vec(DataType.INT, piece.length);
                foldInPieces(spec, piece, random).writePartial(ONE_GROUP, rows, partial, 0);
                accumulator.merge(partial, 0, rows, 0, 1, ONE_GROUP);
            }
        } else if (words.length > 0) {
            Spans spans = new Spans(account);
            spans.ofOne(0, words.length);
            accumulator.fold(operand -> vec(operand.type(), words), spans);
        }
        return accumulator;
    }

    private static BigDecimal exact(DataType type, long[] words) {
        BigDecimal sum = BigDecimal.ZERO;
        BigDecimal squares = BigDecimal.ZERO;
        for (long word : words) {
            BigDecimal value =
                    type == DataType.INT ? new BigDecimal(word) : new BigDecimal(Double.longBitsToDouble(word));
            sum = sum.add(value);
            squares = squares.add(value.pow(2));
        }
        long count = words.length;
        return squares.multiply(new BigDecimal(count))
                .subtract(sum.pow(2))
                .divide(new BigDecimal(count * (count - 1)), MathContext.DECIMAL128)
                .sqrt(MathContext.DECIMAL128);
    }

    private static ColumnVector vec(DataType type, long... words) {
        ColumnVector vec = new ColumnVector(type, Account.unlimited());
        LongStream.of(words).forEach(vec::append);
        return vec;
    }
}
