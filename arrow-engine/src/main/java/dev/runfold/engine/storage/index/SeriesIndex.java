package dev.runfold.engine.storage.index;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The part of one measure's series index in one shard that is not in the manifest: heap segments of the series that came
 * since the last flush. Each write that adds series makes one, and those of like size are merged. Its owner locks it.
 *
 * <p>To drop series, a sweep {@link #watch watches} the writes while it finds the series that nothing holds, {@link
 * #markDead marks} those, and then merges their segments without them. A write of a marked series adds it again.
 */
public final class SeriesIndex {
    /** Writes and queries wait for a merge on the heap, so larger ones are left to the flush. */
    private static final int MAX_MERGED = 1 << 16;

    /** A segment of fewer series costs about as much to write as an empty one, so more of those are merged at once. */
    private static final int FEW_SERIES = 64;

    private static final int MIN_SMALL_MERGED = 4;

    private List<Segment> active = List.of();
    private List<Segment> frozen = List.of();
    private Version version = new Version(0, 0);
    private int nextId;
    private int[] nextCodes = {};
    private Object idLease = new Object();
    private @Nullable RoaringBitmap written;

    /** How often series were added, and marked dead. */
    record Version(long additions, long sweeps) {}

    /** The ids of series that were {@link #add added} stay theirs for as long as this is the same object. */
    public Object idLease() {
        return idLease;
    }

    /** The look-up for series whose ids were remembered under the present lease. */
    public SeriesLookup remembered(int[] ids) {
        return new SeriesLookup(version, ids);
    }

    /** All series, given the segments that the manifest lists. */
    public SeriesView view(List<Segment> stored) {
        if (active.isEmpty() && frozen.isEmpty()) {
            return new SeriesView(stored);
        }
        List<Segment> all = new ArrayList<>(stored);
        all.addAll(frozen);
        all.addAll(active);
        return new SeriesView(all);
    }

    /** A look-up that is still to be {@link SeriesLookup#run run}. */
    public SeriesLookup newLookup(List<Segment> stored) {
        return new SeriesLookup(version, view(stored), nextId, nextCodes.clone());
    }

    /** Whether a look-up would give the same if it ran now. */
    public boolean isCurrent(SeriesLookup lookup) {
        return lookup.added() == null
                ? lookup.version().sweeps() == version.sweeps()
                : lookup.version().equals(version);
    }

    /** Adds the new series of a look-up that is current, and notes that all its series get points. */
    public void add(SeriesLookup lookup) {
        Segment added = lookup.added();
        if (added != null) {
            active = withMerged(active, added);
            version = new Version(version.additions() + 1, version.sweeps());
            nextId = lookup.nextId();
            nextCodes = lookup.nextCodes();
        }
        if (written != null) {
            written.add(lookup.ids());
        }
    }

    /** The segments that no flush has taken yet. */
    public List<Segment> active() {
        return active;
    }

    /** The segments that a flush is writing. */
    public List<Segment> frozen() {
        return frozen;
    }

    /** Hands the active segments to a flush, once the last one has ended. */
    public void freeze() {
        frozen = active;
        active = List.of();
    }

    /** Forgets the frozen segments, in the step that lists their stored form. */
    public void flushed() {
        frozen = List.of();
    }

    /** Starts to note which series are written. */
    public void watch() {
        written = new RoaringBitmap();
    }

    public void stopWatching() {
        written = null;
    }

    /** Marks the series of stored segments that nothing held when the watch began, but for those written since. */
    public void markDead(Map<Segment, RoaringBitmap> unheld) {
        RoaringBitmap revived = Objects.requireNonNull(written);
        unheld.forEach((segment, ids) -> segment.markDead(RoaringBitmap.andNot(ids, revived)));
        version = new Version(version.additions(), version.sweeps() + 1);
        nextId = 0;
        nextCodes = new int[nextCodes.length];
        idLease = new Object();
    }

    /** Taking in older segments of like size keeps their number logarithmic. */
    private static List<Segment> withMerged(List<Segment> older, Segment added) {
        int kept = older.size();
        int series = added.seriesCount();
        for (; kept > 0; kept--) {
            int more = older.get(kept - 1).seriesCount();
            if (more > 2 * series || series + more > MAX_MERGED) {
                break;
            }
            series += more;
        }
        List<Segment> all = new ArrayList<>(older);
        all.add(added);
        List<Segment> merged = all.subList(kept, all.size());
        if (merged.size() >= (series < FEW_SERIES ? MIN_SMALL_MERGED : 2)) {
            Segment union = SegmentWriter.toHeap(new SegmentMerge(merged, () -> {}));
            merged.clear();
            all.add(union);
        }
        return all;
    }
}
