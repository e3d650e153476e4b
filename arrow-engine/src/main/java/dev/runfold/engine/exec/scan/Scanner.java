package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.SeriesCursor;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Steps through the blocks of a time range, series by series, a list of them at a time. The caller takes runs of the
 * list either {@link #openWhole whole}, from their headers, or has their live, matching rows {@link #select selected}.
 * One thread at a time.
 */
public final class Scanner {
    private static final int MOST_LISTED = 256;

    /** A few columns of this many rows stay in the processor's nearest cache. */
    private static final int RUN_ROWS = 1024;

    private static final int RUNS_PER_CHECKPOINT = 64;
    private static final Counter[] COUNTERS = Counter.values();

    private final ScanPlan plan;
    private final boolean indexMode;
    private final Account account;
    private final Runnable checkpoint;
    private final int runRows;
    private final BlockReader reader;
    private final BlockList list;
    private final BlockRun run;
    private final Overlaps overlaps;
    private final FilterTerm[] terms;
    private final long[] counts = new long[COUNTERS.length];
    private int[] kept = {};

    private @Nullable SeriesCursor cursor;
    private TimeRange range = TimeRange.NONE;
    private long timeAfter;
    private long timeBefore;

    /** The first time at which the cursor's series is live. */
    private long first;

    private int nthPart;
    private int part;
    private int block;
    private int endBlock;
    private boolean ended;
    private int selections;
    private long valueBytesBefore;

    /** {@code checkpoint} is run now and then, and throws to end the scan. */
    public Scanner(ScanPlan plan, Account account, Kernels kernels, Runnable checkpoint) {
        this.plan = plan;
        this.account = account;
        this.checkpoint = checkpoint;
        indexMode = plan.measure().indexMode();
        runRows = (int) Math.max(1, Math.min(RUN_ROWS, Batch.FULL_BYTES / Math.max(1, widestRow(plan))));
        long likelyBlocks = plan.series().getLongCardinality() * plan.parts().size();
        int capacity = (int) Math.max(1, Math.min(likelyBlocks, Math.min(MOST_LISTED, runRows)));
        reader = new BlockReader(account, kernels);
        list = new BlockList(plan.measure(), capacity, account);
        run = new BlockRun(plan, list, reader, account);
        overlaps = new Overlaps(account, kernels);
        int safe = plan.safeTerms().size();
        terms = new FilterTerm[safe + plan.fallibleTerms().size()];
        for (int term = 0; term < terms.length; term++) {
            Expr condition = term < safe
                    ? plan.safeTerms().get(term)
                    : plan.fallibleTerms().get(term - safe);
            terms[term] = new FilterTerm(condition, term < safe, capacity, account, kernels);
        }
    }

    /** Starts over on a range within the plan's. */
    public void begin(TimeRange times) {
        range = times;
        List<Part> parts = ScanPlan.partsFor(plan.measure(), plan.parts(), times);
        SeriesCursor started = new SeriesCursor(parts, plan.series(), ScanPlan.reach(plan.measure(), times));
        cursor = started;
        list.begin(started.parts());
        overlaps.begin(parts);
        timeAfter = Long.MAX_VALUE;
        timeBefore = Long.MIN_VALUE;
        for (Part other : plan.parts()) {
            noteOutside(other.times().first(), other.times().last());
        }
        nthPart = 0;
        block = 0;
        endBlock = 0;
        ended = false;
        list.clear();
    }

    public BlockList list() {
        return list;
    }

    /** Fills the list with the next blocks that may have a matching row; false if there are none. */
    public boolean nextBlocks() {
        list.clear();
        while (list.count() == 0 && !ended) {
            checkpoint.run();
            fill(cursor());
            for (FilterTerm term : terms) {
                kept = account.grow(kept, list.count());
                keep(term.judge(run, kept));
            }
        }
        return list.count() > 0;
    }

    /** The list's blocks [from, to), all of which are whole. */
    public BlockRun openWhole(int from, int to) {
        run.open(from, to);
        return run;
    }

    /** Where a run that starts at {@code from} has to end if its rows are to be selected; at most {@code to}. */
    public int endOfRun(int from, int to) {
        int end = from + 1;
        for (int rows = list.rows(from); end < to && rows + list.rows(end) <= runRows; end++) {
            rows += list.rows(end);
        }
        return end;
    }

    /** The points of the list's blocks [from, to) that are in the range, live and matching. */
    public BlockRun select(int from, int to) {
        if (++selections % RUNS_PER_CHECKPOINT == 0) {
            checkpoint.run();
        }
        valueBytesBefore = reader.valueBytes();
        boolean cut = false;
        int rivals = 0;
        for (int at = from; at < to; at++) {
            cut |= list.firstTime(at) < firstLiveTime(at) || list.lastTime(at) > range.last();
            rivals += list.firstRival(at) < list.endRival(at) ? 1 : 0;
        }
        if (cut) {
            openRange(from, to);
        } else {
            run.open(from, to);
        }
        if (rivals > 0 && run.blocks() > 0) {
            count(Counter.OVERLAPPED_BLOCKS, rivals);
            kept = account.grow(kept, run.rows());
            kept = run.narrow(kept, overlaps.survivors(cursor(), run, kept));
        }
        for (FilterTerm term : terms) {
            if (term.isUndecided(run)) {
                kept = account.grow(kept, run.rows());
                kept = run.narrow(kept, term.select(run, kept));
            }
        }
        return run;
    }

    /** Whether any column but the time has been decoded for the run that was selected last. */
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

    /** The bytes that one row's strings can take; for series tags, which can be millions, on average. */
    private static long widestRow(ScanPlan plan) {
        long widest = 0;
        for (Part part : plan.parts()) {
            widest = Math.max(widest, part.entry().getWidestRow());
        }
        for (Vec values : plan.index().values()) {
            widest += values.heapSize() / Math.max(1, values.size());
        }
        return widest;
    }

    private void fill(SeriesCursor at) {
        overlaps.clear();
        while (list.count() < list.capacity()) {
            if (!advance(at)) {
                ended = true;
                return;
            }
            if (indexMode && at.blocks(part).lastTime(block) < first) {
                count(Counter.SKIPPED_BLOCKS, 1);
                continue;
            }
            int place = list.add(part, block, at.series());
            boolean hasRivals = at.partCount() > 1 && overlaps.findRivals(at, list, place);
            list.setWhole(place, !hasRivals && list.firstTime(place) >= first && list.lastTime(place) <= range.last());
        }
    }

    private void keep(int count) {
        if (count < list.count()) {
            count(Counter.SKIPPED_BLOCKS, list.count() - count);
            list.keep(kept, count);
            for (FilterTerm term : terms) {
                term.keep(kept, count);
            }
        }
    }

    /** Finding a block's rows in the range opens its times, so they are decoded at once. */
    private void openRange(int from, int to) {
        run.begin(from, to);
        Vec times = run.timesToFill();
        for (int at = from; at < to; at++) {
            int rows = reader.open(list.blocks(at), list.block(at), firstLiveTime(at), range.last());
            timeAfter = Math.min(timeAfter, reader.timeAfter());
            timeBefore = Math.max(timeBefore, reader.timeBefore());
            run.add(at, reader.firstRow(), reader.firstRow() + rows);
            reader.append(Measure.TIME, times);
        }
    }

    /** In index mode only a series' latest time is live, and only blocks that end with it are listed. */
    private long firstLiveTime(int at) {
        return indexMode ? list.lastTime(at) : range.first();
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

    private SeriesCursor cursor() {
        return Objects.requireNonNull(cursor);
    }
}
