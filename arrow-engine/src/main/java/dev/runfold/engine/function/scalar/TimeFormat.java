package dev.runfold.engine.function.scalar;

import static java.time.temporal.ChronoField.ALIGNED_WEEK_OF_MONTH;
import static java.time.temporal.ChronoField.ALIGNED_WEEK_OF_YEAR;
import static java.time.temporal.ChronoField.AMPM_OF_DAY;
import static java.time.temporal.ChronoField.CLOCK_HOUR_OF_AMPM;
import static java.time.temporal.ChronoField.DAY_OF_MONTH;
import static java.time.temporal.ChronoField.DAY_OF_WEEK;
import static java.time.temporal.ChronoField.DAY_OF_YEAR;
import static java.time.temporal.ChronoField.HOUR_OF_DAY;
import static java.time.temporal.ChronoField.MINUTE_OF_HOUR;
import static java.time.temporal.ChronoField.MONTH_OF_YEAR;
import static java.time.temporal.ChronoField.NANO_OF_SECOND;
import static java.time.temporal.ChronoField.SECOND_OF_MINUTE;
import static java.time.temporal.ChronoField.YEAR;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Times;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalField;
import java.time.temporal.TemporalQueries;
import java.time.temporal.WeekFields;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A format of STRFTIME, STRPTIME or TO_CHAR, translated for the JDK's formatter. Names are English. */
final class TimeFormat {
    private static final int LONGEST = 1000;

    /** Two digits are a year from here on, as in POSIX. */
    private static final int BASE_YEAR = 1969;

    private static final int DEFAULT_YEAR = 1900;
    private static final int LONGEST_NAME = 9;
    private static final Pattern SPECIFIER = Pattern.compile("%(-?)(.?)|[^%]+", Pattern.DOTALL);

    private static final Pattern TEMPLATE = Pattern.compile(
            "\"([^\"]*)\"?|(FM)?(YYYY|IYYY|YY|MONTH|MON|MM|DAY|DY|DDD|DD|ID|D|HH24|HH12|HH|MI|SSSSS?|SS|MS|US|AM|PM|IW|WW|W|Q|TZ|OF|YYY?|Y|J|CC|RM|FF\\d)(TH)?|.",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private final DateTimeFormatterBuilder builder =
            new DateTimeFormatterBuilder().parseCaseInsensitive().parseLenient();
    private final boolean reads;
    private final DateTimeFormatter formatter;
    private long resolution = Times.DAY;

    private TimeFormat(String format, boolean isTemplate, boolean reads) {
        if (format.length() > LONGEST) {
            throw new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED, "the format of a time may have " + LONGEST + " characters");
        }
        this.reads = reads;
        if (isTemplate) {
            addTemplate(format);
        } else {
            addSpecifiers(format);
        }
        formatter = builder.toFormatter(Locale.ROOT);
    }

    static TimeFormat ofStrftime(String format) {
        return new TimeFormat(format, false, false);
    }

    static TimeFormat ofStrptime(String format) {
        return new TimeFormat(CharMatcher.whitespace().trimAndCollapseFrom(format, ' '), false, true);
    }

    static TimeFormat ofTemplate(String template) {
        return new TimeFormat(template, true, false);
    }

    /** The nanoseconds of the finest unit that it shows. */
    long resolution() {
        return resolution;
    }

    String write(long time) {
        return formatter.format(Times.clock(time).atOffset(ZoneOffset.UTC));
    }

    /** Null if the text is no time in this format. Parts that the format lacks are those of 1900-01-01 in UTC. */
    @Nullable
    Long read(String written) {
        String text = CharMatcher.whitespace().trimAndCollapseFrom(written, ' ');
        ParsePosition position = new ParsePosition(0);
        try {
            TemporalAccessor parts = formatter.parseUnresolved(text, position);
            if (parts == null || position.getIndex() < text.length()) {
                return null;
            }
            int year = part(parts, YEAR, DEFAULT_YEAR);
            LocalDate date = parts.isSupported(DAY_OF_YEAR)
                    ? LocalDate.ofYearDay(year, parts.get(DAY_OF_YEAR))
                    : LocalDate.of(year, part(parts, MONTH_OF_YEAR, 1), part(parts, DAY_OF_MONTH, 1));
            int hour = part(parts, HOUR_OF_DAY, part(parts, CLOCK_HOUR_OF_AMPM, 0));
            LocalDateTime clock = date.atTime(
                    parts.isSupported(AMPM_OF_DAY) ? hour % 12 + 12 * parts.get(AMPM_OF_DAY) : hour,
                    part(parts, MINUTE_OF_HOUR, 0),
                    part(parts, SECOND_OF_MINUTE, 0),
                    part(parts, NANO_OF_SECOND, 0));
            return Times.of(clock, Objects.requireNonNullElse(parts.query(TemporalQueries.zone()), ZoneOffset.UTC));
        } catch (DateTimeException e) {
            return null;
        }
    }

    private static int part(TemporalAccessor parts, ChronoField field, int absent) {
        return parts.isSupported(field) ? parts.get(field) : absent;
    }

    private void addSpecifiers(String format) {
        for (Matcher piece = SPECIFIER.matcher(format); piece.find(); ) {
            if (piece.group(2) == null) {
                builder.appendLiteral(piece.group());
            } else {
                addSpecifier(piece.group(2), piece.group(1).isEmpty());
            }
        }
    }

    private void addSpecifier(String letter, boolean padded) {
        if (reads && letter.matches("[GUVW]")) {
            throw Failures.invalidArgument("STRPTIME cannot read weeks, as %" + letter + " asks");
        }
        switch (letter) {
            case "Y" -> number(YEAR, 4, true);
            case "y" -> builder.appendValueReduced(YEAR, 2, 2, BASE_YEAR);
            case "G" -> number(IsoFields.WEEK_BASED_YEAR, 4, true);
            case "m" -> number(MONTH_OF_YEAR, 2, padded);
            case "B" -> names(MONTH_OF_YEAR, name -> name);
            case "b", "h" -> names(MONTH_OF_YEAR, name -> name.substring(0, 3));
            case "V" -> number(IsoFields.WEEK_OF_WEEK_BASED_YEAR, 2, padded);
            case "U" -> number(WeekFields.of(DayOfWeek.SUNDAY, 7).weekOfYear(), 2, padded);
            case "W" -> number(WeekFields.of(DayOfWeek.MONDAY, 7).weekOfYear(), 2, padded);
            case "j" -> number(DAY_OF_YEAR, 3, padded);
            case "d" -> number(DAY_OF_MONTH, 2, padded);
            case "A" -> names(DAY_OF_WEEK, name -> name);
            case "a" -> names(DAY_OF_WEEK, name -> name.substring(0, 3));
            case "u" -> number(DAY_OF_WEEK, 1, true);
            case "w" -> texts(DAY_OF_WEEK, day -> String.valueOf(day % 7));
            case "H" -> number(HOUR_OF_DAY, 2, padded);
            case "I" -> number(CLOCK_HOUR_OF_AMPM, 2, padded);
            case "p" -> texts(AMPM_OF_DAY, half -> half == 0 ? "AM" : "PM");
            case "M" -> number(MINUTE_OF_HOUR, 2, padded);
            case "S" -> number(SECOND_OF_MINUTE, 2, padded);
            case "g" -> fraction(3);
            case "f" -> fraction(6);
            case "n" -> fraction(9);
            case "c" -> addSpecifiers("%x %X");
            case "x", "F" -> addSpecifiers("%Y-%m-%d");
            case "X", "T" -> addSpecifiers("%H:%M:%S");
            case "z" -> builder.appendOffset("+HH:mm", reads ? "Z" : "+00");
            case "Z" -> {
                if (reads) {
                    builder.appendZoneRegionId();
                } else {
                    builder.appendLiteral("UTC");
                }
            }
            case "%" -> builder.appendLiteral('%');
            default ->
                throw Failures.invalidArgument("a time's format has no " + Failures.quote("%" + letter)
                        + "; expected a letter of YyGmBbVUWjdAauwHIpMSgfnxXczZ, or %% for %");
        }
    }

    private void addTemplate(String template) {
        for (Matcher piece = TEMPLATE.matcher(template); piece.find(); ) {
            if (piece.group(3) == null) {
                builder.appendLiteral(Objects.requireNonNullElse(piece.group(1), piece.group()));
            } else {
                addPattern(piece.group(3) + Strings.nullToEmpty(piece.group(4)), piece.group(2) == null);
            }
        }
    }

    /** A name takes the letter case of its pattern. */
    private void addPattern(String pattern, boolean padded) {
        UnaryOperator<String> cased = name -> Character.isLowerCase(pattern.charAt(0))
                ? name.toLowerCase(Locale.ROOT)
                : Character.isUpperCase(pattern.charAt(1)) ? name.toUpperCase(Locale.ROOT) : name;
        String upper = pattern.toUpperCase(Locale.ROOT);
        switch (upper) {
            case "MONTH", "DAY" ->
                names(
                        upper.equals("DAY") ? DAY_OF_WEEK : MONTH_OF_YEAR,
                        name -> Strings.padEnd(cased.apply(name), padded ? LONGEST_NAME : 0, ' '));
            case "MON", "DY" ->
                names(upper.equals("DY") ? DAY_OF_WEEK : MONTH_OF_YEAR, name -> cased.apply(name.substring(0, 3)));
            case "AM", "PM" -> texts(AMPM_OF_DAY, half -> cased.apply(half == 0 ? "AM" : "PM"));
            case "D" -> texts(DAY_OF_WEEK, day -> String.valueOf(day % 7 + 1));
            case "Q" -> number(IsoFields.QUARTER_OF_YEAR, 1, true);
            case "WW" -> number(ALIGNED_WEEK_OF_YEAR, 2, padded);
            case "W" -> number(ALIGNED_WEEK_OF_MONTH, 1, true);
            default -> addSpecifier(specifierOf(upper), padded);
        }
    }

    private static String specifierOf(String pattern) {
        return switch (pattern) {
            case "YYYY" -> "Y";
            case "YY" -> "y";
            case "IYYY" -> "G";
            case "MM" -> "m";
            case "IW" -> "V";
            case "DDD" -> "j";
            case "DD" -> "d";
            case "ID" -> "u";
            case "HH24" -> "H";
            case "HH12", "HH" -> "I";
            case "MI" -> "M";
            case "SS" -> "S";
            case "MS", "FF3" -> "g";
            case "US", "FF6" -> "f";
            case "OF" -> "z";
            case "TZ" -> "Z";
            default ->
                throw Failures.invalidArgument("TO_CHAR has no pattern " + Failures.quote(pattern)
                        + "; if it is text, put it in double quotes");
        };
    }

    private void number(TemporalField field, int width, boolean padded) {
        shows(field).appendValue(field, padded ? width : 1, width, SignStyle.NOT_NEGATIVE);
    }

    private void fraction(int digits) {
        shows(NANO_OF_SECOND).appendFraction(NANO_OF_SECOND, digits, digits, false);
    }

    /** The names of the months or of the days of the week, each as {@code spelling} gives it. */
    private void names(ChronoField field, UnaryOperator<String> spelling) {
        texts(field, value -> {
            String name = field == DAY_OF_WEEK
                    ? DayOfWeek.of(value).name()
                    : Month.of(value).name();
            return spelling.apply(name.charAt(0) + name.substring(1).toLowerCase(Locale.ROOT));
        });
    }

    private void texts(ChronoField field, IntFunction<String> text) {
        Map<Long, String> texts = new HashMap<>();
        for (long value = field.range().getMinimum(); value <= field.range().getMaximum(); value++) {
            texts.put(value, text.apply((int) value));
        }
        shows(field).appendText(field, texts);
    }

    private DateTimeFormatterBuilder shows(TemporalField field) {
        if (field.isTimeBased()) {
            resolution = Math.min(resolution, field.getBaseUnit().getDuration().toNanos());
        }
        return builder;
    }
}
