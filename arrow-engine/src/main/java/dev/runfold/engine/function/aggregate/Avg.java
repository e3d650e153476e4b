package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.List;

final class Avg extends StatisticFunction {
    Avg() {
        super(
                Statistics.Part.SUM,
                Signature.of(
                        "avg mean favg",
                        "The arithmetic mean.",
                        Parameter.of("x", DataType.INT, DataType.FLOAT, DataType.TIMESTAMP, DataType.INTERVAL)));
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        DataType type = arguments.get(0).type();
        return type.isNumeric() ? DataType.FLOAT : type;
    }

    @Override
    public FrameKernel frameKernel(Accumulator.Context context) {
        return new FrameSums(true, context);
    }

    @Override
    void finish(Statistics state, StateLayout.Answer answer, int[] groups, ColumnVector counts, ColumnVector out) {
        Sums sums = state.sums();
        LongArray words = out.reset(counts.size());
        for (int i = 0; i < counts.size(); i++) {
            if (counts.word(i) == 0) {
                out.setNull(i);
            } else if (out.type() != DataType.FLOAT) {
                words.set(i, ((IntSums) sums).roundedAverage(groups[i], counts.word(i)));
            } else {
                words.set(i, Double.doubleToLongBits(sums.average(groups[i], counts.word(i))));
            }
        }
    }
}
