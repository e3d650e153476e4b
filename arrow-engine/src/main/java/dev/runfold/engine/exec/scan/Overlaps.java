package dev.runfold.engine.exec.scan;

import com.google.common.primitives.Ints;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.SeriesCursor;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.util.ArrayList;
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
        List<List<Integer>> found = new ArrayList<>();
        List<Integer> byStart = new ArrayList<>();
        for (int part = 0; part < parts.size(); part++) {
            found.add(new ArrayList<>());
            byStart.add(part);
        }
        byStart.sort(Comparator.comparingLong(part -> parts.get(part).times().first()));
        for (int i = 0; i < byStart.size(); i++) {
            int part = byStart.get(i);
            for (int other : byStart.subList(i + 1, byStart.size())) {
                if (!parts.get(other).times().overlaps(parts.get(part).times())) {
                    break;
                }
                found.get(part).add(other);
                found.get(other).add(part);
            }
        }
        neighbours = found.stream().map(Ints::toArray).toArray(int[][]::new);
    }

    /** Whether, going by headers, any other block could hold a winning version of one of this block's points. */
    boolean findRivals(SeriesCursor cursor, int part, int block) {
        rivalCount = 0;
        Blocks own = cursor.blocks(part);
        for (int other : neighbours[part]) {
            Blocks blocks = cursor.blocks(other);
            for (int rival = cursor.firstBlockFrom(other, own.firstTime(block));
                    rival < cursor.endBlock(other) && blocks.firstTime(rival) <= own.lastTime(block);
                    rival++) {
                if (wins(
                        versions(blocks).max(rival), other > part, versions(own).min(block))) {
                    rivals = account.grow(rivals, rivalCount + 2L);
                    rivals[rivalCount++] = other;
                    rivals[rivalCount++] = rival;
                }
            }
        }
        return rivalCount > 0;
    }

    /** Lists the rows, of those with these times and versions, that no rival supersedes, and counts them. */
    int survivors(SeriesCursor cursor, int part, Vec times, Vec versions, int[] rows) {
        int count = times.size();
        long[] own = times.words();
        superseded = account.grow(superseded, count);
        Arrays.fill(superseded, 0, count, false);
        for (int i = 0; i < rivalCount; i += 2) {
            Blocks blocks = cursor.blocks(rivals[i]);
            int rival = rivals[i + 1];
            // It overlaps the block, but perhaps not the rows that the time range leaves of it.
            if (blocks.lastTime(rival) < own[0] || blocks.firstTime(rival) > own[count - 1]) {
                continue;
            }
            int found = reader.open(blocks, rival, own[0], own[count - 1]);
            reader.read(Measure.TIME, rivalTimes);
            reader.read(Measure.VERSION, rivalVersions);
            for (int at = 0, row = 0; at < found; at++) {
                long time = rivalTimes.word(at);
                while (own[row] < time) {
                    row++;
                }
                superseded[row] |=
                        own[row] == time && wins(rivalVersions.word(at), rivals[i] > part, versions.word(row));
            }
        }
        int kept = 0;
        for (int row = 0; row < count; row++) {
            rows[kept] = row;
            kept += superseded[row] ? 0 : 1;
        }
        return kept;
    }

    private static boolean wins(long version, boolean writtenLater, long otherVersion) {
        return writtenLater ? version >= otherVersion : version > otherVersion;
    }

    private static ColumnHeaders versions(Blocks blocks) {
        return Objects.requireNonNull(blocks.column(Measure.VERSION));
    }
}
