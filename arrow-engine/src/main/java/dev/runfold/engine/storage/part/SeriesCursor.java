package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.TimeRange;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * Walks several parts together, one series at a time, and finds each part's blocks of that series within a time range.
 * A part is known by its place in the list.
 */
public final class SeriesCursor {

    private final Blocks[] parts;
    private final @Nullable RowMask[] masks;
    /** For each part, whether some of it lies outside the range. */
    private final boolean[] cutByRange;

    private final PeekableIntIterator wanted;
    /** If the wanted series have no gap, these are their bounds; else both are 0. */
    private final int firstWanted;

    private final int endOfWanted;
    private final TimeRange range;
    /** A binary min-heap of the parts that have blocks left: the next series in the high half, the part in the low. */
    private final long[] heap;

    private int heapSize;
    private final int[] position;
    private final int[] from;
    private final int[] to;
    private final int[] present;
    private int presentCount;
    private int series;
    private long timeAfter = Long.MAX_VALUE;
    private long timeBefore = Long.MIN_VALUE;

    public SeriesCursor(List<Part> parts, RoaringBitmap wanted, TimeRange range) {
        this.parts = new Blocks[parts.size()];
        masks = new RowMask[parts.size()];
        this.wanted = wanted.getIntIterator();
        boolean gapless = !wanted.isEmpty() && wanted.last() - wanted.first() + 1 == wanted.getCardinality();
        firstWanted = gapless ? wanted.first() : 0;
        endOfWanted = gapless ? wanted.last() + 1 : 0;
        this.range = range;
        heapSize = parts.size();
        heap = new long[heapSize];
        position = new int[heapSize];
        from = new int[heapSize];
        to = new int[heapSize];
        present = new int[heapSize];
        cutByRange = new boolean[heapSize];
        for (int part = 0; part < heapSize; part++) {
            TimeRange times = parts.get(part).times();
            cutByRange[part] = times.first() < range.first() || times.last() > range.last();
            this.parts[part] = parts.get(part).blocks();
            masks[part] = parts.get(part).mask();
            heap[part] = ((long) this.parts[part].series(0) << 32) | part;
        }
        Arrays.sort(heap);
    }

    /** Moves to the next wanted series that has a block in the range. */
    public boolean next() {
        forgetBlocks();
        while (heapSize > 0 && (presentCount == 0 || heap[0] >>> 32 == series)) {
            series = (int) (heap[0] >>> 32);
            int part = (int) heap[0];
            wanted.advanceIfNeeded(series);
            if (!wanted.hasNext()) {
                return false;
            }
            int next = wanted.peekNext();
            int start = position[part];
            position[part] = parts[part].seek(next == series ? series + 1 : next, start + 1);
            if (next == series) {
                findBlocks(part, start, position[part]);
            }
            advance(part);
        }
        return presentCount > 0;
    }

    /**
     * Moves over many series at once, if the next blocks all lie in one part and in the range and are wanted. They are
     * then that part's blocks, and {@link #series()} means nothing.
     */
    public boolean nextMany() {
        if (heapSize == 0 || heap[0] >>> 32 < firstWanted) {
            return false;
        }
        long endSeries = endOfWanted;
        for (int child = 1; child < Math.min(3, heapSize); child++) {
            endSeries = Math.min(endSeries, heap[child] >>> 32);
        }
        int part = (int) heap[0];
        Blocks blocks = parts[part];
        int start = position[part];
        int end = cutByRange[part] ? start : blocks.seek((int) endSeries, start);
        while (end < blocks.count()
                && blocks.series(end) < endSeries
                && !isOutside(blocks.firstTime(end), blocks.lastTime(end))) {
            end++;
        }
        if (end == start) {
            return false;
        }
        forgetBlocks();
        from[part] = start;
        to[part] = end;
        present[presentCount++] = part;
        position[part] = end;
        advance(part);
        return true;
    }

    public int series() {
        return series;
    }

    /** How many parts have blocks of this series in the range. */
    public int partCount() {
        return presentCount;
    }

    /** The {@code nth} of them, in the list's order. */
    public int part(int nth) {
        return present[nth];
    }

    public Blocks blocks(int part) {
        return parts[part];
    }

    public @Nullable RowMask mask(int part) {
        return masks[part];
    }

    public int firstBlock(int part) {
        return from[part];
    }

    /** The block after the last; equal to the first if the part has none. */
    public int endBlock(int part) {
        return to[part];
    }

    /** The part's first block of these that ends at or after {@code time}, or {@link #endBlock}. */
    public int firstBlockFrom(int part, long time) {
        return parts[part].firstEndingFrom(time, from[part], to[part]);
    }

    /** The end of the series' latest block in the range. */
    public long lastTime() {
        long last = Long.MIN_VALUE;
        for (int nth = 0; nth < presentCount; nth++) {
            last = Math.max(last, parts[present[nth]].lastTime(to[present[nth]] - 1));
        }
        return last;
    }

    /** The earliest start of a block that was passed over for lying after the range, or the largest time. */
    public long timeAfter() {
        return timeAfter;
    }

    /** The latest end of a block that was passed over for lying before the range, or the smallest time. */
    public long timeBefore() {
        return timeBefore;
    }

    private void forgetBlocks() {
        for (int i = 0; i < presentCount; i++) {
            to[present[i]] = from[present[i]];
        }
        presentCount = 0;
    }

    private void findBlocks(int part, int start, int end) {
        Blocks blocks = parts[part];
        int first = cutByRange[part] ? blocks.firstEndingFrom(range.first(), start, end) : start;
        int last = cutByRange[part] ? first : end;
        while (last < end && blocks.firstTime(last) <= range.last()) {
            last++;
        }
        if (first > start) {
            timeBefore = Math.max(timeBefore, blocks.lastTime(first - 1));
        }
        if (last < end) {
            timeAfter = Math.min(timeAfter, blocks.firstTime(last));
        }
        // Skips last blocks that are all deleted, since in index mode the last block hides the earlier ones.
        RowMask mask = masks[part];
        while (mask != null && first < last && mask.hasAll(last - 1)) {
            last--;
        }
        if (first < last) {
            from[part] = first;
            to[part] = last;
            present[presentCount++] = part;
        }
    }

    /** Among many short series most blocks miss a narrow range, and passing over them here is cheapest. */
    private void skipOutsideRange(int part) {
        Blocks blocks = parts[part];
        int block = position[part];
        while (block < blocks.count() && blocks.series(block) < endOfWanted) {
            int zone = block / Blocks.ZONE_BLOCKS * 2;
            if (block % Blocks.ZONE_BLOCKS == 0 && isOutside(blocks.zones()[zone], blocks.zones()[zone + 1])) {
                block = Math.min(blocks.count(), block + Blocks.ZONE_BLOCKS);
            } else if (isOutside(blocks.firstTime(block), blocks.lastTime(block))) {
                block++;
            } else {
                break;
            }
        }
        position[part] = block;
    }

    /** Whether the times lie to one side of the range, which is then noted. */
    private boolean isOutside(long first, long last) {
        if (first > range.last()) {
            timeAfter = Math.min(timeAfter, first);
        } else if (last < range.first()) {
            timeBefore = Math.max(timeBefore, last);
        }
        return first > range.last() || last < range.first();
    }

    /** Puts the top part back by its next series, or removes it. */
    private void advance(int part) {
        if (cutByRange[part]) {
            skipOutsideRange(part);
        }
        long entry = position[part] < parts[part].count()
                ? ((long) parts[part].series(position[part]) << 32) | part
                : heap[--heapSize];
        int at = 0;
        for (int child = 1; child < heapSize; child = 2 * at + 1) {
            if (child + 1 < heapSize && heap[child + 1] < heap[child]) {
                child++;
            }
            if (heap[child] >= entry) {
                break;
            }
            heap[at] = heap[child];
            at = child;
        }
        heap[at] = entry;
    }
}
