package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Selection;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.Strides;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.RowMask;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Steps through the blocks of a time range, a list of them at a time. The caller takes runs of the
 * list either {@link #openWhole whole}, from their headers, or has their live, matching rows {@link #select selected}.
 * One thread at a time.
 */
public final class Scanner {
    private static final int MAX_LISTED = 256;

    /** Bounds the list for a scan of few series, however many parts they span. */
    private static final int ENOUGH_LISTED = 32;

    /** A few columns of this many rows stay in the processor's nearest cache. */
    private static final int RUN_ROWS = 1024;

    private static final int RUNS_PER_CHECKPOINT = 64;
    private static final Counter[] COUNTERS = Counter.values();

    private final ScanPlan plan;
    private final boolean onlyLatest;
    private final Account account;
    private final Runnable checkpoint;
    private final int runRows;
    /** The most stored rows of a run whose blocks are cut by the range. */
    private final int cutRunRows;

    private final BlockReader reader;
    private final BlockList list;
    private final BlockRun run;
    private final Overlaps overlaps;
    private final FilterTerm[] terms;

    private final Selection passing;

    private final List<IndexFilter> indexFilters;
    private final long[] counts = new long[COUNTERS.length];
    private int[] kept = {};

    private @Nullable BlockWalk walk;
    private TimeRange range = TimeRange.NONE;

    private boolean keepsSuperseded;
    private boolean anyMask;
    private boolean ended;
    private int selections;

    /** {@code checkpoint} is run now and then, and throws to end the scan. */
    public Scanner(ScanPlan plan, Account account, Kernels kernels, Runnable checkpoint) {
        this.plan = plan;
        this.account = account;
        this.checkpoint = checkpoint;
        onlyLatest = plan.measure().kind().keepsOnlyLatest();
        keepsSuperseded = !plan.measure().kind().replacesRows();
        int maxRows = account.canSpare(Batch.FULL_BYTES) ? Batch.MAX_ROWS : RUN_ROWS;
        cutRunRows = (int) Math.max(1, Math.min(maxRows, Batch.FULL_BYTES / Math.max(1, widestRow(plan))));
        runRows = Math.min(RUN_ROWS, cutRunRows);
        long series = plan.series().getLongCardinality();
        long likelyBlocks = Math.min(series * plan.parts().size(), Math.max(series, ENOUGH_LISTED));
        int capacity = (int) Math.max(1, Math.min(likelyBlocks, Math.min(MAX_LISTED, runRows)));
        reader = new BlockReader(account, kernels);
        list = new BlockList(plan.measure(), capacity, account);
        run = new BlockRun(plan, list, reader, account, kernels);
        passing = new Selection(account);
        overlaps = new Overlaps(plan.snapshotParts(), account, kernels);
        indexFilters = IndexFilter.of(plan.measure(), plan.safeTerms(), account, kernels);
        List<Expr> conditions = new ArrayList<>(Comparison.joinRanges(plan.safeTerms()));
        int safeTerms = conditions.size();
        conditions.addAll(plan.fallibleTerms());
        terms = new FilterTerm[conditions.size()];
        Arrays.setAll(terms, term -> new FilterTerm(conditions.get(term), term < safeTerms, run, account, kernels));
    }

    /** Lets superseded points pass as live, for a caller that cannot tell them from the points that replaced them. */
    public void keepSuperseded() {
        keepsSuperseded = true;
    }

    /** Starts over on a range and on series within the plan's, a part at a time. */
    public void begin(TimeRange times, RoaringBitmap series) {
        begin(times, series, ScanPlan.partsFor(plan.measure(), plan.parts(), times), false);
    }

    /** The same for all series, but among the blocks that reach into one bucket, those of a series come one after another. */
    public void beginBySeries(TimeRange times, @Nullable Buckets buckets) {
        List<Part> parts = ScanPlan.partsFor(plan.measure(), plan.parts(), times);
        boolean shareBuckets = buckets == null;
        for (int part = 1; part < parts.size() && buckets != null && !shareBuckets; part++) {
            shareBuckets = buckets.ordinal(
                            Math.min(times.last(), parts.get(part - 1).times().last()))
                    >= buckets.ordinal(
                            Math.max(times.first(), parts.get(part).times().first()));
        }
        begin(times, plan.series(), parts, shareBuckets);
    }

    /** The same, but series come in the order of their numbers, and the blocks of each by their first times. */
    public void beginInTimeOrder(TimeRange times) {
        beginBySeries(times, null);
        walk().orderByTime();
    }

    private void begin(TimeRange times, RoaringBitmap series, List<Part> parts, boolean bySeries) {
        range = times;
        Blocks[] opened = new Blocks[parts.size()];
        Arrays.setAll(opened, part -> parts.get(part).blocks());
        walk = new BlockWalk(plan, series, parts, times, bySeries);
        reader.readSideBySide(walk.partsAtOnce());
        @Nullable RowMask[] masks = new RowMask[opened.length];
        anyMask = false;
        for (int part = 0; part < masks.length; part++) {
            masks[part] = parts.get(part).mask();
            anyMask |= masks[part] != null;
        }
        list.begin(opened, masks);
        if (!keepsSuperseded) {
            overlaps.begin(parts, opened, masks);
        }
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
            ended = !walk().fill(list);
            list.describe(range);
            if (anyMask) {
                dropDeletedBlocks();
            }
            for (int at = 0; onlyLatest && at < list.count(); at++) {
                if (list.rows(at) > 1) {
                    list.setCut(at);
                }
            }
            for (int filter = 0; filter < indexFilters.size(); filter++) {
                kept = account.grow(kept, list.count());
                keep(indexFilters.get(filter).prune(list, kept));
            }
            for (int term = 0; term < terms.length && list.count() > 0; term++) {
                kept = account.grow(kept, list.count());
                keep(terms[term].prune(run, kept));
            }
            if (!keepsSuperseded) {
                overlaps.findRivals(list, range);
            }
        }
        return list.count() > 0;
    }

    /** The step between a listed block's times, gaps apart; 0 unless they are stored as strides. */
    public long stride(int at) {
        Strides strides = run.stridesAt(at);
        return strides == null ? 0 : strides.stride();
    }

    /** The list's blocks [from, to), all of which are whole. */
    public BlockRun openWhole(int from, int to) {
        run.open(from, to);
        return run;
    }

    /** Where a run that starts at {@code from} has to end if its rows are to be selected; at most {@code to}. */
    public int endOfRun(int from, int to) {
        if (list.firstTime(from) < range.first() || list.lastTime(from) > range.last()) {
            return endOfCutRun(from, to);
        }
        int end = from + 1;
        for (int rows = list.rows(from); end < to && rows + list.rows(end) <= runRows; end++) {
            rows += list.rows(end);
        }
        return end;
    }

    /** Blocks that the range cuts count with the share of their time that is in it. */
    private int endOfCutRun(int from, int to) {
        double rows = 0;
        int end = from;
        for (int stored = 0; end < to; end++) {
            double first = (double) list.firstTime(end);
            double last = (double) list.lastTime(end);
            double inside = Math.min(last, (double) range.last()) - Math.max(first, (double) range.first());
            rows += list.rows(end) * (Math.max(0, inside) + 1) / (last - first + 1);
            stored += list.rows(end);
            if (end > from && (rows > runRows || stored > cutRunRows)) {
                break;
            }
        }
        return end;
    }

    /** The points of the list's blocks [from, to) that are in the range, live and matching. */
    public BlockRun select(int from, int to) {
        if (++selections % RUNS_PER_CHECKPOINT == 0) {
            checkpoint.run();
        }
        RunRows rows = run.begin(from, to);
        int rivals = 0;
        boolean anyDeleted = false;
        for (int at = from; at < to; at++) {
            // In index mode only blocks that end with their series' latest time are listed, and only that is live.
            long first = onlyLatest ? list.lastTime(at) : range.first();
            if (list.firstTime(at) < first || list.lastTime(at) > range.last()) {
                addRange(rows, at, first);
            } else {
                rows.add(at, 0, 0);
            }
            rivals += list.firstRival(at) < list.endRival(at) ? 1 : 0;
            anyDeleted |= anyMask && list.mask(at) != null;
        }
        passing.selectAll(run.rows());
        if ((rivals > 0 || anyDeleted) && run.blocks() > 0) {
            count(Counter.OVERLAPPED_BLOCKS, rivals);
            overlaps.keepLive(run, passing);
        }
        for (int term = 0; term < terms.length && passing.count() > 0; term++) {
            if (terms[term].readsEveryRow()) {
                run.narrow(passing);
                passing.selectAll(run.rows());
            }
            if (terms[term].isUndecided(run)) {
                terms[term].narrow(run, passing);
            }
        }
        run.narrow(passing);
        return run;
    }

    /** Narrows the last selection. {@code choice} lists the rows to keep in an array, and returns their count. */
    public void narrow(ToIntFunction<int[]> choice) {
        passing.select(run.rows(), choice);
        run.narrow(passing);
    }

    /** Once the range is scanned: no matching point lies between its end and this time. */
    public long timeAfter() {
        return walk().timeAfter();
    }

    /** Once the range is scanned: no matching point lies between this time and its start. */
    public long timeBefore() {
        return walk().timeBefore();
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
        return widest + plan.index().keyBytes();
    }

    /** The header of a block that has lost some rows no longer speaks for it. */
    private void dropDeletedBlocks() {
        kept = account.grow(kept, list.count());
        int left = 0;
        for (int at = 0; at < list.count(); at++) {
            RowMask mask = list.mask(at);
            if (mask != null) {
                list.setCut(at);
            }
            kept[left] = at;
            left += mask != null && mask.hasAll(list.block(at)) ? 0 : 1;
        }
        keep(left);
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

    private void addRange(RunRows rows, int at, long first) {
        Blocks blocks = list.blocks(at);
        int count = reader.open(blocks, list.block(at), first, range.last());
        walk().noteOutside(reader.timeAfter(), reader.timeAfter());
        walk().noteOutside(reader.timeBefore(), reader.timeBefore());
        int before = reader.rowsBefore();
        rows.add(at, before, list.rows(at) - before - count);
    }

    private BlockWalk walk() {
        return Objects.requireNonNull(walk);
    }
}
