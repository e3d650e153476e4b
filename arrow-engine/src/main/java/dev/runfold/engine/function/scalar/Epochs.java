package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.INTERVAL;
import static dev.runfold.memory.DataType.TIMESTAMP;

import com.google.common.math.LongMath;
import dev.runfold.engine.expr.FloatText;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.math.RoundingMode;
import java.util.List;

/** Times as counts since the start of 1970, and back. */
final class Epochs {
    private static final double JULIAN_DAY_OF_1970 = 2_440_588;

    static final List<ScalarFunction> ALL = List.of(
            SimpleFunction.failing(
                    Signature.of(
                            "to_timestamp",
                            "The time that is so many seconds after the start of 1970, to the microsecond.",
                            Parameter.of("seconds", FLOAT)),
                    TIMESTAMP,
                    args -> (row, out) -> fromSeconds(args[0].real(row))),
            new SimpleFunction(
                    Signature.of(
                            "epoch_ms",
                            "A time or interval in milliseconds, rounded; or the time of so many milliseconds since 1970.",
                            Parameter.of("x", TIMESTAMP, INTERVAL, INT)),
                    arguments -> arguments.get(0).type() == INT ? TIMESTAMP : INT,
                    false,
                    (args, account) -> args[0].type() == INT
                            ? (row, out) -> fromCount(args[0].word(row), "millisecond")
                            : (row, out) -> LongMath.divide(args[0].word(row), 1_000_000, RoundingMode.HALF_UP)),
            new SimpleFunction(
                    Signature.of(
                            "julian",
                            "The Julian day, counted from midnight, with the fraction of the day.",
                            Parameter.of("time", TIMESTAMP)),
                    DataType.FLOAT,
                    args -> (row, out) ->
                            MathFunctions.bits(JULIAN_DAY_OF_1970 + (double) args[0].word(row) / Times.DAY)),
            count("epoch_us", "microsecond"),
            count("epoch_ns", "nanosecond"),
            time("make_timestamp_ms", "millisecond"),
            time("make_timestamp_ns", "nanosecond"));

    private Epochs() {}

    static long fromCount(long count, String unit) {
        try {
            return Math.multiplyExact(count, TimePart.nanos(unit));
        } catch (ArithmeticException e) {
            throw Times.outOfRange("1970 + " + count + " " + unit + "s");
        }
    }

    private static ScalarFunction count(String name, String unit) {
        long nanos = TimePart.nanos(unit);
        return new SimpleFunction(
                Signature.of(
                        name,
                        "The " + unit + "s since 1970, or in the interval.",
                        Parameter.of("x", TIMESTAMP, INTERVAL)),
                INT,
                args -> (row, out) -> args[0].word(row) / nanos);
    }

    private static ScalarFunction time(String name, String unit) {
        return SimpleFunction.failing(
                Signature.of(
                        name,
                        "The time that is so many " + unit + "s after the start of 1970.",
                        Parameter.of("count", INT)),
                TIMESTAMP,
                args -> (row, out) -> fromCount(args[0].word(row), unit));
    }

    /** To the microsecond: the digits past it are noise in a float of present-day seconds. */
    private static long fromSeconds(double seconds) {
        double whole = Math.floor(seconds);
        if (Math.abs(whole) <= 1e10) {
            long micros = ((long) whole) * 1_000_000 + (long) Math.rint((seconds - whole) * 1e6);
            if (Math.abs(micros) <= Long.MAX_VALUE / 1_000) {
                return micros * 1_000;
            }
        }
        throw Times.outOfRange("TO_TIMESTAMP(" + FloatText.format(seconds) + ")");
    }
}
