package dev.runfold.engine.expr;

import com.google.common.math.LongMath;
import dev.runfold.memory.DataType;
import java.util.stream.IntStream;

/** The functions of numbers. */
final class MathKernels {
    private static final int MAX_INT_DIGITS = 19;
    /** From here on, every float is a whole number. */
    private static final double WHOLE = 0x1p52;

    private MathKernels() {}

    static Kernel of(Expr.Call call, Node[] args) {
        Node x = args[0];
        if (x.type() == DataType.INT) {
            return Kernel.perRow(
                    args,
                    switch (call.op()) {
                        case NEGATE -> (row, out) -> negate(x.word(row));
                        case ABS -> (row, out) -> x.word(row) < 0 ? negate(x.word(row)) : x.word(row);
                        case FLOOR, CEIL -> (row, out) -> x.word(row);
                        case SIGN -> (row, out) -> Long.signum(x.word(row));
                        case ROUND -> (row, out) -> roundInteger(x.word(row), args[1].word(row));
                        default -> throw new IllegalArgumentException(call.op() + " of INT");
                    });
        }
        return Kernel.perRow(
                args,
                switch (call.op()) {
                    case NEGATE -> (row, out) -> bits(-x.real(row));
                    case ABS -> (row, out) -> bits(Math.abs(x.real(row)));
                    case FLOOR -> (row, out) -> bits(Math.floor(x.real(row)));
                    case CEIL -> (row, out) -> bits(Math.ceil(x.real(row)));
                    case SIGN -> (row, out) -> bits((int) Math.signum(x.real(row)));
                    case ROUND -> (row, out) -> bits(roundFloat(x.real(row), args[1].word(row)));
                    case SQRT -> (row, out) -> bits(Math.sqrt(x.real(row)));
                    // StrictMath, since Math may give other bits once the loop has been compiled.
                    case EXP -> (row, out) -> bits(StrictMath.exp(x.real(row)));
                    case LN -> (row, out) -> bits(StrictMath.log(x.real(row)));
                    case LOG10 -> (row, out) -> bits(StrictMath.log10(x.real(row)));
                    case POWER -> (row, out) -> bits(power(x.real(row), args[1].real(row)));
                    default -> throw new IllegalArgumentException(call.op().name());
                });
    }

    private static long bits(double value) {
        return Double.doubleToRawLongBits(value);
    }

    private static long negate(long value) {
        if (value == Long.MIN_VALUE) {
            throw Failures.overflow("-(" + value + ")");
        }
        return -value;
    }

    /** Java gives NaN in these cases, where IEEE 754 and other databases give 1. */
    private static double power(double base, double exponent) {
        return base == 1 || (base == -1 && Double.isInfinite(exponent)) ? 1 : StrictMath.pow(base, exponent);
    }

    private static long roundInteger(long value, long digits) {
        if (digits >= 0) {
            return value;
        }
        if (digits < -MAX_INT_DIGITS) {
            return 0;
        }
        long tenth = LongMath.pow(10, (int) -digits - 1);
        long kept = value / tenth;
        try {
            return Math.multiplyExact(Math.multiplyExact(kept / 10 + kept % 10 / 5, 10), tenth);
        } catch (ArithmeticException e) {
            throw Failures.overflow("ROUND(" + value + ", " + digits + ")");
        }
    }

    private static double roundFloat(double value, long digits) {
        double scale = PowersOfTen.get(digits);
        double scaled = digits < 0 ? value / scale : value * scale;
        if (!(Math.abs(scaled) < WHOLE)) {
            return value;
        }
        double down = Math.floor(Math.abs(scaled));
        double whole = Math.copySign(Math.abs(scaled) - down >= 0.5 ? down + 1 : down, scaled);
        return whole == 0 ? whole : digits < 0 ? whole * scale : whole / scale;
    }

    /** Parsed, since that alone is sure to give the nearest float. The last is infinite. */
    private static final class PowersOfTen {
        private static final double[] POWERS = IntStream.rangeClosed(0, 309)
                .mapToDouble(n -> Double.parseDouble("1e" + n))
                .toArray();

        static double get(long signedExponent) {
            return POWERS[(int) Math.min(Math.abs((double) signedExponent), POWERS.length - 1)];
        }
    }
}
