package dev.runfold.engine.sql.analyze;

import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.INTERVAL;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.scalar.IntervalFunctions;
import dev.runfold.engine.function.scalar.ScalarFunctions;
import dev.runfold.engine.function.scalar.TimeShorthands;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Binds the arithmetic of times and intervals. Months have no fixed length, so an interval with months is no value: it is taken
 * apart where it is written, beside a time.
 */
final class Intervals {
    private static final Pattern MONTHS = Pattern.compile(
            "(?<lead>\\s*[+-]?)(?<count>\\d{1,6})\\s*(?:(?<years>y|yrs?|years?)|(?<quarters>quarters?)|mo|mons?|months?)(?!\\p{L})",
            Pattern.CASE_INSENSITIVE);

    private static final Expr DAY = new Expr.Literal(INTERVAL, Times.DAY);

    /** An interval as its INT months, which are added first, and the INTERVAL that is left, if any. */
    record Parts(Expr months, @Nullable Expr rest) {}

    private Intervals() {}

    /** Whether the term is written as an interval, or is arithmetic on such. */
    static boolean isInterval(Term term) {
        if (term instanceof Term.Operation operation) {
            return switch (operation.operator()) {
                case MULTIPLY, NEGATE -> term.args().stream().anyMatch(Intervals::isInterval);
                case ADD, SUBTRACT ->
                    isInterval(term.args().get(1)) && isInterval(term.args().get(0));
                default -> false;
            };
        }
        return term instanceof Term.Cast cast && cast.type().equals(Term.Cast.INTERVAL);
    }

    static boolean hasMonths(Term term) {
        if (term instanceof Term.Literal literal) {
            return literal.value() instanceof String text
                    && MONTHS.matcher(text).lookingAt();
        }
        return isInterval(term) && term.args().stream().anyMatch(Intervals::hasMonths);
    }

    /** Binds + or -. */
    static Expr sum(Term.Operation sum, TermBinder binder) {
        Op op = Op.valueOf(sum.operator().name());
        List<Term> terms = sum.args();
        int calendar = hasMonths(terms.get(1)) ? 1 : op == Op.ADD && hasMonths(terms.get(0)) ? 0 : -1;
        if (calendar >= 0) {
            Expr time = binder.bind(terms.get(1 - calendar), TIMESTAMP, "what months are added to or subtracted from");
            Parts parts = parts(terms.get(calendar), binder);
            time = Exprs.call(Op.ADD_MONTHS, TIMESTAMP, time, op == Op.ADD ? parts.months() : negative(parts.months()));
            return parts.rest() == null ? time : Exprs.call(op, TIMESTAMP, time, parts.rest());
        }
        List<Operand> operands = binder.operands(terms);
        if (operands.stream().noneMatch(operand -> operand.type() == TIMESTAMP || operand.type() == INTERVAL)) {
            return new Operations(binder).arithmetic(sum.operator(), operands);
        }
        // In a sum the time comes first. Beside an interval, a parameter is a time.
        boolean swapped = op == Op.ADD
                && operands.get(0).type() != TIMESTAMP
                && (operands.get(1).type() == TIMESTAMP
                        || (operands.get(0).type() == INTERVAL
                                && operands.get(1).type() == null));
        Operand left = operands.get(swapped ? 1 : 0);
        Operand right = operands.get(swapped ? 0 : 1);
        if (left.type() == INTERVAL || (isText(left) && !isTimeText(left) && right.type() == INTERVAL)) {
            return ofIntervals(op, value(left, binder), value(right, binder), binder.timeKinds());
        }
        Expr time = binder.convert(left, TIMESTAMP, "what an interval is added to or subtracted from");
        if (op == Op.SUBTRACT && (right.type() == TIMESTAMP || isTimeText(right))) {
            return difference(left, time, right, binder);
        } else if (right.type() == INT && binder.timeKinds().isDate(time)) {
            Expr days = IntervalFunctions.MULTIPLY.call(DAY, binder.settle(right, INT));
            return TimeShorthands.startOfDay(Exprs.call(op, TIMESTAMP, time, days));
        }
        return Exprs.call(op, TIMESTAMP, time, value(right, binder));
    }

    /** A time of day that is moved past midnight starts again, as a clock does. */
    private static Expr ofIntervals(Op op, Expr left, Expr right, TimeKinds kinds) {
        boolean fromClock = kinds.isTimeOfDay(left);
        boolean wraps = fromClock != kinds.isTimeOfDay(right) && (fromClock || op == Op.ADD);
        Expr sum = Exprs.call(op, INTERVAL, left, right);
        return wraps ? IntervalFunctions.TIME_OF_DAY.call(sum) : sum;
    }

    /** Binds *, / or a negation that has an interval among its operands. */
    static Expr scaled(Operator operator, List<Operand> operands, TermBinder binder) {
        int side = operands.get(0).type() == INTERVAL || operator == Operator.DIVIDE ? 0 : 1;
        Expr interval = value(operands.get(side), binder);
        if (operator == Operator.NEGATE) {
            return negative(interval);
        }
        Operand other = operands.get(1 - side);
        if (operator == Operator.DIVIDE && other.type() == INTERVAL) {
            return Exprs.call(Op.DIVIDE, FLOAT, Exprs.cast(interval, FLOAT), Exprs.cast(value(other, binder), FLOAT));
        }
        Expr number = binder.numbers(List.of(other), operator.symbol()).get(0);
        return (operator == Operator.DIVIDE ? IntervalFunctions.DIVIDE : IntervalFunctions.MULTIPLY)
                .call(interval, number);
    }

    /** The distance of a RANGE from a time or interval, as INT nanoseconds. From a date it may be a number of days. */
    static Expr distance(Term distance, Expr from, TermBinder binder) {
        Operand written = binder.operand(distance);
        boolean days = written.type() == INT && binder.timeKinds().isDate(from);
        return nanoseconds(
                days ? IntervalFunctions.MULTIPLY.call(DAY, binder.settle(written, INT)) : value(written, binder));
    }

    /** An interval without months, as an INT. */
    static Expr nanoseconds(Term interval, TermBinder binder) {
        return nanoseconds(value(binder.operand(interval), binder));
    }

    static Expr nanoseconds(Expr interval) {
        return interval instanceof Expr.Literal literal
                ? new Expr.Literal(INT, literal.value())
                : Exprs.cast(interval, INT);
    }

    static Parts parts(Term interval, TermBinder binder) {
        if (!hasMonths(interval)) {
            return new Parts(Exprs.integer(0), value(binder.operand(interval), binder));
        } else if (interval instanceof Term.Literal literal) {
            return parts(String.valueOf(literal.value()), literal.at(), binder);
        } else if (!(interval instanceof Term.Operation)) {
            return parts(interval.args().get(0), binder);
        }
        Operator operator = ((Term.Operation) interval).operator();
        List<Term> args = interval.args();
        int side = operator == Operator.MULTIPLY && !hasMonths(args.get(0)) ? 1 : 0;
        Parts first = parts(args.get(side), binder);
        Expr rest = first.rest();
        if (operator == Operator.NEGATE) {
            return new Parts(negative(first.months()), rest == null ? null : negative(rest));
        } else if (operator == Operator.MULTIPLY) {
            Operand written = binder.operand(args.get(1 - side));
            Expr factor = binder.convert(
                    rest == null ? written : binder.repeat(written), INT, "what months are multiplied by");
            return new Parts(
                    Exprs.call(Op.MULTIPLY, INT, first.months(), factor),
                    rest == null ? null : IntervalFunctions.MULTIPLY.call(rest, factor));
        }
        Op op = Op.valueOf(operator.name());
        Parts second = parts(args.get(1), binder);
        return new Parts(
                Exprs.call(op, INT, first.months(), second.months()),
                second.rest() == null
                        ? rest
                        : Exprs.call(
                                op,
                                INTERVAL,
                                Objects.requireNonNullElse(rest, new Expr.Literal(INTERVAL, 0L)),
                                second.rest()));
    }

    private static Parts parts(String text, Position at, TermBinder binder) {
        Matcher months = MONTHS.matcher(text);
        int end = 0;
        long count = 0;
        // As in a duration, a sign holds up to the next space.
        boolean negative = false;
        for (; months.region(end, text.length()).lookingAt(); end = months.end()) {
            negative = months.group("lead").isEmpty()
                    ? negative
                    : months.group("lead").endsWith("-");
            int unit = months.group("years") != null ? 12 : months.group("quarters") != null ? 3 : 1;
            count += Long.parseLong(months.group("count")) * (negative ? -unit : unit);
        }
        String rest = text.substring(end);
        Term written = new Term.Literal(at, negative && rest.matches("(?s)[\\d.].*") ? "-" + rest : rest);
        return new Parts(Exprs.integer(count), rest.isBlank() ? null : value(binder.operand(written), binder));
    }

    private static Expr difference(Operand left, Expr time, Operand right, TermBinder binder) {
        Expr earlier = binder.convert(right, TIMESTAMP, "what is subtracted from a time");
        return isDate(left, time, binder) && isDate(right, earlier, binder)
                ? ScalarFunctions.kernel("date_diff").call(Exprs.string("day"), earlier, time)
                : Exprs.call(Op.SUBTRACT, INTERVAL, time, earlier);
    }

    /** Beside a date, text that spells a midnight is one too. */
    private static boolean isDate(Operand operand, Expr time, TermBinder binder) {
        return isText(operand)
                ? time instanceof Expr.Literal literal
                        && literal.value() instanceof Long nanos
                        && nanos % Times.DAY == 0
                : binder.timeKinds().of(operand) == TimeKinds.Kind.DATE;
    }

    /** An operand as an INTERVAL. Text is read as one. */
    private static Expr value(Operand operand, TermBinder binder) {
        DataType type = operand.type();
        if (type == STRING) {
            return Exprs.cast(binder.settle(operand, STRING), INTERVAL);
        } else if (type != null && type != INTERVAL) {
            throw operand.term()
                    .at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            "expected an interval such as INTERVAL '5m', found " + TermBinder.shown(operand.term())
                                    + ", which is " + type
                                    + (type == INT ? "; only a date, such as time::DATE, takes a number of days" : ""));
        }
        return binder.convert(operand, INTERVAL, "an interval");
    }

    private static Expr negative(Expr value) {
        return value instanceof Expr.Literal literal && literal.value() instanceof Long count && count != Long.MIN_VALUE
                ? new Expr.Literal(value.type(), -count)
                : Exprs.call(Op.NEGATE, value.type(), value);
    }

    private static boolean isText(Operand operand) {
        return operand.term() instanceof Term.Literal literal && literal.value() instanceof String;
    }

    static boolean isTimeText(Operand operand) {
        return operand.term() instanceof Term.Literal literal
                && literal.value() instanceof String text
                && Times.startsWithYear(text);
    }
}
