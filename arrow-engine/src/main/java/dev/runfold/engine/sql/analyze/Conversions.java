package dev.runfold.engine.sql.analyze;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.INTERVAL;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Casts;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.scalar.Ages;
import dev.runfold.engine.function.scalar.Formats;
import dev.runfold.engine.function.scalar.IntervalFunctions;
import dev.runfold.engine.function.scalar.Round;
import dev.runfold.engine.function.scalar.StructFunctions;
import dev.runfold.engine.function.scalar.TimeShorthands;
import dev.runfold.engine.function.scalar.TimeTexts;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.TypeNames;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Binds CAST and TRY_CAST, also to the types that only they know: DATE, TIME and DECIMAL. */
final class Conversions {
    private static final Pattern DECIMAL = Pattern.compile("(?:decimal|numeric)(?:\\((\\d{1,2})(?:,(\\d{1,2}))?\\))?");
    private static final int MAX_DIGITS = 38;

    private Conversions() {}

    static Expr cast(Term.Cast cast, TermBinder binder) {
        if (Intervals.hasMonths(cast) && cast.value() instanceof Term.Literal) {
            throw cast.at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            "months have no fixed length, so " + TermBinder.shown(cast)
                                    + " can only be added to a time, subtracted from one, or be a bucket's width");
        }
        Operand operand = binder.operand(cast.value());
        Matcher decimal = DECIMAL.matcher(cast.type());
        if (decimal.matches()) {
            return decimal(cast, decimal, operand, binder);
        } else if (cast.type().equals("date")) {
            return TimeShorthands.startOfDay(convert(cast, operand, TIMESTAMP, binder));
        } else if (cast.type().equals("time")) {
            return timeOfDay(cast, operand, binder);
        }
        return convert(cast, operand, TypeNames.parse(cast.type(), cast.at()), binder);
    }

    /** A time of day is the interval since midnight, in a call by which {@link TimeKinds} knows it. */
    private static Expr timeOfDay(Term.Cast cast, Operand operand, TermBinder binder) {
        if (operand.type() == TIMESTAMP || Intervals.isTimeText(operand)) {
            return IntervalFunctions.TIME_OF_DAY.call(convert(cast, operand, TIMESTAMP, binder));
        }
        Expr value = convert(cast, operand, INTERVAL, binder);
        if (cast.tries()) {
            Expr fits = Expr.allOf(List.of(
                    Exprs.test(Op.GE, binder.analysis().repeat(value, cast.at()), new Expr.Literal(INTERVAL, 0L)),
                    Exprs.test(
                            Op.LE, binder.analysis().repeat(value, cast.at()), new Expr.Literal(INTERVAL, Times.DAY))));
            value = Exprs.call(Op.CASE, INTERVAL, fits, value, new Expr.Literal(INTERVAL, null));
        }
        return IntervalFunctions.TO_TIME.call(value);
    }

    /** Any value as text. A date shows no time of day, a local time no zone, and a DECIMAL all its digits. */
    static Expr text(Operand operand, TermBinder binder) {
        DataType type = operand.type();
        return type != null && type.isNested() && (type.isStruct() || type.depth() > 1)
                ? nested(operand, false, binder)
                : Exprs.cast(spelt(operand, binder), STRING);
    }

    /** A value of any type as text, or as JSON. */
    static Expr nested(Operand operand, boolean json, TermBinder binder) {
        TimeKinds.Kind kind = binder.timeKinds().of(operand);
        return StructFunctions.TEXT.call(
                binder.settle(operand, STRING),
                new Expr.Literal(BOOL, json),
                new Expr.Literal(BOOL, kind == TimeKinds.Kind.DATE),
                Exprs.string(kind == TimeKinds.Kind.DATE || kind == TimeKinds.Kind.LOCAL ? "" : "+00"));
    }

    /** As {@link #text}, but an array stays one, of the text of each element. */
    static Expr spelt(Operand operand, TermBinder binder) {
        Expr value = binder.settle(operand, STRING);
        Long scale = Round.scaleOf(value);
        Expr age = Ages.text(value);
        if (age != null) {
            return age;
        } else if (scale != null) {
            return Formats.PRINTF.call(Exprs.string("%." + scale + "f"), value);
        } else if ((value.type() != TIMESTAMP && value.type() != DataType.TIMESTAMP_ARRAY)
                || binder.scope().isBydbql()) {
            return Exprs.cast(value, value.type().isArray() ? DataType.STRING_ARRAY : STRING);
        }
        return switch (binder.timeKinds().of(operand)) {
            case DATE -> TimeTexts.DATE_TEXT.call(value, Exprs.string(""));
            case LOCAL -> TimeTexts.CLOCK_TEXT.call(value, Exprs.string(""));
            default -> TimeTexts.CLOCK_TEXT.call(value, Exprs.string("+00"));
        };
    }

    /** Without sizes it is DECIMAL(18, 3), as in DuckDB. */
    private static Expr decimal(Term.Cast cast, Matcher sizes, Operand operand, TermBinder binder) {
        int precision = sizes.group(1) == null ? 18 : Integer.parseInt(sizes.group(1));
        int scale = sizes.group(1) == null ? 3 : sizes.group(2) == null ? 0 : Integer.parseInt(sizes.group(2));
        if (precision < 1 || precision > MAX_DIGITS || scale > precision) {
            throw cast.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "a DECIMAL has from 1 to " + MAX_DIGITS + " digits, and no more than that after the point");
        }
        BigDecimal written = operand.decimal();
        Expr value = written == null
                ? convert(cast, operand, FLOAT, binder)
                : new Expr.Literal(
                        FLOAT, written.setScale(scale, RoundingMode.HALF_UP).doubleValue());
        return Round.TO_DECIMAL.call(
                value, Exprs.integer(precision), Exprs.integer(scale), new Expr.Literal(BOOL, cast.tries()));
    }

    private static Expr convert(Term.Cast cast, Operand operand, DataType type, TermBinder binder) {
        // A literal is rounded as it is written, half away from zero, and not by way of a FLOAT.
        Long whole = type == INT && operand.decimal() != null
                ? Comparisons.exactInteger(operand.decimal().setScale(0, RoundingMode.HALF_UP))
                : null;
        if (whole != null) {
            return Exprs.integer(whole);
        }
        boolean needsRounding = type == INT
                && operand.term() instanceof Term.Literal literal
                && literal.value() instanceof String text
                && text.matches("(?is).*[.ex].*");
        Expr value = binder.settle(operand, cast.tries() || needsRounding ? STRING : type);
        if (!Casts.isPossible(value.type(), type)) {
            String hint = value.type() == TIMESTAMP || value.type() == INTERVAL
                    ? "; EXTRACT(epoch FROM ...) gives seconds"
                    : type == TIMESTAMP
                            ? "; TO_TIMESTAMP takes seconds"
                            : type == INTERVAL ? "; TO_SECONDS takes seconds" : "";
            throw cast.at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            TermBinder.shown(cast.value()) + " is " + value.type() + ", which cannot be cast to " + type
                                    + hint);
        } else if (value.type() == type) {
            return value;
        } else if (type == STRING && value.type() != DataType.BINARY) {
            return text(new Operand(operand.term(), value), binder);
        } else if (type == DataType.STRING_ARRAY) {
            return spelt(new Operand(operand.term(), value), binder);
        }
        Op op = cast.tries() ? Op.TRY_CAST : Op.CAST;
        return value.type() == STRING && type == INT
                ? Exprs.call(op, type, value, Expr.Literal.TRUE)
                : Exprs.call(op, type, value);
    }
}
