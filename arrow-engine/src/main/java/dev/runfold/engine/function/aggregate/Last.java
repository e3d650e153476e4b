package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;

final class Last extends RowPicker {
    Last() {
        super(Signature.of(
                "last",
                "The last value that is not null, by time or by the call's `ORDER BY`.",
                Parameter.scalar("x")));
    }

    @Override
    public boolean reversesOrder() {
        return true;
    }

    @Override
    Class<?> stateKind() {
        return First.class;
    }
}
