package dev.runfold.engine.exec.fold;

import com.google.common.primitives.Ints;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.exec.scan.Scanner;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.aggregate.DistinctStrategy;
import dev.runfold.engine.function.aggregate.StateSpec;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Budget;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Folds one slice of time at a time into a table, and hands it out as frames. */
public final class SliceFolder implements AutoCloseable {
    public static final String CONSUMER = "the aggregation of a shard";

    /** A table that merges few rows is kept to this many groups, so that it stays in the caches. */
    private static final int CACHED_GROUPS = 1 << 13;
    /** While look-ups are skipped, one piece in this many tries them again. */
    private static final int PIECES_PER_TRIAL = 32;

    private static final int CODES_PER_SERIES = 4;

    private final ScanPlan plan;
    private final Account account;
    private final Scanner scanner;
    private final @Nullable Buckets buckets;
    private final @Nullable BucketCutter cutter;
    /** For each key, its place among the series tags if it is grouped by code, else -1. */
    private final int[] keyTags;

    private final @Nullable TagKeys[] tagKeys;

    private final Budget budget;
    private final Fold fold;
    private final Kernels kernels;
    private final int groupCodes;
    private final long share;
    private final List<StateSpec> specs;
    private final Function<StateSpec, DistinctStrategy> strategy;
    private final BooleanSupplier full = this::isFull;

    /** Is charged for the groups, cells and states, which are freed together. */
    private Account table;

    private ScanGroups groups;
    private SliceCells cells;
    private CellStates states;
    private Slice slice = new Slice(TimeRange.NONE, 0, 1, true, 0, 0);
    private boolean inList;
    private boolean isFirstPiece;
    private int maxGroups;
    private int piecesUnmerged;

    private final BlockFolder blocks;
    private final boolean needsSeriesInTurn;
    private long firstOrdinal;
    private @Nullable Object numbering;

    private int[] listed = {};

    /** A run of buckets, and the most cells and bytes that its table may take. */
    public record Slice(TimeRange times, long firstOrdinal, int buckets, boolean dense, long maxCells, long maxBytes) {}

    /**
     * Makes a folder with an empty table.
     *
     * @param seriesTargets the distinct targets for which each series of a group has a value of its own
     * @param share the bytes that it should keep to
     */
    public SliceFolder(
            ScanPlan plan,
            Fold fold,
            Set<Expr> seriesTargets,
            List<SeriesSteps> steps,
            long share,
            TagValues tagValues,
            Budget budget,
            Kernels kernels,
            Runnable checkpoint) {
        this.plan = plan;
        this.fold = fold;
        this.budget = budget;
        this.share = share;
        this.kernels = kernels;
        account = budget.account(CONSUMER);
        scanner = new Scanner(plan, account, kernels, checkpoint);
        if (fold.ignoresRepeats() && fold.allExpressions(plan::isOfPoint) && plan.filtersByPoint()) {
            scanner.keepSuperseded();
        }
        buckets = fold.buckets();
        cutter = buckets == null ? null : new BucketCutter(buckets);
        keyTags = fold.keys().stream().mapToInt(plan::seriesTag).toArray();
        tagKeys = new TagKeys[keyTags.length];
        for (int key = 0; key < keyTags.length; key++) {
            if (keyTags[key] >= 0) {
                tagKeys[key] = new TagKeys(
                        plan.newTagReader(),
                        tagValues,
                        keyTags[key],
                        fold.keys().get(key).type(),
                        account);
            }
        }
        int[] seriesTags = IntStream.of(keyTags).filter(tag -> tag >= 0).toArray();
        int codeCount = seriesTags.length == 1 ? plan.index().endCode(seriesTags[0]) : 0;
        // A lone series tag needs no hashing; but with few series to scan, a slot for every code would cost more.
        boolean byCode =
                codeCount <= (long) CODES_PER_SERIES * plan.seriesCount() && codeCount <= share / 2 / Integer.BYTES;
        groupCodes = byCode ? codeCount : 0;
        specs = fold.states().stream()
                .map(spec -> spec.function().onlyComparesValues() ? spec.map(plan::coded) : spec)
                .toList();
        boolean oneCellPerSeries = buckets == null && !Ints.contains(keyTags, -1);
        // With few series among many ids, a bit for each id would cost more than reading the parts side by side.
        boolean manySeries =
                (long) plan.seriesCount() * Long.SIZE >= plan.index().endId();
        DistinctStrategy ofSeries =
                oneCellPerSeries && manySeries ? DistinctStrategy.SERIES_ONCE : DistinctStrategy.SERIES_IN_TURN;
        List<Expr> codedTargets = seriesTargets.stream().map(plan::coded).toList();
        strategy = spec -> codedTargets.contains(spec.inputs().get(0)) ? ofSeries : DistinctStrategy.VALUES;
        openTable();
        needsSeriesInTurn = !seriesTargets.isEmpty() && ofSeries == DistinctStrategy.SERIES_IN_TURN;
        // Rows must keep their stored order for a counter's steps, and to tell which of one time came first.
        boolean keepsOrder = fold.takesSteps()
                || (!plan.measure().kind().replacesRows()
                        && specs.stream().anyMatch(spec -> !spec.order().isEmpty()));
        VaryingKeys varyingKeys = new VaryingKeys(!keepsOrder, account, kernels);
        blocks = new BlockFolder(scanner, cutter, groups, cells, states, varyingKeys, steps, account);
    }

    /** Starts on a slice in place of the last. */
    public void begin(Slice next) {
        slice = next;
        inList = false;
        isFirstPiece = true;
        blocks.resetRows();
        maxGroups = Integer.MAX_VALUE;
        piecesUnmerged = 0;

        firstOrdinal = slice.firstOrdinal();

        groups.clear(false);
        for (TagKeys values : tagKeys) {
            if (values != null) {
                values.clear();
            }
        }
        // A slice of one bucket has each group once, so the merge has no use for group numbers.
        numbering = slice.buckets() == 1 ? null : new Object();
        states.resize(0);
        cells.begin(slice.buckets(), slice.dense());
        if (cutter != null) {
            cutter.begin(firstOrdinal);
        }
        if (fold.takesSteps()) {
            scanner.beginInTimeOrder(slice.times());
        } else if (needsSeriesInTurn) {
            scanner.beginBySeries(slice.times(), buckets);
        } else {
            scanner.begin(slice.times(), plan.series());
        }
    }

    /**
     * Folds the rest of the slice; false if the table became full first. A slice of one bucket can then be handed out as
     * far as it is, and goes on after {@link #emptyTable}. A wider one has to be given up.
     */
    public boolean fold(Profile profile) {
        while (inList || scanner.nextBlocks()) {
            if (!inList) {
                blocks.begin(slice);
            }
            inList = !blocks.fold(full);
            if (inList) {
                if (slice.buckets() == 1) {
                    cells.rewind(groups.size());
                }
                return false;
            }
        }
        blocks.endSeries();
        scanner.report(profile);
        readTagsAhead();
        cells.rewind(groups.size());
        return true;
    }

    /**
     * Forgets the groups of a slice of one bucket. A table that outgrew its bytes is replaced by one for fewer groups. After
     * one that merged few rows, the next few look no group up, and leave that to the merge of the pieces.
     */
    public void emptyTable() {
        isFirstPiece = false;
        boolean hasSets = !states.sets().isEmpty();
        boolean mergedFew = blocks.rows() < 2L * groups.size();
        blocks.resetRows();
        if (table.mustSpill(slice.maxBytes())) {
            // If collected values filled the table, a lower limit on groups would not help.
            if (!hasSets && (mergedFew || !fold.collectsValues())) {
                maxGroups = mergedFew ? Math.min(CACHED_GROUPS, groups.size() / 2) : groups.size() / 4 * 3;
            }
            table.close();
            openTable();
            blocks.use(groups, cells, states);
        } else {
            states.resize(0);
        }
        cells.begin(1, true);
        piecesUnmerged = mergedFew && !hasSets && !fold.takesSteps() ? (piecesUnmerged + 1) % PIECES_PER_TRIAL : 0;
        groups.clear(piecesUnmerged > 0);
    }

    /** The states that it folds, which read the codes of series tags where they can. */
    public List<StateSpec> specs() {
        return specs;
    }

    public CellStates states() {
        return states;
    }

    public long scanBytes() {
        return account.charged();
    }

    public long tableBytes() {
        return table.charged();
    }

    /** Makes the first columns of {@code out} the bucket, if any, and keys of some cells of a slice of one bucket. */
    public void writeKeys(int[] listedCells, int count, ColumnVector[] out) {
        int column = 0;
        if (buckets != null) {
            out[column++].reset(count).fill(0, count, buckets.start(firstOrdinal));
        }
        groups.split(listedCells, count);
        for (int key = 0; key < keyTags.length; key++) {
            writeKey(key, count, out[column++]);
        }
    }

    @Override
    public void close() {
        table.close();
        account.close();
    }

    private void openTable() {
        table = budget.account(CONSUMER);
        // An array by code takes the same memory however few groups there are, so a table that filled up hashes.
        groups = new ScanGroups(
                fold.keys().stream().map(plan::coded).toList(),
                scanner.list()::isStored,
                inList ? 0 : groupCodes,
                share / 4,
                table);
        cells = new SliceCells(fold.order().descending(), table);
        states = new CellStates(specs, strategy, table, kernels);
    }

    private boolean isFull() {
        if (slice.buckets() > 1) {
            return table.charged() > slice.maxBytes();
        }
        boolean outgrown =
                table.mustSpill(slice.maxBytes()) && (!mergesWell() || table.mustSpillIfCrowded(slice.maxBytes()));
        return (groups.size() > maxGroups || outgrown) && states.isWorthSpilling(slice.maxBytes());
    }

    /** Whether the table takes in many rows for its size, so that it may well hold the whole bucket with some more room. */
    private boolean mergesWell() {
        return isFirstPiece
                && states.areCollectorsCounting()
                && blocks.rows() * 2 >= 3 * (groups.size() + states.members());
    }

    /** The rows that the table has taken. */
    public long rows() {
        return blocks.rows();
    }

    public int groupCount() {
        return groups.size();
    }

    /** No matching point lies between the slice's end and this time. */
    public long timeAfter() {
        return scanner.timeAfter();
    }

    /** No matching point lies between this time and the slice's start. */
    public long timeBefore() {
        return scanner.timeBefore();
    }

    /** Makes {@code frame} the slice's next rows, in bucket order; false when none are left. */
    public boolean nextFrame(Batch frame, GroupNumbers numbers, int maxRows, int maxBytes) {
        long keyBytes = tagBytes();
        long rowsOfBytes = keyBytes == 0 ? maxRows : 1 + (long) maxBytes * groups.size() / keyBytes;
        int room = (int) Math.min(Math.min(maxRows, rowsOfBytes), states.size());
        listed = account.grow(listed, room);
        int[] listedGroups = numbers.begin(numbering, groups.size(), room);

        // The first column is only scratch here: it is overwritten below, whether or not it is the bucket.
        LongArray listedBuckets = frame.column(0).reset(room);
        int available = cells.list(states.rowCounts(), room, listed, listedGroups, listedBuckets);
        if (available == 0) {
            return false;
        }
        groups.split(listedGroups, available);
        int count = states.fit(listed, groups.fit(available, maxBytes), maxBytes);
        int firstLeft = count < available ? (int) listedBuckets.get(count) : 0;
        int firstBucket = (int) listedBuckets.get(0);
        int column = 0;
        if (buckets != null) {
            frame.column(column++).resize(count);
            for (int row = 0; row < count; ) {
                long offset = listedBuckets.get(row);
                for (long start = buckets.start(firstOrdinal + offset);
                        row < count && listedBuckets.get(row) == offset; ) {
                    listedBuckets.set(row++, start);
                }
            }
        }
        for (int key = 0; key < keyTags.length; key++) {
            writeKey(key, count, frame.column(column++));
        }
        if (!states.writeFitting(listed, count, maxBytes, frame.columns(), column)) {
            cells.putBack(available, listedGroups[0], firstBucket);
        } else if (count < available) {
            cells.putBack(available - count, listedGroups[count], firstLeft);
        }
        frame.setRows(count);
        numbers.end(cells.areAllListed());
        return true;
    }

    /** Copies the key's values, since a frame outlives the slice. */
    private void writeKey(int key, int count, ColumnVector out) {
        TagKeys values = tagKeys[key];
        if (values == null) {
            out.gatherCopy(groups.values(key), groups.numbers(key), count);
        } else {
            values.write(groups.values(key), groups.numbers(key), count, out);
        }
    }

    private void readTagsAhead() {
        long bytes = tagBytes() + (long) TagValues.BYTES_PER_VALUE * keyTags.length * groups.size();
        for (int key = 0; key < keyTags.length && slice.buckets() > 1 && bytes <= slice.maxBytes() / 2; key++) {
            TagKeys values = tagKeys[key];
            if (values != null && groups.values(key).size() <= groups.size()) {
                values.readAhead(groups.values(key), groups.values(key).size());
            }
        }
    }

    /** An estimate of the bytes of all groups' series tags. */
    private long tagBytes() {
        return keyTags.length > 0 && Ints.max(keyTags) >= 0 ? plan.index().keyBytes() * groups.size() : 0;
    }
}
