package dev.runfold.engine.function;

import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.Stream;

/** What a function takes in one position. */
public record Parameter(String name, List<DataType> types) {
    public static Parameter of(String name, DataType... types) {
        return new Parameter(name, List.of(types));
    }

    public static Parameter number(String name) {
        return of(name, DataType.INT, DataType.FLOAT);
    }

    /** Takes any type but an array. */
    public static Parameter scalar(String name) {
        return new Parameter(
                name,
                Stream.of(DataType.values()).filter(type -> !type.isArray()).toList());
    }

    public static Parameter any(String name) {
        return of(name, DataType.values());
    }

    public boolean accepts(DataType type) {
        return types.contains(type);
    }
}
