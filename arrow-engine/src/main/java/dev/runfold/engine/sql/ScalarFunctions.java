package dev.runfold.engine.sql;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The functions on numbers and text, and those that choose among their arguments. */
final class ScalarFunctions {
    private ScalarFunctions() {}

    static void defineMath(Functions functions) {
        Map.of("abs", Op.ABS, "floor", Op.FLOOR, "ceil ceiling", Op.CEIL, "sign", Op.SIGN)
                .forEach((names, op) -> functions.define(names, 1, 1, args -> {
                    Expr value = args.number(0);
                    return Exprs.call(op, value.type(), value);
                }));
        Map.of("sqrt", Op.SQRT, "exp", Op.EXP, "ln", Op.LN, "log log10", Op.LOG10)
                .forEach((names, op) -> functions.define(names, 1, 1, args -> args.apply(op, FLOAT, FLOAT)));
        functions.define("round", 1, 2, args -> {
            Expr value = args.number(0);
            return Exprs.call(Op.ROUND, value.type(), value, args.count() > 1 ? args.get(1, INT) : Exprs.integer(0));
        });
        functions.define("power pow", 2, 2, args -> args.apply(Op.POWER, FLOAT, FLOAT, FLOAT));
        functions.define(
                "mod", 2, 2, args -> new Operations(args.binder()).arithmetic(Operator.MODULO, args.operands()));
        functions.define(
                "isnan", 1, 1, args -> Exprs.test(Op.EQ, args.get(0, FLOAT), new Expr.Literal(FLOAT, Double.NaN)));
        functions.define("pi", 0, 0, args -> new Expr.Literal(FLOAT, Math.PI));
    }

    static void defineText(Functions functions) {
        functions.define("lower", 1, 1, args -> args.apply(Op.LOWER, STRING, STRING));
        functions.define("upper", 1, 1, args -> args.apply(Op.UPPER, STRING, STRING));
        Map.of("trim btrim", Op.TRIM, "ltrim", Op.LTRIM, "rtrim", Op.RTRIM)
                .forEach((names, op) -> functions.define(
                        names,
                        1,
                        2,
                        args -> Exprs.call(
                                op,
                                STRING,
                                args.get(0, STRING),
                                args.count() > 1 ? args.get(1, STRING) : Exprs.string(" "))));
        Map.of("starts_with", Op.STARTS_WITH, "ends_with", Op.ENDS_WITH, "contains", Op.CONTAINS)
                .forEach((names, op) -> functions.define(names, 2, 2, args -> args.apply(op, BOOL, STRING, STRING)));
        functions.define("substring substr", 2, 3, args -> args.apply(Op.SUBSTRING, STRING, STRING, INT, INT));
        functions.define("replace", 3, 3, args -> args.apply(Op.REPLACE, STRING, STRING, STRING, STRING));
        functions.define("split_part", 3, 3, args -> args.apply(Op.SPLIT_PART, STRING, STRING, STRING, INT));
        functions.define("length char_length cardinality array_length", 1, 1, ScalarFunctions::length);
        functions.define("concat", 1, Functions.MANY, ScalarFunctions::concatSkippingNulls);
    }

    static void defineChoices(Functions functions) {
        Map.of("coalesce ifnull", Op.COALESCE, "greatest", Op.GREATEST, "least", Op.LEAST)
                .forEach((names, op) -> functions.define(names, 1, Functions.MANY, args -> {
                    List<Expr> values = args.binder().unify(args.operands(), STRING, args.name());
                    return new Expr.Call(op, values, values.get(0).type());
                }));
        functions.define(
                "if",
                3,
                3,
                args -> args.binder()
                        .bind(new Term.Operation(
                                args.call().at(), Operator.CASE, args.call().args())));
        functions.define("nullif", 2, 2, ScalarFunctions::nullIf);
    }

    private static Expr length(Functions.Arguments args) {
        Expr value = args.binder().bind(args.term(0));
        if (!value.type().isBytes()) {
            throw args.term(0)
                    .at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            args.name() + " needs STRING, BINARY or an array, but " + TermBinder.shown(args.term(0))
                                    + " is " + value.type());
        }
        return Exprs.call(Op.LENGTH, INT, value);
    }

    private static Expr concatSkippingNulls(Functions.Arguments args) {
        List<Expr> parts = new ArrayList<>();
        for (Term term : args.call().args()) {
            parts.add(Exprs.call(Op.COALESCE, STRING, Exprs.cast(args.binder().bind(term), STRING), Exprs.string("")));
        }
        return parts.size() == 1 ? parts.get(0) : new Expr.Call(Op.CONCAT, parts, STRING);
    }

    private static Expr nullIf(Functions.Arguments args) {
        TermBinder binder = args.binder();
        List<Operand> operands = args.operands();
        Expr equal = new Comparisons(binder).compare(Op.EQ, operands.get(0), operands.get(1));
        Expr value = binder.settle(binder.repeat(operands.get(0)), binder.commonType(operands, STRING, args.name()));
        return Exprs.call(Op.CASE, value.type(), equal, new Expr.Literal(value.type(), null), value);
    }
}
