package dev.runfold.engine.expr;

import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.Validity;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A call that is null wherever an argument is. */
final class StrictNode extends Node {
    private final Node[] args;
    private final Kernel kernel;
    private final Scratch scratch;
    private final int level;
    /** The one argument that varies, if there is only one and its words are codes. */
    private final @Nullable Node coded;

    StrictNode(DataType type, Node[] args, Kernel kernel, Scratch scratch, int level) {
        super(scratch.vec(level, type));
        this.args = args;
        this.kernel = kernel;
        this.scratch = scratch;
        this.level = level;
        List<Node> varying =
                Arrays.stream(args).filter(arg -> !arg.isConstant()).toList();
        coded = varying.size() == 1 && varying.get(0).type().isBytes() ? varying.get(0) : null;
    }

    @Override
    void evaluate(Batch batch, int[] rows, int count) {
        LongArray words = vec.reset(batch.rows());
        int[] live = rows;
        int liveCount = count;
        for (Node arg : args) {
            arg.evaluate(batch, live, liveCount);
            if (arg.vec.hasNulls()) {
                int[] kept = scratch.pendingRows(level, count);
                Validity argValidity = arg.vec.validity();
                Validity validity = vec.validity();
                int keptCount = 0;
                for (int i = 0; i < liveCount; i++) {
                    int row = live[i];
                    boolean isNull = argValidity.isNull(row & arg.mask);
                    validity.set(row, isNull);
                    words.set(row, 0);
                    kept[keptCount] = row;
                    keptCount += isNull ? 0 : 1;
                }
                live = kept;
                liveCount = keptCount;
            }
        }
        if (coded != null && liveCount >= DistinctCodes.FEWEST_ROWS && !coded.vec.isFlat(batch.rows())) {
            scratch.distinctCodes().run(kernel, coded.vec, live, liveCount, vec);
        } else if (liveCount > 0) {
            kernel.run(live, liveCount, vec);
        }
    }
}
