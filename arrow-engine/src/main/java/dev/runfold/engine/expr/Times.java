package dev.runfold.engine.expr;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.Year;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.regex.Pattern;

/** Times as text, and as nanoseconds since the epoch. */
public final class Times {
    public static final long SECOND = 1_000_000_000L;
    static final long SECONDS_PER_DAY = 86_400;
    public static final long DAY = SECONDS_PER_DAY * SECOND;

    private static final Pattern YEAR_FIRST = Pattern.compile("\\s*\\d{4}[-/]");

    private Times() {}

    /** Reads a time that is UTC unless it has an offset. */
    public static long parse(String text) {
        return parse(text, ZoneOffset.UTC);
    }

    /**
     * Reads {@code 2026-01-01[ 09:00[:00[.123]][offset]]}. {@code T} may stand for the space, and the offset is {@code
     * Z}, {@code UTC}, {@code +01[:00]} or a region such as {@code Europe/Berlin}; without one the time is in {@code
     * zone}.
     */
    public static long parse(String text, ZoneId zone) {
        return new Reader(text.strip()).read(zone);
    }

    /** Where a time may be relative, as {@code -30m}, whether the text is a date instead. */
    public static boolean startsWithYear(String text) {
        return YEAR_FIRST.matcher(text).lookingAt();
    }

    /** RFC 3339, in UTC. */
    public static String format(long time) {
        return Instant.ofEpochSecond(0, time).toString();
    }

    /** The zone with this name, in any letter case. */
    public static ZoneId zone(String name) {
        try {
            return ZoneId.of(name);
        } catch (DateTimeException e) {
            return ZoneId.getAvailableZoneIds().stream()
                    .filter(name::equalsIgnoreCase)
                    .findAny()
                    .map(ZoneId::of)
                    .orElseThrow(() -> new RunfoldException(
                            ErrorCode.INVALID_DATA,
                            "unknown time zone " + Failures.quote(name)
                                    + "; expected a name such as 'Europe/Berlin' or 'UTC'"));
        }
    }

    /** Throws ArithmeticException outside the range of times. */
    public static long ofEpochSecond(long seconds, long nanos) {
        // The earliest second starts before the earliest time, so count back from the one after it.
        return seconds < 0
                ? Math.addExact(Math.multiplyExact(seconds + 1, SECOND), nanos - SECOND)
                : Math.addExact(Math.multiplyExact(seconds, SECOND), nanos);
    }

    /** What a clock in UTC shows at the time. */
    public static LocalDateTime clock(long time) {
        return LocalDateTime.ofEpochSecond(
                Math.floorDiv(time, SECOND), (int) Math.floorMod(time, SECOND), ZoneOffset.UTC);
    }

    /** The time at which a zone's clock shows this. As in DuckDB, a repeated reading means the later time, and a skipped one moves on. */
    public static long of(LocalDateTime clock, ZoneId zone) {
        try {
            return ofEpochSecond(
                    clock.atZone(zone).withLaterOffsetAtOverlap().toEpochSecond(),
                    clock.get(ChronoField.NANO_OF_SECOND));
        } catch (ArithmeticException e) {
            throw outOfRange(clock.toString());
        }
    }

    /** 1 if the text is a time after the range of times, -1 if it is one before it, and 0 for any other. */
    public static int beyond(String text) {
        String time = text.strip();
        if (time.equalsIgnoreCase("infinity") || time.equalsIgnoreCase("-infinity")) {
            return time.startsWith("-") ? -1 : 1;
        }
        try {
            parse(time);
            return 0;
        } catch (RunfoldException e) {
            return e.code() != ErrorCode.OUT_OF_RANGE ? 0 : time.startsWith("0") || time.startsWith("1") ? -1 : 1;
        }
    }

    /** The error for a time, described by {@code what}, that 64 bits of nanoseconds cannot hold. */
    public static RunfoldException outOfRange(String what) {
        return new RunfoldException(
                ErrorCode.OUT_OF_RANGE,
                what + " is outside the range of times, " + format(Long.MIN_VALUE) + " to " + format(Long.MAX_VALUE));
    }

    /** Written out because DateTimeFormatter would take most of an import's time. */
    private static final class Reader {
        private final String text;
        private int at;

        Reader(String text) {
            this.text = text;
        }

        long read(ZoneId defaultZone) {
            long seconds = date() * SECONDS_PER_DAY;
            long nanos = 0;
            ZoneId zone = defaultZone;
            if (at < text.length()) {
                require(skip('T') || skip(' ') || skip('t'));
                seconds += part("hour", 1, 0, 23) * 3600L;
                require(skip(':'));
                seconds += part("minute", 2, 0, 59) * 60L;
                if (skip(':')) {
                    seconds += part("second", 2, 0, 59);
                    nanos = skip('.') || skip(',') ? fraction() : 0;
                }
                zone = at < text.length() ? suffix() : defaultZone;
            }
            try {
                return ofEpochSecond(seconds - offsetSeconds(seconds, zone), nanos);
            } catch (ArithmeticException e) {
                throw outOfRange(Failures.quote(text));
            }
        }

        private long date() {
            int year = digits(4, 4);
            char separator = skip('/') ? '/' : '-';
            require(separator == '/' || skip('-'));
            int month = part("month", 1, 1, 12);
            require(skip(separator));
            int day = part("day", 1, 1, Month.of(month).length(Year.isLeap(year)));
            return LocalDate.of(year, month, day).toEpochDay();
        }

        private long fraction() {
            int start = at;
            long nanos = digits(1, 9);
            for (int place = at - start; place < 9; place++) {
                nanos *= 10;
            }
            while (atDigit()) {
                if (!skip('0')) {
                    throw invalid("it is finer than a nanosecond");
                }
            }
            return nanos;
        }

        private ZoneId suffix() {
            skip(' ');
            boolean west = skip('-');
            if (west || skip('+')) {
                int seconds = part("offset's hour", 2, 0, 17) * 3600;
                if (skip(':') || atDigit()) {
                    seconds += part("offset's minute", 2, 0, 59) * 60;
                    seconds += skip(':') ? part("offset's second", 2, 0, 59) : 0;
                }
                require(at == text.length());
                return ZoneOffset.ofTotalSeconds(west ? -seconds : seconds);
            }
            if (restIs("Z") || restIs("UTC") || restIs("GMT")) {
                return ZoneOffset.UTC;
            }
            // Abbreviations such as CST name several zones, so only regions are taken.
            require(text.indexOf('/', at) >= 0);
            return zone(text.substring(at));
        }

        private int offsetSeconds(long localSeconds, ZoneId zone) {
            if (zone instanceof ZoneOffset offset) {
                return offset.getTotalSeconds();
            }
            List<ZoneOffset> offsets =
                    zone.getRules().getValidOffsets(LocalDateTime.ofEpochSecond(localSeconds, 0, ZoneOffset.UTC));
            if (offsets.isEmpty()) {
                throw invalid("it does not exist in " + zone + ", where a clock change skipped it");
            }
            if (offsets.size() > 1) {
                throw invalid("it occurs twice in " + zone + ", where a clock change repeated it; add the offset, "
                        + offsets.get(0) + " or " + offsets.get(1));
            }
            return offsets.get(0).getTotalSeconds();
        }

        private int part(String name, int minDigits, int min, int max) {
            int value = digits(minDigits, 2);
            if (value < min || value > max) {
                throw invalid("the " + name + " is " + value + ", not from " + min + " to " + max);
            }
            return value;
        }

        private int digits(int fewest, int most) {
            int start = at;
            int value = 0;
            while (at - start < most && atDigit()) {
                value = value * 10 + (text.charAt(at++) - '0');
            }
            require(at - start >= fewest);
            return value;
        }

        private boolean atDigit() {
            return at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9';
        }

        private boolean restIs(String word) {
            return text.length() - at == word.length() && text.regionMatches(true, at, word, 0, word.length());
        }

        private boolean skip(char expected) {
            boolean found = at < text.length() && text.charAt(at) == expected;
            at += found ? 1 : 0;
            return found;
        }

        private void require(boolean wellFormed) {
            if (!wellFormed) {
                throw invalid("expected a form such as '2026-01-01', '2026-01-01 09:00' or '2026-01-01T09:00:00Z'");
            }
        }

        private RunfoldException invalid(String why) {
            return new RunfoldException(
                    ErrorCode.INVALID_DATA, "cannot read " + Failures.quote(text) + " as a time: " + why);
        }
    }
}
