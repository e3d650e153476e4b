package dev.runfold.engine.function.window;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The registry of window functions. Any aggregate can stand before OVER too. */
public final class WindowFunctions {
    public static final WindowFunction ROW_NUMBER = Ranking.ROW_NUMBER;
    public static final WindowFunction RANK = Ranking.RANK;
    public static final WindowFunction LAST_VALUE = ValueWindowFunction.LAST_VALUE;

    public static final WindowFunction FILL = Interpolation.FILL;

    /** What INTERPOLATE becomes. SQL cannot call it with OVER. */
    public static final WindowFunction INTERPOLATION = Interpolation.INTERPOLATE;

    /** The source of RANDOM's values. The manual does not list it. */
    public static final WindowFunction RANDOM_SEED = new RandomSeed();

    private static final List<WindowFunction> ALL = ImmutableList.<WindowFunction>builder()
            .add(Ranking.values())
            .add(ValueWindowFunction.values())
            .add(FILL)
            .build();
    private static final Map<String, WindowFunction> BY_NAME =
            Maps.uniqueIndex(ALL, function -> function.signature().name());

    private WindowFunctions() {}

    public static List<WindowFunction> all() {
        return ALL;
    }

    public static Set<String> names() {
        return BY_NAME.keySet();
    }

    /** The function that SQL calls by this lower-case name; null if there is none. */
    public static @Nullable WindowFunction find(String name) {
        return name.equals(RANDOM_SEED.signature().name()) ? RANDOM_SEED : BY_NAME.get(name);
    }
}
