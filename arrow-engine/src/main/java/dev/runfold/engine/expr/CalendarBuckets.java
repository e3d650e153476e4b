package dev.runfold.engine.expr;

import static dev.runfold.engine.expr.Times.DAY;
import static dev.runfold.engine.expr.Times.SECOND;
import static dev.runfold.engine.expr.Times.SECONDS_PER_DAY;

import dev.runfold.engine.catalog.Durations;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Locale;
import java.util.function.LongUnaryOperator;

/**
 * Buckets that follow a zone's clock and calendar. They are defined by their starts alone, so each is one stretch of
 * time even where a clock is set back over midnight, and a day that a zone left out is an empty bucket.
 */
final class CalendarBuckets implements Buckets {
    private static final LocalDate EPOCH = LocalDate.ofEpochDay(0);
    private static final long FIRST_MONDAY = 4;
    private static final long FIRST_MONDAY_OF_2000 = 10_959;
    private static final long MONTH_OF_2000 = 360;
    private static final long HOUR_SECONDS = 3600;
    private static final long MEAN_MONTH_SECONDS = 2_629_746;
    private static final long FIRST_WHOLE_SECOND = Long.MIN_VALUE / SECOND;
    private static final int CACHED = 32;

    private final long meanSeconds;
    private final LongUnaryOperator startSecond;
    private final long lastOrdinal;
    private final long[] cachedOrdinals = new long[CACHED];
    private final long[] cachedStarts = new long[CACHED];

    private CalendarBuckets(long meanSeconds, LongUnaryOperator startSecond) {
        this.meanSeconds = meanSeconds;
        this.startSecond = startSecond;
        // Marks slot 0 as empty. The others are so already, since the ordinal 0 does not belong in them.
        cachedOrdinals[0] = 1;
        this.lastOrdinal = ordinal(Long.MAX_VALUE);
    }

    static Buckets of(String unit, ZoneId zone) {
        return switch (unit.toLowerCase(Locale.ROOT)) {
            case "nanosecond", "nanoseconds" -> new FixedBuckets(1, 0);
            case "microsecond", "microseconds" -> new FixedBuckets(1_000, 0);
            case "millisecond", "milliseconds" -> new FixedBuckets(1_000_000, 0);
            case "second", "seconds" -> new FixedBuckets(SECOND, 0);
            case "minute", "minutes" -> ofClock(60, zone.getRules());
            case "hour", "hours" -> ofClock(HOUR_SECONDS, zone.getRules());
            case "day", "days" -> ofDays(1, 0, zone);
            case "week", "weeks" -> ofDays(7, FIRST_MONDAY, zone);
            case "month", "months" -> ofMonths(1, 0, zone);
            case "quarter", "quarters" -> ofMonths(3, 0, zone);
            case "year", "years" -> ofMonths(12, 0, zone);
            case "decade", "decades" -> ofMonths(120, 0, zone);
            default ->
                throw Failures.invalidArgument("DATE_TRUNC has no unit " + Failures.quote(unit)
                        + "; expected second, minute, hour, day, week, month, quarter or year");
        };
    }

    /** Several weeks or months are counted from 2000, as in DuckDB and TimescaleDB, and other widths from 1970. */
    static Buckets inZone(BucketWidth width, ZoneId zone) {
        return switch (width.unit()) {
            case MONTHS -> ofMonths(width.count(), MONTH_OF_2000, zone);
            case WEEKS -> ofDays(7 * width.count(), FIRST_MONDAY_OF_2000, zone);
            case NANOSECONDS -> ofLength(width.count(), zone);
        };
    }

    static Buckets ofMonthsFrom(long months, long origin) {
        LocalDate first = LocalDate.ofEpochDay(Math.floorDiv(origin, DAY));
        if (origin % DAY != 0 || first.getDayOfMonth() != 1) {
            throw Failures.invalidArgument("buckets of months start on the 1st at midnight, so their origin cannot be "
                    + Times.format(origin));
        }
        return ofMonths(months, Period.between(EPOCH, first).toTotalMonths(), ZoneOffset.UTC);
    }

    private static Buckets ofLength(long nanos, ZoneId zone) {
        ZoneRules rules = zone.getRules();
        long seconds = nanos / SECOND;
        if (rules.isFixedOffset() || SECOND % nanos == 0) {
            return new FixedBuckets(nanos, -offsetAt(0, rules) * SECOND);
        } else if (nanos % SECOND != 0 || (seconds < HOUR_SECONDS && HOUR_SECONDS % seconds != 0)) {
            throw Failures.invalidArgument(
                    "in a zone whose clock changes, a bucket's width must be whole seconds, and under an hour divide the hour; "
                            + Durations.format(nanos) + " does not");
        }
        return seconds <= HOUR_SECONDS
                ? ofClock(seconds, rules)
                : new CalendarBuckets(seconds, ordinal -> firstShowing(ordinal * seconds, rules));
    }

    /** When the clock first shows a local time, or else jumps over it. */
    private static long firstShowing(long localSecond, ZoneRules rules) {
        LocalDateTime local = LocalDateTime.ofEpochSecond(localSecond, 0, ZoneOffset.UTC);
        ZoneOffsetTransition change = rules.getTransition(local);
        return change != null && change.isGap() ? change.toEpochSecond() : local.toEpochSecond(rules.getOffset(local));
    }

    private static Buckets ofClock(long seconds, ZoneRules rules) {
        return rules.isFixedOffset()
                ? new FixedBuckets(seconds * SECOND, -offsetAt(0, rules) * SECOND)
                : new CalendarBuckets(seconds, ordinal -> firstTick(ordinal * seconds, seconds, rules));
    }

    private static Buckets ofDays(long days, long firstDay, ZoneId zone) {
        return zone.getRules().isFixedOffset()
                ? new FixedBuckets(days * DAY, firstDay * DAY - offsetAt(0, zone.getRules()) * SECOND)
                : new CalendarBuckets(
                        days * SECONDS_PER_DAY,
                        ordinal -> midnight(EPOCH.plusDays(ordinal * days + firstDay % days), zone));
    }

    private static Buckets ofMonths(long months, long firstMonth, ZoneId zone) {
        return new CalendarBuckets(
                months * MEAN_MONTH_SECONDS,
                ordinal -> midnight(EPOCH.plusMonths(ordinal * months + Math.floorMod(firstMonth, months)), zone));
    }

    private static long midnight(LocalDate date, ZoneId zone) {
        return date.atStartOfDay(zone).toEpochSecond();
    }

    /** When, in the unit of time after {@code from}, the clock first shows a whole unit, or else jumps over one. */
    private static long firstTick(long from, long unit, ZoneRules rules) {
        long tick = from + Math.floorMod(-from - offsetAt(from, rules), unit);
        ZoneOffsetTransition change = rules.nextTransition(Instant.ofEpochSecond(from));
        if (change == null || change.toEpochSecond() > tick) {
            return tick;
        }
        long changed = change.toEpochSecond();
        long tickAfter = changed + Math.floorMod(-changed - offsetAt(changed, rules), unit);
        return tickAfter < from + unit ? tickAfter : changed;
    }

    private static long offsetAt(long second, ZoneRules rules) {
        return rules.getOffset(Instant.ofEpochSecond(second)).getTotalSeconds();
    }

    @Override
    public long ordinal(long time) {
        long second = Math.floorDiv(time, SECOND);
        long ordinal = Math.floorDiv(second, meanSeconds);
        while (cachedStart(ordinal) > second) {
            ordinal--;
        }
        while (cachedStart(ordinal + 1) <= second) {
            ordinal++;
        }
        return ordinal;
    }

    @Override
    public long start(long ordinal) {
        if (ordinal > lastOrdinal || cachedStart(ordinal) < FIRST_WHOLE_SECOND) {
            throw Times.outOfRange("the start of a bucket");
        }
        return cachedStart(ordinal) * SECOND;
    }

    @Override
    public long last(long ordinal) {
        return ordinal >= lastOrdinal ? Long.MAX_VALUE : cachedStart(ordinal + 1) * SECOND - 1;
    }

    private long cachedStart(long ordinal) {
        int slot = (int) ordinal & (CACHED - 1);
        if (cachedOrdinals[slot] != ordinal) {
            cachedStarts[slot] = startSecond.applyAsLong(ordinal);
            cachedOrdinals[slot] = ordinal;
        }
        return cachedStarts[slot];
    }
}
