package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.FloatText;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.util.List;

final class ToTimestamp extends KernelFunction {
    ToTimestamp() {
        super(Signature.of(
                "to_timestamp",
                "The time that is so many seconds after the start of 1970, to the microsecond.",
                Parameter.of("seconds", FLOAT)));
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return TIMESTAMP;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        return Kernel.perRow(args, (row, out) -> fromSeconds(args[0].real(row)));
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
