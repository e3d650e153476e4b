package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.aggregate.StateSpec.PartialField;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;

/** Any aggregate with DISTINCT: it takes each different row of its expressions once in a group. */
final class Distinct extends AggregateFunction {
    private final AggregateFunction plain;

    Distinct(AggregateFunction plain) {
        super(plain.signature(), plain.id() + " distinct");
        this.plain = plain;
    }

    /** The state without DISTINCT. */
    static StateSpec plain(StateSpec state) {
        return new StateSpec(state.functions().stream().map(Distinct::plain).toList(), state.inputs(), state.order());
    }

    static StateLayout.Answer plain(StateLayout.Answer answer) {
        return new StateLayout.Answer(plain(answer.call()), answer.state(), answer.input(), answer.columnNames());
    }

    private static AggregateCall plain(AggregateCall call) {
        return new AggregateCall(plain(call.function()), call.arguments(), call.order());
    }

    static AggregateFunction plain(AggregateFunction function) {
        return function instanceof Distinct distinct ? distinct.plain : function;
    }

    @Override
    public boolean isZeroWithoutRows() {
        return plain.isZeroWithoutRows();
    }

    @Override
    public DataType resultType(List<Expr> arguments) {
        return plain.resultType(arguments);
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
    public int firstConstant() {
        return plain.firstConstant();
    }

    @Override
    public boolean foldsInShards() {
        return plain.foldsInShards();
    }

    @Override
    public boolean collectsValues() {
        return plain.collectsValues();
    }

    @Override
    List<Expr> shown(List<Expr> arguments) {
        return plain.shown(arguments);
    }

    @Override
    public OrderUse orderUse() {
        return plain.orderUse();
    }

    @Override
    void checkConstants(AggregateCall call) {
        plain.checkConstants(plain(call));
    }

    @Override
    Object stateKind() {
        return List.of(Distinct.class, plain.stateKind());
    }

    @Override
    List<Expr> stateInputs(List<Expr> arguments) {
        return plain.stateInputs(arguments);
    }

    @Override
    void checkInputs(List<Expr> inputs) {
        plain.checkInputs(inputs);
    }

    /** The number of different rows, then the plain state. */
    @Override
    List<PartialField> partialFields(StateSpec state) {
        List<PartialField> fields = new ArrayList<>(plain(state).partialFields());
        fields.add(0, new PartialField(Role.COUNT, DataType.INT));
        return fields;
    }

    @Override
    Accumulator accumulator(StateSpec state, Accumulator.Context context) {
        return new DistinctRows(plain(state), context);
    }
}
