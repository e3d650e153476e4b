package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One aggregate over a group's rows.
 *
 * @param order the order in which the function takes the rows; empty if that does not matter
 */
public record AggregateCall(AggregateFunction function, List<Expr> arguments, List<SortKey> order) {
    /** What {@code *} stands for in {@code COUNT(*)}. */
    public static final Expr STAR = new Expr.Literal(DataType.INT, 1L);

    /** A call with one argument and no order, of the function with this {@link AggregateFunction#id}. */
    public static AggregateCall of(String id, Expr argument) {
        AggregateCall call = new AggregateCall(AggregateFunctions.byId(id), List.of(argument), List.of());
        // MIN and MAX of text are separate functions, which simplifying selects.
        return call.function() instanceof MinMax extreme ? extreme.simplify(call, time -> false) : call;
    }

    /** The first argument. */
    public Expr argument() {
        return arguments.get(0);
    }

    public AggregateCall map(UnaryOperator<Expr> mapping) {
        return new AggregateCall(
                function,
                arguments.stream().map(mapping).toList(),
                order.stream().map(key -> key.with(mapping.apply(key.expr()))).toList());
    }

    /** This call without the order's keys that are group keys, which decide nothing. The time stays, to break ties. */
    public AggregateCall within(List<Expr> keys) {
        Expr time = new Expr.ColumnRef(Measure.TIME, DataType.TIMESTAMP);
        return new AggregateCall(
                function,
                arguments,
                order.stream()
                        .filter(key -> key.expr().equals(time) || !keys.contains(key.expr()))
                        .toList());
    }

    /** This call on each different row of its expressions once. */
    public AggregateCall distinct() {
        return new AggregateCall(AggregateFunctions.distinct(function), arguments, order);
    }

    /** Raises the error, if any, of its constants, which must be literals. */
    public void checkConstants() {
        function.checkConstants(this);
    }

    /** The arguments and the order's keys. */
    public Stream<Expr> expressions() {
        return Stream.concat(arguments.stream(), order.stream().map(SortKey::expr));
    }

    public DataType type() {
        return function.resultType(arguments);
    }

    /** Whether a row that comes twice gives the answer that it gives once. */
    public boolean ignoresRepeats() {
        return function.ignoresRepeats();
    }

    /** The call as EXPLAIN and messages show it, without its order. */
    public String text(List<String> columnNames) {
        String list = function.isRowCount(this)
                ? "*"
                : function.shown(arguments).stream()
                        .map(argument -> ExprText.of(argument, columnNames))
                        .collect(Collectors.joining(", "));
        return function.signature().name() + (function.isDistinct() ? "(DISTINCT " : "(") + list + ")";
    }
}
