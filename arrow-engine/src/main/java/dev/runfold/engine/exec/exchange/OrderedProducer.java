package dev.runfold.engine.exec.exchange;

import com.google.common.math.LongMath;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment.RowsWork;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.exec.sort.SortBuffer;
import dev.runfold.engine.exec.window.TopCandidates;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A shard's raw rows, sorted. An order that starts with the time is sorted a window of time after another, so it streams
 * in flat memory and a limit ends the scan early.
 */
final class OrderedProducer implements FrameProducer {
    private static final long MAX_WINDOW_ROWS = 1 << 17;
    /** What a row takes in the sort, besides its columns, each of which is given some room for text. */
    private static final int SORT_BYTES_PER_ROW = 24;

    private static final int BYTES_PER_COLUMN = 10;
    private static final long MIN_WINDOW_ROWS = 1 << 10;
    private static final int OVERSHOOT = 4;

    private final ScanPlan plan;
    private final QueryContext context;
    private final Account account;
    private final RowReader reader;
    private final SortBuffer buffer;
    private final boolean byTime;
    private final boolean descending;
    private final int frameRows;
    private final long maxBytes;
    private final long windowRows;
    private final @Nullable InstantReader instants;
    private @Nullable TopBlocks topBlocks;
    private TimeRange rest;
    /** Whether {@link #instants} is part of the way through the first time that is left. */
    private boolean inInstant;

    private double windowNanos;
    private long wanted;

    OrderedProducer(
            ScanPlan plan,
            RowsWork work,
            @Nullable TopCandidates candidates,
            MemoryShare share,
            QueryContext context,
            Runnable checkpoint) {
        this.plan = plan;
        this.context = context;
        account = context.budget().account("the sort of a shard");
        reader = new RowReader(
                plan, work.outputs(), candidates, account, context.tuning().simd(), checkpoint);
        SortKey first = work.order().get(0);
        int firstKey = ((Expr.ColumnRef) first.expr()).index();
        byTime = work.outputs().get(firstKey) instanceof Expr.ColumnRef column && column.index() == Measure.TIME;
        // A window of time bounds its own size, so its sort gets a larger share and does not spill early.
        buffer = new SortBuffer(
                work.outputs().stream().map(Expr::type).toList(),
                work.order(),
                work.limit(),
                byTime ? share.spillBytes() / 2 * 3 + 1 : share.spillBytes(),
                "the sort of a shard",
                context,
                checkpoint);
        // Rows are skipped only if no output can fail, or an error would depend on the order of reading.
        if (!byTime && work.outputs().size() > 1 && work.outputs().stream().noneMatch(Fallibility::canFail)) {
            reader.readOnlyTop(buffer, firstKey);
            topBlocks = TopBlocks.of(plan, work, account);
        }
        descending = first.descending();
        instants = byTime && InstantReader.serves(plan, work, share.bytes())
                ? new InstantReader(plan, work, reader, account)
                : null;
        frameRows = share.frameRows(work.outputs().size());
        maxBytes = share.bytes() / 4 * 3;
        windowRows = Math.max(
                1,
                Math.min(
                        MAX_WINDOW_ROWS,
                        maxBytes
                                / (SORT_BYTES_PER_ROW
                                        + (long) BYTES_PER_COLUMN
                                                * work.outputs().size())));
        wanted = work.limit();
        rest = plan.isEmpty() ? TimeRange.NONE : plan.range();
        windowNanos = ScanPlan.length(rest) * targetRows() / (plan.estimatedPoints() + 1.0);
    }

    @Override
    public boolean produce(Frame out) {
        Batch frame = out.rows();
        while (wanted > 0 && !buffer.take(frame, (int) Math.min(wanted, frameRows))) {
            if (rest.isEmpty()) {
                return false;
            }
            if (inInstant) {
                readInstant(Objects.requireNonNull(instants));
            } else {
                sortWindow();
            }
        }
        wanted -= frame.rows();
        return frame.rows() > 0;
    }

    @Override
    public void close() {
        buffer.close();
        account.close();
    }

    private void sortWindow() {
        TimeRange window = nextWindow();
        boolean canShrink = byTime && window.first() < window.last();
        long seen = 0;
        buffer.clear();
        if (topBlocks != null) {
            reader.readOnly(topBlocks, window);
        }
        reader.begin(window, plan.series());
        for (Batch rows = reader.next(); rows != null; rows = reader.next()) {
            buffer.add(rows, 0, rows.rows());
            seen += rows.rows();
            if (canShrink && buffer.bytes() > maxBytes) {
                buffer.clear();
                windowNanos = ScanPlan.length(window) / 4;
                return;
            } else if (canShrink && targetRows() < windowRows && seen > OVERSHOOT * targetRows()) {
                // The series are far busier than most, and a limit wants few of their rows.
                buffer.clear();
                windowNanos = ScanPlan.length(window) / (2 * OVERSHOOT);
                return;
            } else if (instants != null && buffer.bytes() > maxBytes) {
                buffer.clear();
                instants.begin(window);
                inInstant = true;
                return;
            }
        }
        reader.scanner().report(context.profile());
        buffer.sort();
        double growth = Math.min(targetRows() / (seen + 1.0), maxBytes * 0.7 / (buffer.bytes() + 1.0));
        windowNanos = ScanPlan.length(window) * Math.min(16, growth);
        rest = window.equals(rest)
                ? TimeRange.NONE
                : descending
                        ? new TimeRange(rest.first(), reader.scanner().timeBefore())
                        : new TimeRange(reader.scanner().timeAfter(), rest.last());
    }

    private double targetRows() {
        return Math.min((double) windowRows, Math.max(MIN_WINDOW_ROWS, 2.0 * wanted));
    }

    /** Takes the next rows of a time that has too many to sort at once. */
    private void readInstant(InstantReader instant) {
        buffer.clear();
        while (inInstant && buffer.bytes() <= maxBytes / 2) {
            Batch rows = instant.next();
            inInstant = rows != null;
            if (rows != null) {
                buffer.add(rows, 0, rows.rows());
            }
        }
        reader.scanner().report(context.profile());
        buffer.sort();
        if (!inInstant) {
            rest = rest.first() == rest.last()
                    ? TimeRange.NONE
                    : descending
                            ? new TimeRange(rest.first(), rest.last() - 1)
                            : new TimeRange(rest.first() + 1, rest.last());
        }
    }

    /**
     * A window ends at a round time. Shards then mostly end theirs together, and sort their next ones side by side; otherwise the
     * merge would wait for one after another.
     */
    private TimeRange nextWindow() {
        if (!byTime) {
            return rest;
        }
        long least = Math.max(0, (long) windowNanos - 1);
        long most = LongMath.saturatedAdd(least, least / 3);
        if (descending) {
            long first = roundest(
                    LongMath.saturatedSubtract(rest.last(), most), LongMath.saturatedSubtract(rest.last(), least));
            return rest.intersect(new TimeRange(first, rest.last()));
        }
        long last = roundest(LongMath.saturatedAdd(rest.first(), least), LongMath.saturatedAdd(rest.first(), most));
        return rest.intersect(new TimeRange(rest.first(), last));
    }

    /** The number from {@code low} to {@code high} that ends in the most zero bits, or nearly so. */
    private static long roundest(long low, long high) {
        return low == high ? low : (low ^ high) < 0 ? 0 : high & -Long.highestOneBit(low ^ high);
    }
}
