package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.SeriesCursor;
import dev.runfold.memory.Account;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Steps through the blocks of a time range, series by series. At each, the caller either takes it {@link #isWhole()
 * whole} from its header or has its live, matching rows {@link #select() selected}. One thread at a time.
 */
public final class Scanner {
    private static final int BLOCKS_PER_CHECKPOINT = 64;
    private static final Counter[] COUNTERS = Counter.values();

    private final ScanPlan plan;
    private final boolean indexMode;
    private final Account account;
    private final Runnable checkpoint;
    private final BlockReader reader;
    private final BlockColumns columns;
    private final Overlaps overlaps;
    private final FilterTerm[] terms;
    private final boolean[] undecided;
    private final long[] counts = new long[COUNTERS.length];
    private int[] kept = {};
    private int blocksSeen;

    private @Nullable SeriesCursor cursor;
    private TimeRange range = TimeRange.NONE;
    private long first;
    private long timeAfter;
    private long timeBefore;
    private int nthPart;
    private int part;
    private int block;
    private int endBlock;
    private int blockRows;
    private long firstTime;
    private long lastTime;
    private boolean hasRivals;
    private boolean whole;
    private long valueBytesBefore;

    /** {@code checkpoint} is run now and then, and throws to end the scan. */
    public Scanner(ScanPlan plan, Account account, Kernels kernels, Runnable checkpoint) {
        this.plan = plan;
        this.account = account;
        this.checkpoint = checkpoint;
        indexMode = plan.measure().indexMode();
        reader = new BlockReader(account, kernels);
        columns = new BlockColumns(plan, reader, account);
        overlaps = new Overlaps(account, kernels);
        terms = Stream.concat(
                        plan.safeTerms().stream().map(term -> new FilterTerm(term, true, account)),
                        plan.fallibleTerms().stream().map(term -> new FilterTerm(term, false, account)))
                .toArray(FilterTerm[]::new);
        undecided = new boolean[terms.length];
    }

    /** Starts over on a range within the plan's. */
    public void begin(TimeRange times) {
        checkpoint.run();
        range = times;
        List<Part> parts = ScanPlan.partsFor(plan.measure(), plan.parts(), times);
        cursor = new SeriesCursor(parts, plan.series(), ScanPlan.reach(plan.measure(), times));
        overlaps.begin(parts);
        timeAfter = Long.MAX_VALUE;
        timeBefore = Long.MIN_VALUE;
        for (Part other : plan.parts()) {
            noteOutside(other.times().first(), other.times().last());
        }
        nthPart = 0;
        block = 0;
        endBlock = 0;
    }

    /** Moves to the next block that may have a matching row. */
    public boolean nextBlock() {
        SeriesCursor at = cursor();
        while (advance(at)) {
            if (++blocksSeen % BLOCKS_PER_CHECKPOINT == 0) {
                checkpoint.run();
            }
            Blocks blocks = at.blocks(part);
            firstTime = blocks.firstTime(block);
            lastTime = blocks.lastTime(block);
            blockRows = reader.open(blocks, block, Long.MIN_VALUE, Long.MAX_VALUE);
            columns.moveTo(blocks, block, at.series());
            whole = firstTime >= first && lastTime <= range.last();
            if (lastTime >= first && judgeTerms()) {
                hasRivals = at.partCount() > 1 && overlaps.findRivals(at, part, block);
                whole &= !hasRivals;
                valueBytesBefore = reader.valueBytes();
                return true;
            }
            count(Counter.SKIPPED_BLOCKS, 1);
        }
        return false;
    }

    /** Whether every point of the block is in the range, live and matching, so that its header speaks for them. */
    public boolean isWhole() {
        return whole;
    }

    /** Selects the block's points that are in the range, live and matching, and counts them. */
    public int select() {
        int count = blockRows;
        if (firstTime < first || lastTime > range.last()) {
            count = reader.open(cursor().blocks(part), block, first, range.last());
            timeAfter = Math.min(timeAfter, reader.timeAfter());
            timeBefore = Math.max(timeBefore, reader.timeBefore());
        }
        columns.selectAll(count);
        if (hasRivals && count > 0) {
            count(Counter.OVERLAPPED_BLOCKS, 1);
            kept = account.grow(kept, count);
            count = overlaps.survivors(cursor(), part, columns.load(Measure.TIME), columns.load(Measure.VERSION), kept);
            kept = columns.narrow(kept, count);
        }
        for (int term = 0; term < terms.length && count > 0; term++) {
            if (undecided[term]) {
                kept = account.grow(kept, count);
                count = terms[term].select(columns, kept);
                kept = columns.narrow(kept, count);
            }
        }
        return count;
    }

    /** Puts the selected rows in another order. Their times then ascend only where that order does. */
    public void reorder(int[] order, int count) {
        kept = account.grow(kept, count);
        System.arraycopy(order, 0, kept, 0, count);
        kept = columns.choose(kept, count);
    }

    public RowSource rows() {
        return columns;
    }

    /** The selected rows' times. */
    public long[] times() {
        return columns.load(Measure.TIME).words();
    }

    /** The size of the whole block, in the range or not; so too its first and last time. */
    public int blockRows() {
        return blockRows;
    }

    public long firstTime() {
        return firstTime;
    }

    public long lastTime() {
        return lastTime;
    }

    /** Whether any column but the time has been decoded for this block. */
    public boolean decodedValues() {
        return reader.valueBytes() != valueBytesBefore;
    }

    /** Once the range is scanned: no matching point lies between its end and this time. */
    public long timeAfter() {
        return Math.min(timeAfter, cursor().timeAfter());
    }

    /** Once the range is scanned: no matching point lies between this time and its start. */
    public long timeBefore() {
        return Math.max(timeBefore, cursor().timeBefore());
    }

    public void count(Counter counter, long amount) {
        counts[counter.ordinal()] += amount;
    }

    /** Moves what was counted so far to the profile. */
    public void report(Profile profile) {
        count(Counter.TIME_BYTES, reader.timeBytes());
        count(Counter.VALUE_BYTES, reader.valueBytes());
        reader.resetCounts();
        for (Counter counter : COUNTERS) {
            profile.add(counter, counts[counter.ordinal()]);
            counts[counter.ordinal()] = 0;
        }
    }

    private boolean advance(SeriesCursor at) {
        if (++block < endBlock) {
            return true;
        }
        if (++nthPart >= at.partCount()) {
            if (!nextSeries(at)) {
                return false;
            }
            nthPart = 0;
        }
        part = at.part(nthPart);
        block = at.firstBlock(part);
        endBlock = at.endBlock(part);
        return true;
    }

    private boolean nextSeries(SeriesCursor at) {
        while (at.next()) {
            // In index mode only the series' latest time is live.
            first = indexMode ? at.lastTime() : range.first();
            if (first <= range.last()) {
                return true;
            }
            noteOutside(first, first);
        }
        return false;
    }

    /** Notes points from {@code from} to {@code to}, if all of them lie to one side of the range. */
    private void noteOutside(long from, long to) {
        if (from > range.last()) {
            timeAfter = Math.min(timeAfter, from);
        } else if (to < range.first()) {
            timeBefore = Math.max(timeBefore, to);
        }
    }

    /** False if the header shows that no row passes. */
    private boolean judgeTerms() {
        for (int term = 0; term < terms.length; term++) {
            FilterTerm.Verdict verdict = terms[term].judge(columns);
            if (verdict == FilterTerm.Verdict.NONE) {
                return false;
            }
            undecided[term] = verdict == FilterTerm.Verdict.SOME;
            whole &= !undecided[term];
        }
        return true;
    }

    private SeriesCursor cursor() {
        return Objects.requireNonNull(cursor);
    }
}
