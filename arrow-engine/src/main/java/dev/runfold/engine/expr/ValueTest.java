package dev.runfold.engine.expr;

import dev.runfold.memory.Vec;

/** A condition on one value. */
interface ValueTest {
    /** The row is not null. */
    boolean passes(Vec values, int row);
}
