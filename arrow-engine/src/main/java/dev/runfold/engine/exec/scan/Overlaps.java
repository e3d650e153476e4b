package dev.runfold.engine.exec.scan;

import com.google.common.primitives.Ints;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a block that other parts supersede. Each block is then scanned on its own without them, so only
 * times and versions are ever compared, and a block with no rival costs nothing.
 */
final class Overlaps {
    private final Account account;
    private final Kernels kernels;
    private final Vec rivalTimes;
    private final Vec rivalVersions;
    /** For each part, the others that share some of its times. */
    private int[][] neighbours = {};

    private Blocks[] parts = {};
    private TimeRange[] partTimes = {};

    /** For each part, the first block of the series that was last looked for in it. */
    private int[] positions = {};
    /** Pairs of part and block. */
    private int[] rivals = {};

    private int rivalCount;
    private boolean[] superseded = {};

    /** Made on first use, as most scans meet no rival. */
    private @Nullable BlockReader reader;

    Overlaps(Account account, Kernels kernels) {
        this.account = account;
        this.kernels = kernels;
        rivalTimes = new Vec(DataType.TIMESTAMP, account);
        rivalVersions = new Vec(DataType.INT, account);
    }

    void begin(List<Part> parts, Blocks[] opened) {
        this.parts = opened;
        positions = new int[opened.length];
        partTimes = new TimeRange[opened.length];
        Arrays.setAll(partTimes, part -> parts.get(part).times());
        neighbours = new int[parts.size()][0];
        Integer[] byStart = new Integer[parts.size()];
        Arrays.setAll(byStart, part -> part);
        Arrays.sort(byStart, Comparator.comparingLong(part -> partTimes[part].first()));
        for (int i = 0; i < byStart.length; i++) {

            for (int j = i + 1; j < byStart.length && partTimes[byStart[j]].overlaps(partTimes[byStart[i]]); j++) {
                neighbours[byStart[i]] = Ints.concat(neighbours[byStart[i]], new int[] {byStart[j]});
                neighbours[byStart[j]] = Ints.concat(neighbours[byStart[j]], new int[] {byStart[i]});
            }
        }
    }

    /** Finds the blocks that, going by headers, could hold a winning version of a listed block's points in the range. */
    void findRivals(BlockList list, TimeRange range) {
        rivalCount = 0;
        for (int at = 0; at < list.count(); at++) {
            int first = rivalCount;
            for (int other : neighbours[list.part(at)]) {
                if (partTimes[other].first() <= list.lastTime(at) && partTimes[other].last() >= list.firstTime(at)) {
                    findRivals(list, at, other, range);
                }
            }
            if (rivalCount > first) {
                list.setRivals(at, first, rivalCount);
                list.setCut(at);
            }
        }
    }

    private void findRivals(BlockList list, int at, int other, TimeRange range) {
        Blocks blocks = parts[other];
        int series = list.series(at);
        int known = positions[other];
        int start = blocks.seek(series, known > 0 && blocks.series(known - 1) >= series ? 0 : known);
        positions[other] = start;
        int end = blocks.seek(series + 1, start);
        long last = Math.min(range.last(), list.lastTime(at));
        for (int rival = blocks.firstEndingFrom(Math.max(range.first(), list.firstTime(at)), start, end);
                rival < end && blocks.firstTime(rival) <= last;
                rival++) {
            if (wins(
                    versions(blocks).max(rival),
                    other > list.part(at),
                    versions(list.blocks(at)).min(list.block(at)))) {
                rivals = account.grow(rivals, rivalCount + 2L);
                rivals[rivalCount++] = other;
                rivals[rivalCount++] = rival;
            }
        }
    }

    /** Lists the run's rows that no rival supersedes, and counts them. */
    int survivors(BlockRun run, int[] rows) {
        BlockList list = run.list();
        superseded = account.grow(superseded, run.rows());
        Arrays.fill(superseded, 0, run.rows(), false);
        for (int nth = 0, from = 0; nth < run.blocks(); from = run.end(nth++)) {
            int at = run.place(nth);
            for (int i = list.firstRival(at); i < list.endRival(at); i += 2) {
                supersede(run, from, run.end(nth), parts[rivals[i]], rivals[i + 1], rivals[i] > list.part(at));
            }
        }
        int kept = 0;
        for (int row = 0; row < run.rows(); row++) {
            rows[kept] = row;
            kept += superseded[row] ? 0 : 1;
        }
        return kept;
    }

    /** Marks those of the run's rows [from, to), all of one block, that lose to one rival. */
    private void supersede(BlockRun run, int from, int to, Blocks blocks, int rival, boolean writtenLater) {
        long[] times = run.times();
        // It overlaps the block, but perhaps not the rows that the time range leaves of it.
        if (blocks.lastTime(rival) < times[from] || blocks.firstTime(rival) > times[to - 1]) {
            return;
        }
        long[] versions = run.load(Measure.VERSION).words();
        if (reader == null) {
            reader = new BlockReader(account, kernels);
        }
        int found = reader.open(blocks, rival, times[from], times[to - 1]);
        reader.read(Measure.TIME, rivalTimes);
        reader.read(Measure.VERSION, rivalVersions);
        for (int at = 0, row = from; at < found; at++) {
            long time = rivalTimes.word(at);
            while (times[row] < time) {
                row++;
            }
            superseded[row] |= times[row] == time && wins(rivalVersions.word(at), writtenLater, versions[row]);
        }
    }

    private static boolean wins(long version, boolean writtenLater, long otherVersion) {
        return writtenLater ? version >= otherVersion : version > otherVersion;
    }

    private static ColumnHeaders versions(Blocks blocks) {
        return Objects.requireNonNull(blocks.column(Measure.VERSION));
    }
}
