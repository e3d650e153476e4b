package dev.runfold.engine.function.scalar;

import static dev.runfold.engine.expr.Times.DAY;
import static dev.runfold.engine.expr.Times.SECOND;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.util.List;
import java.util.Locale;
import java.util.function.LongUnaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/** DATE_PART, which EXTRACT also is, and the functions that are named after one part. */
final class DatePart extends KernelFunction {
    private static final long MINUTE = 60 * SECOND;
    private static final Parameter PART = Parameter.of("part", STRING);
    private static final Parameter TIME = Parameter.of("time", TIMESTAMP);
    private static final DatePart FUNCTION = new DatePart();

    static final List<ScalarFunction> ALL = Stream.<ScalarFunction>concat(
                    Stream.of(FUNCTION),
                    Stream.of("year", "quarter", "month", "week", "day", "hour", "minute", "second", "epoch")
                            .map(DatePart::shorthand))
            .toList();

    private DatePart() {
        super(Signature.of(
                "date_part",
                "A part of the time in UTC, such as its `hour`, or its seconds since 1970, `epoch`.",
                PART,
                TIME));
    }

    private static ScalarFunction shorthand(String part) {
        return new Shorthand(
                Signature.of(part, "The same as `DATE_PART('" + part + "', time)`.", TIME),
                arguments -> of(part, arguments.get(0, TIME)));
    }

    private static Expr of(String part, Expr time) {
        return FUNCTION.call(List.of(new Expr.Literal(STRING, part.toLowerCase(Locale.ROOT)), time));
    }

    @Override
    public Expr bind(Arguments arguments) {
        Expr part = arguments.constant(0, PART);
        Expr time = arguments.get(1, TIME);
        arguments.check(0, () -> part(nameOf(part)));
        return of(nameOf(part), time);
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return nameOf(arguments.get(0)).equalsIgnoreCase("epoch") ? FLOAT : INT;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        LongUnaryOperator part = part(nameOf(call.args().get(0)));
        Node time = args[1];
        return Kernel.perRow(new Node[] {time}, (row, out) -> part.applyAsLong(time.word(row)));
    }

    private static String nameOf(Expr part) {
        if (part instanceof Expr.Literal literal && literal.value() instanceof String name) {
            return name;
        }
        throw Failures.invalidArgument("the part of a time must be written out, as in EXTRACT(hour FROM time)");
    }

    /** Parts below a second include the seconds, as in PostgreSQL. */
    private static LongUnaryOperator part(String name) {
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "epoch" -> time -> Double.doubleToRawLongBits(epochSeconds(time));
            case "nanosecond", "nanoseconds" -> time -> Math.floorMod(time, MINUTE);
            case "microsecond", "microseconds" -> time -> Math.floorMod(time, MINUTE) / 1_000;
            case "millisecond", "milliseconds" -> time -> Math.floorMod(time, MINUTE) / 1_000_000;
            case "second", "seconds" -> time -> Math.floorMod(time, MINUTE) / SECOND;
            case "minute", "minutes" -> time -> Math.floorMod(time, 60 * MINUTE) / MINUTE;
            case "hour", "hours" -> time -> Math.floorMod(time, DAY) / (60 * MINUTE);
            case "day", "days", "dayofmonth" -> new OfDate(LocalDate::getDayOfMonth);
            case "dow", "dayofweek", "weekday" ->
                new OfDate(date -> date.getDayOfWeek().getValue() % 7);
            case "isodow" -> new OfDate(date -> date.getDayOfWeek().getValue());
            case "doy", "dayofyear" -> new OfDate(LocalDate::getDayOfYear);
            case "week", "weeks", "weekofyear" -> new OfDate(date -> date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
            case "month", "months" -> new OfDate(LocalDate::getMonthValue);
            case "quarter", "quarters" -> new OfDate(date -> (date.getMonthValue() + 2) / 3);
            case "year", "years" -> new OfDate(LocalDate::getYear);
            case "isoyear" -> new OfDate(date -> date.get(IsoFields.WEEK_BASED_YEAR));
            case "decade", "decades" -> new OfDate(date -> date.getYear() / 10);
            case "century", "centuries" -> new OfDate(date -> (date.getYear() + 99) / 100);
            default ->
                throw Failures.invalidArgument(
                        "EXTRACT has no part " + Failures.quote(name)
                                + "; expected year, quarter, month, week, day, dow, isodow, doy, hour, minute, second or epoch");
        };
    }

    /** Divides the fraction alone, since a float cannot hold all of a time's nanoseconds. */
    private static double epochSeconds(long time) {
        long whole = time / SECOND;
        return (double) whole + (double) (time % SECOND) / 1e9;
    }

    /** Consults the calendar only when the day changes. */
    private static final class OfDate implements LongUnaryOperator {
        private final ToIntFunction<LocalDate> part;
        private long lastDay = Long.MIN_VALUE;
        private long lastPart;

        OfDate(ToIntFunction<LocalDate> part) {
            this.part = part;
        }

        @Override
        public long applyAsLong(long time) {
            long day = Math.floorDiv(time, DAY);
            if (day != lastDay) {
                lastDay = day;
                lastPart = part.applyAsInt(LocalDate.ofEpochDay(day));
            }
            return lastPart;
        }
    }
}
