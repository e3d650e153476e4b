package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.List;
import java.util.function.Predicate;

final class Sum extends StatisticFunction {
    static final Sum SUM = new Sum(Signature.of(
            "sum fsum kahan_sum sumkahan",
            "The sum, which for integers is exact or an error. A true value counts as 1.",
            Parameter.of("x", DataType.INT, DataType.FLOAT, DataType.INTERVAL, DataType.BOOL)));

    static final Sum COUNT_IF = new Sum(
            Signature.of("count_if countif", "The number of values that are true.", Parameter.of("x", DataType.BOOL)));

    private Sum(Signature signature) {
        super(Statistics.Part.SUM, signature);
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return arguments.get(0).type();
    }

    @Override
    public AggregateCall simplify(AggregateCall call, Predicate<Expr> isTime) {
        return call.argument().type() == DataType.BOOL
                ? AggregateCall.of("sum", new Expr.Call(Op.CAST, call.arguments(), DataType.INT))
                : call;
    }

    @Override
    public FrameKernel frameKernel(Accumulator.Context context) {
        return new FrameSums(false, context);
    }

    @Override
    void finish(Statistics state, StateLayout.Answer answer, int[] groups, ColumnVector counts, ColumnVector out) {
        Sums sums = state.sums();
        LongArray words = out.reset(counts.size());
        for (int i = 0; i < counts.size(); i++) {
            if (counts.word(i) == 0) {
                out.setNull(i);
            } else {
                words.set(i, sums.sum(groups[i], answer));
            }
        }
    }
}
