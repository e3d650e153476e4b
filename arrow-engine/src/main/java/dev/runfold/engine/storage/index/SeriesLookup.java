package dev.runfold.engine.storage.index;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The ids of a write's series, and a segment of those that are new. Finding them reads files but needs no lock and changes
 * nothing, so it comes before the write is logged; {@link SeriesIndex#add} then cannot fail.
 */
public final class SeriesLookup implements AutoCloseable {
    /** From this many rows on, it pays to choose the order in which the segments are searched. */
    private static final int MANY_ROWS = 64;

    private static final SeriesView NO_SERIES = new SeriesView(List.of());
    private static final int[] NONE = {};

    private final SeriesIndex.Version version;
    private final SeriesView known;
    private int[] nextCodes;
    private int nextId;
    private int[] ids = NONE;

    /** The rows that no segment has, or only as a dead series. */
    private int[] missing = NONE;

    /** For each segment, a tag for which it has none of the missing rows' values, or -1. */
    private int[] lackedTags = NONE;

    private @Nullable Segment added;

    SeriesLookup(SeriesIndex.Version version, SeriesView known, int nextId, int[] nextCodes) {
        this.version = version;
        this.known = known;
        this.nextId = nextId;
        this.nextCodes = nextCodes;
    }

    /** A look-up that has found these ids. */
    SeriesLookup(SeriesIndex.Version version, int[] ids) {
        this(version, NO_SERIES, 0, NONE);
        this.ids = ids;
    }

    /** Looks up distinct rows of series tags. Tags that they lack at the end are null. To be called once. */
    public void run(Batch rows) {
        int tags = rows.columns().length;
        for (SegmentReader segment : known.readers()) {
            tags = Math.max(tags, segment.tagCount());
        }
        nextCodes = Arrays.copyOf(nextCodes, Math.max(tags, nextCodes.length));
        if (tags == rows.columns().length) {
            find(rows);
            return;
        }
        try (Account account = Account.unlimited()) {
            ColumnVector nulls = new ColumnVector(DataType.STRING, account);
            nulls.repeatNull(rows.rows());
            ColumnVector[] padded = Arrays.copyOf(rows.columns(), tags);
            Arrays.fill(padded, rows.columns().length, tags, nulls);
            find(new Batch(padded, rows.rows()));
        }
    }

    private void find(Batch rows) {
        SeriesKeys keys = new SeriesKeys(rows);
        ids = new int[rows.rows()];
        Arrays.fill(ids, -1);
        missing = new int[ids.length];
        Arrays.setAll(missing, row -> row);

        int count = ids.length;
        int segments = known.readers().length;
        lackedTags = new int[segments];
        BitSet searched = new BitSet();
        // Series that came together lie together, so the segment of the first missing row goes first.
        while (count >= MANY_ROWS) {
            int nth = segmentOf(keys, missing[0], searched);
            if (nth == segments) {
                break;
            }
            searched.set(nth);
            count = search(nth, keys, count);
        }
        for (int nth = searched.nextClearBit(0); nth < segments && count > 0; nth = searched.nextClearBit(nth + 1)) {
            count = search(nth, keys, count);
        }
        missing = Arrays.copyOf(missing, count);
        if (count > 0) {
            writeMissing(keys);
        }
    }

    /** Releases the segments, and keeps what was found. */
    @Override
    public void close() {
        known.close();
    }

    /** The id of each row. Those of new series hold only once they are added. */
    public int[] ids() {
        return ids;
    }

    /** Whether a row is a series that had no point when it was looked up. */
    public boolean isNew(int row) {
        return Arrays.binarySearch(missing, row) >= 0;
    }

    SeriesIndex.Version version() {
        return version;
    }

    @Nullable
    Segment added() {
        return added;
    }

    int nextId() {
        return nextId;
    }

    int[] nextCodes() {
        return nextCodes;
    }

    /** The first segment not yet searched that has a row's series, or the number of segments. */
    private int segmentOf(SeriesKeys keys, int row, BitSet searched) {
        int nth = searched.nextClearBit(0);
        while (nth < known.readers().length && known.readers()[nth].find(keys, row) < 0) {
            nth = searched.nextClearBit(nth + 1);
        }
        return nth;
    }

    /** Looks for the first {@code count} missing rows in one segment, and returns how many are left. */
    private int search(int nth, SeriesKeys keys, int count) {
        SegmentReader segment = known.readers()[nth];
        RoaringBitmap dead = known.segment(nth).dead();
        boolean anyDead = !dead.isEmpty();
        int size = segment.ids().size();
        int left = 0;
        int lacked = 0;
        // Series mostly recur in one order, which spares the hashing.
        boolean inStep = false;
        for (int i = 0, guess = 0; i < count; i++) {
            int row = missing[i];
            int place = guess;
            if (!inStep || guess == size || !segment.matches(guess, keys, row)) {
                place = segment.find(keys, row);
            }
            inStep = place == guess;
            if (place >= 0) {
                ids[row] = segment.ids().get(place);
                guess = place + 1;
            }
            if (place < 0 || (anyDead && dead.contains(ids[row]))) {
                missing[left++] = row;
                lacked += place == SegmentReader.NO_VALUE ? 1 : 0;
            }
        }
        lackedTags[nth] = lacked == left ? segment.uniqueTag() : -1;
        return left;
    }

    /** A dead series is added again under its own id, so that the index is right whether or not it is then dropped. */
    private void writeMissing(SeriesKeys keys) {
        IdAllocator free = new IdAllocator(known.ids(), nextId);
        for (int row : missing) {
            ids[row] = ids[row] < 0 ? free.take() : ids[row];
        }
        nextId = free.next();
        added = SegmentWriter.toHeap(new NewSeries(known, lackedTags, keys, missing, ids, nextCodes));
    }
}
