package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Objects;

/** The clock and the buckets. They stand for special forms, since planning must recognise them. */
public final class TimeShorthands {
    public static final Expr NOW = Shorthand.call(Op.NOW, TIMESTAMP);

    private static final Parameter TIME = Parameter.of("time", TIMESTAMP);
    private static final Parameter WIDTH = Parameter.of("width", STRING);
    private static final Parameter ORIGIN =
            Parameter.of("origin_or_zone", TIMESTAMP, STRING).optional();
    private static final Parameter LENGTH = Parameter.of("interval", DataType.INTERVAL);
    private static final Parameter UNIT = Parameter.of("unit", STRING);
    private static final Parameter ZONE = Parameter.of("zone", STRING).optional();
    private static final Expr DATE_UNIT = new Expr.Literal(STRING, "day");
    private static final Expr EPOCH = new Expr.Literal(TIMESTAMP, 0L);
    private static final Expr UTC = new Expr.Literal(STRING, "UTC");

    static final List<ScalarFunction> ALL = List.of(
            new Shorthand(
                    Signature.of("now current_timestamp get_current_timestamp", "The time at which the query began."),
                    arguments -> NOW),
            new Shorthand(
                    Signature.of("ago", "The same as `now() - interval`.", LENGTH),
                    arguments -> Shorthand.call(Op.SUBTRACT, TIMESTAMP, NOW, arguments.get(0, LENGTH))),
            new Shorthand(
                    Signature.of("current_date today", "The start of this day in UTC."), arguments -> startOfDay(NOW)),
            new Shorthand(
                    Signature.of("date", "The start of the time's day in UTC.", TIME),
                    arguments -> startOfDay(arguments.get(0, TIME))),
            // Analysis fills in a missing width or time, from the measure.
            new Shorthand(
                    Signature.of(
                            "time_bucket",
                            "The start of the time's bucket, by default as wide as the measure's interval.",
                            WIDTH.optional(),
                            TIME.optional(),
                            ORIGIN),
                    TimeShorthands::fixedBucket),
            new Shorthand(
                    Signature.of(
                            "date_bin",
                            "The start of the time's bucket, counted from the origin. A width of 0 leaves the time as it is.",
                            WIDTH,
                            TIME,
                            ORIGIN),
                    TimeShorthands::dateBin),
            new Shorthand(
                    Signature.of(
                            "time_bucket_gapfill date_bin_gapfill",
                            "As a key of GROUP BY, a bucket that gives each group a row for its empty buckets too.",
                            WIDTH.optional(),
                            TIME.optional(),
                            ORIGIN),
                    TimeShorthands::fixedBucket),
            new Shorthand(
                    Signature.of(
                            "locf",
                            "In a gap fill, the aggregate's value, or else its group's last one.",
                            Parameter.any("x")),
                    TimeShorthands::misplacedFill),
            new Shorthand(
                    Signature.of(
                            "interpolate",
                            "In a gap fill, the aggregate's value, or else that on the line between its neighbours.",
                            Parameter.number("x")),
                    TimeShorthands::misplacedFill),
            new Shorthand(
                    Signature.of(
                            "date_trunc datetrunc",
                            "The start of the time's calendar unit, in UTC or the zone.",
                            UNIT,
                            TIME,
                            ZONE),
                    TimeShorthands::calendarBucket));

    private TimeShorthands() {}

    /** The time as a date. */
    public static Expr startOfDay(Expr time) {
        return Shorthand.call(Op.DATE_TRUNC, TIMESTAMP, time, DATE_UNIT, UTC);
    }

    /** Whether {@link #startOfDay} made the call. By value it equals a DATE_TRUNC to the day, so that either can be the other's group key. */
    @SuppressWarnings("ReferenceEquality")
    public static boolean isDate(Expr.Call call) {
        return call.op() == Op.DATE_TRUNC && call.args().get(1) == DATE_UNIT;
    }

    /** Grafana writes its interval in whole seconds, and so asks for a width of 0 when a panel is zoomed in far enough. */
    private static Expr dateBin(Arguments arguments) {
        return arguments.bucketWidth(0) instanceof Expr.Literal width && Objects.equals(width.value(), 0L)
                ? arguments.get(1, TIME)
                : fixedBucket(arguments);
    }

    private static Expr fixedBucket(Arguments arguments) {
        Expr width = arguments.bucketWidth(0);
        Expr.Call call = Shorthand.call(
                Op.TIME_BUCKET,
                TIMESTAMP,
                arguments.get(1, TIME),
                width,
                arguments.count() > 2 ? arguments.originOrZone(2) : width.type() == STRING ? UTC : EPOCH);
        arguments.check(0, () -> tryLiteralSettings(call));
        return call;
    }

    /** Always fails: analysis has replaced the calls of LOCF and INTERPOLATE that stand in a valid place. */
    private static Expr misplacedFill(Arguments arguments) {
        arguments.check(() -> {
            throw new RunfoldException(
                    ErrorCode.INVALID_STATEMENT,
                    "LOCF and INTERPOLATE need a TIME_BUCKET_GAPFILL in GROUP BY, and stand around an aggregate, not inside one or each other");
        });
        throw new AssertionError();
    }

    private static Expr calendarBucket(Arguments arguments) {
        Expr.Call call = Shorthand.call(
                Op.DATE_TRUNC,
                TIMESTAMP,
                arguments.get(1, TIME),
                arguments.constant(0, UNIT),
                arguments.count() > 2 ? arguments.constant(2, ZONE) : UTC);
        arguments.check(() -> tryLiteralSettings(call));
        return call;
    }

    /** A bad setting would fail the query anyway, but its error would then have no position. */
    private static void tryLiteralSettings(Expr.Call bucket) {
        if (bucket.args().stream().skip(1).allMatch(Expr.Literal.class::isInstance)) {
            Buckets.of(bucket);
        }
    }
}
