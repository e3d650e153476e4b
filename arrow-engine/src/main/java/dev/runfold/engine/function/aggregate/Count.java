package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Predicate;

final class Count extends StatisticFunction {
    Count() {
        super(
                Statistics.Part.COUNT,
                Signature.of(
                        "count",
                        "The number of values that are not null; of `*`, the number of rows.",
                        Parameter.scalar("x")));
    }

    /** Counts the rows in which the first of several arguments is not null. */
    Count(Signature signature, String id) {
        super(Statistics.Part.COUNT, signature, id);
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
    public boolean acceptsStar() {
        return true;
    }

    @Override
    public AggregateCall simplify(AggregateCall call, Predicate<Expr> isTime) {
        return isRowCount(call) ? call.map(argument -> AggregateCall.STAR) : call;
    }

    @Override
    List<Expr> shown(List<Expr> arguments) {
        return arguments.size() == 1 ? arguments : arguments.subList(1, arguments.size());
    }

    @Override
    boolean isRowCount(AggregateCall call) {
        return call.arguments().size() == 1
                && call.argument() instanceof Expr.Literal literal
                && literal.value() != null;
    }

    @Override
    public FrameKernel frameKernel(Accumulator.Context context) {
        return FrameKernel.ofCounts(context.account());
    }

    @Override
    void finish(Statistics state, StateLayout.Answer answer, int[] groups, ColumnVector counts, ColumnVector out) {
        out.reset(counts.size()).set(0, counts.words(), 0, counts.size());
    }
}
