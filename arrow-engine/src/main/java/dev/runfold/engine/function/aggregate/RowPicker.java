package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * An aggregate whose answer is its argument in the first row of an order, which {@link FirstRows} finds. A second argument
 * leads that order, and rows in which it is null do not count.
 */
class RowPicker extends AggregateFunction {
    static final RowPicker FIRST = new RowPicker(
            Signature.of(
                    "first",
                    "The first value that is not null, by time, by `by` or by the call's `ORDER BY`.",
                    Parameter.scalar("x"),
                    Parameter.scalar("by").optional()),
            OrderUse.REQUIRED,
            Pick.FIRST);
    static final RowPicker LAST = new RowPicker(
            Signature.of(
                    "last",
                    "The last value that is not null, by time, by `by` or by the call's `ORDER BY`.",
                    Parameter.scalar("x"),
                    Parameter.scalar("by").optional()),
            OrderUse.REQUIRED,
            Pick.LAST);
    static final RowPicker ARG_MIN = new RowPicker(
            Signature.of(
                    "arg_min min_by argmin",
                    "The value of `x` where `by` is least, of the rows that have both.",
                    Parameter.any("x"),
                    Parameter.scalar("by")),
            OrderUse.OPTIONAL,
            Pick.FIRST);
    static final RowPicker ARG_MAX = new RowPicker(
            Signature.of(
                    "arg_max max_by argmax",
                    "The value of `x` where `by` is greatest, of the rows that have both.",
                    Parameter.any("x"),
                    Parameter.scalar("by")),
            OrderUse.OPTIONAL,
            Pick.GREATEST);
    static final RowPicker ANY_VALUE = new RowPicker(
            Signature.of(
                    "any_value arbitrary", "A value that is not null; of a measure, the earliest.", Parameter.any("x")),
            OrderUse.OPTIONAL,
            Pick.FIRST);

    /** LAST turns the whole order round, and so takes the latest row of a tie. GREATEST takes the earliest. */
    enum Pick {
        FIRST,
        LAST,
        GREATEST
    }

    private final OrderUse orderUse;
    private final Pick pick;

    RowPicker(Signature signature, OrderUse orderUse, Pick pick) {
        super(signature);
        this.orderUse = orderUse;
        this.pick = pick;
    }

    /** A variant of another function, whose calls are given their order. */
    RowPicker(Signature signature, String id) {
        super(signature, id);
        orderUse = OrderUse.REQUIRED;
        pick = Pick.FIRST;
    }

    @Override
    public boolean hasSmallState() {
        return true;
    }

    @Override
    public final DataType resultType(List<Expr> arguments) {
        return arguments.get(0).type();
    }

    @Override
    public final OrderUse orderUse() {
        return orderUse;
    }

    @Override
    public final boolean reversesOrder() {
        return pick == Pick.LAST;
    }

    @Override
    public final boolean prefersGreatest() {
        return pick == Pick.GREATEST;
    }

    @Override
    public final boolean ignoresRepeats() {
        return true;
    }

    /** FIRST or LAST of the time, by time, becomes MIN or MAX, which headers can answer. */
    @Override
    public AggregateCall simplify(AggregateCall call, Predicate<Expr> isTime) {
        List<SortKey> order = call.order();
        return call.arguments().size() == 1
                        && !order.isEmpty()
                        && order.get(0).expr().equals(call.argument())
                        && isTime.test(call.argument())
                ? AggregateCall.of(order.get(0).descending() ? "max" : "min", call.argument())
                : call;
    }

    /** Whether a row was found, its place in the order, and its values. */
    @Override
    final List<PartialField> partialFields(StateSpec state) {
        List<PartialField> fields = new ArrayList<>();
        fields.add(new PartialField(Role.STATE, DataType.BOOL));
        state.order()
                .forEach(key -> fields.add(
                        new PartialField(Role.NULLABLE_STATE, key.expr().type())));
        state.inputs().forEach(input -> fields.add(new PartialField(Role.NULLABLE_STATE, input.type())));
        return fields;
    }

    @Override
    final Accumulator accumulator(StateSpec state, Accumulator.Context context) {
        return new FirstRows(state, context.account());
    }
}
