package dev.runfold.engine.exec.exchange;

import com.google.common.collect.Lists;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.GroupNumbers;
import dev.runfold.engine.exec.window.TopCandidates;
import dev.runfold.engine.exec.window.WindowRunner;
import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A shard's rows with the answers of a window whose partitions lie wholly in that shard. */
final class WindowProducer implements FrameProducer {
    private final @Nullable TopCandidates candidates;
    private final FrameProducer sorted;
    private final Account account;
    private final WindowRunner runner;

    /** {@code sorting} makes the producer of the sorted rows, which may leave out those that are no candidates. */
    WindowProducer(
            Fragment fragment,
            Function<@Nullable TopCandidates, FrameProducer> sorting,
            MemoryShare share,
            QueryContext context) {
        Fragment.WindowWork work = (Fragment.WindowWork) fragment.work();
        candidates = TopCandidates.of(work.window(), share.spillBytes() / 2, context);
        sorted = sorting.apply(candidates);
        account = context.budget().account("the window");
        Frame read = new Frame(
                Batch.empty(Lists.transform(work.window().columns(), Expr::type), account), new GroupNumbers(account));
        runner = work.over(
                () -> {
                    read.rows().clear();
                    return sorted.produce(read) ? read.rows() : null;
                },
                fragment.measure(),
                share.spillBytes(),
                context);
    }

    @Override
    public boolean produce(Frame out) {
        Batch rows = runner.next();
        if (rows != null) {
            out.rows().append(rows, 0, rows.rows());
        }
        return rows != null;
    }

    @Override
    public void close() {
        runner.close();
        sorted.close();
        if (candidates != null) {
            candidates.close();
        }
        account.close();
    }
}
