package dev.runfold.cli.importer;

import dev.runfold.cli.console.Printable;
import dev.runfold.engine.expr.Times;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where the times are, and how they are written.
 *
 * @param clock the column with the time of day if {@code source} has only the date, or {@link #NONE}
 * @param unit for times that count from 1970
 */
record TimeColumn(
        int source,
        int clock,
        DateOrder order,
        @Nullable EpochUnit unit,
        @Nullable DateTimeFormatter format) {
    static final int NONE = -1;

    boolean uses(int column) {
        return column == source || column == clock;
    }

    /** Nanoseconds since the epoch. A failure's message starts with the text that could not be read. */
    long read(String text, DecimalMark mark, ImportOptions options) {
        if (format != null) {
            return formatted(text, format, options.zone);
        }
        if (unit != null) {
            return counted(text, unit, mark);
        }
        String iso = TimeText.isIso(text)
                ? text
                : TimeText.readings(text, options.dateOrder).get(order);
        if (iso == null) {
            throw Refusal.of(Printable.quote(text) + " is not a time like the others; correct or remove the line, or"
                    + " give the spelling with --time-format");
        }
        return Times.parse(iso, options.zone);
    }

    private static long counted(String text, EpochUnit unit, DecimalMark mark) {
        NumberText number = NumberText.read(text, mark);
        try {
            return number.decimal().multiply(BigDecimal.valueOf(unit.nanos)).longValueExact();
        } catch (NumberFormatException | ArithmeticException e) {
            throw Refusal.of(Printable.quote(text) + " is not a number of " + unit.plural
                    + " since 1970 that falls on a nanosecond between 1678 and 2261");
        }
    }

    private static long formatted(String text, DateTimeFormatter format, ZoneId zone) {
        try {
            TemporalAccessor parsed = format.parse(text);
            LocalTime clock = parsed.query(TemporalQueries.localTime());
            if (clock == null && parsed.isSupported(ChronoField.HOUR_OF_AMPM)) {
                throw new DateTimeException("hh is the hour from 1 to 12, and needs a; HH is from 0 to 23");
            }
            LocalDateTime local = LocalDate.from(parsed).atTime(Objects.requireNonNullElse(clock, LocalTime.MIDNIGHT));
            return Times.parse(
                    local.toString(), Objects.requireNonNullElse(parsed.query(TemporalQueries.zone()), zone));
        } catch (DateTimeException e) {
            throw Refusal.of(Printable.quote(text) + " does not fit the time format (" + e.getMessage() + ")");
        }
    }
}
