package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.INTERVAL;

import com.google.common.math.LongMath;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.FloatText;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Intervals made from numbers, and their products and quotients. What is no whole number of nanoseconds is rounded. */
public final class IntervalFunctions {
    private static final Parameter LENGTH = Parameter.of("interval", INTERVAL);

    public static final KernelFunction MULTIPLY = scaling("multiply_interval", false);
    public static final KernelFunction DIVIDE = scaling("divide_interval", true);

    /** What a clock shows after a time or an interval since midnight. */
    public static final KernelFunction TIME_OF_DAY = new SimpleFunction(
            Signature.of("time_of_day", "The part beyond whole days.", Parameter.of("x", DataType.TIMESTAMP, INTERVAL)),
            INTERVAL,
            args -> (row, out) -> Math.floorMod(args[0].word(row), Times.DAY));

    public static final KernelFunction TO_TIME = SimpleFunction.failing(
            Signature.of("to_time", "The interval, which must be a time of day.", LENGTH),
            INTERVAL,
            args -> (row, out) -> {
                long nanos = args[0].word(row);
                if (nanos < 0 || nanos > Times.DAY) {
                    throw Failures.invalid("a TIME is from 00:00 to 24:00, not " + Durations.format(nanos));
                }
                return nanos;
            });

    private static final KernelFunction CLOCK = SimpleFunction.failing(
            Signature.of(
                    "clock_of",
                    "The interval since midnight.",
                    Parameter.of("hour", INT),
                    Parameter.of("minute", INT),
                    Parameter.of("seconds", FLOAT)),
            INTERVAL,
            args -> (row, out) -> {
                long hour = args[0].word(row);
                long minute = args[1].word(row);
                double seconds = args[2].real(row);
                if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(seconds >= 0 && seconds <= 60)) {
                    throw Failures.invalid(
                            "there is no time of day " + hour + ":" + minute + ":" + FloatText.format(seconds));
                }
                return TimeUnit.MINUTES.toNanos(hour * 60 + minute) + Math.round(seconds * 1e9);
            });

    static final ScalarFunction MAKE_TIME = new Shorthand(
            new Signature(List.of("make_time"), CLOCK.signature().parameters(), "The time of day with these parts."),
            arguments -> TO_TIME.call(CLOCK.bind(arguments)));

    static final List<KernelFunction> KERNELS = List.of(CLOCK, MULTIPLY, DIVIDE, TIME_OF_DAY, TO_TIME);

    static final List<ScalarFunction> ALL = Stream.of(
                    "week", "day", "hour", "minute", "second", "millisecond", "microsecond")
            .map(IntervalFunctions::ofUnit)
            .toList();

    private IntervalFunctions() {}

    private static ScalarFunction ofUnit(String unit) {
        Parameter count = Parameter.number("count");
        return new Shorthand(
                Signature.of("to_" + unit + "s", "The interval of so many " + unit + "s.", count),
                arguments -> MULTIPLY.call(new Expr.Literal(INTERVAL, TimePart.nanos(unit)), arguments.get(0, count)));
    }

    private static KernelFunction scaling(String name, boolean divides) {
        return SimpleFunction.failing(
                Signature.of(name, "The interval, scaled.", LENGTH, Parameter.number("x")),
                INTERVAL,
                args -> (row, out) -> {
                    long nanos = args[0].word(row);
                    Node x = args[1];
                    if (divides && (x.type() == INT ? x.word(row) == 0 : x.real(row) == 0)) {
                        throw Failures.divisionByZero(Durations.format(nanos) + " / 0");
                    }
                    try {
                        if (x.type() == FLOAT) {
                            return scale(nanos, x.real(row), divides);
                        }
                        return divides && x.word(row) != -1
                                ? LongMath.divide(nanos, x.word(row), RoundingMode.HALF_EVEN)
                                : Math.multiplyExact(nanos, x.word(row));
                    } catch (ArithmeticException e) {
                        throw Failures.tooLong(Durations.format(nanos)
                                + (divides ? " / " : " * ")
                                + (x.type() == INT ? String.valueOf(x.word(row)) : FloatText.format(x.real(row))));
                    }
                });
    }

    /** The factor counts as the decimal that it is printed as, so that a tenth of a year is exact. */
    private static long scale(long nanos, double factor, boolean divides) {
        double near = divides ? (double) nanos / factor : (double) nanos * factor;
        if (Math.abs(near) < 0x1p44) {
            return (long) Math.rint(near);
        } else if (!Double.isFinite(near)) {
            throw new ArithmeticException();
        }
        BigDecimal length = BigDecimal.valueOf(nanos);
        BigDecimal decimal = new BigDecimal(FloatText.format(factor));
        return (divides
                        ? length.divide(decimal, 0, RoundingMode.HALF_EVEN)
                        : length.multiply(decimal).setScale(0, RoundingMode.HALF_EVEN))
                .longValueExact();
    }
}
