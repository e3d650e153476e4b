package dev.runfold.engine.exec.fragment;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The one partial of a shard that was folded in several lanes, or in several pieces of time. */
public final class LaneMerge implements Partial {

    private final List<PartialInput> lanes;
    private final Account account;
    private final KeyedMerge merge;
    private final Batch frame;

    public LaneMerge(Fragment fragment, Fold fold, List<PartialInput> lanes, int frameRows, QueryContext context) {
        this.lanes = lanes;

        account = context.budget().account("the merge of a shard's lanes");
        merge = new KeyedMerge(fold, lanes, false, frameRows, account, context);
        frame = Batch.empty(fragment.types(), account);
        lanes.forEach(PartialInput::open);
    }

    @Override
    public @Nullable Batch next() {
        return merge.nextPartial(frame) ? frame : null;
    }

    @Override
    public void close() {
        lanes.forEach(PartialInput::close);
        account.close();
    }
}
