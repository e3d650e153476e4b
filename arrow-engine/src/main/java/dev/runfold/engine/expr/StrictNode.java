package dev.runfold.engine.expr;

import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A call that is null wherever an argument is. */
final class StrictNode extends Node {
    private final Node[] args;
    private final Kernel kernel;
    private final Scratch scratch;
    private final Selection present;
    private final Selection nulls;
    /** The one argument that varies, if there is only one and its words are codes. */
    private final @Nullable Node coded;

    StrictNode(DataType type, Node[] args, Kernel kernel, Scratch scratch, int level) {
        super(scratch.vec(level, type));
        this.args = args;
        this.kernel = kernel;
        this.scratch = scratch;
        present = scratch.pendingRows(level);
        nulls = scratch.chosenRows(level);
        List<Node> varying =
                Arrays.stream(args).filter(arg -> !arg.isConstant()).toList();
        coded = varying.size() == 1 && varying.get(0).type().isBytes() ? varying.get(0) : null;
    }

    @Override
    void evaluate(Batch batch, Selection rows) {
        vec.reset(batch.rows());
        Selection live = rows;
        for (Node arg : args) {
            arg.evaluate(batch, live);
            if (arg.vec.hasNulls()) {
                present.set(live);
                arg.keepByNullness(present, false);
                live = present;
            }
        }
        if (coded != null && live.count() >= DistinctCodes.MIN_ROWS && !coded.vec.isFlat(batch.rows())) {
            scratch.distinctCodes().run(kernel, coded.vec, live.list(), live.count(), vec);
        } else if (live.count() > 0) {
            kernel.run(live, vec);
        }
        if (live.count() < rows.count()) {
            nulls.set(rows);
            nulls.remove(live);
            nulls.setNulls(vec);
        }
    }
}
