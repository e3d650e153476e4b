package dev.runfold.engine.storage.memtable;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureKind;
import dev.runfold.engine.storage.codec.HeapWords;
import dev.runfold.engine.storage.part.MemoryBlocks;
import dev.runfold.engine.storage.part.RowResolver;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.SlowPath;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of some parts in memory that their kind keeps, in order of series and time. It is runs that are put in
 * order; only a series whose runs share a time, or are very many, has its rows sorted.
 */
final class RunSorter {
    /** A merge looks at every run for each piece that it takes. */
    private static final int MAX_MERGED_RUNS = 32;

    private final MemoryBlocks[] parts;
    private final MeasureKind kind;
    private final boolean blocksAscend;
    private final Account account;
    private final Runs runs;

    /** For each run of a merge, its next row and that row's time. */
    private final int[] nextRows = new int[MAX_MERGED_RUNS];

    private final long[] nextTimes = new long[MAX_MERGED_RUNS];

    /** Made for the first series that has to be sorted. */
    private @Nullable RowResolver resolver;

    private final ColumnVector[] keys = new ColumnVector[Measure.VERSION + 1];
    private int[] partOfRow = {};
    private int[] rowInPart = {};

    private RunSorter(MemoryBlocks[] parts, MeasureKind kind, boolean blocksAscend, Account account) {
        this.parts = parts;
        this.kind = kind;
        this.blocksAscend = blocksAscend;
        this.account = account;
        int blocks = 0;
        for (MemoryBlocks part : parts) {
            blocks += part.count();
        }
        runs = new Runs(blocks);
    }

    /** Takes the parts from the oldest to the newest. No run is longer than a batch. */
    static Runs sort(MemoryBlocks[] parts, MeasureKind kind) {
        try (Account account = Account.unlimited()) {
            return new RunSorter(parts, kind, true, account).sort();
        }
    }

    /** The same for a write whose blocks have their rows in write order. */
    static Runs sortWrite(MemoryBlocks write, MeasureKind kind) {
        try (Account account = Account.unlimited()) {
            return new RunSorter(new MemoryBlocks[] {write}, kind, false, account).sort();
        }
    }

    /** Whether all rows of a write are kept and in their places, as far as their times show. */
    static boolean isInOrder(MemoryBlocks write, MeasureKind kind) {
        boolean keepsTies = keepsTies(new MemoryBlocks[] {write}, kind);
        for (int block = 0; block < write.count(); block++) {
            boolean continues = block > 0 && write.series(block - 1) == write.series(block);
            if (continues || write.rows(block) > 1) {
                if (kind.keepsOnlyLatest()
                        || (continues && !follows(write.lastTime(block - 1), write.firstTime(block), keepsTies))
                        || !ascends(
                                write.times(),
                                write.firstRow(block),
                                write.firstRow(block) + write.rows(block),
                                keepsTies)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Whether rows of one time all stay, in write order: none replaces another, and no version sets them apart. */
    private static boolean keepsTies(MemoryBlocks[] parts, MeasureKind kind) {
        long version = versions(parts[0]).least();
        for (MemoryBlocks part : parts) {
            if (kind.replacesRows()
                    || versions(part).least() != version
                    || versions(part).greatest() != version) {
                return false;
            }
        }
        return true;
    }

    /** Whether each part lies wholly after the one before, as scrapes do. */
    private static boolean followEachOther(MemoryBlocks[] parts) {
        for (int nth = 1; nth < parts.length; nth++) {
            if (parts[nth - 1].times().greatest() >= parts[nth].times().least()) {
                return false;
            }
        }
        return true;
    }

    private static HeapWords versions(MemoryBlocks part) {
        return Objects.requireNonNull(part.packed(Measure.VERSION)).words();
    }

    private static boolean ascends(HeapWords times, int from, int to, boolean keepsTies) {
        long before = times.get(from);
        for (int row = from + 1; row < to; row++) {
            long time = times.get(row);
            if (!follows(before, time, keepsTies)) {
                return false;
            }
            before = time;
        }
        return true;
    }

    private static boolean follows(long before, long time, boolean keepsTies) {
        return before < time || (keepsTies && before == time);
    }

    /** Parts are few or their blocks long, so looking at each for each series costs little. */
    private Runs sort() {
        boolean keepsTies = keepsTies(parts, kind);
        boolean checksTimes = !blocksAscend || !followEachOther(parts);
        int[] next = new int[parts.length];
        for (long series = addRuns(-1, next); series != Long.MAX_VALUE; ) {
            int firstRun = runs.size();
            series = addRuns((int) series, next);
            if (checksTimes && !areInOrder(firstRun, keepsTies) && !(blocksAscend && merge(firstRun))) {
                SlowPath.run(() -> sortRows(firstRun));
            }
            if (kind.keepsOnlyLatest()) {
                keepLastRow(firstRun);
            }
        }
        return runs;
    }

    /** Adds a series' blocks, and moves each part's {@code next} block past them. Returns the series that follows. */
    private long addRuns(int series, int[] next) {
        long following = Long.MAX_VALUE;
        for (int nth = 0; nth < parts.length; nth++) {
            MemoryBlocks part = parts[nth];
            int block = next[nth];
            for (; block < part.count() && part.series(block) == series; block++) {
                runs.add(series, nth, part.firstRow(block), part.firstRow(block) + part.rows(block));
            }
            next[nth] = block;
            following = block < part.count() ? Math.min(following, part.series(block)) : following;
        }
        return following;
    }

    private boolean areInOrder(int firstRun, boolean keepsTies) {
        long before = 0;
        for (int run = firstRun; run < runs.size(); run++) {
            HeapWords times = parts[runs.part(run)].times();
            if ((run > firstRun && !follows(before, times.get(runs.from(run)), keepsTies))
                    || (!blocksAscend && !ascends(times, runs.from(run), runs.to(run), keepsTies))) {
                return false;
            }
            before = times.get(runs.to(run) - 1);
        }
        return true;
    }

    /**
     * Cuts the runs from {@code firstRun} on, which each ascend, into pieces that follow each other. That is all that writes
     * need which have overtaken each other. False, with nothing changed, if they are too many or two share a time.
     */
    private boolean merge(int firstRun) {
        int count = runs.size() - firstRun;
        if (count > MAX_MERGED_RUNS) {
            return false;
        }
        for (int nth = 0; nth < count; nth++) {
            nextRows[nth] = runs.from(firstRun + nth);
            nextTimes[nth] = parts[runs.part(firstRun + nth)].times().get(nextRows[nth]);
        }
        for (int left = count; left > 0; ) {
            int nth = addEarliestPiece(firstRun, count);
            if (nth < 0) {
                runs.truncate(firstRun + count);
                return false;
            }
            left -= nextRows[nth] == runs.to(firstRun + nth) ? 1 : 0;
        }
        runs.remove(firstRun, firstRun + count);
        return true;
    }

    /** Adds the rows of one run that lie before all that the others have left, and returns which; -1 if there are none. */
    private int addEarliestPiece(int firstRun, int count) {
        int earliest = 0;
        long limit = Long.MAX_VALUE;
        for (int nth = 1; nth < count; nth++) {
            limit = Math.min(limit, Math.max(nextTimes[nth], nextTimes[earliest]));
            earliest = nextTimes[nth] < nextTimes[earliest] ? nth : earliest;
        }
        if (nextTimes[earliest] == limit) {
            return -1;
        }
        int run = firstRun + earliest;
        HeapWords times = parts[runs.part(run)].times();
        int end = times.firstOver(limit - 1, nextRows[earliest], runs.to(run));
        runs.add(runs.series(run), runs.part(run), nextRows[earliest], end);
        nextRows[earliest] = end;
        // An ended run gets the greatest time. Real rows at that time are therefore left to the sort.
        nextTimes[earliest] = end < runs.to(run) ? times.get(end) : Long.MAX_VALUE;
        return earliest;
    }

    private void keepLastRow(int firstRun) {
        int last = runs.size() - 1;
        runs.truncate(firstRun);
        runs.add(runs.series(last), runs.part(last), runs.to(last) - 1, runs.to(last));
    }

    /** Replaces the runs from {@code firstRun} on, which are all of one series, by those of the rows that are kept. */
    private void sortRows(int firstRun) {
        if (resolver == null) {
            keys[Measure.TIME] = new ColumnVector(DataType.TIMESTAMP, account);
            keys[Measure.VERSION] = new ColumnVector(DataType.INT, account);
            resolver = new RowResolver(keys, kind, RowResolver.Listener.NONE, account);
        }
        for (int column = 0; column < keys.length; column++) {
            keys[column].clear();
            for (int run = firstRun; run < runs.size(); run++) {
                Objects.requireNonNull(parts[runs.part(run)].packed(column))
                        .decode(runs.from(run), runs.to(run), keys[column]);
            }
        }
        partOfRow = account.grow(partOfRow, keys[Measure.TIME].size());
        rowInPart = account.grow(rowInPart, keys[Measure.TIME].size());
        for (int run = firstRun, at = 0; run < runs.size(); run++) {
            for (int row = runs.from(run); row < runs.to(run); row++, at++) {
                partOfRow[at] = runs.part(run);
                rowInPart[at] = row;
            }
        }
        int series = runs.series(firstRun);
        int winners = resolver.resolve();
        int[] order = resolver.rows();
        runs.truncate(firstRun);
        for (int i = 0; i < winners; i++) {
            runs.addRow(series, partOfRow[order[i]], rowInPart[order[i]]);
        }
    }
}
