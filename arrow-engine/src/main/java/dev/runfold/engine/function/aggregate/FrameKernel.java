package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.Validity;

/** Answers an aggregate of one argument for many frames over a few thousand values, in constant time for each. */
public abstract class FrameKernel {
    final Account account;
    /** For each value, how many before it are not null; unused if none is. */
    private int[] present = {};

    private boolean hasNulls;

    FrameKernel(Account account) {
        this.account = account;
    }

    /**
     * Makes {@code out} the answers of the first {@code count} frames. Their bounds are rows of {@code values}, and neither is ever less
     * than the one before. False if the values do not allow an exact answer this way.
     */
    public final boolean answer(ColumnVector values, int[] starts, int[] ends, int count, ColumnVector out) {
        hasNulls = values.hasNulls();
        if (hasNulls) {
            present = account.grow(present, values.size() + 1L);
            Validity validity = values.validity();
            for (int row = 0, seen = 0; row < values.size(); row++) {
                seen += validity.bit(row);
                present[row + 1] = seen;
            }
        }
        out.reset(count);
        return fill(values, starts, ends, out);
    }

    abstract boolean fill(ColumnVector values, int[] starts, int[] ends, ColumnVector out);

    /** How many of a frame's values are not null. */
    final int present(int start, int end) {
        return hasNulls ? present[end] - present[start] : end - start;
    }

    static FrameKernel ofCounts(Account account) {
        return new FrameKernel(account) {
            @Override
            boolean fill(ColumnVector values, int[] starts, int[] ends, ColumnVector out) {
                for (int frame = 0; frame < out.size(); frame++) {
                    out.words().set(frame, present(starts[frame], ends[frame]));
                }
                return true;
            }
        };
    }
}
