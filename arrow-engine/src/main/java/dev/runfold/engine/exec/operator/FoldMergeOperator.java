package dev.runfold.engine.exec.operator;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.fragment.KeyedMerge;
import dev.runfold.engine.exec.fragment.PartialInput;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.BudgetExceededException;
import dev.runfold.memory.DataType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The final merge of an aggregation: the bucket if any, the keys, then the answers. If memory runs out while shards work
 * side by side, it goes on from the first bucket not yet handed out, one shard and one bucket at a time.
 */
final class FoldMergeOperator implements Operator {
    private static final int BYTES_PER_OUTPUT_ROW = 4096;

    private final Fold fold;
    private final StateLayout layout;
    private final List<DataType> types;
    private final List<PartialInput> inputs;
    private final QueryContext context;
    private final @Nullable Buckets buckets;
    private Account account;
    private KeyedMerge merge;
    private Batch out;
    private boolean frugal;
    private boolean handedOut;
    private long lastBucket;
    private boolean ended;

    FoldMergeOperator(
            Fold fold, StateLayout layout, List<DataType> types, List<PartialInput> inputs, QueryContext context) {
        this.fold = fold;
        this.layout = layout;
        this.types = types;
        this.inputs = inputs;
        this.context = context;
        buckets = fold.buckets();
        startMerge();
    }

    @Override
    public @Nullable Batch next() {
        while (!ended) {
            boolean betweenBuckets = !merge.hasMergedRows();
            try {
                if (merge.nextAnswers(layout, out)) {
                    handedOut = true;
                    lastBucket = buckets == null ? 0 : out.column(0).word(out.rows() - 1);
                    return out;
                }
                ended = true;
            } catch (BudgetExceededException e) {
                goOnFrugally(betweenBuckets, context.exhausted(e, merge.bucket()));
            } catch (RunfoldException e) {
                goOnFrugally(betweenBuckets && e.code() == ErrorCode.RESOURCE_EXHAUSTED, e);
            }
        }
        account.close();
        return null;
    }

    private void goOnFrugally(boolean possible, RunfoldException failure) {
        if (frugal || !possible) {
            throw failure;
        }
        TimeRange rest = !handedOut
                ? TimeRange.ALL
                : buckets == null ? TimeRange.NONE : fold.order().after(buckets, lastBucket);
        ended = rest.isEmpty();
        frugal = true;
        context.profile().note("memory was short, so shards ran one at a time");
        inputs.forEach(input -> input.suspend(rest));
        account.close();
        startMerge();
    }

    private void startMerge() {
        account = context.budget().account("the merge");
        int maxRows =
                (int) Math.max(1, Math.min(Batch.MAX_ROWS, context.budget().limit() / BYTES_PER_OUTPUT_ROW));
        merge = new KeyedMerge(fold, inputs, frugal, maxRows, account, context);
        out = Batch.empty(types, account);
    }
}
