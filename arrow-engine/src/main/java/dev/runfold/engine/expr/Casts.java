package dev.runfold.engine.expr;

import dev.runfold.memory.DataType;

/** Which conversions {@code CAST} offers. */
public final class Casts {
    private Casts() {}

    /** Numbers and times do not convert into each other, since nothing says in which unit. */
    public static boolean isPossible(DataType from, DataType to) {
        return from == to
                || switch (to) {
                    case STRING -> true;
                    case INT, FLOAT, BOOL -> from.isNumeric() || from == DataType.BOOL || from == DataType.STRING;
                    case TIMESTAMP, BINARY, INTERVAL -> from == DataType.STRING;
                    case STRING_ARRAY, INT_ARRAY, FLOAT_ARRAY, TIMESTAMP_ARRAY ->
                        from.isArray() && isPossible(from.element(), to.element());
                };
    }
}
