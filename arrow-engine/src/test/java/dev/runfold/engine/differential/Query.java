package dev.runfold.engine.differential;

import dev.runfold.engine.expr.Expr;
import java.util.List;

/**
 * A query, and how to tell whether its answer is right.
 *
 * @param duck gives the rows in order and without the OFFSET, each followed by its rank, which rows that tie share
 * @param ranges for each column, whether DuckDB gives two bounds for it
 * @param limit -1 for none
 * @param resortedByTime whether the rows that the limit keeps are then put in the order of their first column
 * @param mayFail whether a sum or the start of a bucket may be out of range
 * @param refusal null if it must be accepted
 */
record Query(
        String sql,
        List<Expr.Literal> parameters,
        String duck,
        List<Boolean> ranges,
        int offset,
        int limit,
        boolean resortedByTime,
        boolean mayFail,
        Refusal refusal)
        implements Step {
    /** The message must hold all of {@code words}. */
    record Refusal(boolean ofDistinctCount, List<String> words) {}

    static Query invalid(String sql, String... words) {
        return new Query(sql, List.of(), "", List.of(), 0, -1, false, false, new Refusal(false, List.of(words)));
    }

    @Override
    public String toString() {
        return sql + ";" + (parameters.isEmpty() ? "" : " -- " + parameters);
    }
}
