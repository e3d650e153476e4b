package dev.runfold.engine.exec.fragment;

import com.google.common.math.LongMath;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.fold.SliceFolder;
import dev.runfold.engine.exec.fold.SliceFolder.Slice;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.BudgetExceededException;
import java.util.Collections;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Works through a shard's time in slices of buckets, as wide as its share of memory allows and down to one bucket.
 * Each slice's state is reused for the next, so memory does not grow with the time range.
 */
final class FoldProducer implements FrameProducer {
    private static final int DENSE_BUCKETS = 1024;
    private static final int SPARSE_BUCKETS = 1 << 30;
    /** More cells than this fall out of the processor's caches, and gain nothing. */
    private static final long MOST_CELLS = 1 << 17;

    /** A slice with this much work ends with its part. That cuts no block, and its rows go out sooner. */
    private static final long SLICE_POINTS = 1 << 19;

    private static final int SPARSE_BELOW = 32;
    private static final int DENSE_ABOVE = 8;

    private final ScanPlan plan;
    private final Fold fold;
    private final Set<Expr> seriesTargets;
    private final QueryContext context;
    private final Runnable checkpoint;
    private final @Nullable Buckets buckets;
    private final boolean frugal;
    private final long maxBytes;
    private final long targetCells;
    private final int frameRows;
    private final NavigableSet<Long> partEdges;
    private @Nullable Account account;
    private @Nullable SliceFolder folder;
    private @Nullable Slice slice;
    /** The times that are still to be folded. */
    private TimeRange rest;

    private long wantedRows;

    /** Where only the first rows are wanted, slices start narrow. */
    private double widest;

    private long width;
    private boolean dense = true;
    private long filledCells;
    private boolean overshot;

    FoldProducer(
            ScanPlan plan,
            Fold fold,
            Set<Expr> seriesTargets,
            MemoryShare share,
            boolean frugal,
            QueryContext context,
            Runnable checkpoint) {
        this.plan = plan;
        this.fold = fold;
        this.seriesTargets = seriesTargets;
        this.frugal = frugal;
        this.context = context;
        this.checkpoint = checkpoint;
        buckets = fold.buckets();
        int columns = fold.partialTypes().size();
        maxBytes = share.bytes();
        targetCells = Math.max(1, Math.min(MOST_CELLS, maxBytes / 2 / Long.BYTES / columns));
        frameRows = share.frameRows(columns);
        rest = plan.isEmpty() ? TimeRange.NONE : plan.range();
        partEdges = buckets == null || plan.parts().size() < 2
                ? Collections.emptyNavigableSet()
                : plan.partEdges(SLICE_POINTS, fold.order().descending());
        wantedRows = fold.order().rows();
        double groups = guessGroups();
        widest = Math.ceil((double) wantedRows / groups);
        setWidth((double) targetCells / groups);
    }

    @Override
    public boolean produce(Frame frame) {
        while (true) {
            if (folder != null && slice != null) {
                if (folder.nextFrame(frame.rows(), frame.groups(), frameRows)) {
                    filledCells += frame.rows().rows();
                    return true;
                }
                planNextSlice(folder, slice);
            }
            if (rest.isEmpty()) {
                close();
                return false;
            }
            foldSlice();
        }
    }

    @Override
    public void close() {
        if (account != null) {
            account.close();
        }
        account = null;
        folder = null;
        slice = null;
    }

    private void foldSlice() {
        Slice attempt = nextSlice();
        try {
            if (folder == null) {
                account = context.budget().account("the aggregation of a shard");
                folder = new SliceFolder(
                        plan,
                        fold,
                        seriesTargets,
                        account,
                        Kernels.create(context.tuning().simd()),
                        checkpoint);
            }
            if (folder.fold(attempt, context.profile())) {
                slice = attempt;
                filledCells = 0;
                return;
            }
        } catch (BudgetExceededException e) {
            if (attempt.buckets() == 1) {
                throw context.exhausted(e, buckets == null ? null : buckets.start(attempt.firstOrdinal()));
            }
        }
        close();
        overshot = true;
        setWidth(attempt.buckets() / 4.0);
    }

    private Slice nextSlice() {
        if (buckets == null) {
            return new Slice(plan.range(), 0, 1, true, Long.MAX_VALUE, Long.MAX_VALUE);
        }
        TimeRange reach = toPartEdge();
        long earliest = buckets.ordinal(reach.first());
        long latest = buckets.ordinal(reach.last());
        long first = fold.order().descending()
                ? Math.max(earliest, LongMath.saturatedSubtract(latest, width - 1))
                : earliest;
        long end = Math.min(latest, LongMath.saturatedAdd(first, width - 1));
        TimeRange times = rest.intersect(new TimeRange(
                first == buckets.ordinal(rest.first()) ? rest.first() : buckets.last(first - 1) + 1,
                buckets.last(end)));
        return first == end
                ? new Slice(times, first, 1, true, Long.MAX_VALUE, Long.MAX_VALUE)
                : new Slice(times, first, (int) (end - first + 1), dense, 2 * targetCells, maxBytes);
    }

    /** The times still to be folded, as far as the next edge of a part. */
    private TimeRange toPartEdge() {
        return rest.intersect(
                fold.order().descending()
                        ? new TimeRange(
                                Objects.requireNonNullElse(partEdges.floor(rest.last()), Long.MIN_VALUE),
                                Long.MAX_VALUE)
                        : new TimeRange(
                                Long.MIN_VALUE,
                                Objects.requireNonNullElse(partEdges.ceiling(rest.first()), Long.MAX_VALUE)));
    }

    /** Sizes the next slice by how full the last one was. */
    private void planNextSlice(SliceFolder folded, Slice done) {
        slice = null;
        wantedRows -= filledCells;
        if (wantedRows <= 0 || done.times().equals(rest)) {
            rest = TimeRange.NONE;
            return;
        }
        rest = fold.order().descending()
                ? new TimeRange(rest.first(), folded.timeBefore())
                : new TimeRange(folded.timeAfter(), rest.last());
        widest *= 4;
        long groups = Math.max(1, folded.groupCount());
        long possibleCells = groups * done.buckets();
        dense = filledCells * (done.dense() ? SPARSE_BELOW : DENSE_ABOVE) >= possibleCells;
        double wanted = dense
                ? (double) targetCells / groups
                : done.buckets() * Math.min(16, targetCells / (filledCells + 1.0));
        if (overshot) {
            // Where series come and go, a wider slice has more groups too, so its cells grow with the square.
            wanted = Math.min(wanted, Math.sqrt(wanted * done.buckets()));
        }
        long held = account == null ? 0 : account.charged();
        setWidth(held > maxBytes * 3 / 4 ? Math.min(wanted, done.buckets()) : wanted);
        if (held > maxBytes) {
            close();
        }
    }

    private void setWidth(double wanted) {
        width = frugal
                ? 1
                : (long) Math.max(1, Math.min(Math.min(wanted, widest), dense ? DENSE_BUCKETS : SPARSE_BUCKETS));
    }

    /** A bound where the keys are series tags; for others, one group for each series is a fair guess. */
    private double guessGroups() {
        double combinations = 1;
        for (Expr key : fold.keys()) {
            int tag = plan.seriesTag(key);
            combinations *= tag < 0
                    ? Double.POSITIVE_INFINITY
                    : plan.index().values()[tag].size();
        }
        return Math.max(1, Math.min(plan.series().getCardinality(), combinations));
    }
}
