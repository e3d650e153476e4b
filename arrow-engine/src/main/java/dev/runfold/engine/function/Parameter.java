package dev.runfold.engine.function;

import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a function takes in one position.
 *
 * @param fallback what stands in for an optional argument that a call leaves out; null if nothing does
 */
public record Parameter(String name, List<DataType> types, Occurrence occurrence, Expr.@Nullable Literal fallback) {
    public enum Occurrence {
        ONCE,
        OPTIONAL,
        /** Once or more. Only the last parameter can be. */
        REPEATED
    }

    public static Parameter of(String name, DataType... types) {
        return new Parameter(name, List.of(types), Occurrence.ONCE, null);
    }

    public static Parameter number(String name) {
        return of(name, DataType.INT, DataType.FLOAT);
    }

    /** Takes any type but an array. */
    public static Parameter scalar(String name) {
        return of(
                name,
                Stream.of(DataType.values()).filter(type -> !type.isArray()).toArray(DataType[]::new));
    }

    public static Parameter array(String name) {
        return of(name, Stream.of(DataType.values()).filter(DataType::isArray).toArray(DataType[]::new));
    }

    /** Takes text or an array. */
    public static Parameter sequence(String name) {
        return of(
                name,
                Stream.of(DataType.values())
                        .filter(type -> type == DataType.STRING || type.isArray())
                        .toArray(DataType[]::new));
    }

    public static Parameter any(String name) {
        return of(name, DataType.values());
    }

    public Parameter optional() {
        return new Parameter(name, types, Occurrence.OPTIONAL, null);
    }

    /** Optional, with this value of the parameter's first type where a call leaves it out. */
    public Parameter orElse(Object value) {
        return new Parameter(name, types, Occurrence.OPTIONAL, new Expr.Literal(types.get(0), value));
    }

    public Parameter repeated() {
        return new Parameter(name, types, Occurrence.REPEATED, null);
    }

    public boolean accepts(DataType type) {
        return types.contains(type);
    }
}
