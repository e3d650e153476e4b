package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment.FoldWork;
import dev.runfold.engine.exec.exchange.Fragment.RowsWork;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.exec.window.TopCandidates;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.aggregate.StateSpec;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.shard.TableSnapshot;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs a fragment on a shard that is in this process. */
public final class FragmentRunner {
    /** Fewer points than this are scanned in less time than it takes to wake a thread. */
    private static final long WORKER_POINTS = 1 << 16;

    private static final long LANE_POINTS = 1 << 18;

    /** How many times faster a fold of headers is taken to be. It is low, as some blocks are decoded after all. */
    private static final int HEADER_SPEED_UP = 8;

    private static final int FEW_BLOCKS = 512;

    private FragmentRunner() {}

    /**
     * The snapshot must stay open until the partial is closed. {@code keysMayRepeat} says that a {@link KeyedMerge} reads
     * the partial directly, which spares the shard merging a bucket that outgrew its table.
     */
    public static Partial run(Fragment fragment, TableSnapshot snapshot, boolean keysMayRepeat, QueryContext context) {
        ScanPlan plan = narrowed(
                ScanPlan.of(fragment.measure(), snapshot, fragment.range(), fragment.filter(), context), fragment);
        boolean ahead = !context.tuning().isOnWorker() && repaysAWorker(fragment, plan);
        String frames = "the frames of shard " + fragment.identity().getShard();
        if (!(fragment.work() instanceof FoldWork)) {
            MemoryShare share = MemoryShare.of(context, fragment.siblings());
            return new FrameDriver(
                            fragment.types(),
                            frames,
                            context,
                            ahead,
                            checkpoint -> fragment.work() instanceof Fragment.WindowWork windowed
                                    ? new WindowProducer(
                                            fragment,
                                            candidates ->
                                                    rows(plan, windowed.rows(), candidates, share, context, checkpoint),
                                            share,
                                            context)
                                    : rows(plan, (RowsWork) fragment.work(), null, share, context, checkpoint))
                    .start();
        }
        Fold fold = ((FoldWork) fragment.work()).fold();
        List<Expr> targets = fold.distinctTargets();
        Set<Expr> seriesTargets = new HashSet<>();
        for (Expr target : targets) {
            if (tellsSeries(target, fold, fragment)) {
                seriesTargets.add(target);
            }
        }
        // Lanes share no series, but may share values of other targets, whose distinct counts would not add up.
        int lanes = seriesTargets.containsAll(targets) ? lanes(fragment, snapshot, plan, context) : 1;
        MemoryShare share = MemoryShare.of(context, fragment.siblings() * lanes);
        List<PartialInput> inputs = new ArrayList<>();
        for (ScanPlan lane : lanes == 1 ? List.of(plan) : plan.split(lanes)) {
            PartialSource source = (same, query) -> new FrameDriver(
                            fragment.types(),
                            frames,
                            context,
                            ahead,
                            checkpoint -> new FoldProducer(
                                    lane, fold, seriesTargets, share, keysMayRepeat || lanes > 1, context, checkpoint))
                    .start();
            if (lanes == 1) {
                return source.open(fragment, context);
            }
            inputs.add(new PartialInput(fragment, source, context));
        }
        return LaneMerge.of(fold, inputs, share.frameRows(fold.partialTypes().size()), context);
    }

    /** A fold of series tags alone, for which repeated rows do not count, needs one row of each series. */
    private static ScanPlan narrowed(ScanPlan plan, Fragment fragment) {
        return fragment.work() instanceof FoldWork work
                        && work.fold().bucket() == null
                        && work.fold().ignoresRepeats()
                        && work.fold().allExpressions(plan::isOfSeries)
                ? plan.withoutRepeatedSeries()
                : plan;
    }

    private static FrameProducer rows(
            ScanPlan plan,
            RowsWork work,
            @Nullable TopCandidates candidates,
            MemoryShare share,
            QueryContext context,
            Runnable checkpoint) {
        if (work.order().isEmpty()) {
            return new UnorderedProducer(plan, work, share, context, checkpoint);
        }
        return SeriesProducer.serves(plan, work, share)
                ? new SeriesProducer(plan, work, candidates, share, context, checkpoint)
                : new OrderedProducer(plan, work, candidates, share, context, checkpoint);
    }

    private static boolean repaysAWorker(Fragment fragment, ScanPlan plan) {
        long points = plan.estimatedPoints();
        return points >= WORKER_POINTS
                && (points >= WORKER_POINTS * HEADER_SPEED_UP || !readsFewHeaders(fragment, plan));
    }

    /** Whether the work is a fold that headers can answer, on few blocks. */
    private static boolean readsFewHeaders(Fragment fragment, ScanPlan plan) {
        if (!(fragment.work() instanceof FoldWork work)
                || work.fold().bucket() != null
                || !plan.safeTerms().isEmpty()
                || !plan.fallibleTerms().isEmpty()
                || (long) plan.seriesCount() * plan.parts().size() > FEW_BLOCKS) {
            return false;
        }
        for (StateSpec state : work.fold().states()) {
            Expr input = state.inputs().get(0);
            boolean statistics = state.function().usesHeaderStatistics() && input instanceof Expr.ColumnRef;
            if (!statistics && plan.seriesTag(input) < 0) {
                return false;
            }
        }
        return work.fold().keys().stream().allMatch(key -> plan.seriesTag(key) >= 0);
    }

    /** Whether counting a target counts series: it is a series tag, and every other one is a key or pinned. */
    private static boolean tellsSeries(Expr target, Fold fold, Fragment fragment) {
        List<Integer> seriesTags = fragment.measure().seriesTags();
        if (!(target instanceof Expr.ColumnRef column) || !seriesTags.contains(column.index())) {
            return false;
        }
        for (int tag : seriesTags) {
            if (tag != column.index() && !fragment.filter().pinned().containsKey(tag) && !fold.groupsBy(tag)) {
                return false;
            }
        }
        return true;
    }

    /**
     * With fewer shards than threads, a large scan is split by series. The split ignores the time range, so that a
     * bucket's floats round the same in any range.
     */
    private static int lanes(Fragment fragment, TableSnapshot snapshot, ScanPlan plan, QueryContext context) {
        int spareThreads = context.tuning().threads() / fragment.siblings();
        int all = plan.index().count();
        int series = fragment.filter().selectsSeriesByParts() ? all : plan.seriesCount();
        if (spareThreads < 2 || series < 2) {
            return 1;
        }
        double points = (double) snapshot.parts().stream().mapToLong(Part::rows).sum() * series / all;
        return (int) Math.max(1, Math.min(Math.min(spareThreads, series), points / LANE_POINTS));
    }
}
