package dev.runfold.engine.function.aggregate;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The registry of aggregates. */
public final class AggregateFunctions {
    /** Counts rows of several values, null or not. Its first argument is null in the rows that FILTER leaves out. */
    public static final AggregateFunction COUNT_ROWS = new Count(
            Signature.of(
                    "count",
                    "The number of rows.",
                    Parameter.of("kept", DataType.BOOL),
                    Parameter.any("x").repeated()),
            "count rows");

    private static final AggregateFunction COUNT = new Count();
    private static final AggregateFunction COUNT_DISTINCT = new CountDistinct("count", "count distinct");

    private static final List<AggregateFunction> ALL = ImmutableList.<AggregateFunction>builder()
            .add(
                    COUNT,
                    Sum.COUNT_IF,
                    new CountDistinct("approx_count_distinct", "approx_count_distinct"),
                    Sum.SUM,
                    new Avg())
            .add(MinMax.MIN, MinMax.MAX, MinMax.BOOL_AND, MinMax.BOOL_OR)
            .addAll(Variance.ALL)
            .addAll(Covariance.ALL)
            .addAll(Reduction.ALL)
            .add(
                    RowPicker.FIRST,
                    RowPicker.LAST,
                    new FirstRow(),
                    RowPicker.ARG_MIN,
                    RowPicker.ARG_MAX,
                    RowPicker.ANY_VALUE)
            .add(Concatenation.STRING_AGG, Concatenation.ARRAY_AGG)
            .addAll(OrderStatistic.ALL)
            .addAll(CounterFunction.ALL)
            .addAll(HistogramQuantile.ALL)
            .build();

    /** What calls become that SQL has no name for. */
    private static final List<AggregateFunction> VARIANTS =
            List.of(COUNT_ROWS, COUNT_DISTINCT, MinMax.MIN_TEXT, MinMax.MAX_TEXT);

    /** For each function, the one that it is with DISTINCT. */
    private static final Map<AggregateFunction, AggregateFunction> DISTINCT = Maps.toMap(
            Iterables.concat(ALL, Lists.transform(ALL, AggregateFunction::descending), VARIANTS),
            function ->
                    function == COUNT ? COUNT_DISTINCT : function.ignoresRepeats() ? function : new Distinct(function));

    private static final Map<String, AggregateFunction> BY_ID =
            Maps.uniqueIndex(Sets.union(DISTINCT.keySet(), Set.copyOf(DISTINCT.values())), AggregateFunction::id);
    private static final Map<String, AggregateFunction> BY_NAME = byName();

    private AggregateFunctions() {}

    public static List<AggregateFunction> all() {
        return ALL;
    }

    /** Every spelling of every aggregate. */
    public static Set<String> names() {
        return BY_NAME.keySet();
    }

    /** The function that SQL calls by this lower-case name; null if there is none. */
    public static @Nullable AggregateFunction find(String name) {
        return BY_NAME.get(name);
    }

    static AggregateFunction distinct(AggregateFunction function) {
        return Objects.requireNonNull(DISTINCT.get(function));
    }

    /** The function with this {@link AggregateFunction#id}, which must exist. */
    public static AggregateFunction byId(String id) {
        AggregateFunction function = BY_ID.get(id);
        if (function == null) {
            throw new IllegalArgumentException("there is no aggregate " + Failures.quote(id));
        }
        return function;
    }

    private static Map<String, AggregateFunction> byName() {
        ImmutableMap.Builder<String, AggregateFunction> byName = ImmutableMap.builder();
        for (AggregateFunction function : ALL) {
            function.signature().names().forEach(name -> byName.put(name, function));
        }
        return byName.buildOrThrow();
    }
}
