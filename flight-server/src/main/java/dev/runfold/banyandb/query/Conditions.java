package dev.runfold.banyandb.query;

import static dev.runfold.engine.sql.ast.Position.NONE;

import dev.runfold.banyandb.generated.ModelWire;
import dev.runfold.banyandb.generated.ModelWire.Condition;
import dev.runfold.banyandb.generated.ModelWire.Criteria;
import dev.runfold.banyandb.generated.ModelWire.TagValue;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.banyandb.wire.WireService;
import dev.runfold.banyandb.wire.WireValues;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Turns a request's criteria into a term. */
final class Conditions {
    private final Names names;

    Conditions(Names names) {
        this.names = names;
    }

    static Term time(long nanos) {
        return new Term.Cast(NONE, new Term.Literal(NONE, Times.format(nanos)), "timestamp");
    }

    Term of(Criteria criteria) {
        return of(criteria, 0);
    }

    private Term of(Criteria criteria, int depth) {
        return switch (criteria.getExpCase()) {
            case CONDITION -> condition(criteria.getCondition());
            case LE -> logical(criteria.getLe(), depth + 1);
            case EXP_NOT_SET -> throw Refusals.invalid("criteria need a condition or a logical expression");
        };
    }

    /** One operand is enough: the Java client starts a chain that way. */
    private Term logical(ModelWire.LogicalExpression expression, int depth) {
        if (depth > WireService.MAX_NESTING) {
            throw WireService.tooDeep();
        }
        Operator operator = switch (expression.getOp()) {
            case LOGICAL_OP_AND -> Operator.AND;
            case LOGICAL_OP_OR -> Operator.OR;
            case LOGICAL_OP_UNSPECIFIED, UNRECOGNIZED ->
                throw Refusals.invalid("a logical expression needs the op AND or OR");
        };
        List<Term> operands = new ArrayList<>();
        if (expression.hasLeft()) {
            operands.add(of(expression.getLeft(), depth));
        }
        if (expression.hasRight()) {
            operands.add(of(expression.getRight(), depth));
        }
        Refusals.require(!operands.isEmpty(), "a logical expression has no operands");
        return operands.size() == 1 ? operands.get(0) : new Term.Operation(NONE, operator, operands);
    }

    private Term condition(Condition condition) {
        Refusals.require(!condition.getName().isEmpty(), "a condition names no tag");
        Refusals.require(
                condition.getValue().getValueCase() != TagValue.ValueCase.VALUE_NOT_SET,
                "the condition on " + condition.getName() + " has no value");
        return switch (condition.getOp()) {
            case BINARY_OP_EQ -> comparison(Operator.EQ, condition);
            case BINARY_OP_NE -> comparison(Operator.NE, condition);
            case BINARY_OP_LT -> comparison(Operator.LT, condition);
            case BINARY_OP_GT -> comparison(Operator.GT, condition);
            case BINARY_OP_LE -> comparison(Operator.LE, condition);
            case BINARY_OP_GE -> comparison(Operator.GE, condition);
            case BINARY_OP_IN -> in(Operator.IN, condition);
            case BINARY_OP_NOT_IN -> in(Operator.NOT_IN, condition);
            case BINARY_OP_HAVING -> test(Operator.HAS_ALL, condition, values(condition));
            case BINARY_OP_NOT_HAVING ->
                Term.Operation.of(NONE, Operator.NOT, test(Operator.HAS_ALL, condition, values(condition)));
            case BINARY_OP_MATCH -> match(condition);
            case BINARY_OP_UNSPECIFIED, UNRECOGNIZED ->
                throw Refusals.invalid("the condition on " + condition.getName() + " has no known op");
        };
    }

    private Term comparison(Operator operator, Condition condition) {
        List<Term> values = values(condition);
        return test(
                operator,
                condition,
                isArray(condition) ? List.of(new Term.Operation(NONE, Operator.ARRAY, values)) : values);
    }

    private Term in(Operator operator, Condition condition) {
        Refusals.require(
                isArray(condition), operator.symbol() + " on " + condition.getName() + " needs an array of values");
        return test(operator, condition, values(condition));
    }

    private Term match(Condition condition) {
        Refusals.require(
                condition.getValue().hasStr() || condition.getValue().hasStrArray(),
                "MATCH on " + condition.getName() + " needs a string or an array of strings");
        String operator = switch (condition.getMatchOption().getOperator()) {
            case OPERATOR_AND -> "AND";
            case OPERATOR_OR, OPERATOR_UNSPECIFIED -> "OR";
            case UNRECOGNIZED -> throw Refusals.invalid("MATCH takes the operator AND or OR");
        };
        List<Term> args = new ArrayList<>();
        args.add(new Term.Literal(NONE, condition.getMatchOption().getAnalyzer()));
        args.add(new Term.Literal(NONE, operator));
        args.addAll(values(condition));
        return test(Operator.MATCH, condition, args);
    }

    private static Term test(Operator operator, Condition condition, List<Term> rest) {
        List<Term> args = new ArrayList<>(List.of(Names.tag(condition.getName())));
        args.addAll(rest);
        return new Term.Operation(NONE, operator, args);
    }

    private static boolean isArray(Condition condition) {
        return condition.getValue().hasStrArray() || condition.getValue().hasIntArray();
    }

    /** The value, or an array's elements. */
    private List<Term> values(Condition condition) {
        Expr.Literal literal = WireValues.literal(condition.getValue());
        if (literal.type() == DataType.TIMESTAMP && literal.value() instanceof Long nanos) {
            return List.of(time(nanos));
        }
        Column flag = names.booleanTag(condition.getName());
        List<Term> terms = new ArrayList<>();
        for (Object value :
                literal.value() instanceof List<?> array ? array : Collections.singletonList(literal.value())) {
            terms.add(new Term.Literal(
                    NONE,
                    flag != null && value instanceof Long
                            ? WireValues.forColumn(new Expr.Literal(DataType.INT, value), flag)
                            : value));
        }
        return terms;
    }
}
