package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.ArrayValues;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The conditions that test one value against constants, which are prepared once. */
final class ValueTests {
    private static final int SHORT_LIST = 5;

    private ValueTests() {}

    static boolean isComparison(Callee callee) {
        return callee instanceof Op op && acceptedOrders(op) != 0;
    }

    /** A bit each for less, equal and greater, from the lowest. */
    static int acceptedOrders(Op op) {
        return switch (op) {
            case LT -> 0b001;
            case EQ -> 0b010;
            case LE -> 0b011;
            case GT -> 0b100;
            case NE -> 0b101;
            case GE -> 0b110;
            default -> 0;
        };
    }

    /** 1 or 0. */
    static int accepts(int acceptedOrders, int order) {
        return (acceptedOrders >> (Integer.signum(order) + 1)) & 1;
    }

    /** The same condition, with a comparison's constant on the right and only known values in a list of IN. */
    static Expr.Call normalize(Expr.Call call) {
        List<Expr> args = call.args();
        if (isComparison(call.op()) && isKnown(args.get(0)) && !isKnown(args.get(1))) {
            return condition(((Op) call.op()).mirrored(), List.of(args.get(1), args.get(0)));
        }
        if (call.op() != Op.IN || covers(call)) {
            return call;
        }
        List<Expr> known = new ArrayList<>(List.of(args.get(0)));
        List<Expr> terms = new ArrayList<>();
        for (Expr item : args.subList(1, args.size())) {
            if (isKnown(item)) {
                known.add(item);
            } else if (item instanceof Expr.Literal) {
                terms.add(new Expr.Literal(DataType.BOOL, null));
            } else {
                // A constant that is still a call will fail anyway. Repeating the subject would double each level.
                terms.add(
                        item.columns().isEmpty()
                                ? condition(Op.IS_NULL, List.of(item))
                                : condition(Op.EQ, List.of(args.get(0), item)));
            }
        }
        terms.add(0, known.size() > 1 ? condition(Op.IN, known) : Expr.Literal.FALSE);
        return condition(Op.OR, terms);
    }

    /** An OR in place of a short IN of a column of words, since a few comparisons cost less than one look-up. */
    static Expr.Call spellOutShortList(Expr.Call call) {
        List<Expr> args = call.args();
        if (call.op() != Op.IN
                || args.size() > 1 + SHORT_LIST
                || !(args.get(0) instanceof Expr.ColumnRef column)
                || column.type().isBytes()) {
            return call;
        }
        return condition(
                Op.OR,
                args.stream()
                        .skip(1)
                        .<Expr>map(item -> condition(Op.EQ, List.of(column, item)))
                        .toList());
    }

    /** Whether {@link #of} makes a test of this call, for its first argument. */
    static boolean covers(Expr.Call call) {
        return call.op() instanceof Op op
                && switch (op) {
                    case EQ, NE, LT, LE, GT, GE, IN, LIKE, ILIKE, MATCH, HAS_ALL ->
                        call.args().size() > (call.op() == Op.IN ? 1 : 0)
                                && call.args().stream().skip(1).allMatch(ValueTests::isKnown);
                    default -> false;
                };
    }

    static ValueTest of(Expr.Call call, Account account) {
        DataType type = call.args().get(0).type();
        List<Object> constants = call.args().stream()
                .skip(1)
                .map(arg -> Objects.requireNonNull(Binder.valueOf(arg)))
                .toList();
        Op op = (Op) call.op();
        return switch (op) {
            case IN -> in(vecOf(type, constants, account), account);
            case LIKE, ILIKE ->
                new LikePattern(call.op() == Op.ILIKE, account)
                        .compile((String) constants.get(0), constants.size() > 1 ? (String) constants.get(1) : "");
            case MATCH ->
                new TokenMatch(
                        Tokenizer.named((String) constants.get(0)),
                        (Boolean) constants.get(1),
                        vecOf(DataType.STRING, constants.subList(2, constants.size()), account),
                        account);
            case HAS_ALL ->
                type == DataType.INT_ARRAY
                        ? hasAllIntegers(vecOf(DataType.INT, constants, account), account)
                        : hasAllStrings(vecOf(DataType.STRING, constants, account), account);
            default -> comparison(op, vecOf(type, constants, account));
        };
    }

    private static ValueTest comparison(Op op, ColumnVector constant) {
        if (op == Op.EQ || op == Op.NE) {
            boolean equal = op == Op.EQ;
            return (values, row) -> values.same(row, constant, 0) == equal;
        }
        int accepted = acceptedOrders(op);
        return (values, row) -> accepts(accepted, values.compare(row, constant, 0)) == 1;
    }

    private static ValueTest in(ColumnVector items, Account account) {
        ValueSet set = ValueSet.of(items, account);
        return set::contains;
    }

    private static ValueTest hasAllStrings(ColumnVector wanted, Account account) {
        return wanted.size() == 0 ? (values, row) -> true : new TokenMatch(Tokenizer.KEYWORD, true, wanted, account);
    }

    private static ValueTest hasAllIntegers(ColumnVector wanted, Account account) {
        ValueSet set = ValueSet.of(wanted, account);
        ColumnVector elements = new ColumnVector(DataType.INT, account);
        return (values, row) -> {
            set.startTally();
            elements.clear();
            ArrayValues.spread(values, row, elements);
            for (int at = 0; at < elements.size(); at++) {
                if (!elements.isNull(at)) {
                    set.tally(elements, at);
                }
            }
            return set.tallied() == set.size();
        };
    }

    private static ColumnVector vecOf(DataType type, List<Object> values, Account account) {
        ColumnVector vec = new ColumnVector(type, account);
        values.forEach(value -> Values.append(vec, value));
        return vec;
    }

    private static boolean isKnown(Expr expr) {
        return expr instanceof Expr.Literal literal && literal.value() != null;
    }

    private static Expr.Call condition(Op op, List<Expr> args) {
        return new Expr.Call(op, args, DataType.BOOL);
    }
}
