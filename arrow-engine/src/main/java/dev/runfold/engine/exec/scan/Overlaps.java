package dev.runfold.engine.exec.scan;

import com.google.common.primitives.ImmutableIntArray;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Selection;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.PartColumn;
import dev.runfold.engine.storage.part.RowMask;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a block that other parts supersede, or that are deleted. Each block is then scanned on its own without them, so only
 * times and versions are ever compared, and a block with no rival costs nothing.
 */
final class Overlaps {
    /** Where a rival has a point for one row in so many, stepping through the rows beats searching them. */
    private static final int DENSE_RIVAL = 8;

    /** In place of a rival's part: the block's superseded rows are known. */
    private static final int KNOWN = -1;

    private final List<Part> snapshotParts;
    private final Account account;
    private final Kernels kernels;
    private final ColumnVector rivalTimes;
    private final ColumnVector rivalVersions;
    /** For each part, the others that may have its points. Where all versions are 0, only later ones can win. */
    private int[][] neighbours = {};

    private List<Part> scanned = List.of();
    /** By part, what is known of its superseded rows; looked up at its first rival. */
    private @Nullable SupersededRows[] known = {};

    private Blocks[] parts = {};
    private @Nullable RowMask[] masks = {};
    private TimeRange[] partTimes = {};

    /** For each part, the first block of the series that was last looked for in it. */
    private int[] positions = {};
    /** Pairs of part and block. */
    private int[] rivals = {};

    private int rivalCount;
    /** A bit for each row of the run. */
    private long[] superseded = {};

    /** For each point of a rival, the row that can have its time. */
    private int[] places = {};

    /** Made on first use, as most scans meet no rival. */
    private @Nullable BlockReader reader;

    Overlaps(List<Part> snapshotParts, Account account, Kernels kernels) {
        this.snapshotParts = snapshotParts;
        this.account = account;
        this.kernels = kernels;
        rivalTimes = new ColumnVector(DataType.TIMESTAMP, account);
        rivalVersions = new ColumnVector(DataType.INT, account);
    }

    void begin(List<Part> parts, Blocks[] opened, @Nullable RowMask[] masks) {
        scanned = parts;
        known = new SupersededRows[opened.length];
        this.parts = opened;
        this.masks = masks;
        positions = new int[opened.length];
        partTimes = new TimeRange[opened.length];
        Arrays.setAll(partTimes, part -> parts.get(part).times());
        ImmutableIntArray.Builder[] found = new ImmutableIntArray.Builder[opened.length];
        Arrays.setAll(found, part -> ImmutableIntArray.builder(0));
        Integer[] byStart = new Integer[parts.size()];
        Arrays.setAll(byStart, part -> part);
        Arrays.sort(byStart, Comparator.comparingLong(part -> partTimes[part].first()));
        for (int i = 0; i < byStart.length; i++) {
            for (int j = i + 1; j < byStart.length && partTimes[byStart[j]].overlaps(partTimes[byStart[i]]); j++) {
                if (parts.get(byStart[i]).mayShareAPoint(parts.get(byStart[j]))) {
                    int earlier = Math.min(byStart[i], byStart[j]);
                    int later = Math.max(byStart[i], byStart[j]);
                    found[earlier].add(later);
                    if (!versions(opened[earlier]).isWithin(1)
                            || !versions(opened[later]).isWithin(1)) {
                        found[later].add(earlier);
                    }
                }
            }
        }
        neighbours = new int[opened.length][];
        Arrays.setAll(neighbours, part -> found[part].build().toArray());
    }

    /** Finds the blocks that, going by headers, could hold a winning version of a listed block's points in the range. */
    void findRivals(BlockList list, TimeRange range) {
        rivalCount = 0;
        for (int at = 0; at < list.count(); at++) {
            int first = rivalCount;
            int part = list.part(at);
            if (knownBits(list, at) == null) {
                for (int other : neighbours[part]) {
                    if (partTimes[other].first() <= list.lastTime(at)
                            && partTimes[other].last() >= list.firstTime(at)) {
                        findRivals(list, at, other, range);
                    }
                }
                if (rivalCount > first && known[part] == null) {
                    known[part] = SupersededRows.of(scanned.get(part), snapshotParts);
                }
            }
            if (knownBits(list, at) != null) {
                // Even with no superseded row the header is not used, or a float sum could round differently.
                rivalCount = first;
                addRival(KNOWN, 0);
            }
            if (rivalCount > first) {
                list.setRivals(at, first, rivalCount);
                list.setCut(at);
            }
        }
    }

    private void findRivals(BlockList list, int at, int other, TimeRange range) {
        Blocks blocks = parts[other];
        RowMask mask = masks[other];
        int series = list.series(at);
        int known = positions[other];
        int start = blocks.seek(series, known > 0 && blocks.series(known - 1) >= series ? 0 : known);
        positions[other] = start;
        int end = blocks.seek(series + 1, start);
        long last = Math.min(range.last(), list.lastTime(at));
        for (int rival = blocks.firstEndingFrom(Math.max(range.first(), list.firstTime(at)), start, end);
                rival < end && blocks.firstTime(rival) <= last;
                rival++) {
            if ((mask == null || !mask.hasAll(rival))
                    && wins(
                            versions(blocks).max(rival),
                            other > list.part(at),
                            versions(list.blocks(at)).min(list.block(at)))) {
                addRival(other, rival);
            }
        }
    }

    private void addRival(int part, int block) {
        rivals = account.grow(rivals, rivalCount + 2L);
        rivals[rivalCount++] = part;
        rivals[rivalCount++] = block;
    }

    private long @Nullable [] knownBits(BlockList list, int at) {
        SupersededRows rows = known[list.part(at)];
        return rows == null ? null : rows.get(list.block(at));
    }

    /** Drops the superseded and deleted ones from all the rows of a run. */
    void keepLive(BlockRun run, Selection live) {
        BlockList list = run.list();
        int words = run.rows() / Long.SIZE + 1;
        superseded = account.grow(superseded, words);
        Arrays.fill(superseded, 0, words, 0);
        for (int nth = 0, from = 0; nth < run.blocks(); from = run.end(nth++)) {
            int at = run.place(nth);
            int rows = run.end(nth) - from;
            int firstRival = list.firstRival(at);
            boolean hasRivals = firstRival < list.endRival(at);
            if (hasRivals && rivals[firstRival] == KNOWN) {
                long[] bits = Objects.requireNonNull(knownBits(list, at));
                RowMask.copyBits(word -> bits[word], run.rowInBlock(nth, from), superseded, from, rows);
                continue;
            }
            for (int i = firstRival; i < list.endRival(at); i += 2) {
                supersede(run, nth, rivals[i], rivals[i + 1], rivals[i] > list.part(at));
            }
            RowMask mask = list.mask(at);
            if (mask != null) {
                mask.addTo(superseded, from, list.block(at), run.rowInBlock(nth, from), rows);
            }
            // Only a block that is wholly in the range has met all its rivals.
            SupersededRows found = hasRivals ? known[list.part(at)] : null;
            if (found != null && rows == list.rows(at)) {
                found.put(list.block(at), superseded, from, rows);
            }
        }
        for (int word = 0; word < words; word++) {
            live.keep(word * Long.SIZE, ~superseded[word]);
        }
    }

    /** Marks the rows of one of the run's blocks that lose to one rival. */
    private void supersede(BlockRun run, int nth, int part, int rival, boolean writtenLater) {
        Blocks blocks = parts[part];
        LongArray times = run.times();
        int from = nth == 0 ? 0 : run.end(nth - 1);
        int to = run.end(nth);
        // The rival overlaps the block, but perhaps not the block's rows in the range of time.
        if (blocks.lastTime(rival) < times.get(from) || blocks.firstTime(rival) > times.get(to - 1)) {
            return;
        }
        if (reader == null) {
            reader = new BlockReader(account, kernels);
        }
        int found = reader.open(blocks, rival, times.get(from), times.get(to - 1));
        reader.read(Measure.TIME, rivalTimes);
        int place = run.place(nth);
        long highest = versions(run.list().blocks(place)).max(run.list().block(place));
        LongArray versions = null;
        if (!wins(versions(blocks).min(rival), writtenLater, highest)) {
            versions = run.load(Measure.VERSION).words();
            reader.read(Measure.VERSION, rivalVersions);
        }
        LongArray wanted = rivalTimes.words();
        places = account.grow(places, found);
        if (found * DENSE_RIVAL > to - from) {
            step(wanted, found, times, from);
        } else {
            search(wanted, found, times, from, to);
        }
        RowMask mask = masks[part];
        int before = reader.rowsBefore();
        for (int at = 0; at < found; at++) {
            int row = places[at];
            if (times.get(row) == wanted.get(at)
                    && (mask == null || !mask.has(rival, before + at))
                    && (versions == null || wins(rivalVersions.word(at), writtenLater, versions.get(row)))) {
                superseded[row >>> 6] |= 1L << row;
            }
        }
    }

    /** Sets {@link #places} to the first row at or after each wanted time. Those ascend, and none is past the rows. */
    private void step(LongArray wanted, int count, LongArray times, int from) {
        for (int at = 0, row = from; at < count; at++) {
            while (times.get(row) < wanted.get(at)) {
                row++;
            }
            places[at] = row;
        }
    }

    /** As {@link #step}, by binary searches that advance together, so that their loads overlap. */
    private void search(LongArray wanted, int count, LongArray times, int from, int to) {
        int[] lows = places;
        Arrays.fill(lows, 0, count, from);
        for (int size = to - from; size > 1; size -= size >>> 1) {
            int half = size >>> 1;
            for (int at = 0; at < count; at++) {
                int low = lows[at];
                lows[at] = times.get(low + half) <= wanted.get(at) ? low + half : low;
            }
        }
    }

    private static boolean wins(long version, boolean writtenLater, long otherVersion) {
        return writtenLater ? version >= otherVersion : version > otherVersion;
    }

    private static PartColumn versions(Blocks blocks) {
        return Objects.requireNonNull(blocks.column(Measure.VERSION));
    }
}
