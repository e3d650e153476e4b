package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.time.LocalDate;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.function.LongBinaryOperator;

/** The units between two times. */
final class TimeDifferences extends KernelFunction {
    static final List<ScalarFunction> ALL = List.of(
            new TimeDifferences(
                    "date_diff datediff",
                    "How many times a new unit begins after `start`, up to `end`. Weeks are the days divided by 7.",
                    false),
            new TimeDifferences("date_sub datesub", "The whole units from `start` to `end`.", true));

    private final boolean whole;

    private TimeDifferences(String names, String description, boolean whole) {
        super(Signature.of(
                names,
                description,
                Parameter.of("unit", STRING),
                Parameter.of("start", TIMESTAMP),
                Parameter.of("end", TIMESTAMP)));
        this.whole = whole;
    }

    @Override
    public Expr bind(Arguments arguments) {
        Expr.Call call = (Expr.Call) super.bind(arguments);
        CompiledArgument.tryLiteral(arguments, 0, call.args().get(0), this::counter);
        return call;
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return INT;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        CompiledArgument<LongBinaryOperator> counter = new CompiledArgument<>(args[0], this::counter);
        return Kernel.perRow(args, (row, out) -> counter.get(row).applyAsLong(args[1].word(row), args[2].word(row)));
    }

    private LongBinaryOperator counter(String unit) {
        String name = TimePart.usualName(unit);
        long nanos = TimePart.nanos(name);
        int months = TimePart.months(name);
        if (months > 0) {
            return whole
                    ? (start, end) -> wholeMonths(start, end) / months
                    : (start, end) -> month(end) / months - month(start) / months;
        } else if (nanos == 0) {
            throw Failures.invalidArgument("there is no unit " + Failures.quote(unit)
                    + "; expected year, quarter, month, week, day, hour, minute, second or millisecond");
        } else if (nanos == 1) {
            return TimeDifferences::nanoseconds;
        } else if (whole) {
            return (start, end) ->
                    start <= end ? Long.divideUnsigned(end - start, nanos) : -Long.divideUnsigned(start - end, nanos);
        }
        long step = Math.min(nanos, Times.DAY);
        return (start, end) -> (Math.floorDiv(end, step) - Math.floorDiv(start, step)) / (nanos / step);
    }

    private static long nanoseconds(long start, long end) {
        try {
            return Math.subtractExact(end, start);
        } catch (ArithmeticException e) {
            throw Failures.overflow("the nanoseconds from " + Times.format(start) + " to " + Times.format(end));
        }
    }

    private static long month(long time) {
        return LocalDate.ofEpochDay(Math.floorDiv(time, Times.DAY)).getLong(ChronoField.PROLEPTIC_MONTH);
    }

    /** From the 31st, a month is whole on the last day of a shorter one. */
    private static long wholeMonths(long start, long end) {
        if (start > end) {
            return -wholeMonths(end, start);
        }
        long months = month(end) - month(start);
        return Times.clock(start).plusMonths(months).isAfter(Times.clock(end)) ? months - 1 : months;
    }
}
