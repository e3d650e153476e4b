package dev.runfold.engine.function.scalar;

import dev.runfold.engine.expr.Times;
import java.util.Locale;

/** The names of the parts and units of a time. */
final class TimePart {
    private TimePart() {}

    /** The usual name, in the singular, for any spelling. */
    static String usualName(String written) {
        String name = written.toLowerCase(Locale.ROOT);
        return switch (name) {
            case "ns" -> "nanosecond";
            case "us", "usec", "usecs" -> "microsecond";
            case "ms", "msec", "msecs" -> "millisecond";
            case "s", "sec", "secs" -> "second";
            case "m", "min", "mins" -> "minute";
            case "h", "hr", "hrs" -> "hour";
            case "d", "dayofmonth" -> "day";
            case "dayofweek", "weekday" -> "dow";
            case "dayofyear" -> "doy";
            case "w", "weekofyear" -> "week";
            case "mon", "mons" -> "month";
            case "y", "yr", "yrs" -> "year";
            case "centuries" -> "century";
            default -> name.endsWith("s") ? name.substring(0, name.length() - 1) : name;
        };
    }

    /** The length of a unit with this usual name; 0 if it has no fixed one. */
    static long nanos(String name) {
        return switch (name) {
            case "nanosecond" -> 1;
            case "microsecond" -> 1_000;
            case "millisecond" -> 1_000_000;
            case "second" -> Times.SECOND;
            case "minute" -> 60 * Times.SECOND;
            case "hour" -> 3600 * Times.SECOND;
            case "day" -> Times.DAY;
            case "week" -> 7 * Times.DAY;
            default -> 0;
        };
    }

    /** The months in a unit with this usual name; 0 if it is not made of months. */
    static int months(String name) {
        return switch (name) {
            case "month" -> 1;
            case "quarter" -> 3;
            case "year" -> 12;
            case "decade" -> 120;
            case "century" -> 1200;
            default -> 0;
        };
    }
}
