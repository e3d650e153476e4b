package dev.runfold.engine.expr;

import static dev.runfold.engine.expr.Times.DAY;
import static dev.runfold.engine.expr.Times.SECOND;

import dev.runfold.engine.catalog.Durations;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.util.Locale;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The functions of times. */
final class TimeKernels {
    private static final long MINUTE = 60 * SECOND;

    private TimeKernels() {}

    static Kernel of(Expr.Call call, Node[] args) {
        Node x = args[0];
        return switch (call.op()) {
            case TIME_BUCKET, DATE_TRUNC -> bucketStarts(x, Objects.requireNonNull(Buckets.of(call)));
            case EXTRACT -> extract(args, (String) Binder.valueOf(call.args().get(1)));
            case RELATIVE_TIME ->
                Kernel.perRow(args, (row, out) -> relative(x.text(row).strip(), args[1].word(row)));
            case DURATION -> Kernel.perRow(args, (row, out) -> Durations.parse(x.text(row)));
            case ADD_MONTHS -> Kernel.perRow(args, (row, out) -> addMonths(x.word(row), args[1].word(row)));
            case TO_TIMESTAMP -> Kernel.perRow(args, (row, out) -> fromSeconds(x.real(row)));
            default -> throw new IllegalArgumentException(call.op().name());
        };
    }

    private static Kernel extract(Node[] args, @Nullable String name) {
        if (name == null) {
            return Nodes::setNulls;
        }
        LongUnaryOperator part = part(name);
        return Kernel.perRow(args, (row, out) -> part.applyAsLong(args[0].word(row)));
    }

    private static Kernel bucketStarts(Node times, Buckets buckets) {
        return (rows, count, out) -> {
            long[] words = out.words();
            long start = 0;
            long last = -1;
            for (int i = 0; i < count; i++) {
                long time = times.word(rows[i]);
                if (time < start || time > last) {
                    long ordinal = buckets.ordinal(time);
                    start = buckets.start(ordinal);
                    last = buckets.last(ordinal);
                }
                words[rows[i]] = start;
            }
        };
    }

    /** Parts below a second include the seconds, as in PostgreSQL. */
    static LongUnaryOperator part(String name) {
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "epoch" -> time -> Double.doubleToRawLongBits(epochSeconds(time));
            case "nanosecond", "nanoseconds" -> time -> Math.floorMod(time, MINUTE);
            case "microsecond", "microseconds" -> time -> Math.floorMod(time, MINUTE) / 1_000;
            case "millisecond", "milliseconds" -> time -> Math.floorMod(time, MINUTE) / 1_000_000;
            case "second", "seconds" -> time -> Math.floorMod(time, MINUTE) / SECOND;
            case "minute", "minutes" -> time -> Math.floorMod(time, 60 * MINUTE) / MINUTE;
            case "hour", "hours" -> time -> Math.floorMod(time, DAY) / (60 * MINUTE);
            case "day", "days", "dayofmonth" -> new DatePart(LocalDate::getDayOfMonth);
            case "dow", "dayofweek", "weekday" ->
                new DatePart(date -> date.getDayOfWeek().getValue() % 7);
            case "isodow" -> new DatePart(date -> date.getDayOfWeek().getValue());
            case "doy", "dayofyear" -> new DatePart(LocalDate::getDayOfYear);
            case "week", "weeks", "weekofyear" -> new DatePart(date -> date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
            case "month", "months" -> new DatePart(LocalDate::getMonthValue);
            case "quarter", "quarters" -> new DatePart(date -> (date.getMonthValue() + 2) / 3);
            case "year", "years" -> new DatePart(LocalDate::getYear);
            case "isoyear" -> new DatePart(date -> date.get(IsoFields.WEEK_BASED_YEAR));
            case "decade", "decades" -> new DatePart(date -> date.getYear() / 10);
            case "century", "centuries" -> new DatePart(date -> (date.getYear() + 99) / 100);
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

    private static long relative(String text, long now) {
        if (text.equalsIgnoreCase("now")) {
            return now;
        }
        if (Times.startsWithYear(text)) {
            return Times.parse(text);
        }
        try {
            return Math.addExact(now, Durations.parse(text));
        } catch (ArithmeticException e) {
            throw Times.outOfRange(Failures.quote(text));
        }
    }

    private static long addMonths(long time, long months) {
        try {
            long day = LocalDate.ofEpochDay(Math.floorDiv(time, DAY))
                    .plusMonths(months)
                    .toEpochDay();
            long ofDay = Math.floorMod(time, DAY);
            return Times.ofEpochSecond(day * Times.SECONDS_PER_DAY + ofDay / SECOND, ofDay % SECOND);
        } catch (ArithmeticException | DateTimeException e) {
            throw Times.outOfRange(Times.format(time) + " + " + months + " months");
        }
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

    /** Consults the calendar only when the day changes. */
    private static final class DatePart implements LongUnaryOperator {
        private final ToIntFunction<LocalDate> part;
        private long lastDay = Long.MIN_VALUE;
        private long lastPart;

        DatePart(ToIntFunction<LocalDate> part) {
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
