package dev.runfold.engine.plan;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One aggregate over a group's rows.
 *
 * @param argument any non-null literal for {@code COUNT(*)}
 * @param order what "first" means for FIRST and FIRST_ROW; empty for the rest
 */
public record AggregateCall(Function function, Expr argument, List<SortKey> order) {
    public enum Function {
        COUNT,
        COUNT_DISTINCT,
        /** Of INT or FLOAT. */
        SUM,
        /** Of INT or FLOAT. */
        AVG,
        /** Of INT, FLOAT or TIMESTAMP. */
        MIN,
        /** Of INT, FLOAT or TIMESTAMP. */
        MAX,
        /** The first value that is not null. LAST is this in the opposite order. */
        FIRST,
        /** The value in the first row, null or not. Calls with one order take the same row. */
        FIRST_ROW
    }

    public AggregateCall map(UnaryOperator<Expr> mapping) {
        return new AggregateCall(
                function,
                mapping.apply(argument),
                order.stream().map(key -> key.with(mapping.apply(key.expr()))).toList());
    }

    /** The same call for groups with these keys, which cannot order a group's rows. */
    public AggregateCall within(List<Expr> keys) {
        return new AggregateCall(
                function,
                argument,
                order.stream().filter(key -> !keys.contains(key.expr())).toList());
    }

    /** The argument and the order's keys. */
    public Stream<Expr> expressions() {
        return Stream.concat(Stream.of(argument), order.stream().map(SortKey::expr));
    }

    public DataType type() {
        return switch (function) {
            case COUNT, COUNT_DISTINCT -> DataType.INT;
            case AVG -> DataType.FLOAT;
            case SUM, MIN, MAX, FIRST, FIRST_ROW -> argument.type();
        };
    }

    /** Whether a row that comes twice gives the answer that it gives once. */
    public boolean ignoresRepeats() {
        return switch (function) {
            case COUNT, SUM, AVG -> false;
            case COUNT_DISTINCT, MIN, MAX, FIRST, FIRST_ROW -> true;
        };
    }
}
