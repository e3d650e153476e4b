package dev.runfold.engine.sql.ast;

/** The operators of {@link Term.Operation}, with their spelling and how tightly they bind. */
public enum Operator {
    /** Two or more operands, as AND and CONCAT. */
    OR("OR", 1),
    AND("AND", 2),
    NOT("NOT", 3),
    EQ("=", 4),
    NE("!=", 4),
    LT("<", 4),
    LE("<=", 4),
    GT(">", 4),
    GE(">=", 4),
    IS_NULL("IS NULL", 4),
    IS_DISTINCT("IS DISTINCT FROM", 4),
    /** (value, low, high). */
    BETWEEN("BETWEEN", 4),
    /** (value, candidates...), as NOT_IN. */
    IN("IN", 4),
    NOT_IN("NOT IN", 4),
    /** (value, pattern[, escape]), as ILIKE. */
    LIKE("LIKE", 4),
    ILIKE("ILIKE", 4),
    /** (tag, analyzer or '', 'AND' or 'OR' or '', queries...). */
    MATCH("MATCH", 4),
    /** (array, values...). */
    HAS_ALL("HAVING", 4),
    CONCAT("||", 5),
    ADD("+", 6),
    SUBTRACT("-", 6),
    MULTIPLY("*", 7),
    DIVIDE("/", 7),
    MODULO("%", 7),
    NEGATE("-", 8),
    /** (condition, result, ..., otherwise). */
    CASE("CASE", 9),
    /** (subject, candidate, result, ..., otherwise). */
    CASE_OF("CASE", 9),
    ARRAY("ARRAY", 9),
    /** {@code (a, b)}. */
    ROW("ROW", 9),
    /** (name as a string, value): an argument of STRUCT_PACK. */
    NAMED(":=", 0),
    /** (variables..., body). */
    LAMBDA("lambda", 0),
    /** (count): a limit that also keeps the rows that tie with the last. */
    WITH_TIES("WITH TIES", 0);

    private final String symbol;
    private final int precedence;

    Operator(String symbol, int precedence) {
        this.symbol = symbol;
        this.precedence = precedence;
    }

    public String symbol() {
        return symbol;
    }

    int precedence() {
        return precedence;
    }
}
