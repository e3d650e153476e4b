package dev.runfold.engine.expr;

/**
 * The operators and special forms of {@link Expr.Call}. A null argument gives null unless the operator says otherwise.
 * "T" is one type for all its uses in a call, "N" is INT or FLOAT, and "const" reads no column. Names are part of the
 * wire format.
 */
public enum Op implements Callee {
    /** (BOOL, BOOL...), three-valued. */
    AND,
    /** (BOOL, BOOL...), three-valued. */
    OR,
    NOT,
    /** (T, T), in the order of {@code ColumnVector.compare}; so are the five that follow. */
    EQ,
    NE,
    LT,
    LE,
    GT,
    GE,
    /** (T, const T...), three-valued. Binding spreads a constant array of T into its elements. */
    IN,
    /** (T); never null. */
    IS_NULL,
    /** (BOOL condition, T result, ..., T otherwise). A branch that is not taken raises no error. */
    CASE,
    /** (T, T...). */
    COALESCE,
    /** (any[, const TRUE]), to the call's type. With the second argument, text with a fraction is rounded to an INT, and not refused. */
    CAST,
    /** As CAST, but null for a value that does not convert. */
    TRY_CAST,
    /** (N, N); INT overflow is an error here and below. ADD, SUBTRACT and NEGATE also take times and intervals. */
    ADD,
    SUBTRACT,
    MULTIPLY,
    /** (FLOAT, FLOAT), as IEEE 754. */
    DIVIDE,
    /** (N, N), with the sign of the first. By zero it is an error for INT, and NaN for FLOAT. */
    MODULO,
    NEGATE,
    /** (T, T...); nulls are skipped, here and in LEAST. */
    GREATEST,
    LEAST,
    /** (STRING, STRING...), as {@code ||}. */
    CONCAT,
    /** (STRING, STRING pattern[, const STRING escape]); so is ILIKE. */
    LIKE,
    ILIKE,
    /** (STRING or STRING[], const STRING analyzer, const BOOL needs every token, const STRING query...). */
    MATCH,
    /** (array of T, const T...): whether it holds every value. Binding spreads arrays as for IN. */
    HAS_ALL,
    /** (T...), to an array of T. An element may be null. */
    ARRAY,
    /** (any...), to the call's struct type. A field may be null. */
    STRUCT,
    /** (): replaced by the query's one clock reading when it is bound. */
    NOW,
    /** (STRING, TIMESTAMP now): a time literal, or one such as {@code -30m} or {@code now}. */
    RELATIVE_TIME,
    /** (TIMESTAMP, INT months), in UTC; the day is clamped to the month's last. */
    ADD_MONTHS,
    /** (TIMESTAMP, const width as INT nanoseconds or STRING, const TIMESTAMP origin or STRING origin or zone). */
    TIME_BUCKET,
    /** (TIMESTAMP, const STRING unit, const STRING zone). */
    DATE_TRUNC;

    /** The comparison that gives the same answer with its arguments swapped. */
    public Op mirrored() {
        return switch (this) {
            case LT -> GT;
            case LE -> GE;
            case GT -> LT;
            case GE -> LE;
            default -> this;
        };
    }
}
