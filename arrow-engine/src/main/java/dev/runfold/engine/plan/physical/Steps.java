package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds the steps of counters in rows that are sorted by series and time. After the input's columns come a number for the
 * series, and for each of the values its last one before the row and the nanoseconds since.
 */
public record Steps(PhysicalPlan input, List<Expr> series, Expr time, List<Expr> values) implements PhysicalPlan.Unary {
    @Override
    public List<DataType> types() {
        List<DataType> types = new ArrayList<>(input.types());
        types.add(DataType.INT);
        values.forEach(value -> types.addAll(List.of(value.type(), DataType.FLOAT)));
        return types;
    }

    /** The call over this node's rows. */
    AggregateCall reader(AggregateCall call) {
        if (!call.function().takesSteps()) {
            return call;
        }
        List<Expr> columns = Plan.columnsOf(types());
        int number = input.types().size();
        int previous = number + 1 + 2 * values.indexOf(call.argument());
        return call.function().overSteps(call, columns.get(previous), columns.get(previous + 1), columns.get(number));
    }
}
