package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One aggregate: its signature, the properties that planning and execution ask about, and its {@link Accumulator}. To
 * add one, extend this class and list it in {@link AggregateFunctions}. Each property's default is safe for a function
 * that skips nulls and whose answer does not depend on the order of rows. Instances are shared, and hold no state.
 */
public abstract class AggregateFunction {
    private final Signature signature;
    private final String id;

    AggregateFunction(Signature signature) {
        this(signature, signature.name());
    }

    /** For a variant of a function, which SQL calls by the same name. */
    AggregateFunction(Signature signature, String id) {
        this.signature = signature;
        this.id = id;
    }

    public final Signature signature() {
        return signature;
    }

    /** The name that tells this function from every other in the registry, and on the wire. */
    public final String id() {
        return id;
    }

    public abstract DataType resultType(List<Expr> arguments);

    /** Whether this is the function's form for a call with DISTINCT. */
    public boolean isDistinct() {
        return false;
    }

    /** Whether {@code *} may stand for its argument, as a value that is never null. */
    public boolean acceptsStar() {
        return false;
    }

    /** Whether its answer for no rows is 0, and not null. */
    public boolean isZeroWithoutRows() {
        return false;
    }

    /** Whether a row whose first argument is null counts for nothing, which is how FILTER leaves a row out. */
    public boolean skipsNulls() {
        return true;
    }

    /** Whether the arguments from {@link #firstConstant} on must be constants. */
    public boolean takesConstants() {
        return false;
    }

    public int firstConstant() {
        return 1;
    }

    /** Raises the error, if any, of a call whose constants have become literals. */
    void checkConstants(AggregateCall call) {}

    public OrderUse orderUse() {
        return OrderUse.NONE;
    }

    /** For {@link OrderUse#WITHIN_GROUP}, the variant for a descending order. */
    public AggregateFunction descending() {
        return this;
    }

    /** For a function that orders rows by its second argument: whether it does so descending. */
    public boolean prefersGreatest() {
        return false;
    }

    /** Whether its state keeps its values, as a {@link ValueCollector}. A key may then recur in a shard's partial. */
    public boolean collectsValues() {
        return false;
    }

    /**
     * Whether it adds up the steps between the points of a series, as a {@link StepAccumulator}. Analysis then gives its calls
     * the time and the series tags as further arguments.
     */
    public boolean takesSteps() {
        return false;
    }

    /**
     * If it takes steps: the call for rows that come series by series.
     *
     * @param previous the value at the start of a row's step; null if the row ends no step
     * @param nanos the step's length, a FLOAT
     * @param series a positive number for each series
     */
    public AggregateCall overSteps(AggregateCall call, Expr previous, Expr nanos, Expr series) {
        throw new IllegalStateException(this + " takes no steps");
    }

    /** The arguments that a user wrote, without those that analysis adds. */
    List<Expr> shown(List<Expr> arguments) {
        return arguments;
    }

    /** Whether its partial is fit to leave a shard. If not, shards send their rows. */
    public boolean foldsInShards() {
        return true;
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

    /** Whether its state does not grow with the rows, so that a window gains by merging states. */
    public boolean hasSmallState() {
        return false;
    }

    /** A state that a window's frame can slide with; null if the function has none. */
    public @Nullable SlidingState slidingState(AggregateCall call, Account account) {
        return null;
    }

    /** What answers short frames of an argument that has no byte type faster than merging states does; null if nothing. */
    public @Nullable FrameKernel frameKernel(Accumulator.Context context) {
        return null;
    }

    /** Whether the function only tells values apart, so that dictionary codes will do in their place. */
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
    Object stateKind() {
        return getClass();
    }

    /** The arguments that a call's state reads. The rest matter only to its answer. */
    List<Expr> stateInputs(List<Expr> arguments) {
        return arguments;
    }

    /** Throws {@link IllegalArgumentException} unless these could be the {@link #stateInputs} of a call. */
    void checkInputs(List<Expr> inputs) {
        signature.check(inputs);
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
