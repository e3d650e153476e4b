package dev.runfold.engine.exec.scan;

import com.google.common.primitives.Ints;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.SeriesCursor;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/**
 * Finds the rows of a block that other parts supersede. Each block is then scanned on its own without them, so only
 * times and versions are ever compared, and a block with no rival costs nothing.
 */
final class Overlaps {
    private final Account account;
    private final BlockReader reader;
    private final Vec rivalTimes;
    private final Vec rivalVersions;
    /** For each part, the others that share some of its times. */
    private int[][] neighbours = {};
    /** Pairs of part and block. */
    private int[] rivals = {};

    private int rivalCount;
    private boolean[] superseded = {};

    Overlaps(Account account, Kernels kernels) {
        this.account = account;
        reader = new BlockReader(account, kernels);
        rivalTimes = new Vec(DataType.TIMESTAMP, account);
        rivalVersions = new Vec(DataType.INT, account);
    }

    void begin(List<Part> parts) {
        neighbours = new int[parts.size()][0];
        Integer[] byStart = new Integer[parts.size()];
        Arrays.setAll(byStart, part -> part);
        Arrays.sort(
                byStart,
                Comparator.comparingLong(part -> parts.get(part).times().first()));
        for (int i = 0; i < byStart.length; i++) {
            TimeRange times = parts.get(byStart[i]).times();
            for (int j = i + 1;
                    j < byStart.length && parts.get(byStart[j]).times().overlaps(times);
                    j++) {
                neighbours[byStart[i]] = Ints.concat(neighbours[byStart[i]], new int[] {byStart[j]});
                neighbours[byStart[j]] = Ints.concat(neighbours[byStart[j]], new int[] {byStart[i]});
            }
        }
    }

    /** Forgets the rivals of the last list. */
    void clear() {
        rivalCount = 0;
    }

    /** Whether, going by headers, any other block could hold a winning version of one of a listed block's points. */
    boolean findRivals(SeriesCursor cursor, BlockList list, int at) {
        int first = rivalCount;
        int part = list.part(at);
        for (int other : neighbours[part]) {
            Blocks blocks = cursor.blocks(other);
            for (int rival = cursor.firstBlockFrom(other, list.firstTime(at));
                    rival < cursor.endBlock(other) && blocks.firstTime(rival) <= list.lastTime(at);
                    rival++) {
                if (wins(
                        versions(blocks).max(rival),
                        other > part,
                        versions(list.blocks(at)).min(list.block(at)))) {
                    rivals = account.grow(rivals, rivalCount + 2L);
                    rivals[rivalCount++] = other;
                    rivals[rivalCount++] = rival;
                }
            }
        }
        list.setRivals(at, first, rivalCount);
        return rivalCount > first;
    }

    /** Lists the run's rows that no rival supersedes, and counts them. */
    int survivors(SeriesCursor cursor, BlockRun run, int[] rows) {
        BlockList list = run.list();
        superseded = account.grow(superseded, run.rows());
        Arrays.fill(superseded, 0, run.rows(), false);
        for (int nth = 0, from = 0; nth < run.blocks(); from = run.end(nth++)) {
            int at = run.place(nth);
            for (int i = list.firstRival(at); i < list.endRival(at); i += 2) {
                supersede(run, from, run.end(nth), cursor.blocks(rivals[i]), rivals[i + 1], rivals[i] > list.part(at));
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
