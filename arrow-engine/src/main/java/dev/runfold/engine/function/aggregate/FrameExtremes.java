package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;

/**
 * MIN or MAX of frames. A frame is cut at a pivot: each row before that knows the extreme from itself to the pivot, and the extreme
 * after it is kept up as the frame grows. Once the start passes the pivot, the frame's end becomes the next.
 */
final class FrameExtremes extends FrameKernel {
    /** XORed with a word, so that the least always wins. */
    private final long flip;

    private final Kernels kernels;

    FrameExtremes(boolean greatest, Accumulator.Context context) {
        super(context.account());
        flip = greatest ? -1 : 0;
        kernels = context.kernels();
    }

    @Override
    boolean fill(ColumnVector values, int[] starts, int[] ends, ColumnVector out) {
        boolean floats = values.type() == DataType.FLOAT;
        long[] words = kernels.load(values.words(), values.size());
        for (int row = 0; row < values.size(); row++) {
            words[row] =
                    values.isNull(row) ? Long.MAX_VALUE : (floats ? Floats.sortable(words[row]) : words[row]) ^ flip;
        }
        long after = Long.MAX_VALUE;
        for (int frame = 0, pivot = 0, reached = 0; frame < out.size(); frame++) {
            if (starts[frame] >= pivot) {
                pivot = ends[frame];
                reached = pivot;
                after = Long.MAX_VALUE;
                for (int row = pivot - 2; row >= starts[frame]; row--) {
                    words[row] = Math.min(words[row], words[row + 1]);
                }
            }
            for (; reached < ends[frame]; reached++) {
                after = Math.min(after, words[reached]);
            }
            if (present(starts[frame], ends[frame]) == 0) {
                out.setNull(frame);
            } else {
                long extreme = Math.min(words[starts[frame]], after) ^ flip;
                out.words().set(frame, floats ? Floats.fromSortable(extreme) : extreme);
            }
        }
        return true;
    }
}
