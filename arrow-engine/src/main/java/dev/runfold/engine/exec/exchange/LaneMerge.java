package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.memory.Batch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The one partial of a shard that was folded in several lanes, or in several pieces of time. */
public final class LaneMerge implements Partial {

    private final List<PartialInput> lanes;
    private final KeyedMerge merge;

    private LaneMerge(Fold fold, List<PartialInput> lanes, int frameRows, QueryContext context) {
        this.lanes = lanes;
        merge = new KeyedMerge(
                fold, null, fold.partialTypes(), lanes, frameRows, "the merge of a shard's lanes", context);
        PartialInput.openAll(lanes);
    }

    /** Lanes with collected values are only interleaved, since a merged group might not fit in a frame. */
    public static Partial of(Fold fold, List<PartialInput> lanes, int frameRows, QueryContext context) {
        return fold.collectsValues()
                ? new BucketInterleave(fold, lanes, context)
                : new LaneMerge(fold, lanes, frameRows, context);
    }

    @Override
    public @Nullable Batch next() {
        return merge.next();
    }

    @Override
    public void close() {
        lanes.forEach(PartialInput::close);
        merge.close();
    }
}
