package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One partial of several whose keys may recur. It puts their rows in the order of buckets, and merges none. */
final class BucketInterleave implements Partial {
    private final Fold fold;
    private final List<PartialInput> inputs;
    private final Account account;
    private final Batch out;
    private int turn;

    BucketInterleave(Fold fold, List<PartialInput> inputs, QueryContext context) {
        this.fold = fold;
        this.inputs = inputs;
        account = context.budget().account("the merge of a shard's lanes");
        out = Batch.empty(fold.partialTypes(), account);
        PartialInput.openAll(inputs);
    }

    @Override
    public @Nullable Batch next() {
        PartialInput first = null;
        // Inputs that tie take turns, which keeps them all working.
        turn = (turn + 1) % Math.max(1, inputs.size());
        for (int nth = 0; nth < inputs.size(); nth++) {
            PartialInput input = inputs.get((turn + nth) % inputs.size());
            if ((first == null || fold.bucket() != null)
                    && input.hasRow()
                    && (first == null || fold.order().precedes(head(input), head(first)))) {
                first = input;
            }
        }
        if (first == null || fold.bucket() == null) {
            return first == null ? null : first.nextFrame();
        }
        Batch frame = first.frame();
        int to = first.row() + 1;
        while (to < frame.rows() && frame.column(0).word(to) == head(first)) {
            to++;
        }
        out.clear();
        out.append(frame, first.row(), to);
        first.consumeTo(to);
        return out;
    }

    @Override
    public void close() {
        inputs.forEach(PartialInput::close);
        account.close();
    }

    private static long head(PartialInput input) {
        return input.frame().column(0).word(input.row());
    }
}
