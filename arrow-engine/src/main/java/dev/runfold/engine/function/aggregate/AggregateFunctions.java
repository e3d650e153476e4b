package dev.runfold.engine.function.aggregate;

import com.google.common.collect.ImmutableMap;
import dev.runfold.engine.expr.Failures;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The registry of aggregates. */
public final class AggregateFunctions {
    private static final List<AggregateFunction> ALL = List.of(
            new Count(),
            new CountDistinct(),
            new Sum(),
            new Avg(),
            new Min(),
            new Max(),
            new Stddev(),
            new First(),
            new Last(),
            new FirstRow());

    private static final Map<String, AggregateFunction> BY_ID =
            ALL.stream().collect(Collectors.toUnmodifiableMap(AggregateFunction::id, function -> function));
    private static final Map<String, AggregateFunction> PLAIN = byName(false);
    private static final Map<String, AggregateFunction> DISTINCT = byName(true);

    private AggregateFunctions() {}

    public static List<AggregateFunction> all() {
        return ALL;
    }

    /** Every spelling of every aggregate. */
    public static Set<String> names() {
        return PLAIN.keySet();
    }

    /** The function that SQL calls by this lower-case name, with or without DISTINCT; null if there is none. */
    public static @Nullable AggregateFunction find(String name, boolean distinct) {
        return (distinct ? DISTINCT : PLAIN).get(name);
    }

    /** The function with this {@link AggregateFunction#id}, which must exist. */
    public static AggregateFunction byId(String id) {
        AggregateFunction function = BY_ID.get(id);
        if (function == null) {
            throw new IllegalArgumentException("there is no aggregate " + Failures.quote(id));
        }
        return function;
    }

    private static Map<String, AggregateFunction> byName(boolean distinct) {
        ImmutableMap.Builder<String, AggregateFunction> byName = ImmutableMap.builder();
        for (AggregateFunction function : ALL) {
            if (function.isDistinct() == distinct) {
                function.signature().names().forEach(name -> byName.put(name, function));
            }
        }
        return byName.buildOrThrow();
    }
}
