package dev.runfold.engine.sql;

import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The clock, buckets, and the parts of a time. */
final class TimeFunctions {
    static final Set<String> BUCKETS = Set.of("time_bucket", "date_bin", "date_trunc");

    private static final Expr EPOCH = new Expr.Literal(TIMESTAMP, 0L);
    private static final Expr UTC = Exprs.string("UTC");

    private TimeFunctions() {}

    static void define(Functions functions) {
        functions.define("now current_timestamp", 0, 0, args -> Exprs.NOW);
        functions.define("today current_date", 0, 0, args -> startOfDay(Exprs.NOW));
        functions.define("date", 1, 1, args -> startOfDay(args.get(0, TIMESTAMP)));
        functions.define("to_timestamp", 1, 1, args -> args.apply(Op.TO_TIMESTAMP, TIMESTAMP, FLOAT));
        functions.define(
                "time_bucket",
                0,
                3,
                args -> fixedBucket(new Functions.Arguments(
                        explicitBucket(args.call(), args.binder().scope()), args.binder())));
        functions.define("date_bin", 2, 3, TimeFunctions::fixedBucket);
        functions.define(
                "date_trunc",
                2,
                3,
                args -> checked(
                        Exprs.call(
                                Op.DATE_TRUNC,
                                TIMESTAMP,
                                args.get(1, TIMESTAMP),
                                args.constant(0, STRING),
                                args.count() > 2 ? args.constant(2, STRING) : UTC),
                        args.call().at()));
        functions.define(
                "date_part",
                2,
                2,
                args -> part(
                        args.constant(0, STRING),
                        args.get(1, TIMESTAMP),
                        args.term(0).at()));
        functions.define(
                "year quarter month week day hour minute second epoch",
                1,
                1,
                args -> part(
                        Exprs.string(args.call().function()),
                        args.get(0, TIMESTAMP),
                        args.call().at()));
    }

    /** The value of a clock function that needs no parentheses, or null for any other name. */
    static @Nullable Expr clockReading(String name) {
        return name.equalsIgnoreCase("current_timestamp")
                ? Exprs.NOW
                : name.equalsIgnoreCase("current_date") ? startOfDay(Exprs.NOW) : null;
    }

    static Expr startOfDay(Expr time) {
        return Exprs.call(Op.DATE_TRUNC, TIMESTAMP, time, Exprs.string("day"), UTC);
    }

    /** A time as BydbQL writes it: absolute, {@code now}, or a duration from now. */
    static Expr relativeTime(Expr text, Position at) {
        if (!(text instanceof Expr.Literal literal && literal.value() instanceof String written)) {
            return Exprs.call(Op.RELATIVE_TIME, TIMESTAMP, text, Exprs.NOW);
        } else if (written.strip().equalsIgnoreCase("now")) {
            return Exprs.NOW;
        } else if (Times.startsWithYear(written)) {
            return new Expr.Literal(TIMESTAMP, at.locate(() -> Times.parse(written)));
        }
        return Exprs.call(Op.ADD, TIMESTAMP, Exprs.NOW, Exprs.integer(at.locate(() -> Durations.parse(written))));
    }

    /** Fills in what TIME_BUCKET leaves out: the measure's interval, and the time column. */
    static Term.Call explicitBucket(Term.Call call, Scope scope) {
        if (call.args().size() > 1) {
            return call;
        }
        Position at = call.at();
        if (scope.time() < 0) {
            throw at.error(
                    ErrorCode.UNKNOWN_NAME,
                    scope.members().isEmpty()
                            ? "TIME_BUCKET needs a TIMESTAMP column called time, or another as its second argument"
                            : scope.members().get(0).measure().name()
                                    + " has no time; give TIME_BUCKET a TIMESTAMP column as its second argument");
        }
        Term width = call.args().isEmpty()
                ? new Term.Literal(at, Durations.format(interval(scope, at)))
                : call.args().get(0);
        return new Term.Call(at, call.function(), List.of(width, scope.timeName(at)), call.distinct(), call.order());
    }

    /** Whether a bound expression is the start of the bucket that a row's time falls in. */
    static boolean isBucket(Expr expr, Scope scope) {
        return expr instanceof Expr.Call call
                && (call.op() == Op.TIME_BUCKET || call.op() == Op.DATE_TRUNC)
                && call.args().get(0) instanceof Expr.ColumnRef time
                && (scope.members().isEmpty() || time.index() == Measure.TIME);
    }

    private static Expr fixedBucket(Functions.Arguments args) {
        Term written = args.term(0);
        Expr width = Intervals.nanoseconds(written, args.binder());
        if (!Exprs.isConstant(width) || (written instanceof Term.Literal literal && literal.value() == null)) {
            throw written.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "a bucket's width must be a constant duration, not " + TermBinder.shown(written));
        }
        return checked(
                Exprs.call(
                        Op.TIME_BUCKET,
                        TIMESTAMP,
                        args.get(1, TIMESTAMP),
                        width,
                        args.count() > 2 ? args.constant(2, TIMESTAMP) : EPOCH),
                written.at());
    }

    private static Expr part(Expr name, Expr time, Position at) {
        if (!(name instanceof Expr.Literal literal && literal.value() instanceof String part)) {
            throw at.error(
                    ErrorCode.INVALID_STATEMENT,
                    "the part of a time must be written out, as in EXTRACT(hour FROM time)");
        }
        return checked(
                Exprs.call(
                        Op.EXTRACT,
                        part.equalsIgnoreCase("epoch") ? FLOAT : INT,
                        time,
                        Exprs.string(part.toLowerCase(Locale.ROOT))),
                at);
    }

    /** Tries the call's literal settings now, so that an error in one has a position. */
    private static Expr checked(Expr.Call call, Position at) {
        List<Expr> args = new ArrayList<>(call.args());
        if (args.stream().skip(1).allMatch(Expr.Literal.class::isInstance)) {
            args.set(0, new Expr.ColumnRef(0, TIMESTAMP));
            at.check(() -> Binder.bind(new Expr.Call(call.op(), args, call.type()), List.of(), 0));
        }
        return call;
    }

    private static long interval(Scope scope, Position at) {
        List<Long> intervals = scope.members().stream()
                .map(member -> member.measure().intervalNanos())
                .distinct()
                .toList();
        if (intervals.size() != 1 || intervals.get(0) == 0) {
            String why = intervals.size() > 1
                    ? "the measure's interval differs between the groups"
                    : "what is read declares no interval";
            throw at.error(
                    ErrorCode.INVALID_STATEMENT,
                    "TIME_BUCKET() has no width, since " + why + "; give one, as in TIME_BUCKET('5m')");
        }
        return intervals.get(0);
    }
}
