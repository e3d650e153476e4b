package dev.runfold.engine.sql.analyze;

import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.BucketWidth;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.scalar.TimeShorthands;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What analysis must know of the clock and of buckets, beyond their entries in the registry. */
public final class TimeFunctions {
    static final Set<String> BUCKETS =
            Set.of("time_bucket", "date_bin", "date_trunc", "datetrunc", "time_bucket_gapfill", "date_bin_gapfill");

    private TimeFunctions() {}

    /** The value of a clock function that needs no parentheses, or null for any other name. */
    static @Nullable Expr clockReading(String name) {
        return name.equalsIgnoreCase("current_timestamp")
                ? Exprs.NOW
                : name.equalsIgnoreCase("current_date") ? TimeShorthands.startOfDay(Exprs.NOW) : null;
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
        return Exprs.call(
                Op.ADD,
                TIMESTAMP,
                Exprs.NOW,
                new Expr.Literal(DataType.INTERVAL, at.locate(() -> Durations.parse(written))));
    }

    /** Fills in what TIME_BUCKET leaves out: the measure's interval, and the time column. Other calls stay as they are. */
    static Term.Call explicitBucket(Term.Call call, Scope scope) {
        if (!(call.function().equals("time_bucket") || GapFills.isKey(call))
                || call.args().size() > 1) {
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

    /** The text of a width that is in weeks or months, or may turn out to be. Null for any other. */
    static @Nullable Expr calendarWidth(Term width, TermBinder binder) {
        if (width instanceof Term.Call call
                && call.function().equals("to_weeks")
                && call.args().size() == 1) {
            return Exprs.call(
                    Op.CONCAT,
                    DataType.STRING,
                    Exprs.cast(binder.bind(call.args().get(0), DataType.INT, "a number of weeks"), DataType.STRING),
                    Exprs.string("w"));
        }
        if (width instanceof Term.Operation product
                && product.operator() == Operator.MULTIPLY
                && Intervals.isInterval(product)) {
            int side = Intervals.isInterval(product.args().get(0)) ? 0 : 1;
            if (!(calendarWidth(product.args().get(side), binder) instanceof Expr.Literal each
                    && each.value() instanceof String text)) {
                return null;
            }
            BucketWidth unit = BucketWidth.parse(text);
            Expr factor = binder.bind(product.args().get(1 - side), DataType.INT, "what an interval is multiplied by");
            Expr count = Exprs.call(Op.MULTIPLY, DataType.INT, Exprs.integer(unit.count()), factor);
            return Exprs.call(
                    Op.CONCAT,
                    DataType.STRING,
                    Exprs.cast(count, DataType.STRING),
                    Exprs.string(unit.unit().name()));
        }
        Term written = width instanceof Term.Cast cast && Intervals.isInterval(cast) ? cast.value() : width;
        if (written instanceof Term.Literal literal && literal.value() instanceof String text) {
            BucketWidth parsed = width.at().locate(() -> BucketWidth.parse(text));
            return parsed.unit() == BucketWidth.Unit.NANOSECONDS ? null : Exprs.string(text);
        }
        Expr given = written instanceof Term.Parameter ? binder.bind(written) : null;
        return given != null && given.type() == DataType.STRING ? given : null;
    }

    /** Whether a bound expression is the start of the bucket that a row's time falls in. */
    public static boolean isBucket(Expr expr, Scope scope) {
        return expr instanceof Expr.Call call
                && (call.op() == Op.TIME_BUCKET || call.op() == Op.DATE_TRUNC)
                && call.args().get(0) instanceof Expr.ColumnRef time
                && (scope.members().isEmpty() || time.index() == Measure.TIME);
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
