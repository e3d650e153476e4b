package dev.runfold.engine.function.scalar;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import dev.runfold.engine.expr.Failures;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The registry of scalar functions. */
public final class ScalarFunctions {
    private static final List<ScalarFunction> ALL = ImmutableList.<ScalarFunction>builder()
            .addAll(ConditionalFunctions.ALL)
            .addAll(MathFunctions.ALL)
            .add(new Round())
            .addAll(TextFunctions.ALL)
            .add(new Length())
            .addAll(Trim.ALL)
            .add(new Substring())
            .add(new Replace())
            .add(new SplitPart())
            .addAll(TimeShorthands.ALL)
            .addAll(DatePart.ALL)
            .add(new ToTimestamp())
            .build();

    private static final Map<String, ScalarFunction> BY_NAME = byName();

    private ScalarFunctions() {}

    public static List<ScalarFunction> all() {
        return ALL;
    }

    /** Every spelling of every function. */
    public static Set<String> names() {
        return BY_NAME.keySet();
    }

    /** The function that SQL calls by this lower-case name; null if there is none. */
    public static @Nullable ScalarFunction find(String name) {
        return BY_NAME.get(name);
    }

    /** The function that a fragment calls by this name, which must exist. */
    public static KernelFunction kernel(String name) {
        if (find(name) instanceof KernelFunction function) {
            return function;
        }
        throw new IllegalArgumentException("there is no function " + Failures.quote(name));
    }

    private static Map<String, ScalarFunction> byName() {
        ImmutableMap.Builder<String, ScalarFunction> byName = ImmutableMap.builder();
        ALL.forEach(function -> function.signature().names().forEach(name -> byName.put(name, function)));
        return byName.buildOrThrow();
    }
}
