package dev.runfold.engine.storage.compact;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.index.Segment;
import dev.runfold.engine.storage.index.SegmentMerge;
import dev.runfold.engine.storage.index.SegmentPolicy;
import dev.runfold.engine.storage.manifest.ShardUpdate;
import dev.runfold.engine.storage.manifest.StoredSeries;
import dev.runfold.engine.storage.manifest.TableFiles;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The merges of one measure's index segments in one pass, which drop its dead series. They follow those of its parts. */
final class SeriesMerges {
    /** A sweep may read a header for every row, so it waits until one row in this many has been removed. */
    private static final int ROWS_PER_REMOVED = 256;

    /** A segment is rewritten once one series in so many is dead, or any is and it is small. */
    private static final int SERIES_PER_DEAD = 4;

    private static final int SMALL_SERIES = 1 << 14;

    /** Merging a series takes as long as merging about this many rows. */
    private static final long ROWS_PER_SERIES = 4;

    private final MergePass pass;
    private final Measure measure;
    private final Compactor.Sweeper sweeper;
    private final Runnable checkStillWanted;
    private @Nullable Queue<List<Segment>> merges;
    private long sweptRows;

    SeriesMerges(MergePass pass, Measure measure, Compactor.Sweeper sweeper, Runnable checkStillWanted) {
        this.pass = pass;
        this.measure = measure;
        this.sweeper = sweeper;
        this.checkStillWanted = checkStillWanted;
    }

    /** Makes one merge, after a sweep if that is due. Returns whether there is another. */
    boolean step(ShardUpdate update) throws IOException {
        if (pass.isSpent()) {
            return false;
        }
        if (merges == null) {
            sweepIfDue();
            merges = choose(update);
        }
        List<Segment> inputs = merges.poll();
        if (inputs != null) {
            try {
                merge(update, inputs);
            } catch (RunfoldException e) {
                pass.failed(e);
            }
        }
        // The count of removed rows is lowered last, so that a restart sweeps again if the dead series are still there.
        if (merges.isEmpty() && sweptRows > 0) {
            update.edit(
                    measure.id(), stored -> stored.withSeries(stored.series().plusRemoved(-sweptRows)));
        }
        return !merges.isEmpty();
    }

    private void sweepIfDue() {
        TableFiles table = pass.files().of(measure.id());
        long removed = table.series().removedRows();
        boolean due = pass.policy() == MergePolicy.COMPACT
                || (pass.policy() != MergePolicy.CLOSING
                        && removed > 0
                        && removed >= table.allParts().mapToLong(Part::rows).sum() / ROWS_PER_REMOVED);
        try {
            if (due && !table.series().segments().isEmpty()) {
                sweeper.markDead(measure, checkStillWanted);
                sweptRows = removed;
            }
        } catch (RunfoldException e) {
            pass.failed(e);
        }
    }

    /** Drops the segments that are all dead, and lists the merges of the others. */
    private Queue<List<Segment>> choose(ShardUpdate update) {
        StoredSeries stored = pass.files().of(measure.id()).series();
        List<Segment> live = new ArrayList<>();
        List<Segment> dead = new ArrayList<>();
        for (Segment segment : stored.segments()) {
            (segment.deadCount() == segment.seriesCount() ? dead : live).add(segment);
        }
        if (!dead.isEmpty()) {
            replace(update, dead, List.of());
        }
        int ratio = switch (pass.policy()) {
            case WRITING, CLOSING -> SegmentPolicy.TIERED;
            case IDLE -> SegmentPolicy.SETTLED;
            case COMPACT -> SegmentPolicy.FEWEST;
        };
        Queue<List<Segment>> chosen = new ArrayDeque<>(SegmentPolicy.group(live, ratio));
        chosen.removeIf(inputs -> !isWorthwhile(inputs));
        return chosen;
    }

    private boolean isWorthwhile(List<Segment> inputs) {
        if (rows(inputs) > pass.policy().maxRows()) {
            return false;
        }
        int series = inputs.get(0).seriesCount();
        int dead = inputs.get(0).deadCount();
        return inputs.size() > 1
                || dead > series / SERIES_PER_DEAD
                || (dead > 0 && (series <= SMALL_SERIES || pass.policy() == MergePolicy.COMPACT));
    }

    private void merge(ShardUpdate update, List<Segment> inputs) throws IOException {
        pass.spend(inputs.size(), rows(inputs));
        inputs.forEach(Segment::retain);
        try {
            replace(update, inputs, List.of(SegmentMerge.write(inputs, update.regions(), checkStillWanted)));
        } finally {
            inputs.forEach(Segment::release);
        }
    }

    private void replace(ShardUpdate update, List<Segment> removed, List<Segment> added) {
        update.edit(measure.id(), stored -> stored.withSeries(stored.series().replace(removed, added)));
    }

    private static long rows(List<Segment> inputs) {
        return ROWS_PER_SERIES * inputs.stream().mapToLong(Segment::seriesCount).sum();
    }
}
