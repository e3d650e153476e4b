package dev.runfold.engine.differential;

import dev.runfold.memory.DataType;

/** Random expressions that make structs, maps and arrays with nulls, and take a plain value out of them. */
final class Nested {
    private final Dice dice;
    private final Terms terms;
    private final int depth;

    Nested(Dice dice, Terms terms, int depth) {
        this.dice = dice;
        this.terms = terms;
        this.depth = depth;
    }

    /** A struct holds -0.0 as 0.0, so floats go only through arrays. */
    Term of(DataType type) {
        Term value = terms.of(type, depth);
        Term other = terms.of(type, 0);
        if (type == DataType.BOOL) {
            return test();
        } else if (type == DataType.INT && dice.percent(40)) {
            return Term.call(
                    type,
                    dice.oneOf(
                            "LIST_COUNT([%s, %s, NULL])",
                            "LEN(LIST_FILTER([%s, NULL, 3], lambda e, nth: e >= %s OR nth = 2))",
                            "[e * 2 + %s FOR e IN [%s, 1, NULL] IF e != 1][1]"),
                    terms.small(depth),
                    terms.small(0));
        }
        return Term.call(
                type,
                type == DataType.FLOAT || dice.percent(40)
                        ? dice.oneOf("[%s, NULL, %s][%s]", "LIST_TRANSFORM([%s, NULL], lambda e: COALESCE(e, %s))[%s]")
                        : dice.oneOf(
                                "{'a': %s, 'b': [%s], 'c': %s}.a",
                                "(MAP {1: %s, -1: %s})[%s]",
                                "LIST_SORT([{'k': %3$s, 'v': %1$s}, {'k': 0, 'v': %2$s}])[1].v"),
                value,
                other,
                Term.call(DataType.INT, "(%s %% 3)", terms.small(0)));
    }

    private Term test() {
        DataType type = dice.oneOf(DataType.INT, DataType.STRING);
        return Term.call(
                DataType.BOOL,
                dice.oneOf(
                        "(%s IN LIST_VALUE(%s, %s))",
                        "(%s NOT IN LIST_VALUE(%s, %s))",
                        "(LIST_MAX([%s, %s]) IS NOT DISTINCT FROM %s)",
                        "({'a': %s, 'b': %s} IS DISTINCT FROM {'a': %s, 'b': %2$s})"),
                terms.of(type, depth),
                terms.of(type, 0),
                terms.of(type, 0));
    }
}
