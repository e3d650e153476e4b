package dev.runfold.engine.exec.fold;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.scan.RowSource;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.exec.scan.Scanner;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Folds one slice of time at a time, and hands it out as frames. Each block takes the cheapest exact way: its header,
 * spans, or single rows. The choice rests on the block alone, never on the slice, so floats round the same way however
 * time is sliced.
 */
public final class SliceFolder {
    private static final int CODES_PER_SERIES = 4;

    private final ScanPlan plan;
    private final Account account;
    private final Scanner scanner;
    private final @Nullable Buckets buckets;
    private final @Nullable BucketCutter cutter;
    /** For each key, its place among the series tags if it is grouped by code, else -1. */
    private final int[] keyTags;

    private final Groups groups;
    private final SliceCells cells;
    private final CellStates states;
    private final Spans spans;
    private final Spans rowSpans;
    private final CommonKeys commonKeys;
    private final boolean bareKeys;
    private final int[] groupOfCode;
    private int[] codeOfGroup = {};
    private long firstOrdinal;
    private long maxCells;
    private int[] listed = {};
    private int[] listedGroups = {};
    private int[] codes = {};
    private long[] listedBuckets = {};

    /** A run of buckets, and the most that folding it may take before it is given up for a narrower one. */
    public record Slice(TimeRange times, long firstOrdinal, int buckets, boolean dense, long maxCells, long maxBytes) {}

    /** {@code seriesTargets} are the distinct targets for which each series of a group has a value of its own. */
    public SliceFolder(
            ScanPlan plan, Fold fold, Set<Expr> seriesTargets, Account account, Kernels kernels, Runnable checkpoint) {
        this.plan = plan;
        this.account = account;
        scanner = new Scanner(plan, account, kernels, checkpoint);
        buckets = fold.buckets();
        cutter = buckets == null ? null : new BucketCutter(buckets);
        keyTags = fold.keys().stream().mapToInt(plan::seriesTag).toArray();
        groups = new Groups(fold.keys().stream().map(plan::coded).toList(), account);
        cells = new SliceCells(account);
        List<StateSpec> specs = fold.states().stream()
                .map(spec -> spec.kind() == StateSpec.Kind.DISTINCT ? spec.map(plan::coded) : spec)
                .toList();
        states = new CellStates(specs, seriesTargets.stream().map(plan::coded).toList()::contains, account, kernels);
        spans = new Spans(account);
        rowSpans = new Spans(account);
        commonKeys = new CommonKeys(account);
        bareKeys = fold.keys().stream().allMatch(Expr.ColumnRef.class::isInstance);
        int codes = keyTags.length == 1 && keyTags[0] >= 0
                ? plan.index().values()[keyTags[0]].size()
                : 0;
        // With few series to scan, a slot for every code would cost more than it saves.
        groupOfCode = account.grow(
                new int[0], codes <= CODES_PER_SERIES * plan.series().getLongCardinality() ? codes : 0);
    }

    /** Folds a slice in place of the last; false if it outgrew its limits. */
    public boolean fold(Slice slice, Profile profile) {
        firstOrdinal = slice.firstOrdinal();
        maxCells = slice.maxCells();
        groups.clear();
        states.resize(0);
        cells.begin(slice.buckets(), slice.dense());
        if (cutter != null) {
            cutter.begin(firstOrdinal, slice.buckets());
        }
        scanner.begin(slice.times());
        while (scanner.nextBlock()) {
            if (!foldBlock(slice.times()) || account.charged() > slice.maxBytes()) {
                return false;
            }
        }
        scanner.report(profile);
        cells.rewind(groups.size());
        return true;
    }

    public int groupCount() {
        return groups.size();
    }

    /** No matching point lies between the slice's end and this time. */
    public long timeAfter() {
        return scanner.timeAfter();
    }

    /** Makes {@code frame} the slice's next rows, in bucket order; false when none are left. */
    public boolean nextFrame(Batch frame, int maxRows) {
        int room = Math.min(maxRows, states.size());
        listed = account.grow(listed, room);
        listedGroups = account.grow(listedGroups, room);
        listedBuckets = account.grow(listedBuckets, room);
        int count = cells.list(states.rowCounts(), room, listed, listedGroups, listedBuckets);
        if (count == 0) {
            return false;
        }
        int column = 0;
        if (buckets != null) {
            long[] starts = frame.column(column++).reset(count);
            for (int row = 0; row < count; row++) {
                boolean same = row > 0 && listedBuckets[row] == listedBuckets[row - 1];
                starts[row] = same ? starts[row - 1] : buckets.start(firstOrdinal + listedBuckets[row]);
            }
        }
        for (int key = 0; key < keyTags.length; key++) {
            writeKey(key, count, frame.column(column++));
        }
        states.writePartial(listed, count, frame.columns(), column);
        frame.setRows(count);
        return true;
    }

    private boolean foldBlock(TimeRange times) {
        RowSource block = scanner.rows();
        boolean constantKeys = groups.areConstant(block);
        int bucket = cutter == null
                ? 0
                : cutter.offsetOfBoth(
                        Math.max(times.first(), scanner.firstTime()), Math.min(times.last(), scanner.lastTime()));
        if (scanner.isWhole() && constantKeys && bucket >= 0 && states.canFoldHeader(block)) {
            int cell = cells.cell(groupOfBlock(), bucket);
            if (!makeRoom()) {
                return false;
            }
            states.foldHeader(block, scanner.blockRows(), cell);
            scanner.count(Counter.HEADER_BLOCKS, 1);
            scanner.count(Counter.POINTS, scanner.blockRows());
            return true;
        }
        int rows = scanner.select();
        if (rows == 0) {
            scanner.count(Counter.ROW_BLOCKS, 1);
            return true;
        }
        Spans assigned = constantKeys ? assignByBucket(rows, bucket) : assignByRow(rows, bucket);
        if (!makeRoom()) {
            return false;
        }
        states.fold(block, assigned);
        scanner.count(
                !scanner.decodedValues()
                        ? Counter.TIME_ONLY_BLOCKS
                        : assigned.byRow ? Counter.ROW_BLOCKS : Counter.SPAN_BLOCKS,
                1);
        scanner.count(Counter.SPANS, assigned.count);
        scanner.count(Counter.POINTS, rows);
        return true;
    }

    /** A lone series tag, the commonest key, needs no hashing: its code is an index. */
    private int groupOfBlock() {
        if (groupOfCode.length == 0) {
            return groups.ofBlock(scanner.rows());
        }
        int code = plan.index().code(keyTags[0], scanner.rows().series());
        int group = groupOfCode[code];
        // An entry from an earlier slice fails this check, so the array is never cleared.
        if (group >= groups.size() || codeOfGroup[group] != code) {
            group = groups.ofBlock(scanner.rows());
            groupOfCode[code] = group;
            codeOfGroup = account.grow(codeOfGroup, group + 1L);
            codeOfGroup[group] = code;
        }
        return group;
    }

    private Spans assignByBucket(int rows, int onlyBucket) {
        if (cutter != null && cutter.isThin(scanner.firstTime(), scanner.lastTime(), scanner.blockRows())) {
            cutter.cutIntoRows(scanner.times(), rows, spans);
        } else {
            cutIntoSpans(rows, onlyBucket);
        }
        cells.assign(groupOfBlock(), spans.cells, spans.count);
        return spans;
    }

    private Spans assignByRow(int rows, int onlyBucket) {
        cutIntoSpans(rows, onlyBucket);
        long[] keys = groups.load(scanner.rows());
        // Whether a computed key has a null depends on the slice, and so may not decide how floats are added.
        if (keys != null && bareKeys && commonKeys.find(keys, spans)) {
            return assignByCommonKey(keys, rows);
        }
        int[] rowCells = rowSpans.ofRows(rows);
        groups.ofLoadedRows(keys, rows, rowCells);
        for (int span = 0, from = 0; span < spans.count; from = spans.ends[span++]) {
            cells.assignBucket(spans.cells[span], rowCells, from, spans.ends[span]);
        }
        return rowSpans;
    }

    private Spans assignByCommonKey(long[] keys, int rows) {
        int[] order = commonKeys.order();
        rowSpans.reserve(rows);
        rowSpans.byRow = false;
        int count = 0;
        for (int span = 0, at = 0; span < spans.count; span++) {
            int first = count;
            for (int length = Math.max(1, commonKeys.commonRows(span)); at < spans.ends[span]; length = 1) {
                rowSpans.cells[count] = groups.ofRow(keys, order[at]);
                at += length;
                rowSpans.ends[count++] = at;
            }
            cells.assignBucket(spans.cells[span], rowSpans.cells, first, count);
        }
        rowSpans.count = count;
        scanner.reorder(order, rows);
        return rowSpans;
    }

    private void cutIntoSpans(int rows, int onlyBucket) {
        if (cutter == null || onlyBucket >= 0) {
            spans.ofOne(onlyBucket, rows);
        } else {
            cutter.cutIntoSpans(scanner.times(), rows, spans);
        }
    }

    private boolean makeRoom() {
        long count = cells.count(groups.size());
        if (count > maxCells) {
            return false;
        }
        states.resize((int) count);
        return true;
    }

    /** Frames outlive the slice, so they share only the series index's bytes, which never change. */
    private void writeKey(int key, int count, Vec out) {
        Vec values = groups.keys()[key];
        if (keyTags[key] < 0) {
            out.clear();
            out.append(values, listedGroups, 0, count);
            return;
        }
        codes = account.grow(codes, count);
        for (int row = 0; row < count; row++) {
            codes[row] = (int) values.word(listedGroups[row]);
        }
        out.gather(plan.index().values()[keyTags[key]], codes, 0, count);
        for (int row = 0; row < count && values.hasNulls(); row++) {
            if (values.isNull(listedGroups[row])) {
                out.setNull(row);
            }
        }
    }
}
