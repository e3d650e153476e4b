package dev.runfold.engine.exec.exchange;

import com.google.common.math.LongMath;
import com.google.common.primitives.Doubles;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.fold.SeriesSteps;
import dev.runfold.engine.exec.fold.SliceFolder;
import dev.runfold.engine.exec.fold.SliceFolder.Slice;
import dev.runfold.engine.exec.fold.TagValues;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.BudgetExceededException;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Works through a shard's time in slices of buckets, as wide as its share of memory allows and down to one bucket.
 * Each slice's state is reused for the next, so memory does not grow with the time range. A bucket that does not fit
 * either is folded in pieces, a full table each. They are passed on as they are if the merge allows that, and else
 * merged here by a {@link PartitionedGrouping}, as distinct sets always are.
 */
final class FoldProducer implements FrameProducer {
    private static final int DENSE_BUCKETS = 1024;
    private static final int SPARSE_BUCKETS = 1 << 30;
    /** More cells than this fall out of the processor's caches, and gain nothing. */
    private static final long MAX_CELLS = 1 << 17;

    /** A slice with this much work ends with its part. That cuts no block, and its rows go out sooner. */
    private static final long SLICE_POINTS = 1 << 19;

    private static final int SPARSE_BELOW = 32;
    private static final int DENSE_ABOVE = 8;
    /** With more cells than this for each row, going through the empty ones costs more than hashing the rows. */
    private static final int SPARSE_CELLS_PER_ROW = 3;

    private static final int DENSE_CELLS_PER_ROW = 2;

    /** What a collected value is thought to take, with the room that its list has to grow. */
    private static final int BYTES_PER_VALUE = 24;

    private final ScanPlan plan;
    private final Fold fold;
    private final MemoryShare share;
    private final QueryContext context;
    private final Runnable checkpoint;
    private final @Nullable Buckets buckets;
    private final boolean passesPiecesOn;
    private final TagValues tagValues;
    private final long maxBytes;
    private final long targetCells;
    private final int frameRows;
    private final NavigableSet<Long> partEdges;
    /** The counters' last points outlive the folder, so they have an account of their own. */
    private final @Nullable Account stepMemory;

    private final List<SeriesSteps> steps;
    private Set<Expr> seriesTargets;
    private @Nullable SliceFolder folder;
    private @Nullable Slice slice;
    /** Whether the table holds a piece of the slice, and whether more of the slice is still to be folded. */
    private boolean inPieces;

    private boolean unfinished;
    private @Nullable PartitionedGrouping pieces;
    /** The times that are still to be folded. */
    private TimeRange rest;

    private long wantedRows;

    /** Where only the first rows are wanted, slices start narrow. */
    private double widest;

    /** The buckets whose collected values are expected to fill the share. */
    private double widestForValues = Double.POSITIVE_INFINITY;

    private long width;
    private boolean dense = true;
    private long filledCells;
    private boolean overshot;

    FoldProducer(
            ScanPlan plan,
            Fold fold,
            Set<Expr> seriesTargets,
            MemoryShare share,
            boolean keysMayRepeat,
            QueryContext context,
            Runnable checkpoint) {
        this.plan = plan;
        this.fold = fold;
        this.seriesTargets = seriesTargets;
        this.share = share;
        passesPiecesOn = (keysMayRepeat || fold.collectsValues())
                && fold.distinctTargets().isEmpty();
        this.context = context;
        this.checkpoint = checkpoint;
        buckets = fold.buckets();
        stepMemory = fold.takesSteps() ? context.budget().account(SliceFolder.CONSUMER) : null;
        steps = stepMemory == null ? List.of() : SeriesSteps.of(fold, stepMemory);
        int columns = fold.partialTypes().size();
        maxBytes = share.bytes();
        tagValues = new TagValues(plan, context.budget(), maxBytes / 4);
        targetCells = Math.max(1, Math.min(MAX_CELLS, maxBytes / 2 / Long.BYTES / columns));
        frameRows = share.frameRows(columns);
        rest = plan.isEmpty() ? TimeRange.NONE : plan.range();
        partEdges = buckets == null || plan.parts().size() < 2
                ? Collections.emptyNavigableSet()
                : plan.partEdges(SLICE_POINTS, fold.order().descending());
        // A group of collected values may take several rows of a partial, so counting rows cannot end the fold.
        wantedRows = fold.collectsValues() ? Long.MAX_VALUE : fold.order().rows();
        double groups = guessGroups();
        widest = Math.ceil((double) fold.order().rows() / groups);
        if (buckets != null && !rest.isEmpty() && fold.collectsValues()) {
            double span = (double) buckets.ordinal(rest.last()) - (double) buckets.ordinal(rest.first()) + 1;
            fitValues(span, (double) plan.estimatedPoints() * BYTES_PER_VALUE);
        }
        setWidth((double) targetCells / groups);
    }

    @Override
    public boolean produce(Frame frame) {
        while (true) {
            if (pieces != null && nextMergedPieces(pieces, frame)) {
                return true;
            }
            if (folder != null && slice != null) {
                if (folder.nextFrame(frame.rows(), frame.groups(), frameRows, share.frameBytes())) {
                    filledCells += frame.rows().rows();
                    if (inPieces) {
                        frame.groups().markRepeating();
                    }
                    return true;
                }
                if (unfinished) {
                    foldNextPiece(folder);
                    continue;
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
        if (pieces != null) {
            pieces.close();
        }
        if (stepMemory != null) {
            stepMemory.close();
        }
        closeFolder();
    }

    private void closeFolder() {
        if (folder != null) {
            folder.close();
        }
        folder = null;
        slice = null;
    }

    private void foldSlice() {
        Slice attempt = nextSlice();
        try {
            if (folder == null) {
                folder = new SliceFolder(
                        plan,
                        fold,
                        seriesTargets,
                        steps,
                        maxBytes,
                        tagValues,
                        context.budget(),
                        Kernels.create(context.tuning().simd()),
                        checkpoint);
            }
            steps.forEach(counter -> counter.begin(!attempt.times().equals(rest)));
            folder.begin(attempt);
            unfinished = !folder.fold(context.profile());
            inPieces = unfinished;
            if (!unfinished || (attempt.buckets() == 1 && seriesTargets.isEmpty())) {
                slice = attempt;
                filledCells = 0;
                if (unfinished && !(passesPiecesOn && mayWaitForMerge(folder))) {
                    partitionPieces(folder, attempt);
                }
                return;
            }
        } catch (BudgetExceededException e) {
            if (attempt.buckets() == 1) {
                throw context.exhausted(e, buckets == null ? null : buckets.start(attempt.firstOrdinal()));
            }
        }
        closeFolder();
        if (attempt.buckets() == 1) {
            // Distinct counts now need sets of values, since one series may lie in two pieces.
            seriesTargets = Set.of();
        }
        overshot = true;
        setWidth(attempt.buckets() / 4.0);
    }

    /** Whether the shard is small enough to keep its table and scan while the merge takes each piece. */
    private boolean mayWaitForMerge(SliceFolder folding) {
        return folding.tableBytes() + folding.scanBytes() <= 2 * share.bytes();
    }

    private void foldNextPiece(SliceFolder folding) {
        folding.emptyTable();
        // Pieces may share groups, so only the rows of one piece count towards the limit.
        filledCells = 0;
        unfinished = !folding.fold(context.profile());
    }

    /** Moves the full table and all later pieces of a bucket to partitions. */
    private void partitionPieces(SliceFolder folding, Slice bucket) {
        PartitionedGrouping partitions = new PartitionedGrouping(
                new GroupPartitions.Shape(
                        fold.partialTypes(),
                        fold.rowCountColumn(),
                        folding.specs(),
                        SliceFolder.CONSUMER,
                        Counter.SPILLED_GROUP_BYTES),
                share,
                false,
                context,
                checkpoint);
        pieces = partitions;
        while (true) {
            partitions.takeMembers(folding.states(), folding::writeKeys);
            partitions.addCells(folding.states(), 0, folding::writeKeys);
            if (!unfinished) {
                break;
            }
            foldNextPiece(folding);
        }
        planNextSlice(folding, bucket);
        closeFolder();
    }

    private boolean nextMergedPieces(PartitionedGrouping partitions, Frame frame) {
        Batch rows = partitions.next(null, fold.partialTypes());
        frame.rows().clear();
        if (rows == null) {
            partitions.close();
            pieces = null;
            rest = wantedRows > 0 ? rest : TimeRange.NONE;
            return false;
        }
        wantedRows -= rows.rows();
        frame.groups().forget();
        frame.rows().append(rows, 0, rows.rows());
        return true;
    }

    private Slice nextSlice() {
        if (buckets == null) {
            return new Slice(plan.range(), 0, 1, true, Long.MAX_VALUE, share.spillBytes());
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
                ? new Slice(times, first, 1, true, Long.MAX_VALUE, share.spillBytes())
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
        steps.forEach(SeriesSteps::commit);
        widest *= 4;
        long groups = Math.max(1, folded.groupCount());
        long possibleCells = groups * done.buckets();
        dense = filledCells * (done.dense() ? SPARSE_BELOW : DENSE_ABOVE) >= possibleCells
                && folded.rows() * (done.dense() ? SPARSE_CELLS_PER_ROW : DENSE_CELLS_PER_ROW) >= possibleCells;
        double wanted = dense
                ? (double) targetCells / groups
                : done.buckets() * Math.min(16, targetCells / (filledCells + 1.0));
        if (overshot) {
            // Where series come and go, a wider slice has more groups too, so its cells grow with the square.
            wanted = Math.min(wanted, Math.sqrt(wanted * done.buckets()));
        }
        fitValues(done.buckets(), (double) folded.states().collectedBytes());
        long held = folded.tableBytes();
        setWidth(inPieces ? 1 : held > maxBytes * 3 / 4 ? Math.min(wanted, done.buckets()) : wanted);
        if (held > maxBytes) {
            closeFolder();
        }
    }

    private void setWidth(double wanted) {
        width = (long) Math.max(
                1, Math.min(Doubles.min(wanted, widest, widestForValues), dense ? DENSE_BUCKETS : SPARSE_BUCKETS));
    }

    /** The array of collected values grows by half, and the next slice may be fuller, so they are to fill a third of the share. */
    private void fitValues(double bucketCount, double bytes) {
        widestForValues = bytes == 0 ? Double.POSITIVE_INFINITY : bucketCount * ((double) maxBytes / 3) / bytes;
    }

    /** A bound where the keys are series tags; for others, one group for each series is a fair guess. */
    private double guessGroups() {
        double combinations = 1;
        for (Expr key : fold.keys()) {
            int tag = plan.seriesTag(key);
            combinations *= tag < 0 ? Double.POSITIVE_INFINITY : plan.index().valueCount(tag);
        }
        return Math.max(1, Math.min(plan.seriesCount(), combinations));
    }
}
