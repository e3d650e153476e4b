package dev.runfold.engine.expr;

import com.google.common.collect.Streams;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which conversions {@code CAST} offers. */
public final class Casts {
    private Casts() {}

    /** Numbers and times do not convert into each other, since nothing says in which unit. */
    public static boolean isPossible(DataType from, DataType to) {
        return from == to
                || switch (to.kind()) {
                    case STRING -> true;
                    case INT, FLOAT, BOOL -> from.isNumeric() || from == DataType.BOOL || from == DataType.STRING;
                    case TIMESTAMP, BINARY, INTERVAL -> from == DataType.STRING;
                    case STRING_ARRAY, INT_ARRAY, FLOAT_ARRAY, TIMESTAMP_ARRAY, ARRAY ->
                        from.isArray() && isPossible(from.element(), to.element());
                    case STRUCT, MAP ->
                        from.kind() == to.kind()
                                && from.fieldNames().equals(to.fieldNames())
                                && Streams.zip(from.parts().stream(), to.parts().stream(), Casts::isPossible)
                                        .allMatch(each -> each);
                };
    }

    /** The type that values of both become without a CAST; null if there is none. */
    public static @Nullable DataType common(DataType a, DataType b) {
        if (a == b || (a.isNumeric() && b.isNumeric())) {
            return a == b ? a : DataType.FLOAT;
        }
        if (a.isArray() ? !b.isArray() : a.kind() != b.kind() || !a.fieldNames().equals(b.fieldNames())) {
            return null;
        }
        List<DataType> parts = new ArrayList<>();
        for (int nth = 0; nth < a.parts().size(); nth++) {
            DataType part = common(a.parts().get(nth), b.parts().get(nth));
            if (part == null) {
                return null;
            }
            parts.add(part);
        }
        return a.withParts(parts);
    }
}
