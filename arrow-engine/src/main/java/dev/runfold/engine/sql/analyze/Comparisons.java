package dev.runfold.engine.sql.analyze;

import static java.util.Objects.requireNonNull;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.expr.Bounds;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Lambda;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.scalar.StructFunctions;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.engine.sql.parse.TypeNames;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Binds comparisons and list tests. A column is left bare wherever the other side can be converted instead. */
final class Comparisons {
    private static final BigDecimal MIN_INT = BigDecimal.valueOf(Long.MIN_VALUE);
    private static final BigDecimal MAX_INT = BigDecimal.valueOf(Long.MAX_VALUE);

    private final TermBinder binder;

    Comparisons(TermBinder binder) {
        this.binder = binder;
    }

    /** The INT that equals a decimal, or null if none does. */
    static @Nullable Long exactInteger(BigDecimal decimal) {
        boolean fits = decimal.compareTo(MIN_INT) >= 0 && decimal.compareTo(MAX_INT) <= 0;
        return fits && decimal.stripTrailingZeros().scale() <= 0 ? Long.valueOf(decimal.longValueExact()) : null;
    }

    Expr bind(Term.Operation operation) {
        if (RowComparisons.isRow(operation.args().get(0))) {
            return binder.bind(RowComparisons.expand(operation));
        }
        Operand left = binder.operand(bound(operation.args().get(0)));
        List<Operand> rest = new ArrayList<>();
        for (Term term : operation.args().subList(1, operation.args().size())) {
            if (left.type() == DataType.STRING) {
                binder.refuseUnquotedText(term);
            }
            rest.add(binder.operand(inTypeOf(left, bound(term))));
        }
        Operator operator = operation.operator();
        boolean onTag = binder.isBydbqlFilter() && binder.scope().is(left.term(), Column.Kind.TAG);
        if (onTag
                && (operator == Operator.EQ || operator == Operator.NE)
                && rest.get(0).isNull()) {
            return operator == Operator.EQ ? isNull(left) : Exprs.test(Op.NOT, isNull(left));
        }
        Expr test = switch (operator) {
            case BETWEEN ->
                Exprs.test(Op.AND, compare(Op.GE, left, rest.get(0)), compare(Op.LE, binder.repeat(left), rest.get(1)));
            case IN -> in(left, rest, operation.at());
            case NOT_IN -> Exprs.test(Op.NOT, in(left, rest, operation.at()));
            case IS_DISTINCT ->
                Exprs.test(
                        Op.COALESCE,
                        compare(Op.NE, left, rest.get(0)),
                        Exprs.test(Op.NE, isNull(binder.repeat(left)), isNull(binder.repeat(rest.get(0)))));
            default -> compare(Op.valueOf(operator.name()), left, rest.get(0));
        };
        return onTag && (operator == Operator.NE || operator == Operator.NOT_IN)
                ? Exprs.test(Op.OR, test, isNull(left))
                : test;
    }

    Expr compare(Op op, Operand left, Operand right) {
        BigDecimal decimal = right.decimal();
        if (left.bound() != null && left.type() == DataType.INT && decimal != null) {
            return compareExactly(op, left.bound(), decimal);
        } else if (left.bound() != null && left.type() == DataType.TIMESTAMP && beyond(right.term()) != 0) {
            return Bounds.beyond(op, left.bound(), beyond(right.term()));
        } else if ((right.type() == DataType.INT && left.decimal() != null)
                || (right.type() == DataType.TIMESTAMP && beyond(left.term()) != 0)) {
            return compare(op.mirrored(), right, left);
        }
        List<Expr> args = binder.unify(List.of(left, right), DataType.STRING, "a comparison");
        DataType type = args.get(0).type();
        if (!type.isOrdered() && op != Op.EQ && op != Op.NE) {
            throw left.term()
                    .at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            TermBinder.shown(left.term()) + " is " + type + ", and arrays have no order");
        }
        if (holdsFloatArray(type)) {
            return Exprs.test(op, canonical(args.get(0)), canonical(args.get(1)));
        }
        boolean swap = !(args.get(0) instanceof Expr.ColumnRef) && args.get(1) instanceof Expr.ColumnRef;
        return swap ? Exprs.test(op.mirrored(), args.get(1), args.get(0)) : Exprs.test(op, args.get(0), args.get(1));
    }

    private static boolean holdsFloatArray(DataType type) {
        return type == DataType.FLOAT_ARRAY || (type.isArray() && holdsFloatArray(type.element()));
    }

    /** Arrays compare as their bytes do. Within a struct, 0.0 and -0.0 have the same bytes, and so have all NaNs. */
    private static Expr canonical(Expr value) {
        return value.type().isArray()
                ? new Lambda(canonical(new Expr.ColumnRef(0, value.type().element())), false).call(List.of(value))
                : StructFunctions.of(List.of("value"), List.of(value));
    }

    Expr hasAll(Term.Operation operation) {
        Term target = operation.args().get(0);
        Expr array = binder.bind(target);
        if (array.type() != DataType.STRING_ARRAY && array.type() != DataType.INT_ARRAY) {
            throw target.at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            "HAVING inside WHERE needs an array of STRING or INT, but " + TermBinder.shown(target)
                                    + " is " + array.type());
        }
        Limits.checkValues(operation.args().size() - 1, operation.at());
        List<Expr> args = new ArrayList<>(List.of(array));
        for (Operand value :
                binder.operands(operation.args().subList(1, operation.args().size()))) {
            args.add(binder.convert(
                    value,
                    value.type() == array.type() ? array.type() : array.type().element(),
                    "a value of HAVING"));
        }
        return new Expr.Call(Op.HAS_ALL, args, DataType.BOOL);
    }

    private Expr in(Operand left, List<Operand> candidates, Position at) {
        Limits.checkValues(candidates.size(), at);
        List<Operand> listed = new ArrayList<>(List.of(left));
        List<Expr> arrays = new ArrayList<>();
        List<Expr> tests = new ArrayList<>();
        for (Operand candidate : candidates) {
            Expr bound = candidate.bound();
            BigDecimal decimal = candidate.decimal();
            if (bound != null && !Exprs.isConstant(bound)) {
                tests.add(compare(Op.EQ, binder.repeat(left), candidate));
            } else if (bound != null
                    && left.type() != null
                    && bound.type() == left.type().array()) {
                arrays.add(bound);
            } else if (decimal == null || left.type() != DataType.INT) {
                listed.add(candidate);
            } else if (exactInteger(decimal) != null) {
                listed.add(new Operand(candidate.term(), Exprs.integer(decimal.longValueExact())));
            }
        }
        if (listed.size() > 1) {
            tests.add(new Expr.Call(Op.IN, binder.unify(listed, DataType.STRING, "IN"), DataType.BOOL));
        }
        if (!arrays.isEmpty()) {
            arrays.add(0, requireNonNull(binder.repeat(left).bound()));
            tests.add(new Expr.Call(Op.IN, arrays, DataType.BOOL));
        }
        return tests.isEmpty() && !candidates.isEmpty()
                ? Bounds.always(false, requireNonNull(left.bound()))
                : Exprs.anyOf(tests);
    }

    /** BydbQL compares a STRING tag with a number as text. */
    private Term inTypeOf(Operand left, Term term) {
        boolean asText = binder.isBydbqlFilter() && left.type() == DataType.STRING;
        return asText && term instanceof Term.Literal literal && literal.value() instanceof Long number
                ? new Term.Literal(term.at(), number.toString())
                : term;
    }

    private Expr isNull(Operand operand) {
        return Exprs.test(Op.IS_NULL, binder.settle(operand, DataType.STRING));
    }

    /** Moves the bound to an integer, since a FLOAT cannot hold every INT. */
    private static Expr compareExactly(Op op, Expr integer, BigDecimal decimal) {
        Long exact = exactInteger(decimal);
        if (exact != null) {
            return Exprs.test(op, integer, Exprs.integer(exact));
        } else if (op == Op.EQ || op == Op.NE) {
            return Bounds.always(op == Op.NE, integer);
        }
        boolean below = op == Op.LT || op == Op.LE;
        if (decimal.compareTo(MAX_INT) > 0 || decimal.compareTo(MIN_INT) < 0) {
            return Bounds.always(below == (decimal.signum() > 0), integer);
        }
        return Exprs.test(
                below ? Op.LE : Op.GT,
                integer,
                Exprs.integer(decimal.setScale(0, RoundingMode.FLOOR).longValueExact()));
    }

    /** Unwraps the cast of a text beyond the range of times, which would fail; the text still works as a bound. */
    private Term bound(Term term) {
        boolean isTime = term instanceof Term.Cast cast
                && !cast.tries()
                && (cast.type().equals("date") || TypeNames.find(cast.type()) == DataType.TIMESTAMP);
        return isTime && beyond(term.args().get(0)) != 0 ? term.args().get(0) : term;
    }

    /** As {@link Times#beyond}. BanyanDB refuses such a time. */
    private int beyond(Term term) {
        return !binder.scope().isBydbql()
                        && term instanceof Term.Literal literal
                        && literal.value() instanceof String text
                ? Times.beyond(text)
                : 0;
    }
}
