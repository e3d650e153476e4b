package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Predicate;

final class CountDistinct extends AggregateFunction {
    CountDistinct(String name, String id) {
        super(Signature.of(name, "The exact number of different values that are not null.", Parameter.scalar("x")), id);
    }

    @Override
    public AggregateCall simplify(AggregateCall call, Predicate<Expr> isTime) {
        return AggregateCall.of("count distinct", call.argument());
    }

    @Override
    public boolean isZeroWithoutRows() {
        return true;
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return DataType.INT;
    }

    @Override
    public boolean isDistinct() {
        return true;
    }

    @Override
    public boolean ignoresRepeats() {
        return true;
    }

    @Override
    public boolean needsPartitionedValues() {
        return true;
    }

    @Override
    public boolean onlyComparesValues() {
        return true;
    }

    @Override
    List<StateSpec.PartialField> partialFields(StateSpec state) {
        return List.of(new StateSpec.PartialField(Role.COUNT, DataType.INT));
    }

    @Override
    Accumulator accumulator(StateSpec state, Accumulator.Context context) {
        return new DistinctSets(state.inputs().get(0), context.strategy(), context.account());
    }

    @Override
    public SlidingState slidingState(AggregateCall call, Account account) {
        return new ValueTree(call.argument().type(), account) {
            @Override
            public void answer(ColumnVector out, int row) {
                out.set(row, distinct());
            }
        };
    }
}
