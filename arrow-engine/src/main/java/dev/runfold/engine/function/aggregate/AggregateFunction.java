package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Predicate;

/**
 * One aggregate: its signature, the properties that planning and execution ask about, and its {@link Accumulator}. To
 * add one, extend this class and list it in {@link AggregateFunctions}. Each property's default is safe for a function
 * that skips nulls and whose answer does not depend on the order of rows. Instances are shared, and hold no state.
 */
public abstract class AggregateFunction {
    private final Signature signature;

    AggregateFunction(Signature signature) {
        this.signature = signature;
    }

    public final Signature signature() {
        return signature;
    }

    /** The name that tells this function from every other in the registry, and on the wire. */
    public final String id() {
        return isDistinct() ? signature.name() + " distinct" : signature.name();
    }

    public abstract DataType resultType(List<Expr> arguments);

    /** Whether it is called with DISTINCT. */
    public boolean isDistinct() {
        return false;
    }

    /** Whether {@code *} may stand for its argument, as a value that is never null. */
    public boolean acceptsStar() {
        return false;
    }

    /** Whether a row whose argument is null counts for nothing. */
    public boolean skipsNulls() {
        return true;
    }

    /** Whether its answer is its argument in the first row of an order, which every call then has. */
    public boolean picksRow() {
        return false;
    }

    /** Whether analysis must turn round the order that SQL states, to give the order of its {@link AggregateCall}. */
    public boolean reversesOrder() {
        return false;
    }

    /** Whether a row that comes twice gives the answer that it gives once. */
    public boolean ignoresRepeats() {
        return false;
    }

    /** Whether partials may be merged only if no value of a group is in two of them. See {@link SetAccumulator}. */
    public boolean needsPartitionedValues() {
        return false;
    }

    /** Whether it only tells values apart, so that dictionary codes will do in their place. */
    public boolean onlyComparesValues() {
        return false;
    }

    /** Whether block headers answer it for a stored column whose values vary. It serves estimates only. */
    public boolean usesHeaderStatistics() {
        return false;
    }

    /** A call with the same answer that is cheaper, or shares more. {@code isTime} tells the time column. */
    public AggregateCall simplify(AggregateCall call, Predicate<Expr> isTime) {
        return call;
    }

    /** Whether the call's answer is its group's number of rows, which is kept anyway. */
    boolean isRowCount(AggregateCall call) {
        return false;
    }

    /** Functions with the same kind of state may share one. Any of them can then lay it out and make its accumulator. */
    Class<?> stateKind() {
        return getClass();
    }

    /** Whether one state serves calls with different arguments, as long as they have one order. */
    boolean sharesStateAcrossArguments() {
        return false;
    }

    /** The state's columns in a partial. */
    abstract List<StateSpec.PartialField> partialFields(StateSpec state);

    abstract Accumulator accumulator(StateSpec state, Accumulator.Context context);

    @Override
    public final String toString() {
        return id();
    }
}
