package dev.runfold.engine.catalog;

import com.google.common.base.CharMatcher;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as text, {@code 1h30m} or {@code 5 minutes}, and as nanoseconds. */
public final class Durations {
    private static final int MAX_LENGTH = 200;
    private static final long SECOND = 1_000_000_000L;
    private static final long MINUTE = 60 * SECOND;
    private static final long HOUR = 60 * MINUTE;
    private static final long DAY = 24 * HOUR;

    private record Unit(String symbol, String word, long nanos) {}

    private static final List<Unit> PRINTED_UNITS = List.of(
            new Unit("d", "day", DAY),
            new Unit("h", "hour", HOUR),
            new Unit("m", "minute", MINUTE),
            new Unit("s", "second", SECOND),
            new Unit("ms", "millisecond", 1_000_000),
            new Unit("us", "microsecond", 1_000),
            new Unit("ns", "nanosecond", 1));

    private static final Pattern TERM = Pattern.compile("(?<gap>\\s*)(?<sign>[+-]?)(?:"
            + "(?<hours>\\d+):(?<minutes>[0-5]\\d)(?::(?<seconds>[0-5]\\d(?:\\.\\d+)?))?(?![\\d.])"
            + "|(?<number>\\d+(?:\\.\\d+)?|\\.\\d+)\\s*(?<unit>\\p{L}+))");

    private Durations() {}

    /**
     * The result may be zero or negative. A sign holds up to the next space, so {@code -1h30m} is minus 90 minutes and
     * {@code -1 hour 30 minutes} is minus 30, as in PostgreSQL.
     */
    public static long parse(String text) {
        String terms = text.strip();
        if (terms.equals("0")) {
            return 0;
        }
        if (terms.isEmpty() || terms.length() > MAX_LENGTH) {
            throw unreadable(text);
        }
        BigDecimal total = BigDecimal.ZERO;
        boolean negative = false;
        Matcher term = TERM.matcher(terms);
        for (int at = 0; at < terms.length(); at = term.end()) {
            if (!term.region(at, terms.length()).lookingAt()) {
                throw unreadable(text);
            }
            if (!term.group("gap").isEmpty() || !term.group("sign").isEmpty()) {
                negative = term.group("sign").equals("-");
            }
            total = negative ? total.subtract(nanos(term, text)) : total.add(nanos(term, text));
        }
        if (total.stripTrailingZeros().scale() > 0) {
            throw invalid(text, "it is not a whole number of nanoseconds");
        }
        if (total.toBigInteger().bitLength() >= Long.SIZE) {
            throw new RunfoldException(
                    ErrorCode.OUT_OF_RANGE, "the duration '" + text + "' is longer than the limit, about 292 years");
        }
        return total.longValue();
    }

    /** The combined spelling, such as {@code 1d12h}, which {@link #parse} reads back. */
    public static String format(long nanos) {
        return nanos == 0 ? "0s" : (nanos < 0 ? "-" : "") + terms(nanos, "", (count, unit) -> count + unit.symbol());
    }

    /** An interval as SQL databases print it, such as {@code 2 days 01:30:00.25}, which {@link #parse} reads back. */
    public static String clock(long nanos) {
        long days = nanos / DAY;
        long rest = Math.abs(nanos % DAY);
        String whole = days + (Math.abs(days) == 1 ? " day" : " days");
        if (rest == 0 && days != 0) {
            return whole;
        }
        String time = String.format(
                Locale.ROOT,
                "%02d:%02d:%02d.%09d",
                rest / HOUR,
                rest % HOUR / MINUTE,
                rest % MINUTE / SECOND,
                rest % SECOND);
        return (days == 0 ? "" : whole + " ")
                + (nanos < 0 ? "-" : "")
                + (rest % SECOND == 0
                        ? time.substring(0, time.indexOf('.'))
                        : CharMatcher.is('0').trimTrailingFrom(time));
    }

    /** A positive duration in words, such as {@code 1 day 12 hours}, which nobody can misread. */
    public static String spell(long nanos) {
        return terms(nanos, " ", (count, unit) -> count + " " + unit.word() + (count == 1 ? "" : "s"));
    }

    private static String terms(long nanos, String separator, BiFunction<Long, Unit, String> term) {
        StringJoiner text = new StringJoiner(separator);
        long rest = nanos;
        for (Unit unit : PRINTED_UNITS) {
            if (rest / unit.nanos() != 0) {
                text.add(term.apply(Math.abs(rest / unit.nanos()), unit));
            }
            rest %= unit.nanos();
        }
        return text.toString();
    }

    private static BigDecimal nanos(Matcher term, String text) {
        if (term.group("unit") != null) {
            return times(term.group("number"), unit(term.group("unit"), text));
        }
        BigDecimal clock = times(term.group("hours"), HOUR).add(times(term.group("minutes"), MINUTE));
        return term.group("seconds") == null ? clock : clock.add(times(term.group("seconds"), SECOND));
    }

    private static BigDecimal times(String number, long unit) {
        return new BigDecimal(number).multiply(BigDecimal.valueOf(unit));
    }

    private static long unit(String name, String text) {
        if (name.equals("M")) {
            throw invalid(text, "M could mean minutes or months; write m for minutes");
        }
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "ns", "nanosecond", "nanoseconds" -> 1;
            case "us", "µs", "μs", "usec", "usecs", "microsecond", "microseconds" -> 1_000;
            case "ms", "msec", "msecs", "millisecond", "milliseconds" -> 1_000_000;
            case "s", "sec", "secs", "second", "seconds" -> SECOND;
            case "m", "min", "mins", "minute", "minutes" -> MINUTE;
            case "h", "hr", "hrs", "hour", "hours" -> HOUR;
            case "d", "day", "days" -> DAY;
            case "w", "week", "weeks" -> 7 * DAY;
            case "mo", "mon", "mons", "month", "months", "quarter", "quarters", "y", "yr", "yrs", "year", "years" ->
                throw invalid(
                        text, "months and years have no fixed length; give days, or for a bucket whole months alone");
            default -> throw unreadable(text);
        };
    }

    private static RunfoldException unreadable(String text) {
        return invalid(text, "expected numbers with the units ns, us, ms, s, m, h, d or w, as in '1h30m'");
    }

    private static RunfoldException invalid(String text, String why) {
        String shown = text.length() > MAX_LENGTH ? text.substring(0, MAX_LENGTH) + "..." : text;
        return new RunfoldException(ErrorCode.INVALID_DATA, "cannot read '" + shown + "' as a duration: " + why);
    }
}
