package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * STRING_AGG and ARRAY_AGG. ARRAY_AGG joins arrays of one element, so that a null differs from a row that FILTER leaves
 * out. An answer is as large as the rows that it is made of, so shards would gain nothing by folding them.
 */
final class Concatenation extends AggregateFunction {
    static final Concatenation STRING_AGG = new Concatenation(Signature.of(
            "string_agg group_concat listagg",
            "The values as text, with the separator between them.",
            Parameter.scalar("x"),
            Parameter.of("separator", DataType.STRING).orElse(",")));
    static final Concatenation ARRAY_AGG =
            new Concatenation(Signature.of("array_agg list", "The values as an array, nulls too.", Parameter.any("x")));

    private Concatenation(Signature signature) {
        super(signature);
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return arguments.get(0).type();
    }

    @Override
    public boolean takesConstants() {
        return true;
    }

    @Override
    public OrderUse orderUse() {
        return OrderUse.OPTIONAL;
    }

    @Override
    public boolean foldsInShards() {
        return false;
    }

    /** Gives the argument the type of the answer. */
    @Override
    public AggregateCall simplify(AggregateCall call, Predicate<Expr> isTime) {
        Expr value = call.argument();
        List<Expr> arguments = new ArrayList<>(call.arguments());
        if (this == ARRAY_AGG) {
            arguments.set(
                    0, new Expr.Call(Op.ARRAY, List.of(value), value.type().array()));
        } else if (value.type() != DataType.STRING) {
            arguments.set(0, new Expr.Call(Op.CAST, List.of(value), DataType.STRING));
        }
        return new AggregateCall(this, List.copyOf(arguments), call.order());
    }

    @Override
    List<PartialField> partialFields(StateSpec state) {
        return List.of(new PartialField(Role.STATE, DataType.BINARY));
    }

    @Override
    Accumulator accumulator(StateSpec state, Accumulator.Context context) {
        return new RowLists(state, context.account());
    }
}
