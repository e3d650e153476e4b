package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.INTERVAL;
import static dev.runfold.memory.DataType.TIMESTAMP;

import com.google.common.primitives.Ints;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.FloatText;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;

/** Times made of their parts, and the ends of months. */
public final class Calendars {
    private static final Parameter TIME = Parameter.of("time", TIMESTAMP);
    private static final Parameter YEAR = Parameter.of("year", INT);
    private static final Parameter MONTH = Parameter.of("month", INT);
    private static final Parameter DAY = Parameter.of("day", INT);

    public static final KernelFunction MAKE_DATE = SimpleFunction.failing(
            Signature.of("make_date", "The date with these parts.", YEAR, MONTH, DAY),
            TIMESTAMP,
            args -> (row, out) -> make(args, row));

    public static final KernelFunction MAKE_TIMESTAMP = new MakeTimestamp();

    public static final KernelFunction LAST_DAY = SimpleFunction.failing(
            Signature.of("last_day", "The date on which the time's month ends.", TIME),
            TIMESTAMP,
            args -> (row, out) -> {
                LocalDate date = Times.clock(args[0].word(row)).toLocalDate();
                return Times.of(date.withDayOfMonth(date.lengthOfMonth()).atStartOfDay(), ZoneOffset.UTC);
            });

    static final List<ScalarFunction> ALL = List.of(
            MAKE_DATE,
            MAKE_TIMESTAMP,
            LAST_DAY,
            new SimpleFunction(
                    Signature.of("days_in_month", "The number of days in the time's month.", TIME),
                    INT,
                    args -> (row, out) ->
                            Times.clock(args[0].word(row)).toLocalDate().lengthOfMonth()),
            new Shorthand(
                    Signature.of(
                            "date_add", "The same as `time + interval`.", TIME, Parameter.of("interval", INTERVAL)),
                    Arguments::sum));

    private Calendars() {}

    /** The arguments are the year, month and day, and maybe the hour, minute and seconds. */
    private static long make(Node[] args, int row) {
        try {
            LocalDateTime clock = LocalDate.of(part(args[0], row), part(args[1], row), part(args[2], row))
                    .atStartOfDay();
            if (args.length > 3) {
                double seconds = args[5].real(row);
                if (!(seconds >= 0 && seconds <= 60)) {
                    throw new DateTimeException("the seconds are " + FloatText.format(seconds) + ", not from 0 to 60");
                }
                clock = clock.withHour(part(args[3], row))
                        .withMinute(part(args[4], row))
                        .plusNanos(Math.round(seconds * 1e9));
            }
            return Times.of(clock, ZoneOffset.UTC);
        } catch (DateTimeException e) {
            throw Failures.invalid("there is no such time: " + e.getMessage());
        }
    }

    private static int part(Node part, int row) {
        return Ints.saturatedCast(part.word(row));
    }

    private static final class MakeTimestamp extends KernelFunction {
        MakeTimestamp() {
            super(Signature.of(
                    "make_timestamp",
                    "The time with all these parts. One argument alone is the microseconds since 1970.",
                    YEAR,
                    MONTH.optional(),
                    DAY.optional(),
                    Parameter.of("hour", INT).optional(),
                    Parameter.of("minute", INT).optional(),
                    Parameter.of("seconds", FLOAT).optional()));
        }

        @Override
        public Expr bind(Arguments arguments) {
            arguments.check(() -> {
                if (arguments.count() != 1 && arguments.count() != signature().maxArguments()) {
                    throw Failures.invalidArgument("MAKE_TIMESTAMP takes 1 or 6 arguments, not " + arguments.count());
                }
            });
            return super.bind(arguments);
        }

        @Override
        DataType resultType(List<Expr> arguments) {
            return TIMESTAMP;
        }

        @Override
        public Kernel kernel(Expr.Call call, Node[] args, Account account) {
            return Kernel.perRow(
                    args,
                    (row, out) ->
                            args.length == 1 ? Epochs.fromCount(args[0].word(row), "microsecond") : make(args, row));
        }
    }
}
