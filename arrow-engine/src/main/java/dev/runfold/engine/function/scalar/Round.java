package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.INT;

import com.google.common.math.LongMath;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.IntStream;

final class Round extends KernelFunction {
    private static final int MAX_INT_DIGITS = 19;
    /** From here on, every float is a whole number. */
    private static final double WHOLE = 0x1p52;

    Round() {
        super(Signature.of(
                "round",
                "Rounds half away from zero, to digits after the point or, if they are negative, before it.",
                Parameter.number("x"),
                Parameter.of("digits", INT).orElse(0L)));
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return arguments.get(0).type();
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        Node x = args[0];
        Node digits = args[1];
        return Kernel.perRow(
                args,
                call.type() == INT
                        ? (row, out) -> roundInteger(x.word(row), digits.word(row))
                        : (row, out) -> Double.doubleToRawLongBits(roundFloat(x.real(row), digits.word(row))));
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
