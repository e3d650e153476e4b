package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** An aggregate whose answer is its argument in one row, which {@link FirstRows} finds. */
abstract class RowPicker extends AggregateFunction {
    RowPicker(Signature signature) {
        super(signature);
    }

    @Override
    public final DataType resultType(List<Expr> arguments) {
        return arguments.get(0).type();
    }

    @Override
    public final boolean picksRow() {
        return true;
    }

    @Override
    public final boolean ignoresRepeats() {
        return true;
    }

    /** The first time in the order of time is the least or the greatest, which headers know. */
    @Override
    public AggregateCall simplify(AggregateCall call, Predicate<Expr> isTime) {
        List<SortKey> order = call.order();
        return !order.isEmpty() && order.get(0).expr().equals(call.argument()) && isTime.test(call.argument())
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
