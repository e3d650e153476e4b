package dev.runfold.engine.function.aggregate;

import com.google.common.base.Preconditions;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Predicate;

/** The least or greatest value, which for truth values is also their AND or their OR. */
final class MinMax extends StatisticFunction {
    static final MinMax MIN = new MinMax(false, Signature.of("min", "The least value.", Parameter.scalar("x")));
    static final MinMax MAX = new MinMax(true, Signature.of("max", "The greatest value.", Parameter.scalar("x")));
    static final MinMax BOOL_AND = new MinMax(
            false, Signature.of("bool_and every", "Whether all values are true.", Parameter.of("x", DataType.BOOL)));
    static final MinMax BOOL_OR =
            new MinMax(true, Signature.of("bool_or", "Whether any value is true.", Parameter.of("x", DataType.BOOL)));

    /** Text has no word to compare, so its least and greatest are the first in its own order. */
    static final RowPicker MIN_TEXT = new RowPicker(MIN.signature(), "min text");

    static final RowPicker MAX_TEXT = new RowPicker(MAX.signature(), "max text");

    private MinMax(boolean greatest, Signature signature) {
        super(greatest ? Statistics.Part.MAX : Statistics.Part.MIN, signature);
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return arguments.get(0).type();
    }

    @Override
    public boolean ignoresRepeats() {
        return true;
    }

    @Override
    public AggregateCall simplify(AggregateCall call, Predicate<Expr> isTime) {
        boolean greatest = part() == Statistics.Part.MAX;
        return call.type().isBytes()
                ? new AggregateCall(
                        greatest ? MAX_TEXT : MIN_TEXT,
                        call.arguments(),
                        List.of(new SortKey(call.argument(), greatest, false)))
                : call;
    }

    @Override
    void checkInputs(List<Expr> inputs) {
        super.checkInputs(inputs);
        Preconditions.checkArgument(
                !inputs.get(0).type().isBytes(),
                "%s cannot take %s",
                this,
                inputs.get(0).type());
    }

    @Override
    public FrameKernel frameKernel(Accumulator.Context context) {
        return new FrameExtremes(part() == Statistics.Part.MAX, context);
    }

    @Override
    void finish(Statistics state, StateLayout.Answer answer, int[] groups, ColumnVector counts, ColumnVector out) {
        (part() == Statistics.Part.MAX ? state.greatest() : state.least()).write(groups, counts, out);
    }
}
