package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;

final class First extends RowPicker {
    First() {
        super(Signature.of(
                "first",
                "The first value that is not null, by time or by the call's `ORDER BY`.",
                Parameter.scalar("x")));
    }
}
