package dev.runfold.engine.function.scalar;

import static dev.runfold.engine.expr.Times.DAY;
import static dev.runfold.engine.expr.Times.SECOND;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import com.google.common.base.Splitter;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.TimeSteps;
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
import org.jspecify.annotations.Nullable;

/** DATE_PART, which EXTRACT also is, and the functions that are named after one part. */
final class DatePart extends KernelFunction {
    private static final long MINUTE = 60 * SECOND;
    private static final Parameter PART = Parameter.of("part", STRING);
    private static final Parameter TIME = Parameter.of("time", TIMESTAMP, DataType.INTERVAL);
    private static final DatePart FUNCTION = new DatePart();

    static final List<ScalarFunction> ALL = Stream.<ScalarFunction>concat(
                    Stream.of(FUNCTION),
                    Stream.of(
                                    "century",
                                    "decade",
                                    "year",
                                    "isoyear",
                                    "quarter",
                                    "month",
                                    "yearweek",
                                    "week weekofyear",
                                    "dayofyear",
                                    "day dayofmonth",
                                    "dayofweek weekday",
                                    "isodow",
                                    "hour",
                                    "minute",
                                    "second",
                                    "millisecond",
                                    "microsecond",
                                    "nanosecond",
                                    "epoch")
                            .map(DatePart::shorthand))
            .toList();

    private DatePart() {
        super(Signature.of(
                "date_part datepart",
                "A part of a time in UTC, or of an interval. Also `EXTRACT(part FROM time)`. The parts are the functions below, `dow` and `doy`.",
                PART,
                TIME));
    }

    private static ScalarFunction shorthand(String names) {
        String part = Splitter.on(' ').splitToList(names).get(0);
        return new Shorthand(
                Signature.of(names, description(part), TIME), arguments -> of(part, arguments.get(0, TIME), arguments));
    }

    private static String description(String part) {
        return switch (part) {
            case "isoyear" -> "The year that the ISO week belongs to.";
            case "yearweek" -> "The ISO year and week, as in 201401.";
            case "week" -> "The ISO week, from 1 to 53.";
            case "dayofyear" -> "The day of the year, from 1.";
            case "day" -> "The day of the month, or an interval's whole days.";
            case "dayofweek" -> "From 0 for Sunday to 6.";
            case "isodow" -> "From 1 for Monday to 7.";
            case "hour" -> "The hour of the day, or what an interval has beyond its days.";
            case "millisecond", "microsecond", "nanosecond" -> "The " + part + "s since the minute began.";
            case "epoch" -> "The seconds since 1970, or in the interval, as a FLOAT.";
            default -> "The " + part + ".";
        };
    }

    private static Expr of(String part, Expr time, Arguments arguments) {
        Expr ofAge = Ages.part(TimePart.usualName(part), time, rest -> of(part, rest, arguments));
        if (ofAge != null) {
            return ofAge;
        }
        arguments.check(0, () -> part(part, time.type()));
        return FUNCTION.call(List.of(new Expr.Literal(STRING, part.toLowerCase(Locale.ROOT)), time));
    }

    @Override
    public Expr bind(Arguments arguments) {
        Expr part = arguments.constant(0, PART);
        Expr time = arguments.get(1, TIME);
        arguments.check(0, () -> nameOf(part));
        return of(nameOf(part), time, arguments);
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return TimePart.usualName(nameOf(arguments.get(0))).equals("epoch") ? FLOAT : INT;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        LongUnaryOperator part = part(nameOf(call.args().get(0)), args[1].type());
        Node time = args[1];
        return Kernel.perRow(new Node[] {time}, (row, out) -> part.applyAsLong(time.word(row)));
    }

    @Override
    public @Nullable TimeSteps steps(Expr.Call call, @Nullable TimeSteps ofResult) {
        String part = TimePart.usualName(nameOf(call.args().get(0)));
        long unit = TimePart.nanos(part);
        return part.equals("epoch") ? null : TimeSteps.ofWidth(unit == 0 ? DAY : Math.min(unit, DAY));
    }

    private static String nameOf(Expr part) {
        if (part instanceof Expr.Literal literal && literal.value() instanceof String name) {
            return name;
        }
        throw Failures.invalidArgument("the part of a time must be written out, as in EXTRACT(hour FROM time)");
    }

    private static LongUnaryOperator part(String name, DataType type) {
        String usual = TimePart.usualName(name);
        if (type == TIMESTAMP || usual.equals("epoch")) {
            return partOfTime(name);
        }
        long unit = TimePart.nanos(usual);
        if (unit == 0 || unit > DAY) {
            throw Failures.invalidArgument("an interval has no part " + Failures.quote(name)
                    + "; expected day, hour, minute, second or epoch");
        }
        long within = unit <= SECOND ? MINUTE : unit == MINUTE ? 60 * MINUTE : DAY;
        return unit == DAY ? nanos -> nanos / DAY : nanos -> nanos % within / unit;
    }

    /** Parts below a second include the seconds, as in PostgreSQL. */
    private static LongUnaryOperator partOfTime(String name) {
        return switch (TimePart.usualName(name)) {
            case "epoch" -> time -> Double.doubleToRawLongBits(epochSeconds(time));
            case "nanosecond" -> time -> Math.floorMod(time, MINUTE);
            case "microsecond" -> time -> Math.floorMod(time, MINUTE) / 1_000;
            case "millisecond" -> time -> Math.floorMod(time, MINUTE) / 1_000_000;
            case "second" -> time -> Math.floorMod(time, MINUTE) / SECOND;
            case "minute" -> time -> Math.floorMod(time, 60 * MINUTE) / MINUTE;
            case "hour" -> time -> Math.floorMod(time, DAY) / (60 * MINUTE);
            case "day" -> new OfDate(LocalDate::getDayOfMonth);
            case "dow" -> new OfDate(date -> date.getDayOfWeek().getValue() % 7);
            case "isodow" -> new OfDate(date -> date.getDayOfWeek().getValue());
            case "doy" -> new OfDate(LocalDate::getDayOfYear);
            case "week" -> new OfDate(date -> date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
            case "month" -> new OfDate(LocalDate::getMonthValue);
            case "quarter" -> new OfDate(date -> (date.getMonthValue() + 2) / 3);
            case "year" -> new OfDate(LocalDate::getYear);
            case "yearweek" ->
                new OfDate(date ->
                        date.get(IsoFields.WEEK_BASED_YEAR) * 100 + date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
            case "isoyear" -> new OfDate(date -> date.get(IsoFields.WEEK_BASED_YEAR));
            case "decade" -> new OfDate(date -> date.getYear() / 10);
            case "century" -> new OfDate(date -> (date.getYear() + 99) / 100);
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
